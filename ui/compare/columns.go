package compare

import (
	"cmp"
	"slices"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/report"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
)

type field = report.Field[compare.Row]

// shapes lays the report's fields out, by their keys. Any other is a counter's.
var shapes = map[string]grid.Column{
	"kernel":   {Width: 160, Grow: true},
	"function": {Width: 160, Grow: true},
	"size":     {Width: 220, Title: "Launch size"},
	"base":     {Width: 80, Numeric: true},
	"new":      {Width: 80, Numeric: true},
	"change":   {Width: 80, Numeric: true},
	"range":    {Width: 150, Numeric: true},
	"samples":  {Width: 170, Numeric: true},
	"verdict":  {Width: 150},
	"code":     {Width: 70},
}

func gridColumn[T any](f report.Field[T]) grid.Column {
	column, known := shapes[f.Key]
	if !known {
		column = grid.Column{Width: 90, Numeric: true}
	}
	column.Title = cmp.Or(column.Title, f.Title)
	column.Tip = f.Tip
	return column
}

func gridCell[T any](f report.Field[T], row *T, verdict compare.Verdict) grid.Cell {
	cell := grid.Cell{Text: f.Text(row)}
	if f.Sparse && f.Cell(row) == (tabular.Cell{}) {
		cell.Text = ""
	}
	if f.Key == "change" || f.Key == "verdict" {
		cell.Tone = tones[verdict]
	}
	return cell
}

// kernelFields lists the columns of a comparison: with launch sizes, or else with counters.
func kernelFields(c report.Comparison) []field {
	fields := append(report.ComparedKernelFields(nameWidth), codeField)
	if c.BySize {
		return fields
	}
	fields = slices.DeleteFunc(fields, func(f field) bool { return f.Key == "size" })
	for _, name := range report.ComparedCounters(c.Kernels) {
		fields = append(fields, counterField(name))
	}
	return fields
}

var codeField = field{
	Column: tabular.Column{Key: "code", Title: "Code", Sparse: true},
	Cell: func(r *compare.Row) tabular.Cell {
		if r.Code == nil {
			return tabular.Cell{}
		}
		return tabular.String("differs")
	},
}

func counterField(name string) field {
	return field{
		Column: tabular.Column{Title: units.Shorten(name, nameWidth/2), Kind: tabular.Change},
		Tip:    "The change in the mean of " + units.Printable(name),
		Cell: func(r *compare.Row) tabular.Cell {
			if c, ok := report.CounterOf(r, name); ok {
				return tabular.Float(c.Change())
			}
			return tabular.Cell{}
		},
	}
}

// compareBy orders two rows by a field. A range sorts by its width and samples by their number, not by their text.
func compareBy(f field, a, b *compare.Row) int {
	switch f.Key {
	case "range":
		return cmp.Compare(a.High-a.Low, b.High-b.Low)
	case "samples":
		return cmp.Compare(a.Base.Timed+a.New.Timed, b.Base.Timed+b.New.Timed)
	}
	return f.Compare(a, b)
}
