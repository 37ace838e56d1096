package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"tracedeck/internal/textfile"
)

const (
	headBytes = 64 << 10
	// MaxRecordBytes is the longest line, row or event that a reader accepts.
	MaxRecordBytes = 16 << 20
)

// ErrLongRecord is the error for a line, row or event over MaxRecordBytes.
var ErrLongRecord = fmt.Errorf("it is longer than the limit of %d MiB", MaxRecordBytes>>20)

// Source is a file to import, with what is needed to tell its kind.
type Source struct {
	Path string
	Size int64
	// Tables holds the names of a SQLite file's tables and views.
	Tables map[string]bool

	head []byte
}

// Head returns the start of what Builder.Stream will give.
func (s *Source) Head() []byte {
	if s.head != nil {
		return s.head
	}
	head, _ := readHead(s.Path) // Stream reports a file that has gone since Examine
	return head
}

// Forget lets go of the memory for Head, as there may be thousands of sources.
func (s *Source) Forget() { s.head = nil }

func readHead(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	contents, err := decode(f)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(contents, headBytes))
}

// Examine reads the start of a file.
func Examine(path string) (*Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a pipe or a device; save its contents in a file first", path)
	}
	s := &Source{Path: path, Size: info.Size()}
	s.head, err = readHead(path)
	if err != nil && len(s.head) == 0 {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if bytes.HasPrefix(s.head, []byte("SQLite format 3\x00")) {
		return s, s.listTables()
	}
	return s, nil
}

// decode undoes gzip and follows a byte order mark.
func decode(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	var contents io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		contents, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
	}
	return bufio.NewReaderSize(textfile.NewReader(contents), headBytes), nil
}

// Stream hands a file's contents to read. Reading reports progress, and fails once the import is cancelled or past
// a limit. An error is given the file's name, except that io.ErrUnexpectedEOF becomes a notice.
func (b *Builder) Stream(s *Source, read func(io.Reader) error) error {
	f, err := os.Open(s.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	contents, err := decode(bufio.NewReaderSize(&progressReader{f, b}, headBytes))
	if err == nil {
		err = read(&stoppableReader{contents, b})
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		b.Writer.Notice(filepath.Base(s.Path) + " stops short, as a tool that crashed leaves it. Its events up to the cut were read.")
		err = nil
	}
	return b.blame(s, err)
}

func (b *Builder) blame(s *Source, err error) error {
	b.reportDamage(s)
	if cancelled := b.ctx.Err(); cancelled != nil {
		return cancelled
	}
	if b.err != nil {
		err = b.err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Path, err)
	}
	return nil
}

// progressReader reports how much of a file has been read.
type progressReader struct {
	file    io.Reader
	builder *Builder
}

func (m *progressReader) Read(p []byte) (int, error) {
	n, err := m.file.Read(p)
	if stop := m.builder.advance(float64(n)); stop != nil {
		return 0, stop
	}
	return n, err
}

// stoppableReader stops the reading at once, where a progressReader would let a thousand times its buffer be unpacked first.
type stoppableReader struct {
	contents io.Reader
	builder  *Builder
}

// Read fills p, so that a scanner does not search a long line again for each small piece of it.
func (b *stoppableReader) Read(p []byte) (n int, err error) {
	err = cmp.Or(b.builder.err, b.builder.ctx.Err())
	for n < len(p) && err == nil {
		var more int
		more, err = b.contents.Read(p[n:])
		n += more
	}
	return n, err
}

// Lines visits each line of a text with its number, from 1. An error is given that number.
func Lines(text io.Reader, visit func(number int, line string) error) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, headBytes), MaxRecordBytes)
	lines.Split(splitLines)
	number := 1
	for ; lines.Scan(); number++ {
		if err := visit(number, lines.Text()); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w", number, ErrLongRecord)
	}
	return lines.Err()
}

// splitLines is bufio.ScanLines that also knows an old Mac's line end.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	at := bytes.IndexAny(data, "\r\n")
	if at >= 0 && data[at] == '\r' && at+1 < len(data) && data[at+1] != '\n' {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEOF)
}
