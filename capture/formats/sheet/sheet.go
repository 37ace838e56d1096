// Package sheet reads a table from a CSV file that may have been through a spreadsheet. The separator, the title
// lines, the order and letter case of the columns and the spelling of numbers make no difference; what a spreadsheet
// has made ambiguous or rounded away is an error that names the cell. A malformed row costs only itself.
package sheet

import (
	"slices"
	"strings"
	"unicode"
)

// Header describes a table.
type Header struct {
	// Preamble holds the lines above the table.
	Preamble []string

	names     []string
	keys      []string
	claimed   []bool
	numeric   []bool
	required  []Column
	freeText  Column
	separator byte
	// decimalMark is '.' or ',' once some number has shown which the file uses.
	decimalMark byte
}

// Column is the position of a column, or Missing.
type Column int

// Missing is a column that the table lacks. Its cells read as empty.
const Missing Column = -1

// key reduces a column's name to what every spelling of it has in common.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Find returns the first line in the head of a file that accept takes for the header of its table, or nil.
func Find(head []byte, accept func(*Header) bool) *Header {
	const maxPreambleLines = 1000
	lines := strings.SplitN(lineEnds.Replace(string(head)), "\n", maxPreambleLines)
	for i, line := range lines {
		for _, separator := range []byte(",;\t|") {
			if strings.IndexByte(line, separator) < 0 {
				continue
			}
			h := &Header{separator: separator, freeText: Missing}
			names, _ := h.split(nil, line, len(line)) // what is no CSV has no columns to accept
			h.setNames(names)
			if accept(h) {
				for _, above := range lines[:i] {
					h.Preamble = append(h.Preamble, strings.Clone(above))
				}
				h.learn(lines[i+1 : max(i+1, len(lines)-1)]) // the last may be cut short
				return h
			}
		}
	}
	return nil
}

func (h *Header) setNames(names []string) {
	for len(names) > 0 && strings.TrimSpace(names[len(names)-1]) == "" {
		names = names[:len(names)-1]
	}
	for _, name := range names {
		h.names = append(h.names, strings.Clone(plain(name)))
		h.keys = append(h.keys, key(name))
	}
	h.claimed, h.numeric = make([]bool, len(names)), make([]bool, len(names))
}

// Has reports whether the table has a column of one of the names.
func (h *Header) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(h.keys, key(name)) })
}

// Column returns the first column that has one of the names. None with those names is among the Others.
func (h *Header) Column(names ...string) Column {
	found := Missing
	for _, name := range names {
		if at := slices.Index(h.keys, key(name)); at >= 0 {
			h.claimed[at] = true
			if found == Missing {
				found = Column(at)
			}
		}
	}
	return found
}

// Required is Column for a cell that every row must have. A row without it is malformed.
func (h *Header) Required(names ...string) Column {
	c := h.Column(names...)
	h.required = append(h.required, c)
	return c
}

// FreeText marks the column whose text comes from the user's program, and may have quotes that are not escaped.
func (h *Header) FreeText(c Column) Column {
	h.freeText = c
	return c
}

// Setting returns the value on a line of the preamble like "#name=value".
func (h *Header) Setting(name string) string {
	for _, line := range h.Preamble {
		line = strings.TrimRight(line, string(h.separator))
		if strings.HasPrefix(line, `"`) {
			cells, _ := h.split(nil, line, len(line)) // a line with wrong quotes sets nothing
			line = strings.Join(cells, string(h.separator))
		}
		if left, value, ok := strings.Cut(line, "="); ok && key(left) == key(name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
