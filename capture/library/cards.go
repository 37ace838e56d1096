package library

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/rogpeppe/go-internal/robustio"

	"tracedeck/internal/tomlfile"
)

// A card records a file that was added or marked. It is named after the file's fingerprint and path, so the cards
// of a file that has moved can be found from its contents, and a copy has its own. A marked card outlives its file,
// which may turn up again.
type card struct {
	Version int    `toml:"version"`
	URL     string `toml:"url"` // a path need not be UTF-8, as TOML must
	Bytes   int64  `toml:"bytes"`
	Marks
}

func (c card) path() string {
	parsed, err := url.Parse(c.URL)
	if err != nil {
		return ""
	}
	if path := filepath.FromSlash(strings.TrimPrefix(parsed.Path, "/")); filepath.IsAbs(path) { // it starts with a drive
		return path
	}
	return filepath.FromSlash(parsed.Path)
}

// cardBox is the folder of cards.
type cardBox string

func (l *Library) cards() cardBox { return cardBox(filepath.Join(l.dir, "cards")) }

func (e Entry) cardName() string {
	return fmt.Sprintf("%s-%016x.toml", e.fingerprint, xxhash.Sum64String(e.Path))
}

func fingerprintOfCard(name string) string {
	fingerprint, _, _ := strings.Cut(name, "-")
	return fingerprint
}

// names returns the names of the cards by fingerprint.
func (b cardBox) names() (map[string][]string, error) {
	files, err := os.ReadDir(string(b))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := map[string][]string{}
	for _, file := range files {
		if name := file.Name(); filepath.Ext(name) == ".toml" {
			names[fingerprintOfCard(name)] = append(names[fingerprintOfCard(name)], name)
		}
	}
	return names, nil
}

func (b cardBox) read(name string) (c card, err error) {
	source, err := tomlfile.Read(filepath.Join(string(b), name))
	if err == nil {
		err = source.Decode(&c)
	}
	return c, err
}

func (b cardBox) write(e Entry) error {
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(e.Path), "/")}
	return tomlfile.Write(filepath.Join(string(b), e.cardName()), card{tomlfile.Version, location.String(), e.Bytes, e.Marks})
}

func (b cardBox) remove(name string) error { return removeFile(filepath.Join(string(b), name)) }

func (b cardBox) rename(from, to string) error {
	return robustio.Rename(filepath.Join(string(b), from), filepath.Join(string(b), to))
}

func (b cardBox) removeWithFile(e Entry) error {
	if err := robustio.RemoveAll(e.Path); err != nil { // it is a file, which on Windows may not be closed just yet
		return err
	}
	return b.remove(e.cardName())
}

// removeFile succeeds if the file is gone already.
func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// strayPins returns the paths on pinned cards that belong to none of the entries. A file that has changed in place
// no longer matches its card, but may be what the user meant to keep.
func (b cardBox) strayPins(entries []Entry) (map[string]bool, error) {
	names, err := b.names()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		names[e.fingerprint] = slices.DeleteFunc(names[e.fingerprint], func(name string) bool { return name == e.cardName() })
	}
	paths := map[string]bool{}
	for _, name := range slices.Concat(slices.Collect(maps.Values(names))...) {
		if c, err := b.read(name); err == nil && c.Pinned {
			paths[c.path()] = true
		}
	}
	return paths, nil
}

// claim gives e the marks of its own card or, if it has moved, of the card that it left behind. candidates are the
// cards with its fingerprint.
func (b cardBox) claim(e *Entry, candidates []string) error {
	own, err := b.read(e.cardName())
	if err == nil {
		e.Marks = own.Marks
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		e.Pinned, e.Problem = true, "Its tags and notes cannot be read, so it counts as pinned: "+err.Error()
		return nil
	}
	for _, name := range candidates {
		left, err := b.read(name)
		if err != nil {
			continue
		}
		if there, err := describe(left.path()); err == nil && there.fingerprint == e.fingerprint {
			continue // e is a copy
		}
		e.Marks = left.Marks
		if err := b.write(*e); err != nil {
			return err
		}
		return b.remove(name)
	}
	return nil
}
