// Package textfile turns the files that people save into text. A file is UTF-8, unless a byte order mark says that it
// is UTF-16. The mark is no part of the text.
package textfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tracedeck/internal/units"
)

func newDecoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// NewReader returns the text of a stream. Bytes that follow no mark pass unchanged.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, newDecoder()) }

// Decode returns the text of bytes that are in memory already.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(newDecoder(), data) // the decoders replace what is malformed, and never fail
	return string(text)
}

// Read returns the text of a file, which may be at most maxBytes long. Errors are *fs.PathError.
func Read(path string, maxBytes int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(NewReader(file), maxBytes+1))
	if err != nil {
		return "", err
	}
	if int64(len(text)) > maxBytes {
		return "", &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("the file is over the limit of %s", units.Bytes(maxBytes))}
	}
	return string(text), nil
}
