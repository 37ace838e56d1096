package sheet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"tracedeck/capture/formats/ingest"
)

// Profilers print their CSV by hand: they leave quotes in names unescaped, put separators between braces, and stop
// in the middle of a row. A reader that trusts quotes would lose the rows that follow, so this one goes by lines.

// maxRowLines is how many lines one row may span.
const maxRowLines = 100

// cut returns the first cell of a line, and what follows it: nothing, or a separator and the other cells.
func (h *Header) cut(line string) (cell, rest string, ok bool) {
	line = strings.TrimLeft(line, " ")
	if strings.HasPrefix(line, `"`) {
		return h.cutQuoted(line)
	}
	from := 0
	if strings.HasPrefix(line, "{") {
		from = len(line) - len(strings.TrimLeft(line[1:], "0123456789,; ")) // a size, such as {64; 1; 1}
		if !strings.HasPrefix(line[from:], "}") {
			from = 0
		}
	}
	if length := strings.IndexByte(line[from:], h.separator); length >= 0 {
		return line[:from+length], line[from+length:], true
	}
	return line, "", true
}

func (h *Header) cutQuoted(line string) (cell, rest string, ok bool) {
	for end := 1; ; end += len(`""`) {
		length := strings.IndexByte(line[end:], '"')
		if length < 0 {
			return "", "", false
		}
		end += length
		if !strings.HasPrefix(line[end:], `""`) {
			rest = strings.TrimLeft(line[end+1:], " ")
			return strings.ReplaceAll(line[1:end], `""`, `"`), rest, rest == "" || rest[0] == h.separator
		}
	}
}

// split appends a line's cells, and reports whether its quotes are right. Past a limit it passes over empty cells,
// and stops after the first that is not.
func (h *Header) split(cells []string, line string, limit int) (all []string, ok bool) {
	for len(cells) <= limit {
		cell, rest, ok := h.cut(line)
		if len(cells) < limit || strings.TrimSpace(cell) != "" {
			cells = append(cells, cell)
		}
		if !ok || rest == "" {
			return cells, ok
		}
		line = rest[1:]
	}
	return cells, true
}

// splitAround splits a line whose free text has unescaped quotes. That cell is whatever the others leave, and is
// followed by a number.
func (h *Header) splitAround(cells []string, line string) (all []string, ok bool) {
	for range h.freeText {
		cell, rest, ok := h.cut(line)
		if !ok || rest == "" {
			return cells, false
		}
		cells = append(cells, cell)
		line = rest[1:]
	}
	line, quoted := strings.CutPrefix(strings.TrimLeft(line, " "), `"`)
	if h.freeText == Missing || !quoted {
		return cells, false
	}
	end := len(line)
	for range h.names {
		end = strings.LastIndex(line[:end], `"`+string(h.separator))
		if end < 0 {
			break
		}
		rest := line[end+2:]
		all, ok = h.split(append(cells, line[:end]), rest, len(h.names))
		if ok && len(all) == len(h.names) && !strings.HasPrefix(rest, `"`) {
			return all, true
		}
	}
	return cells, false
}

// rows puts lines together into rows.
type rows struct {
	*Header
	b     *ingest.Builder
	visit func(*Row)
	row   Row
	// held is the lines that make no row yet, and heldFrom the number of the first.
	held      []string
	heldFrom  int
	heldBytes int
}

// Rows visits the rows of the file that the header was found in. It passes over empty rows, repeats of the header
// and a row of totals, and counts those that are malformed.
func (h *Header) Rows(b *ingest.Builder, text io.Reader, visit func(*Row)) error {
	r := &rows{Header: h, b: b, visit: visit, row: Row{header: h}}
	defer r.giveUp()
	return ingest.Lines(text, func(number int, line string) error {
		if number <= len(h.Preamble)+1 {
			return nil
		}
		return r.line(number, line)
	})
}

// parse fills the row from a text, and reports whether its quotes are right and whether it has every column.
func (r *rows) parse(text string) (sound, whole bool) {
	r.row.cells, sound = r.split(r.row.cells[:0], text, len(r.names))
	return sound, sound && len(r.row.cells) == len(r.names)
}

func (r *rows) mend(number int, text string) (ok bool) {
	r.row.cells, ok = r.splitAround(r.row.cells[:0], text)
	if ok {
		r.b.Malformed(ingest.Mended, fmt.Errorf("line %d", number))
	}
	return ok
}

func (r *rows) line(number int, line string) error {
	var joined string
	if r.held != nil {
		joined = strings.Join(r.held, "\n") + "\n" + line
		if _, whole := r.parse(joined); whole {
			r.held = nil
			return r.deliver(r.heldFrom)
		}
	}
	sound, whole := r.parse(line)
	count, isData := r.row.filled(), r.row.isData()
	switch {
	case whole || r.mend(number, line):
		r.giveUp()
		return r.deliver(number)
	case r.held != nil && r.mend(r.heldFrom, joined):
		r.held = nil
		return r.deliver(r.heldFrom)
	case r.held != nil || !sound:
		r.hold(number, line)
	case isData && count > len(r.names):
		r.skip(number, fmt.Errorf("the header has %d columns and this row more", len(r.names)))
	case isData:
		r.skip(number, fmt.Errorf("the header has %d columns and this row %d", len(r.names), count))
	}
	return nil
}

func (r *rows) hold(number int, line string) {
	if r.held == nil {
		r.heldFrom, r.heldBytes = number, 0
	}
	r.held = append(r.held, line)
	r.heldBytes += len(line)
	if len(r.held) >= maxRowLines || r.heldBytes > ingest.MaxRecordBytes {
		r.giveUp()
	}
}

var errQuotes = errors.New("the row's quotes do not match")

// giveUp counts the held lines as malformed rows.
func (r *rows) giveUp() {
	for i, line := range r.held {
		if strings.Trim(line, " "+string(r.separator)) != "" {
			r.skip(r.heldFrom+i, errQuotes)
		}
	}
	r.held = nil
}

func (r *rows) skip(number int, cause error) {
	r.b.Malformed(ingest.LeftOut, fmt.Errorf("line %d: %w", number, cause))
}

func (r *rows) deliver(number int) error {
	row := &r.row
	if !row.isData() {
		return nil
	}
	for _, c := range r.required {
		if row.Text(c) == "" {
			r.skip(number, fmt.Errorf("%s is empty", r.names[c]))
			return nil
		}
	}
	row.flaw = nil
	r.visit(row)
	if row.flaw != nil {
		r.b.Malformed(ingest.Incomplete, fmt.Errorf("line %d: %w", number, row.flaw))
	}
	return row.refusal
}
