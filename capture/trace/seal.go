package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"regexp"
)

// A saved capture is sealed with a checksum of all that follows SQLite's header. The seal takes header fields whose
// values SQLite only compares: the change counter and its copy hold sealMark, and the schema cookie holds the sum.
// Any program that writes through SQLite raises the counter, so an edit takes the seal off and is not called damage.
const (
	changeCounterAt = 24
	schemaCookieAt  = 40
	validForAt      = 92
	sealMark        = 0x5345414c // "SEAL"
)

// header is the start of a SQLite file.
type header []byte

func (h header) field(offset int) uint32 { return binary.BigEndian.Uint32(h[offset:]) }

func checksum(f *os.File) (uint32, error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err := io.CopyBuffer(sum, io.NewSectionReader(f, sqliteHeader, 1<<62), make([]byte, 128<<10))
	return sum.Sum32(), err
}

// seal needs every connection that has written to the file to be closed.
func seal(path string) (err error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	h := make(header, sqliteHeader)
	if _, err := io.ReadFull(f, h); err != nil {
		return err
	}
	sum, err := checksum(f)
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint32(h[changeCounterAt:], sealMark)
	binary.BigEndian.PutUint32(h[validForAt:], sealMark)
	binary.BigEndian.PutUint32(h[schemaCookieAt:], sum)
	_, err = f.WriteAt(h, 0)
	return err
}

// verify reads the whole file. Without a seal, it can only have SQLite check its structure.
func (s *store) verify(h header) error {
	if h.field(changeCounterAt) != sealMark {
		var verdict string
		err := s.each("PRAGMA integrity_check(1)", nil, []any{&verdict}, func() {})
		if err == nil && verdict != "ok" {
			return s.damaged(errors.New("part of it cannot be read; copy it again"))
		}
		return err
	}
	f, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer f.Close()
	sum, err := checksum(f)
	if err == nil && sum != h.field(schemaCookieAt) {
		return s.damaged(errors.New("its contents do not match its checksum; copy it again"))
	}
	return err
}

// inert matches a table or an index of bare columns. What SQLite would compute (a check, a default, a generated
// column, an index on an expression or with a condition) needs further parentheses, or words after the last.
var inert = regexp.MustCompile(`(?i)^CREATE (TABLE|(UNIQUE )?INDEX [\w"]+ ON) [\w"]+\s*\([\w\s",]+(PRIMARY KEY \([\w\s",]+\)[\w\s",]*)?\)$`)

// refuseCode keeps SQLite from running a view, a trigger or a virtual table that the file's author chose.
func (s *store) refuseCode() error {
	var name, definition, found string
	err := s.each("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL", nil, []any{&name, &definition}, func() {
		if !inert.MatchString(definition) {
			found = fmt.Sprintf("%.60q", name)
		}
	})
	if err == nil && found != "" {
		return fmt.Errorf("%s was altered: %s in it is a view, a trigger or other SQL that Tracedeck neither writes nor runs",
			s.path, found)
	}
	return err
}
