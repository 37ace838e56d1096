package link

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
)

// mark begins what is ours in a line.
const mark = "@tracedeck@"

// Lines carries bytes as marked lines of text. Login scripts print their own lines on the same stream, and launchers
// such as srun pass on only whole lines, perhaps with a label in front.
type Lines struct {
	in     *bufio.Reader
	out    io.Writer
	unread []byte
}

// NewLines returns one end of such a stream.
func NewLines(in io.Reader, out io.Writer) *Lines {
	return &Lines{in: bufio.NewReaderSize(in, 64<<10), out: out}
}

// next returns the rest of the next marked line.
func (l *Lines) next() ([]byte, error) {
	for {
		line, err := l.in.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		if _, ours, found := bytes.Cut(line, []byte(mark)); found {
			return bytes.TrimSpace(ours), nil
		}
	}
}

func (l *Lines) Read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		text, err := l.next()
		if err != nil {
			return 0, err
		}
		l.unread, err = base64.StdEncoding.AppendDecode(nil, text)
		if err != nil {
			return 0, fmt.Errorf("something else writes into the stream: %w", err)
		}
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// Write keeps each line within the 1 KiB that srun passes on in one piece.
func (l *Lines) Write(p []byte) (int, error) {
	const lineBytes = 720
	text := make([]byte, 0, len(p)*7/5+32)
	for rest := p; len(rest) > 0; {
		n := min(len(rest), lineBytes)
		text = append(text, mark...)
		text = base64.StdEncoding.AppendEncode(text, rest[:n])
		text = append(text, '\n')
		rest = rest[n:]
	}
	if _, err := l.out.Write(text); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Greet is the first thing that "tracedeck serve" says.
func (l *Lines) Greet(version string) error {
	_, err := fmt.Fprintf(l.out, "\n%s%s\n", mark, version)
	return err
}
