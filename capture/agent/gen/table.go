package main

import (
	"fmt"
	"os"
	"strings"
)

const (
	indent       = "    "
	continuation = indent + indent
)

// A line is a heading or a clause, with its continuations joined.
type line struct {
	place string // the file and the line's number
	text  string
}

func (l line) split() (keyword, rest string) {
	keyword, rest, _ = strings.Cut(l.text, " ")
	return keyword, rest
}

func (l line) errorf(format string, values ...any) error {
	return fmt.Errorf("%s: %s", l.place, fmt.Sprintf(format, values...))
}

type block struct {
	heading line
	clauses []line
	// declares is set if the heading is a prototype.
	declares *function
}

func readTable(path string) ([]*block, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var blocks []*block
	var latest *line
	for i, text := range strings.Split(string(content), "\n") {
		l := line{fmt.Sprintf("%s:%d", path, i+1), strings.TrimSpace(text)}
		switch {
		case l.text == "" || l.text[0] == '#':
		case !strings.HasPrefix(text, indent):
			b := &block{heading: l}
			blocks = append(blocks, b)
			latest = &b.heading
		case latest == nil:
			return nil, l.errorf("this clause has no heading")
		case strings.HasPrefix(text, continuation):
			latest.text += " " + l.text
		default:
			b := blocks[len(blocks)-1]
			b.clauses = append(b.clauses, l)
			latest = &b.clauses[len(b.clauses)-1]
		}
	}
	return blocks, nil
}
