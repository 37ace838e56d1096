package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
)

// ErrForeign is wrapped by the error for a file that is not a capture at all.
var ErrForeign = errors.New("not a Tracedeck capture")

const (
	readOnly     = "mode=ro&immutable=1"
	sqliteMagic  = "SQLite format 3\x00"
	sqliteHeader = 100
)

// Trace is an open capture. It is safe for concurrent use.
type Trace struct {
	texts
	store *store
	meta  map[string]string

	mu     sync.Mutex
	blocks map[string][]blockRef
	zones  map[[2]string][]zone
	cache  []*block // most recently used first
}

// Open opens a capture for reading, once it has checked the whole file for damage.
func Open(path string) (*Trace, error) { return open(path, true) }

// Peek is Open for a look at many files: it takes no longer for a large one, and may miss damage.
func Peek(path string) (*Trace, error) { return open(path, false) }

func open(path string, verify bool) (t *Trace, err error) {
	h, err := readHeader(path)
	if err != nil {
		return nil, err
	}
	s, err := openStore(path, readOnly)
	if err != nil {
		return nil, err
	}
	err = s.refuseCode()
	if err == nil && verify {
		err = s.verify(h)
	}
	if err == nil {
		t, err = newTrace(s, nil)
	}
	if err != nil {
		s.db.Close()
	}
	return t, err
}

func newTrace(s *store, known texts) (*Trace, error) {
	t := &Trace{
		texts: known, store: s, meta: map[string]string{},
		blocks: map[string][]blockRef{}, zones: map[[2]string][]zone{},
	}
	entries, err := Meta.all(s)
	for _, entry := range entries {
		t.meta[entry.Key] = entry.Value
	}
	if err == nil && known == nil {
		t.texts, err = readTexts(s)
	}
	return t, err
}

// readHeader tells foreign, newer and truncated files apart, which SQLite's own errors do not.
func readHeader(path string) (h header, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is %w: it is not a regular file", path, ErrForeign)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h, err = io.ReadAll(io.LimitReader(f, sqliteHeader))
	switch {
	case err != nil:
		return nil, err
	case len(h) == 0:
		return nil, fmt.Errorf("%s is %w: it is empty", path, ErrForeign)
	case !bytes.HasPrefix(h, []byte(sqliteMagic)):
		return nil, fmt.Errorf("%s is %w", path, ErrForeign)
	case len(h) < sqliteHeader:
		return nil, fmt.Errorf("%s is truncated: it has only %d bytes; copy it again", path, len(h))
	case h.field(68) != applicationID:
		return nil, fmt.Errorf("%s is a SQLite database but %w", path, ErrForeign)
	case h.field(60) > FormatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this Tracedeck reads up to %d: open it with a newer release",
			path, h.field(60), FormatVersion)
	}
	if size := int64(h.field(28)) * int64(binary.BigEndian.Uint16(h[16:])); info.Size() < size {
		return nil, fmt.Errorf("%s is truncated: it has %d of its %d bytes; copy it again", path, info.Size(), size)
	}
	return h, nil
}

// Close releases the file.
func (t *Trace) Close() error { return t.store.db.Close() }

// Path is the file's name as it was opened.
func (t *Trace) Path() string { return t.store.path }

// Meta returns a value of the meta table, or "".
func (t *Trace) Meta(key string) string { return t.meta[key] }

// MetaInt returns a whole number from the meta table, or Null.
func (t *Trace) MetaInt(key string) int64 {
	n, err := strconv.ParseInt(t.meta[key], 10, 64)
	if err != nil {
		return Null
	}
	return n
}
