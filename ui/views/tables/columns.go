package tables

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/analysis/listing"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/viewer/details"
)

// nameChars is the length to which a long name is shortened, by leaving out its most deeply nested parts.
const nameChars = 80

// source is what cells are spelled from.
type source struct {
	*trace.Trace
	apis       *api.Set
	queueNames map[trace.ID]string
}

// column is a column of events: how to show it, and how to sort by it.
type column[T any] struct {
	grid.Column
	cell func(source, *T) (grid.Cell, error)
	// key prepares a function that reads only the stored columns in needs.
	key   func(*trace.Trace) func(*T) int64
	needs []string
}

func (c column[T]) explained(tip string) column[T] {
	c.Tip = tip
	return c
}

func (c column[T]) growing() column[T] {
	c.Grow = true
	return c
}

func number[T any](title string, width float32, format func(int64) string, value func(*T) int64, needs ...string) column[T] {
	return column[T]{
		Column: grid.Column{Title: title, Width: width, Numeric: true}, needs: needs,
		cell: func(_ source, row *T) (grid.Cell, error) { return grid.Cell{Text: format(value(row))}, nil },
		key:  func(*trace.Trace) func(*T) int64 { return value },
	}
}

func start[T any](ns func(*T) int64) column[T] {
	return number("Start", 140, units.Instant, ns, "start_ns")
}

func duration[T any](ns func(*T) int64) column[T] {
	return number("Duration", 88, units.Duration, ns, "start_ns", "end_ns")
}

func wait[T any](ns func(*T) int64) column[T] {
	return number("Wait", 80, units.Duration, ns, "queued_ns", "start_ns").
		explained("From being queued to starting on the device")
}

func queue[T any](id func(*T) trace.ID) column[T] {
	return column[T]{
		Column: grid.Column{Title: "Queue", Width: 90}, needs: []string{"queue_id"},
		cell: func(s source, row *T) (grid.Cell, error) { return grid.Cell{Text: s.queueNames[id(row)]}, nil },
		key:  func(*trace.Trace) func(*T) int64 { return func(row *T) int64 { return int64(id(row)) } },
	}
}

func plain(n int64) string {
	if n == trace.Null {
		return units.Missing
	}
	return strconv.FormatInt(n, 10)
}

func whole(v float64) int64 {
	if math.IsNaN(v) {
		return trace.Null
	}
	return int64(math.Round(v))
}

func rate(bytesPerSecond int64) string {
	if bytesPerSecond == trace.Null {
		return units.Missing
	}
	return units.Rate(float64(bytesPerSecond))
}

// ranked is a column of strings, which sort by the value that ranks gives each.
func ranked[T any](
	shape grid.Column, value func(*T) trace.Str, needs []string,
	ranks func(*trace.Trace) []int64, cell func(trace.Str, string) grid.Cell,
) column[T] {
	return column[T]{
		Column: shape, needs: needs,
		cell: func(t source, row *T) (grid.Cell, error) { return cell(value(row), t.Text(value(row))), nil },
		key: func(t *trace.Trace) func(*T) int64 {
			rank := ranks(t)
			return func(row *T) int64 { return rank[value(row)] }
		},
	}
}

func alphabetical(t *trace.Trace) []int64 {
	sorted := listing.ByText(t, strings.ToLower)
	slices.Sort(sorted)
	return listing.ByText(t, func(text string) int64 {
		if text == "" {
			return trace.Null
		}
		at, _ := slices.BinarySearch(sorted, strings.ToLower(text))
		return int64(at)
	})
}

func plainCell(_ trace.Str, text string) grid.Cell { return grid.Cell{Text: text} }

func nameCell(name string) grid.Cell {
	return grid.Cell{Text: units.Shorten(name, nameChars), Full: name, Swatch: name}
}

func text[T any](title string, width float32, value func(*T) trace.Str, needs ...string) column[T] {
	return ranked(grid.Column{Title: title, Width: width}, value, needs, alphabetical, plainCell)
}

func name[T any](title string, width float32, value func(*T) trace.Str, needs ...string) column[T] {
	return ranked(grid.Column{Title: title, Width: width, Grow: true}, value, needs, alphabetical,
		func(_ trace.Str, text string) grid.Cell { return nameCell(text) })
}

func status[T any](value func(*T) trace.Str, needs ...string) column[T] {
	return ranked(grid.Column{Title: "Status", Width: 88}, value, append(needs, "status"), alphabetical,
		func(s trace.Str, text string) grid.Cell { return grid.Cell{Text: text, Tone: details.StatusTone(s)} })
}

// size is a column of launch sizes, which sort by their number of work-items.
func size[T any](title string, width float32, value func(*T) trace.Str, needs ...string) column[T] {
	volumes := func(t *trace.Trace) []int64 { return listing.ByText(t, volume) }
	return ranked(grid.Column{Title: title, Width: width, Numeric: true}, value, needs, volumes, plainCell)
}

func volume(size string) int64 {
	product := int64(1)
	for side := range strings.SplitSeq(size, "x") {
		n, err := strconv.ParseInt(side, 10, 64)
		if err != nil {
			return trace.Null
		}
		product *= n
	}
	return product
}
