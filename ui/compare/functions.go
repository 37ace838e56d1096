package compare

import (
	"math"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/report"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
)

func newFunctionTable() *grid.Table {
	const cost = "The cost of its own code in one run, with all that was inlined into it, and its share of the samples"
	table := grid.New(
		grid.Column{Title: "Function", Width: 160, Grow: true, Unsorted: true},
		grid.Column{Title: "Base", Tip: cost, Width: 130, Numeric: true, Unsorted: true},
		grid.Column{Title: "New", Tip: cost, Width: 130, Numeric: true, Unsorted: true},
		grid.Column{Title: "Change", Width: 80, Numeric: true, Unsorted: true},
		grid.Column{Title: "Range", Tip: "Where the true change lies, given the chance in sampling", Width: 150, Numeric: true, Unsorted: true},
		grid.Column{Title: "Samples", Width: 170, Numeric: true, Unsorted: true},
		grid.Column{Title: "Verdict", Width: 150, Unsorted: true})
	table.Order.Column = -1
	return table
}

func showFunctions(table *grid.Table, rows []compare.FunctionRow) {
	table.SetRows(len(rows), func(index int) grid.Row {
		r := &rows[index]
		return grid.Row{Cells: []grid.Cell{
			{Text: r.Title(nameWidth), Full: r.Title(math.MaxInt)},
			{Text: report.FunctionCost(r.Base, r.Unit)}, {Text: report.FunctionCost(r.New, r.Unit)},
			{Text: units.Change(r.Change), Tone: tones[r.Verdict]}, {Text: r.Range()}, {Text: r.Samples()},
			{Text: r.Outcome(), Tone: tones[r.Verdict]},
		}}
	})
}
