package report

import (
	"cmp"

	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

// Field is a column of a table whose rows are T. The report and the panel both lay a table out from its fields.
type Field[T any] struct {
	tabular.Column
	// Tip explains the column where there is room for that.
	Tip  string
	Cell func(*T) tabular.Cell
}

// Text spells the field of a row for people.
func (f Field[T]) Text(row *T) string { return f.Show(f.Cell(row)) }

// Compare orders two rows by the field, with NULL first.
func (f Field[T]) Compare(a, b *T) int {
	x, y := f.Cell(a), f.Cell(b)
	switch {
	case x.Type == trace.NullValue && y.Type != trace.NullValue:
		return -1
	case x.Type != trace.NullValue && y.Type == trace.NullValue:
		return 1
	}
	return cmp.Or(cmp.Compare(x.Int, y.Int), cmp.Compare(x.Float, y.Float), cmp.Compare(x.Text, y.Text))
}

func (f Field[T]) explained(tip string) Field[T] {
	f.Tip = tip
	return f
}

func (f Field[T]) sparse() Field[T] {
	f.Sparse = true
	return f
}

func (f Field[T]) shownIf(shown bool) Field[T] {
	f.Hidden = !shown
	return f
}

func textField[T any](key, title string, kind tabular.Kind, value func(*T) string) Field[T] {
	cell := func(row *T) tabular.Cell { return tabular.String(value(row)) }
	return Field[T]{Column: tabular.Column{Key: key, Title: title, Kind: kind}, Cell: cell}
}

func intField[T any](key, title string, kind tabular.Kind, value func(*T) int64) Field[T] {
	cell := func(row *T) tabular.Cell { return tabular.Int(value(row)) }
	return Field[T]{Column: tabular.Column{Key: key, Title: title, Kind: kind}, Cell: cell}
}

func floatField[T any](key, title string, kind tabular.Kind, value func(*T) float64) Field[T] {
	cell := func(row *T) tabular.Cell { return tabular.Float(value(row)) }
	return Field[T]{Column: tabular.Column{Key: key, Title: title, Kind: kind}, Cell: cell}
}

func tabulate[T any](fields []Field[T], rows []T) *tabular.Table {
	table := new(tabular.Table)
	for _, f := range fields {
		table.Columns = append(table.Columns, f.Column)
	}
	for i := range rows {
		cells := make([]tabular.Cell, len(fields))
		for j, f := range fields {
			cells[j] = f.Cell(&rows[i])
		}
		table.Add(cells...)
	}
	return table
}
