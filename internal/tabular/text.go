package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"unicode/utf8"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	rowsMeasured = 1000 // a streamed table takes its widths from this many rows
	nameWidth    = 56
	widestPadded = 80 // a longer cell pushes its own row aside, not the whole column
	columnGap    = 2
)

// Show spells a cell of the column for people.
func (c Column) Show(cell Cell) string {
	switch {
	case cell.Type == trace.NullValue:
		return units.Missing
	case cell.Type == trace.TextValue && c.Kind == Name:
		return units.Shorten(cell.Text, nameWidth)
	case cell.Type == trace.TextValue:
		return units.Printable(cell.Text)
	case cell.Type == trace.BlobValue:
		return "blob of " + units.Bytes(int64(len(cell.Text)))
	}
	whole, number := cell.Int, float64(cell.Int)
	if cell.Type == trace.FloatValue {
		whole, number = int64(cell.Float), cell.Float
	}
	switch c.Kind {
	case Count:
		return units.Count(whole)
	case Duration:
		return units.Duration(whole)
	case Bytes:
		return units.Bytes(whole)
	case Rate:
		return units.Rate(number)
	case Percent:
		return units.Percent(number)
	case Change:
		return units.Change(number)
	case Quantity:
		return units.Quantity(number, "")
	}
	return Raw(cell)
}

type textColumn struct {
	index, width int
	right        bool
}

type textEncoder struct {
	out       *bufio.Writer
	columns   []Column
	holdLimit int
	held      [][]Cell
	started   bool
	shown     []textColumn
}

func (e *textEncoder) row(cells []Cell) {
	if e.started {
		e.line(func(i int) string { return e.columns[i].Show(cells[i]) })
		return
	}
	e.held = append(e.held, append([]Cell(nil), cells...))
	if len(e.held) >= e.holdLimit {
		e.start()
	}
}

func (e *textEncoder) end() {
	if !e.started {
		e.start()
	}
}

func (e *textEncoder) title(i int) string {
	return units.Printable(cmp.Or(e.columns[i].Title, e.columns[i].Key))
}

// start lays the columns out to fit the held rows, and writes those.
func (e *textEncoder) start() {
	for i, column := range e.columns {
		layout := textColumn{index: i, width: utf8.RuneCountInString(e.title(i)), right: column.Kind > Name}
		filled := false
		for _, row := range e.held {
			cell := row[i]
			layout.width = max(layout.width, min(widestPadded, utf8.RuneCountInString(column.Show(cell))))
			layout.right = layout.right || cell.Type == trace.IntValue || cell.Type == trace.FloatValue
			filled = filled || cell.Int != 0 || cell.Float != 0 || cell.Text != ""
		}
		if !column.Hidden && (filled || !column.Sparse) {
			e.shown = append(e.shown, layout)
		}
	}
	e.started = true
	e.line(e.title)
	for _, row := range e.held {
		e.row(row)
	}
	e.held = nil
}

func (e *textEncoder) line(textOf func(column int) string) {
	line := e.out.AvailableBuffer()
	pad := func(n int) {
		for range n {
			line = append(line, ' ')
		}
	}
	for _, column := range e.shown {
		text := textOf(column.index)
		spare := max(0, column.width-utf8.RuneCountInString(text))
		if column.right {
			pad(spare)
			spare = 0
		}
		line = append(line, text...)
		pad(spare + columnGap)
	}
	_, _ = e.out.Write(append(bytes.TrimRight(line, " "), '\n')) // Writer.Row reports the error
}
