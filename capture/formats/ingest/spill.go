package ingest

import (
	"errors"
	"io"
	"os"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

const spillRows = 1 << 12

// spill is a first-in, first-out store for pointer-free rows, which keeps all but the latest in a temporary file.
// Everything is added before anything is taken.
type spill[T any] struct {
	dir     string
	latest  []T
	file    *os.File
	writer  *s2.Writer
	reader  *s2.Reader
	batches int // full batches in the file that are not yet read
	batch   []T
	unread  []T
	err     error
}

func bytesOf[T any](rows []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&rows[0])), len(rows)*int(unsafe.Sizeof(rows[0])))
}

func (s *spill[T]) add(row *T) {
	s.latest = append(s.latest, *row)
	if len(s.latest) < spillRows {
		return
	}
	if s.file == nil && s.err == nil {
		s.file, s.err = os.CreateTemp(s.dir, ".tracedeck-*.partial")
		if s.err == nil {
			os.Remove(s.file.Name()) // where that works, a kill leaves nothing behind
			s.writer = s2.NewWriter(s.file, s2.WriterConcurrency(1))
		}
	}
	if s.err == nil {
		_, s.err = s.writer.Write(bytesOf(s.latest))
		s.batches++
	}
	s.latest = s.latest[:0]
}

// take returns the oldest row, which the caller may change, or nil when none is left or s.err is set.
func (s *spill[T]) take() *T {
	if len(s.unread) == 0 && s.err == nil {
		s.refill()
	}
	if len(s.unread) == 0 || s.err != nil {
		return nil
	}
	row := &s.unread[0]
	s.unread = s.unread[1:]
	return row
}

func (s *spill[T]) refill() {
	if s.batches == 0 {
		s.unread, s.latest = s.latest, nil
		return
	}
	if s.reader == nil {
		s.err = s.writer.Close()
		_, err := s.file.Seek(0, io.SeekStart)
		s.err = errors.Join(s.err, err)
		s.reader, s.batch = s2.NewReader(s.file), make([]T, spillRows)
	}
	if s.err == nil {
		_, s.err = io.ReadFull(s.reader, bytesOf(s.batch))
		s.unread = s.batch
		s.batches--
	}
}

func (s *spill[T]) close() error {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
		s.file = nil
	}
	return s.err
}
