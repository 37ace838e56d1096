package cpu

import (
	"cmp"
	"slices"
	"strconv"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
)

const (
	nameWidth   = 110
	numberWidth = 78
	noSamples   = "No samples in this selection"
)

// column is a column of rows of T. One without compare cannot be sorted by.
type column[T any] struct {
	grid.Column
	cell    func(*T) grid.Cell
	compare func(a, b *T) int
}

// table is a grid of rows of T, which it sorts as the user asks.
type table[T any] struct {
	*grid.Table
	columns []column[T]
	rows    []T
}

func newTable[T any](columns ...column[T]) *table[T] {
	titles := make([]grid.Column, len(columns))
	for i, c := range columns {
		titles[i], titles[i].Unsorted = c.Column, c.compare == nil
	}
	t := &table[T]{Table: grid.New(titles...), columns: columns}
	t.Empty, t.Order.Column = noSamples, -1
	t.OnSort = func(grid.Order) {
		t.set(t.rows)
		t.Select(-1)
		t.ScrollTo(0)
	}
	return t
}

// set shows rows, which it may reorder.
func (t *table[T]) set(rows []T) {
	t.rows = rows
	if t.Order.Column >= 0 {
		slices.SortStableFunc(rows, func(a, b T) int {
			if t.Order.Descending {
				a, b = b, a
			}
			return t.columns[t.Order.Column].compare(&a, &b)
		})
	}
	t.SetRows(len(rows), t.row)
}

func (t *table[T]) row(index int) (row grid.Row) {
	for _, c := range t.columns {
		row.Cells = append(row.Cells, c.cell(&t.rows[index]))
	}
	return row
}

// with adapts a callback on a row to one on its index.
func (t *table[T]) with(use func(*T)) func(int) {
	return func(index int) {
		if index >= 0 && index < len(t.rows) {
			use(&t.rows[index])
		}
	}
}

func textColumn[T any](title string, width float32, grow bool, text func(*T) string) column[T] {
	return column[T]{
		grid.Column{Title: title, Width: width, Grow: grow},
		func(row *T) grid.Cell {
			return grid.Cell{Text: units.Shorten(text(row), nameWidth), Full: units.Printable(text(row))}
		},
		func(a, b *T) int { return cmp.Compare(text(a), text(b)) },
	}
}

func numberColumn[T any](title, tip string, spell func(int64) string, value func(*T) int64) column[T] {
	return column[T]{
		grid.Column{Title: title, Tip: tip, Width: numberWidth, Numeric: true},
		func(row *T) grid.Cell { return grid.Cell{Text: spell(value(row))} },
		func(a, b *T) int { return cmp.Compare(value(a), value(b)) },
	}
}

// shareColumn shows a cost as its share of the selected samples.
func shareColumn[T any](v *view, title, tip string, cost func(*T) profile.Cost) column[T] {
	c := numberColumn(title, tip, nil, func(row *T) int64 { return cost(row).Weight })
	c.cell = func(row *T) grid.Cell { return shareCell(cost(row).Share(v.result.Total)) }
	return c
}

// shareCell shows nothing where there is no cost.
func shareCell(share float64) grid.Cell {
	if share == 0 {
		return grid.Cell{}
	}
	return grid.Cell{Text: units.Percent(share), Bar: share}
}

func (v *view) amount(weight int64) string {
	if weight == 0 {
		return ""
	}
	return profile.Amount(weight, v.result.unit)
}

func costColumns[T any](v *view, sum func(*T) *profile.Sum) (columns []column[T]) {
	for _, f := range report.CostFields(func() profile.Cost { return v.result.Total }) {
		value := func(row *T) tabular.Cell {
			function := v.result.Row(*sum(row))
			return f.Cell(&function)
		}
		c := numberColumn(f.Title, f.Tip, v.amount, func(row *T) int64 { return value(row).Int })
		if f.Kind == tabular.Percent {
			c.cell = func(row *T) grid.Cell { return shareCell(value(row).Float) }
			c.compare = func(a, b *T) int { return cmp.Compare(value(a).Float, value(b).Float) }
		}
		columns = append(columns, c)
	}
	return columns
}

func functionColumn[T any](v *view, title string, sum func(*T) *profile.Sum) column[T] {
	c := textColumn(title, 150, true, func(row *T) string { return v.result.Functions[sum(row).Function].Name })
	plain := c.cell
	c.cell = func(row *T) grid.Cell {
		cell := plain(row)
		if v.result.Functions[sum(row).Function].Module == trace.ModuleTruncated {
			cell.Tone, cell.Full = theme.Warning, "Stacks whose outer calls could not be recovered"
		}
		return cell
	}
	return c
}

func moduleColumn[T any](v *view, grow bool, sum func(*T) *profile.Sum) column[T] {
	c := textColumn("Module", 170, grow, func(row *T) string { return v.result.Functions[sum(row).Function].Module })
	plain := c.cell
	c.cell = func(row *T) grid.Cell {
		cell := plain(row)
		cell.Swatch = cell.Full
		return cell
	}
	return c
}

func itself(sum *profile.Sum) *profile.Sum { return sum }

// identifier spells a pid or a tid.
func identifier(id int64) string {
	if id == trace.Null {
		return units.Missing
	}
	return strconv.FormatInt(id, 10)
}
