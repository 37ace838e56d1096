package memory

import (
	"fmt"
	"path/filepath"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
)

// details is a table of an item's facts and the call stack that made it.
type details struct {
	*grid.Table
	v *view
}

func newDetails(v *view) *details {
	d := &details{
		grid.New(grid.Column{Title: "Details", Width: 100, Grow: true, Unsorted: true},
			grid.Column{Width: 130, Grow: true, Unsorted: true}), v,
	}
	d.Empty = "Select a row to see its call stack."
	return d
}

func (d *details) set(rows []grid.Row) { d.SetRows(len(rows), func(i int) grid.Row { return rows[i] }) }

func stackRows(s *memory.Stack) (rows []grid.Row) {
	for _, f := range s.Frames {
		name, place := units.Printable(f.Name()), units.Printable(f.Place())
		rows = append(rows, grid.Row{
			Cells: []grid.Cell{{Text: units.Shorten(name, 80), Full: name}, {Text: filepath.Base(place), Full: place}},
		})
	}
	if rows == nil {
		rows = append(rows, fact("No call stack", "older than the capture"))
	}
	return rows
}

func fact(name, value string) grid.Row {
	return grid.Row{Cells: []grid.Cell{{Text: name, Tone: theme.Quiet}, {Text: value}}}
}

func (d *details) showItem(it *memory.Item) {
	if it == nil {
		d.set(nil)
		return
	}
	rows := []grid.Row{
		fact("Bytes", units.Count(it.Size())),
		fact("Usage", d.v.text(it.Usage)),
		fact("Handle", fmt.Sprintf("%#x", uint64(it.Handle))),
	}
	if it.Parent != 0 {
		rows = append(rows, fact("Offset", units.Count(it.Offset)))
	}
	if it.ReleasedNS != trace.Null {
		rows = append(rows, fact("Released", units.Instant(it.ReleasedNS)))
	}
	if it.FreedNS != trace.Null {
		rows = append(rows, fact("Freed", units.Instant(it.FreedNS)))
	}
	d.set(append(append(rows, fact("Call stack", "")), stackRows(it.Stack)...))
}
