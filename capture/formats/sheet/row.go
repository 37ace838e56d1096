package sheet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// Row is one row of a table. A cell that cannot be read gives NULL.
type Row struct {
	header *Header
	cells  []string
	// flaw is about the first such cell. A refusal ends the reading after this row.
	flaw, refusal error
}

// isData tells a row of the table from an empty one, a repeat of the header and a row of totals.
func (r *Row) isData() bool {
	h, filled := r.header, r.filled()
	if filled == 0 {
		return false
	}
	switch r.Text(0) {
	case h.names[0]:
		return !slices.EqualFunc(r.cells[:filled], h.names, func(cell, name string) bool { return plain(cell) == name })
	case "Total", "TOTAL", "Grand Total":
		return len(r.cells) >= len(h.names) && !slices.Contains(r.cells[:len(h.names)], "") // a kernel may have that name
	}
	return true
}

// filled returns the number of cells, less the empty ones at the end.
func (r *Row) filled() int {
	filled := len(r.cells)
	for filled > 0 && strings.TrimSpace(r.cells[filled-1]) == "" {
		filled--
	}
	return filled
}

// plain removes the space around a cell, and the apostrophe that keeps a spreadsheet from taking it for a formula.
func plain(cell string) string {
	cell = strings.TrimSpace(cell)
	if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte("=+-@", cell[1]) >= 0 {
		return cell[1:]
	}
	return cell
}

// Text returns a cell. It shares the memory of the whole row.
func (r *Row) Text(c Column) string {
	if c == Missing {
		return ""
	}
	return plain(r.cells[c])
}

func (r *Row) fault(c Column, problem string) error {
	return fmt.Errorf("%s is %.60q, %s", r.header.names[c], r.Text(c), problem)
}

// Fail notes a cell that cannot be read.
func (r *Row) Fail(c Column, problem string) {
	if r.flaw == nil {
		r.flaw = r.fault(c, problem)
	}
}

// Refuse ends the reading because of a cell which shows that the others cannot be trusted either.
func (r *Row) Refuse(c Column, problem string) {
	if r.refusal == nil {
		r.refusal = r.fault(c, problem)
	}
}

// Absent reports whether a cell stands for a value that was not measured.
func (r *Row) Absent(c Column) bool {
	text := r.Text(c)
	if len(text) > len("NULL") || text != "" && text[0] >= '0' && text[0] <= '9' {
		return false
	}
	return slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "inf", "-inf"}, strings.ToLower(text))
}

// number returns a cell spelled as Go would, or "".
func (r *Row) number(c Column, whole bool) string {
	if r.Absent(c) {
		return ""
	}
	text, problem := r.header.standardise(r.Text(c), whole)
	if problem == noNumber {
		r.Fail(c, problem)
	} else if problem != "" {
		r.Refuse(c, problem)
	}
	return text
}

// Int returns a whole number, or trace.Null.
func (r *Row) Int(c Column) int64 {
	text := r.number(c, true)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if r.HasFraction(c) {
		r.Fail(c, "which is no whole number")
		return trace.Null
	}
	return r.scaled(c, text, 0)
}

// HasFraction reports whether a cell holds a number that is not whole.
func (r *Row) HasFraction(c Column) bool {
	text := r.number(c, true)
	_, fraction, _ := strings.Cut(text, ".")
	if !strings.ContainsAny(text, "eE") {
		return strings.Trim(fraction, "0") != "" // a float64 would lose the fraction of a timestamp
	}
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && f != math.Trunc(f)
}

// Timestamp returns a number that is worthless without its last digits, rounded to a whole, or trace.Null.
func (r *Row) Timestamp(c Column) int64 {
	n := r.scaled(c, r.number(c, true), 0)
	if at := strings.IndexAny(r.Text(c), "eE"); at >= 0 && n != trace.Null {
		// Even a float64 holds 15 digits, so that many are the value as it was, less any final zeros.
		if kept := len(key(r.Text(c)[:at])); kept < min(len(strconv.FormatInt(n, 10))-2, 15) {
			r.Refuse(c, "which a spreadsheet has rounded; use the original file, or open its time columns as text")
		}
	}
	return n
}

// Scaled returns a number times 10^scale, exactly and rounded to a whole, or trace.Null.
func (r *Row) Scaled(c Column, scale int) int64 { return r.scaled(c, r.number(c, false), scale) }

func (r *Row) scaled(c Column, text string, scale int) int64 {
	if text == "" {
		return trace.Null
	}
	n, ok := ingest.Scaled(text, scale)
	if !ok {
		r.Fail(c, "which is too large")
		return trace.Null
	}
	return n
}

// Float returns a number, or NaN.
func (r *Row) Float(c Column) float64 {
	text := r.number(c, false)
	if text == "" {
		return math.NaN()
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		r.Fail(c, "which is too large")
		return math.NaN()
	}
	return f
}

// Others visits the numbers in the columns that nobody has asked for by name. A column of nothing but text, such as
// someone's notes, is left out.
func (r *Row) Others(visit func(name string, value float64)) {
	h := r.header
	for i, name := range h.names {
		if h.claimed[i] || name == "" || r.Absent(Column(i)) {
			continue
		}
		h.numeric[i] = h.numeric[i] || numberShape.MatchString(r.Text(Column(i)))
		if h.numeric[i] {
			visit(name, r.Float(Column(i)))
		}
	}
}
