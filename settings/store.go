package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"tracedeck/internal/tomlfile"
)

// Store keeps the settings in a file. It caches nothing and is safe for concurrent use.
type Store struct{ dir string }

// NewStore returns the store in dir, which is created by the first edit.
func NewStore(dir string) *Store { return &Store{dir} }

// File returns the path of the settings file.
func (s *Store) File() string { return filepath.Join(s.dir, "settings.toml") }

// Load always returns usable settings. An error names the line of a fault, and defaults stand in for whatever could
// not be read.
func (s *Store) Load() (Settings, error) {
	loaded := Defaults()
	source, err := tomlfile.Read(s.File())
	if errors.Is(err, fs.ErrNotExist) {
		return loaded, nil
	}
	if err != nil {
		return loaded, err
	}
	table, syntaxErr := decodeAroundFaults(source)
	err = table.Each(func(key, text string) error {
		if strings.EqualFold(key, "version") {
			return nil
		}
		return loaded.Set(key, text)
	})
	if syntaxErr != nil || err == nil {
		return loaded, syntaxErr
	}
	return loaded, source.Blame(err)
}

// decodeAroundFaults leaves out the lines that are not TOML, so that one typo costs one setting, and returns the
// first fault.
func decodeAroundFaults(source tomlfile.Source) (table tomlfile.Table, first error) {
	const mostFaults = 10
	for range mostFaults {
		err := source.Decode(&table)
		first = cmp.Or(first, err)
		fault, ok := errors.AsType[*tomlfile.Problem](err)
		if !ok || fault.Line == 0 {
			break
		}
		source = source.Without(fault.Line)
	}
	return table, first
}

// Edit applies change to the settings as they are stored now. It refuses to overwrite a damaged file. Only values
// that differ from their defaults are written.
func (s *Store) Edit(change func(*Settings) error) (edited Settings, err error) {
	err = tomlfile.Edit(s.dir, func() error {
		edited, err = s.Load()
		if err != nil {
			return fmt.Errorf("%w (mend or remove the file to change settings)", err)
		}
		if err := change(&edited); err != nil {
			return err
		}
		root := tomlfile.Table{"version": tomlfile.Version}
		for _, f := range Fields() {
			text := f.Get(edited)
			if err := f.Set(&Settings{}, text); err != nil {
				return err
			}
			if text != f.Get(Defaults()) {
				root.Put(f.Name, text)
			}
		}
		return tomlfile.Write(s.File(), root)
	})
	return edited, err
}
