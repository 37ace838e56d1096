// Package clocks keeps the record of the settings that were changed for stable clocks. A change is written down before
// it is made, so whoever comes next can undo it. Captures that overlap share the changes, and the last to end undoes them.
package clocks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"tracedeck/internal/atomicfile"
)

// Change is one setting. Target is a file of sysfs, or a GPU's UUID.
type Change struct {
	What, Target, Old, New string
	// Disturbs lists the settings that the kernel resets when this one changes. They are put back after it.
	Disturbs []Setting
}

// Setting is a file of sysfs with the value that it had.
type Setting struct{ Target, Value string }

func (c Change) undo(set Setter) error {
	if err := set(c.Target, c.Old); err != nil {
		return err
	}
	var errs []error
	for _, s := range c.Disturbs {
		errs = append(errs, set(s.Target, s.Value))
	}
	return cmp.Or(errs...)
}

// Setter gives a target a value.
type Setter func(target, value string) error

// Ledger is the record for one boot of one machine: a restart resets every setting, and machines may share a home.
type Ledger struct {
	path string
	// turn is held while the record or a setting is changed. Users is shared by the captures in progress.
	turn, users *flock.Flock
}

// In returns the ledger that is kept in a folder.
func In(dir string) *Ledger {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it every boot looks alike
	base := filepath.Join(dir, "clocks", strings.TrimSpace(string(boot)))
	return &Ledger{base + ".json", flock.New(base + ".turn"), flock.New(base + ".users")}
}

// Abandoned reports whether settings are changed that no capture uses.
func (l *Ledger) Abandoned() bool {
	if _, err := os.Stat(l.path); err != nil || l.turn.Lock() != nil {
		return false
	}
	defer l.turn.Close()
	_, err := os.Stat(l.path)
	return err == nil && l.unused()
}

func (l *Ledger) unused() bool {
	defer l.users.Close()
	free, _ := l.users.TryLock() // what cannot be locked is left alone
	return free
}

// Hold makes the changes that wanted lists, unless they are made already. It returns those in force, and why others
// are not. Call Release whatever it returns.
func (l *Ledger) Hold(wanted func() []Change, set Setter) (held []Change, refusals []error) {
	err := os.MkdirAll(filepath.Dir(l.path), 0o700)
	if err == nil {
		err = l.turn.Lock()
	}
	if err != nil {
		return nil, []error{err}
	}
	defer l.turn.Close()
	if l.unused() {
		_, refusals = l.undo(set)
	}
	held, err = l.load()
	if err == nil {
		err = l.users.RLock()
	}
	if err != nil {
		return nil, []error{err}
	}
	for _, c := range wanted() {
		if c.Old == c.New || slices.ContainsFunc(held, func(h Change) bool { return h.Target == c.Target }) {
			continue
		}
		if err := l.store(append(held, c)); err != nil {
			return held, append(refusals, err)
		}
		if err := set(c.Target, c.New); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", c.What, err))
		} else {
			held = append(held, c)
		}
	}
	if err := l.store(held); err != nil {
		refusals = append(refusals, err)
	}
	return held, refusals
}

// Release undoes the changes unless another capture uses them. One that cannot be undone stays on record.
func (l *Ledger) Release(set Setter) (undone []Change, failures []error) {
	l.users.Close()
	if _, err := os.Stat(l.path); err != nil {
		return nil, nil
	}
	if err := l.turn.Lock(); err != nil {
		return nil, []error{err}
	}
	defer l.turn.Close()
	if !l.unused() {
		return nil, nil
	}
	return l.undo(set)
}

func (l *Ledger) undo(set Setter) (undone []Change, failures []error) {
	changes, err := l.load()
	if err != nil {
		return nil, []error{err}
	}
	var left []Change
	for _, c := range slices.Backward(changes) {
		if err := c.undo(set); err != nil {
			left = slices.Insert(left, 0, c)
			failures = append(failures, fmt.Errorf("%s: %w", c.What, err))
		} else {
			undone = append(undone, c)
		}
	}
	if err := l.store(left); err != nil {
		failures = append(failures, err)
	}
	return undone, failures
}

func (l *Ledger) load() (changes []Change, err error) {
	content, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &changes)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", l.path, err)
	}
	return changes, nil
}

func (l *Ledger) store(changes []Change) error {
	if len(changes) == 0 {
		return os.RemoveAll(l.path)
	}
	content, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(l.path, content, 0o600)
}
