package compare

import (
	"math"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/report"
	"tracedeck/ui/grid"
)

var functionFields = report.ComparedFunctionFields(nameWidth)

func newFunctionTable() *grid.Table {
	var columns []grid.Column
	for _, f := range functionFields {
		column := gridColumn(f)
		column.Unsorted = true
		if f.Key == "base" || f.Key == "new" {
			column.Width = 130 // a cost has its share beside it
		}
		columns = append(columns, column)
	}
	table := grid.New(columns...)
	table.Order.Column = -1
	return table
}

func showFunctions(table *grid.Table, rows []compare.FunctionRow) {
	table.SetRows(len(rows), func(index int) (row grid.Row) {
		r := &rows[index]
		for _, f := range functionFields {
			row.Cells = append(row.Cells, gridCell(f, r, r.Verdict))
		}
		row.Cells[0].Full = r.Title(math.MaxInt)
		return row
	})
}
