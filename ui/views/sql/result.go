package sql

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
)

// A result is held in memory, so it is cut at a number of rows or of bytes.
const (
	rowLimit  = 100_000
	byteLimit = 256 << 20
)

type result struct {
	columns []string
	rows    [][]trace.Value
	cut     bool
	took    time.Duration
}

func run(ctx context.Context, t *trace.Trace, query string) (result, error) {
	const valueSize = 40
	began := time.Now()
	rows, err := t.Query(ctx, query)
	if err != nil {
		return result{}, err
	}
	r, bytes := result{columns: rows.Columns()}, 0
	for row, ok := rows.Next(); ok; row, ok = rows.Next() {
		r.cut = len(r.rows) == rowLimit || bytes > byteLimit
		if r.cut {
			break
		}
		r.rows = append(r.rows, slices.Clone(row))
		for _, value := range row {
			bytes += valueSize + len(value.Text)
		}
	}
	r.took = time.Since(began)
	return r, rows.Close()
}

func (r result) summary() string {
	took := " in " + units.Duration(int64(r.took))
	if r.cut {
		return "The first " + units.Count(int64(len(r.rows))) + " rows" + took + "; tracedeck query gives them all"
	}
	return units.Counted(int64(len(r.rows)), "row", "rows") + took
}

func cell(v trace.Value) grid.Cell {
	const longest = 400
	switch v.Type {
	case trace.IntValue:
		return grid.Cell{Text: strconv.FormatInt(v.Int, 10)}
	case trace.FloatValue:
		if v.Float > -1e15 && v.Float < 1e15 && v.Float == float64(int64(v.Float)) {
			return grid.Cell{Text: strconv.FormatFloat(v.Float, 'f', 1, 64)}
		}
		return grid.Cell{Text: strconv.FormatFloat(v.Float, 'g', 15, 64)}
	case trace.TextValue:
		return grid.Cell{Text: v.Text[:min(len(v.Text), longest)], Full: v.Text}
	case trace.BlobValue:
		return grid.Cell{Text: units.Bytes(int64(len(v.Text))) + " of binary data", Tone: theme.Quiet}
	}
	return grid.Cell{Text: "NULL", Tone: theme.Quiet}
}

func (r result) row(index int) (row grid.Row) {
	for _, value := range r.rows[index] {
		row.Cells = append(row.Cells, cell(value))
	}
	return row
}

func isNumber(v trace.Value) bool { return v.Type == trace.IntValue || v.Type == trace.FloatValue }

// layout sizes and aligns the columns by the first rows.
func (r result) layout() []grid.Column {
	columns := make([]grid.Column, len(r.columns))
	for i, title := range r.columns {
		columns[i].Title = units.Shorten(title, 40)
		for _, row := range r.rows[:min(len(r.rows), 100)] {
			columns[i].Fit(cell(row[i]).Text + " ")
			columns[i].Numeric = columns[i].Numeric || isNumber(row[i])
		}
	}
	return columns
}

// sorted orders a copy of the rows as SQLite would: NULL, numbers, text.
func (r result) sorted(order grid.Order) result {
	r.rows = slices.Clone(r.rows)
	slices.SortStableFunc(r.rows, func(x, y []trace.Value) int {
		a, b := x[order.Column], y[order.Column]
		if order.Descending {
			a, b = b, a
		}
		if isNumber(a) && isNumber(b) {
			return cmp.Or(cmp.Compare(float64(a.Int)+a.Float, float64(b.Int)+b.Float), cmp.Compare(a.Int, b.Int))
		}
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Text, b.Text))
	})
	return r
}

// eventColumns are the names under which a result's column refers to events.
var eventColumns = map[string]string{
	"dispatch_id": trace.Dispatches.Name(), "call_id": trace.Calls.Name(), "transfer_id": trace.Transfers.Name(),
}

// event returns the first event that a row refers to.
func (r result) event(index int) (viewer.Event, bool) {
	for i, name := range r.columns {
		if table, value := eventColumns[name], r.rows[index][i]; table != "" && value.Type == trace.IntValue {
			return viewer.Event{Table: table, ID: trace.ID(value.Int)}, true
		}
	}
	return viewer.Event{}, false
}
