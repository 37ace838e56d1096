// Package tomlfile reads and writes the TOML files that users may also edit by hand. Every fault is named with its
// file and line, writes are atomic, and a lock lets several processes edit one folder.
package tomlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"tracedeck/internal/atomicfile"
	"tracedeck/internal/field"
	"tracedeck/internal/textfile"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

const maxFileBytes = 4 << 20

// Problem is a fault in one file. The file stays as it is until its owner mends it.
type Problem struct {
	Path string
	Line int // 0 if the fault is in no one line
	Err  error
}

func (p *Problem) Error() string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %v", p.Path, p.Err)
	}
	return fmt.Sprintf("%s:%d: %v", p.Path, p.Line, p.Err)
}

func (p *Problem) Unwrap() error { return p.Err }

// Source is the text of a file, kept so that a fault found later can be given its line.
type Source struct {
	Path string
	Text string
}

// Read loads a small text file, in UTF-8 or in the encoding that its byte order mark names. Errors are *Problem.
func Read(path string) (Source, error) {
	text, err := textfile.Read(path, maxFileBytes)
	source := Source{path, text}
	if err != nil {
		return source, source.Blame(err)
	}
	return source, nil
}

// Without returns the source with one line, counted from 1, left blank.
func (s Source) Without(line int) Source {
	lines := strings.Split(s.Text, "\n")
	lines[min(line, len(lines))-1] = ""
	return Source{s.Path, strings.Join(lines, "\n")}
}

// Decode fills into from the text. A key that into lacks is an error, since it is most likely mistyped.
func (s Source) Decode(into any) error {
	if err := cmp.Or(s.checkLimits(), s.checkWindowsPaths()); err != nil {
		return err
	}
	var head struct{ Version int }
	if _, err := toml.Decode(s.Text, &head); err != nil {
		return s.Blame(err)
	}
	if head.Version > Version {
		return s.Blame(field.Errorf("version", "format %d is from a newer Tracedeck; this one reads up to %d", head.Version, Version))
	}
	meta, err := toml.Decode(s.Text, into)
	if err != nil {
		return s.Blame(err)
	}
	// The library would decode [[host]] and [[Host]] into one slice, each over the other.
	lists := map[string]string{}
	for _, key := range meta.Keys() {
		if meta.Type(key...) != "ArrayHash" {
			continue
		}
		name := key.String()
		if other, seen := lists[strings.ToLower(name)]; seen && other != name {
			return s.Blame(field.Errorf(name, "write [[%s]] and [[%s]] in the same letter case", other, name))
		}
		lists[strings.ToLower(name)] = name
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return s.Blame(field.Errorf(unknown[0].String(), "unknown key"))
	}
	return nil
}

// windowsPath matches a path in double quotes with single backslashes, as in "C:\temp\new", ".\bin" or "TMP=C:\temp".
var windowsPath = regexp.MustCompile(`^"(?:[\w-]+=|-I)?(?:[A-Za-z]:\\[^\\"]|(?:\.\.?|~)\\\w\w)`)

// checkWindowsPaths refuses what TOML would read as a tab and a line break, or refuse for a reason that is no help.
func (s Source) checkWindowsPaths() error {
	var key, previous string
	for _, span := range token.FindAllStringIndex(s.Text, maxTokens) {
		text := s.Text[span[0]:span[1]]
		if text == "=" {
			key = previous
		}
		if windowsPath.MatchString(text) && key != "description" && key != "notes" {
			fault := field.Errorf(key, `a backslash in double quotes is an escape; put the path in single quotes, as in 'C:\lab'`)
			return s.blameAt(span[0], fault)
		}
		previous = text
	}
	return nil
}

func (s Source) blameAt(offset int, err error) error {
	return &Problem{s.Path, 1 + strings.Count(s.Text[:offset], "\n"), err}
}

// wrongType matches the library's errors about a value's type, which carry their line only as text.
var wrongType = regexp.MustCompile(`^toml: line (\d+) \(last key "(.*?)"\): (.*)$`)

// Blame turns err into a *Problem of this file. A *field.Error gets the line of its key.
func (s Source) Blame(err error) error {
	problem := &Problem{Path: s.Path, Err: err}
	if bad, ok := errors.AsType[*field.Error](err); ok {
		problem.Line = s.lineOf(bad.Name)
	} else if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		problem.Line, problem.Err = syntax.Position.Line, errors.New(syntax.Message)
	} else if failed, ok := errors.AsType[*fs.PathError](err); ok {
		problem.Err = failed.Err
	} else if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
		problem.Line, _ = strconv.Atoi(match[1])
		problem.Err = field.Errorf(match[2], "%s", match[3])
	}
	return problem
}

// refusal fails to decode, which is the one way to make the library tell where a key stands.
type refusal struct{}

func (*refusal) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// lineOf returns the line of a dotted key, or of as much of it as the file has.
func (s Source) lineOf(key string) (line int) {
	var table map[string]toml.Primitive
	meta, _ := toml.Decode(s.Text, &table)
	for part := range strings.SplitSeq(key, ".") {
		var inner map[string]toml.Primitive
		for name, value := range table {
			if canonicalKey(name) != canonicalKey(part) {
				continue
			}
			if at, ok := errors.AsType[toml.ParseError](meta.PrimitiveDecode(value, &refusal{})); ok {
				line = max(line, at.Position.Line)
			}
			_ = meta.PrimitiveDecode(value, &inner) // fails for a plain value, which has no inner keys
		}
		table = inner
	}
	return line
}

// Encode returns value as TOML, with the comments of old, the text that it was read from.
func Encode(value any, old string) ([]byte, error) {
	var text bytes.Buffer
	encoder := toml.NewEncoder(&text)
	encoder.Indent = ""
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	written := Source{Text: text.String()}
	if err := cmp.Or(written.checkLimits(), written.checkWindowsPaths()); err != nil {
		return nil, errors.Unwrap(err)
	}
	// Go strings may hold bytes that TOML cannot, and such a file would never load again.
	if _, err := toml.Decode(text.String(), &struct{}{}); err != nil {
		return nil, errors.New("only UTF-8 text can be stored")
	}
	return []byte(keepComments(text.String(), old)), nil
}

// Write replaces a file's values and keeps its comments.
func Write(path string, value any) error {
	old, _ := Read(path) // a new file has no comments
	text, err := Encode(value, old.Text)
	if err != nil {
		return err
	}
	return Replace(path, text)
}

// Replace writes a file in one step. It writes through a symbolic link, so a file that is kept in git stays there.
func Replace(path string, text []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := atomicfile.WriteFile(path, text, 0o644); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err)) // without the temporary name
	}
	return nil
}
