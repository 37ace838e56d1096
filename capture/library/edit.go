package library

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

// editor changes the catalogue and the cards together. Cards are written first, since they are the record.
type editor struct {
	tx        *sql.Tx
	cards     cardBox
	cardNames map[string][]string // read when first needed
}

func (ed *editor) put(e Entry) error {
	tags := strings.Join(e.Tags, ",")
	text := strings.Join([]string{e.Name(), e.Application, e.Workflow, e.Command, tags, e.Notes}, "\n")
	_, err := ed.tx.Exec("REPLACE INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		e.Path, e.Type, e.Application, e.Workflow, e.Command, e.Problem, e.Taken.UnixNano(), e.DurationNS, e.Dispatches,
		e.Bytes, e.modifiedNS, e.fingerprint, tags, e.Notes, e.Pinned,
		strings.ToLower(e.Name()), ","+strings.ToLower(tags)+",", strings.ToLower(text))
	return err
}

func (ed *editor) drop(path string) error {
	_, err := ed.tx.Exec("DELETE FROM captures WHERE path = ?", path)
	return err
}

// admit lists a freshly described file, with the marks that its cards hold.
func (ed *editor) admit(e *Entry) (err error) {
	if ed.cardNames == nil {
		ed.cardNames, err = ed.cards.names()
		if err != nil {
			return err
		}
	}
	if err := ed.cards.claim(e, ed.cardNames[e.fingerprint]); err != nil {
		return err
	}
	return ed.put(*e)
}

// withFile runs change on the entry of a file, which need not have been listed before.
func (l *Library) withFile(ctx context.Context, path string, change func(*editor, *Entry) error) (e Entry, err error) {
	err = l.edit(ctx, func(ed *editor) error {
		e, err = describe(canonical(path))
		if err != nil {
			return err
		}
		if err := ed.admit(&e); err != nil {
			return err
		}
		return change(ed, &e)
	})
	return e, err
}

// Add lists a capture or an AMD trace, wherever it is, and returns its entry.
func (l *Library) Add(ctx context.Context, path string) (Entry, error) {
	return l.withFile(ctx, path, func(ed *editor, e *Entry) error {
		if _, err := ed.cards.read(e.cardName()); errors.Is(err, fs.ErrNotExist) {
			return ed.cards.write(*e)
		}
		return nil
	})
}

// Rewriting is called before a file is changed or replaced. The function that it returns is Add for afterwards: if
// given the same path, it hands the marks on to the new contents.
func (l *Library) Rewriting(path string) func(ctx context.Context, saved string) (Entry, error) {
	old, _ := describe(canonical(path)) // the zero entry has no file's path
	return func(ctx context.Context, saved string) (Entry, error) {
		if canonical(saved) != old.Path {
			return l.Add(ctx, saved)
		}
		return l.withFile(ctx, saved, func(ed *editor, e *Entry) error { return ed.inherit(e, old) })
	}
}

func (ed *editor) inherit(e *Entry, old Entry) error {
	if err := ed.cards.claim(&old, ed.cardNames[old.fingerprint]); err != nil {
		return err
	}
	// Moving the card keeps even one that cannot be read, and needs no room on the disk.
	err := ed.cards.rename(old.cardName(), e.cardName())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := ed.cards.read(e.cardName()); err == nil || errors.Is(err, fs.ErrNotExist) {
		e.Marks = old.Marks
		if err := ed.cards.write(*e); err != nil {
			return err
		}
	}
	return ed.admit(e)
}

// Mark applies change to a file's marks as they are stored now.
func (l *Library) Mark(ctx context.Context, path string, change func(*Marks)) (Entry, error) {
	return l.withFile(ctx, path, func(ed *editor, e *Entry) error {
		if _, err := ed.cards.read(e.cardName()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w (mend or remove that file first)", err)
		}
		change(&e.Marks)
		e.Tags = ParseTags(strings.Join(e.Tags, ","))
		if err := ed.cards.write(*e); err != nil {
			return err
		}
		return ed.put(*e)
	})
}

// RenamedPath returns the path that the file would have under another name, to which it adds the extension if that
// is missing, or says why it cannot have that name.
func (e Entry) RenamedPath(name string) (string, error) {
	name = strings.TrimSpace(name)
	if name == "" || strings.HasPrefix(name, ".") || strings.ContainsAny(name, "/\\\x00\n") || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not a file name: it cannot be empty, start with a dot, hold a slash or name a drive or device", name)
	}
	if typeByName(name) != e.Type {
		name += "." + e.Type
	}
	path := filepath.Join(filepath.Dir(e.Path), name)
	if _, err := os.Lstat(path); err == nil && path != e.Path {
		return "", fmt.Errorf("%s exists already", name)
	}
	return path, nil
}

// Rename gives a file another name in its folder. It never replaces a file. Of a link, it renames the link.
func (l *Library) Rename(ctx context.Context, path, name string) (Entry, error) {
	return l.withFile(ctx, path, func(ed *editor, e *Entry) (err error) {
		old := *e
		if isLink(path) {
			old.Path, _ = filepath.Abs(path) // as in canonical
		}
		e.Path, err = old.RenamedPath(name)
		if err != nil || e.Path == old.Path {
			return err
		}
		if err := robustio.Rename(old.Path, e.Path); err != nil || isLink(e.Path) {
			return err
		}
		if err := ed.cards.write(*e); err != nil {
			return err
		}
		return errors.Join(ed.cards.remove(old.cardName()), ed.drop(old.Path), ed.put(*e))
	})
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Delete removes a file from the disk, and its entry and marks with it. Of a link, it removes only the link.
func (l *Library) Delete(ctx context.Context, path string) error {
	e, err := describe(canonical(path))
	switch {
	case isLink(path) && (err == nil || typeByName(path) != ""):
		return os.Remove(path)
	case err != nil:
		return err
	}
	if err := l.cards().removeWithFile(e); err != nil {
		return err
	}
	l.unlist(ctx, e)
	return nil
}

// unlist comes after the files are gone, since a full disk has no room for a change to the catalogue before.
func (l *Library) unlist(ctx context.Context, entries ...Entry) {
	_ = l.edit(ctx, func(ed *editor) (err error) { // the next Sync makes up for a failure
		for _, e := range entries {
			err = errors.Join(err, ed.drop(e.Path))
		}
		return err
	})
}
