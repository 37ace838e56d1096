// Package roofline is the view that sets each kernel's rate of operations against the most that the device's memory and
// arithmetic allow at its intensity.
package roofline

import (
	"cmp"
	"context"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// View is offered for a capture that has the counters of the roofline preset.
var View = viewer.View{Title: "Roofline", Icon: theme.IconChip, Supports: supports, Open: func(c *viewer.Capture) viewer.Pane {
	return viewer.Load(c, "Reading the counters…",
		func(context.Context) ([]analysis.RoofPoint, error) { return analysis.Roofline(c.Trace) },
		func(points []analysis.RoofPoint) viewer.Pane { return newPane(c, points) })
}}

func supports(t *trace.Trace) bool {
	points, _ := analysis.Roofline(t) // the Kernels view reports an error
	return len(points) > 0
}

var tips = map[string]string{
	"precision":      "The precision that takes more of its peak. Only its operations count",
	"flops_per_byte": "Operations for each byte that was read from or written to the device's memory",
	"roof":           "The peak that the kernel is nearer to",
	"share":          "The share of that peak that it reaches",
}

func newPane(c *viewer.Capture, points []analysis.RoofPoint) viewer.Pane {
	pick := func(index int) { c.Select(func(s *viewer.Selection) { s.Kernel = points[index].Name }) }
	chart, table := newChart(points, pick), newTable(report.RooflineTable(points))
	table.OnSelect, table.OnActivate = pick, func(row int) { c.ShowKernel(points[row].Name) }
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, widgets.Surface(widgets.SplitRows(0.68, chart, table))),
		Follow: func(_, now viewer.Selection) {
			chart.selected = slices.IndexFunc(points, func(p analysis.RoofPoint) bool { return p.Name == now.Kernel })
			chart.Refresh()
			table.Select(chart.selected)
		},
	}
}

func newTable(data *tabular.Table) *grid.Table {
	shown := slices.IndexFunc(data.Columns, func(c tabular.Column) bool { return c.Hidden })
	var columns []grid.Column
	for _, c := range data.Columns[:shown] {
		column := grid.Column{
			Title: cmp.Or(c.Title, c.Key), Tip: tips[c.Key], Width: 100, Numeric: c.Kind > tabular.Name, Unsorted: true,
		}
		if c.Kind == tabular.Name || c.Sparse {
			column.Width, column.Grow = 190, true
		}
		columns = append(columns, column)
	}
	table := grid.New(columns...)
	table.Order.Column = -1
	table.SetRows(len(data.Rows), func(index int) (row grid.Row) {
		for i, value := range data.Rows[index][:shown] {
			cell := grid.Cell{Text: data.Columns[i].Show(value)}
			switch {
			case data.Columns[i].Kind == tabular.Name:
				cell.Full, cell.Swatch = value.Text, value.Text
			case data.Columns[i].Kind == tabular.Percent:
				cell.Bar = min(value.Float, 1)
			case data.Columns[i].Sparse:
				cell = grid.Cell{Text: value.Text, Tone: theme.Warning}
			}
			row.Cells = append(row.Cells, cell)
		}
		return row
	})
	return table
}
