package library

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"tracedeck/capture/formats/radeon"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Entry is one file in the library.
type Entry struct {
	Path        string
	Type        string // one of Types
	Application string
	Workflow    string
	Command     string
	Problem     string    // why the file cannot be read, why the capture is empty, or how its program failed
	Taken       time.Time // when the capture began, or else when the file was written
	DurationNS  int64     // trace.Null if unknown
	Dispatches  int64     // trace.Null if unknown
	Bytes       int64
	Marks

	modifiedNS  int64
	fingerprint string // the same after a move
}

// Marks are what the user adds to a capture. They follow the file, and outlast the catalogue.
type Marks struct {
	Tags   []string `toml:"tags,omitempty"`
	Notes  string   `toml:"notes,omitempty"`
	Pinned bool     `toml:"pinned,omitempty"` // retention never deletes the file
}

func (m Marks) empty() bool { return len(m.Tags) == 0 && m.Notes == "" && !m.Pinned }

// ParseTags splits text at commas, and drops empty and repeated tags.
func ParseTags(text string) []string {
	var tags []string
	for tag := range strings.SplitSeq(text, ",") {
		tag = strings.Join(strings.Fields(tag), " ")
		if tag != "" && !slices.ContainsFunc(tags, func(other string) bool { return strings.EqualFold(other, tag) }) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Name returns the file's name without its folder.
func (e Entry) Name() string { return filepath.Base(e.Path) }

// Summary says how many entries there are and how large: "3 captures (1.20 MiB)".
func Summary(entries []Entry) string {
	return fmt.Sprintf("%s (%s)", units.Counted(int64(len(entries)), "capture", "captures"), units.Bytes(totalBytes(entries)))
}

func totalBytes(entries []Entry) (total int64) {
	for _, e := range entries {
		total += e.Bytes
	}
	return total
}

// matches reports whether the entry still describes the file.
func (e Entry) matches(info fs.FileInfo) bool {
	return info.Size() == e.Bytes && info.ModTime().UnixNano() == e.modifiedNS
}

// current reports whether the entry needs no new reading. A file that could not be read may have been mended by a
// change of permissions, which leaves its size and date alone.
func (e Entry) current() bool {
	if e.Type == TypeCapture && e.Dispatches == trace.Null {
		again, err := describe(e.Path)
		return err == nil && again.fingerprint == e.fingerprint && again.modifiedNS == e.modifiedNS
	}
	info, err := os.Stat(e.Path)
	return err == nil && e.matches(info)
}

// canonical returns the one path under which a file or folder is listed, whether or not it exists.
func canonical(path string) string {
	path, _ = filepath.Abs(path) // fails only without a working folder, and then so does every use of the path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// describe reads a file's entry, without its marks. A file that is damaged still has one.
func describe(path string) (Entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	if !info.Mode().IsRegular() {
		return Entry{}, fmt.Errorf("%s is not a file", path)
	}
	e := Entry{
		Path: path, Type: radeon.Detect(path), Taken: info.ModTime(), DurationNS: trace.Null, Dispatches: trace.Null,
		Bytes: info.Size(), modifiedNS: info.ModTime().UnixNano(),
	}
	var startNS string
	switch named := typeByName(path); {
	case e.Type != "":
	case named != "" && named != TypeCapture:
		e.Type, e.Problem = named, "The contents are not those of a known AMD trace."
	default:
		e.Type = TypeCapture
		startNS, err = e.readCapture()
		if err != nil && named == "" {
			return Entry{}, err
		} else if err != nil {
			e.Problem = strings.Replace(err.Error(), path, "The file", 1)
		}
	}
	e.fingerprint = fingerprint(path, e.Bytes, startNS)
	return e, nil
}

func (e *Entry) readCapture() (startNS string, err error) {
	t, err := trace.Peek(e.Path)
	if err != nil {
		return "", err
	}
	defer t.Close()
	e.Application, e.Workflow, e.Command = t.Meta(trace.MetaApplication), t.Meta(trace.MetaWorkflow), t.Meta(trace.MetaCommand)
	e.Problem, e.DurationNS = t.Meta(trace.MetaEmptyReason), t.MetaInt(trace.MetaDurationNS)
	if e.Problem == "" && t.ProgramFailed() {
		e.Problem = t.Meta(trace.MetaEnding)
	}
	if start := t.MetaInt(trace.MetaStartUnixNS); start > 0 {
		e.Taken = time.Unix(0, start)
	}
	count, err := trace.Dispatches.Count(t)
	if err == nil {
		e.Dispatches = count
	}
	return t.Meta(trace.MetaStartUnixNS), err
}

// fingerprint hashes a file's ends, so that its cost does not grow with the file. The size and the capture's start
// tell apart files whose ends agree.
func fingerprint(path string, bytes int64, startNS string) string {
	const endBytes = 32 << 10
	hash := xxhash.New()
	fmt.Fprint(hash, bytes, " ", startNS)
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		head := io.NewSectionReader(file, 0, endBytes)
		tail := io.NewSectionReader(file, max(0, bytes-endBytes), endBytes)
		_, _ = io.Copy(hash, io.MultiReader(head, tail))
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
