package chrome

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"tracedeck/capture/formats/ingest"
)

// Tracers print their JSON by hand: it has bare nan and inf, stray commas, raw tabs and backslashes in names, and no
// end after a crash. So this file only finds where values begin and end, and leaves the reading of each to its user.

// The results of endOf and parseObject that are no position.
const (
	cutShort  = -1
	malformed = -2
)

func skipSpace(data []byte, at int) int {
	for at < len(data) && data[at] <= ' ' {
		at++
	}
	return at
}

// endOfString returns the position after the string whose opening quote is at data[at].
func endOfString(data []byte, at int) int {
	for {
		length := bytes.IndexByte(data[at+1:], '"')
		if length < 0 {
			return cutShort
		}
		at += 1 + length
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

// mayFollowString reports whether a string can end before data[at]. If not, a quote was left unescaped.
func mayFollowString(data []byte, at int) bool {
	at = skipSpace(data, at)
	return at == len(data) || data[at] == ',' || data[at] == ':' || data[at]|0x20 == '}'
}

// endOf returns the position after the value that starts at data[at].
func endOf(data []byte, at int) int {
	var inObject uint64 // a bit for each level, the innermost lowest
	var last byte
	for start, depth := at, 0; at < len(data); at++ {
		c := data[at]
		switch c {
		case '"':
			at = endOfString(data, at)
			if at < 0 || depth == 0 {
				return at
			}
			if !mayFollowString(data, at) {
				return malformed
			}
			at--
		case '{':
			if inObject&1 == 1 && last != ':' {
				return malformed // the next event, after one that lost its end
			}
			inObject = inObject<<1 | 1
			depth++
		case '[':
			inObject <<= 1
			depth++
		case '}', ']', ',', ' ', '\n', '\r', '\t':
			if depth == 0 && at == start {
				return malformed
			} else if depth == 0 {
				return at
			}
			if c|0x20 == '}' {
				inObject >>= 1
				depth--
				if depth == 0 {
					return at + 1
				}
			}
		}
		if c > ' ' {
			last = c
		}
	}
	return cutShort
}

// parseObject visits the members of the object at the start of data, and returns its length.
func parseObject(data []byte, visit func(key []byte, v value)) int {
	for at := 1; ; {
		at = skipSpace(data, at)
		if at == len(data) {
			return cutShort
		}
		switch data[at] {
		case '}':
			return at + 1
		case ',':
			at++
			continue
		case '"':
		default:
			return malformed
		}
		keyEnd := endOfString(data, at)
		if keyEnd < 0 {
			return keyEnd
		}
		colon := skipSpace(data, keyEnd)
		if colon < len(data) && data[colon] != ':' {
			return malformed
		}
		start := skipSpace(data, colon+1)
		end := endOf(data, start)
		if end < 0 {
			return end
		}
		if data[start] == '"' && !mayFollowString(data, end) {
			return malformed
		}
		visit(data[at+1:keyEnd-1], data[start:end])
		at = end
	}
}

// value is a JSON value as it stands in the file, or nil for one that is absent.
type value []byte

// members visits an object's members, and nothing for any other value.
func (v value) members(visit func(key []byte, v value)) {
	if len(v) > 0 && v[0] == '{' {
		parseObject(v, visit)
	}
}

func (v value) member(name string) (found value) {
	v.members(func(key []byte, v value) {
		if string(key) == name {
			found = v
		}
	})
	return found
}

// elements lists an array's elements, and nothing for any other value.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		for at := 1; len(v) > 0 && v[0] == '['; at = skipSpace(v, at) + 1 {
			start := skipSpace(v, at)
			at = endOf(v, start)
			if at < 0 || !yield(v[start:at]) {
				return
			}
		}
	}
}

// bare is the value without its quotes, since tracers quote numbers at will.
func (v value) bare() []byte {
	if len(v) >= 2 && v[0] == '"' {
		return v[1 : len(v)-1]
	}
	return v
}

func (v value) text() string {
	if string(v) == "null" {
		return ""
	}
	if bytes.IndexByte(v, '\\') >= 0 {
		if unquoted, err := jsontext.AppendUnquote(nil, v); err == nil {
			return string(unquoted)
		}
	}
	return string(v.bare())
}

// window holds the part of a stream that is being parsed.
type window struct {
	source io.Reader
	buffer []byte
	unread []byte
	offset int64 // of the end of unread
}

// extend reads on, and returns io.ErrUnexpectedEOF when there is no more.
func (w *window) extend() error {
	if len(w.unread) >= ingest.MaxRecordBytes {
		return w.fault(ingest.ErrLongRecord)
	}
	if len(w.unread) >= len(w.buffer)/2 {
		w.buffer = make([]byte, min(max(2*len(w.buffer), 1<<18), ingest.MaxRecordBytes))
	}
	kept := copy(w.buffer, w.unread)
	n, err := io.ReadFull(w.source, w.buffer[kept:])
	w.unread, w.offset = w.buffer[:kept+n], w.offset+int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		if n > 0 {
			return nil
		}
		return io.ErrUnexpectedEOF
	}
	return err
}

// place says where the window is.
func (w *window) place() error {
	return fmt.Errorf("at byte %d, %q", w.offset-int64(len(w.unread)), w.unread[:min(len(w.unread), 40)])
}

func (w *window) fault(cause error) error { return fmt.Errorf("%w: %w", w.place(), cause) }

var errSyntax = errors.New("this is not valid JSON")

// next returns the first byte of the next key, value or closing bracket without taking it.
func (w *window) next() (byte, error) {
	for {
		for i, c := range w.unread {
			if c > ' ' && c != ',' && c != ':' {
				w.unread = w.unread[i:]
				return c, nil
			}
		}
		w.unread = nil
		if err := w.extend(); err != nil {
			return 0, err
		}
	}
}

func (w *window) drop(n int) { w.unread = w.unread[n:] }

// measure reads on until length finds the end of what next has found.
func (w *window) measure(length func([]byte) int) (int, error) {
	for {
		switch n := length(w.unread); n {
		case malformed:
			return 0, w.fault(errSyntax)
		case cutShort:
			if err := w.extend(); err != nil {
				return 0, err
			}
		default:
			return n, nil
		}
	}
}

// take returns the next value, which is valid until the window moves.
func (w *window) take() (value, error) {
	if _, err := w.next(); err != nil {
		return nil, err
	}
	n, err := w.measure(func(data []byte) int { return endOf(data, 0) })
	v := w.unread[:n]
	w.drop(n)
	return v, err
}

// skip passes over the next value, however long it is.
func (w *window) skip() error {
	for depth := 0; ; {
		c, err := w.next()
		switch {
		case err != nil:
		case c == '{' || c == '[':
			w.drop(1)
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			w.drop(1)
			depth--
		case c == '"':
			err = w.skipString()
		default:
			_, err = w.take()
		}
		if err != nil || depth == 0 {
			return err
		}
	}
}

func (w *window) skipString() error {
	for at := 1; ; at++ {
		for at >= len(w.unread) {
			at, w.unread = at-len(w.unread), nil
			if err := w.extend(); err != nil {
				return err
			}
		}
		switch w.unread[at] {
		case '\\':
			at++
		case '"':
			w.drop(at + 1)
			if !mayFollowString(w.unread, 0) {
				return w.fault(errSyntax)
			}
			return nil
		}
	}
}
