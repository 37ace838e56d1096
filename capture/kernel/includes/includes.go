// Package includes builds a captured program with the files that it included when it was recorded. It writes those to
// a folder and points each directive at its copy. Lines keep their numbers, and no search path can find another file.
package includes

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/textfile"
)

// NotKept is in the compiler's complaint about a directive whose file the capture lacks.
const NotKept = "the capture does not hold this included file"

// Set is the files of one program. The zero value has none.
type Set struct {
	source string
	paths  map[directive]string
	texts  map[string]string // by path
}

type directive struct{ includer, name string }

// Load reads a program's files.
func Load(t *trace.Trace, code *trace.Code) (Set, error) {
	rows, err := trace.CodeIncludes.Find(t, "code_hash", code.Hash)
	s := Set{code.Source, map[directive]string{}, map[string]string{}}
	for _, row := range rows {
		s.paths[directive{row.Includer, row.Name}] = row.Path
		s.texts[row.Path] = cmp.Or(s.texts[row.Path], row.Source)
	}
	return s, err
}

// Paths lists the files in order.
func (s Set) Paths() []string { return slices.Sorted(maps.Keys(s.texts)) }

// OnDisk lists the files that have other contents today, and reports whether all are still there.
func (s Set) OnDisk() (changed []string, present bool) {
	present = true
	for _, path := range s.Paths() {
		info, err := os.Stat(path)
		switch {
		case err != nil || !info.Mode().IsRegular():
			present = false
		case info.Size() != int64(len(s.texts[path])):
			changed = append(changed, path)
		default:
			if text, _ := os.ReadFile(path); string(text) != s.texts[path] { // one that cannot be read counts as changed
				changed = append(changed, path)
			}
		}
	}
	return changed, present
}

// Today returns the same files with the contents that they have now, and those beside them that they have come to
// include. Going by the recorded paths finds them whatever folder the program was in when it built.
func (s Set) Today() (Set, error) {
	const maxFileBytes = 16 << 20
	today := Set{s.source, maps.Clone(s.paths), map[string]string{}}
	for waiting := s.Paths(); len(waiting) > 0; waiting = waiting[1:] {
		path := waiting[0]
		if _, read := today.texts[path]; read {
			continue
		}
		text, err := textfile.Read(path, maxFileBytes)
		if err != nil {
			return Set{}, err
		}
		today.texts[path] = text
		for _, parts := range pattern.FindAllStringSubmatch(text, -1) {
			added, beside := directive{path, parts[2]}, filepath.Join(filepath.Dir(path), parts[2])
			if info, err := os.Stat(beside); today.paths[added] == "" && err == nil && info.Mode().IsRegular() {
				today.paths[added] = beside
				waiting = append(waiting, beside)
			}
		}
	}
	return today, nil
}

// pattern matches what leads up to a directive's keyword, and from there to the end of its file's name, if it has one.
var pattern = regexp.MustCompile(`(?m)^([ \t]*(?:/\*.*\*/[ \t]*)?#[ \t]*)include\b(?:[ \t]*["<]([^">\n]+)[">])?`)

// Lacking lists what the directives name whose files were not kept, whether or not they take effect.
func (s Set) Lacking() (names []string) {
	search := func(includer, text string) {
		for _, parts := range pattern.FindAllStringSubmatch(textfile.Decode([]byte(text)), -1) {
			if _, kept := s.paths[directive{includer, parts[2]}]; !kept {
				names = append(names, cmp.Or(parts[2], "one that a macro names"))
			}
		}
	}
	search("", s.source)
	for path, text := range s.texts {
		search(path, text)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Unpack writes the files into a folder, and returns the program's source, or an edit of it, made to include those.
// With strict, a recorded directive whose file was not kept is an error where it takes effect. Otherwise it is left
// to the compiler, as one that an edit has added always is.
func (s Set) Unpack(dir, source string, strict bool) (string, error) {
	copies := map[string]string{}
	for i, path := range s.Paths() {
		// The name is only for the compiler's messages. It is the capture's, so it must not choose the place.
		name := strconv.Itoa(i) + "-" + unusual.ReplaceAllString(filepath.Base(path), "_")
		copies[path] = filepath.ToSlash(filepath.Join(dir, "included", name))
	}
	redirect := func(includer, text string) string {
		return pattern.ReplaceAllStringFunc(textfile.Decode([]byte(text)), func(line string) string {
			parts := pattern.FindStringSubmatch(line)
			switch path, kept := s.paths[directive{includer, parts[2]}]; {
			case kept:
				return parts[1] + `include "` + copies[path] + `"`
			case strict && (includer != "" || strings.Contains(s.source, line)):
				return parts[1] + "error " + NotKept + ": " + parts[2]
			}
			return line
		})
	}
	for path, text := range s.texts {
		err := os.MkdirAll(filepath.Dir(copies[path]), 0o700)
		err = errors.Join(err, os.WriteFile(copies[path], []byte(redirect(path, text)), 0o600))
		if err != nil {
			return "", err
		}
	}
	return redirect("", source), nil
}

var unusual = regexp.MustCompile(`[^\w.-]`)
