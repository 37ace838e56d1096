package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// top is the first rows of a view of the report.
type top struct {
	view  report.View
	table *tabular.Table
	more  int
	// whole marks a table that is about the whole capture while others are about a range.
	whole bool
}

// leftOut has the columns that there is no room for.
var leftOut = []string{"min_ns", "p95_ns", "max_ns", "untimed", "failed", "api"}

// fullViews has the title of the view that shows all of a report's rows, where that is not the report's own.
var fullViews = map[string]string{
	"functions": "CPU", "markers": viewer.Timeline, "energy": viewer.Timeline, "frame-times": "Frames",
}

func readTops(t *trace.Trace) ([]top, error) {
	var tops []top
	for _, view := range report.Views() {
		table, more, err := view.Top(t)
		if err != nil {
			return nil, err
		}
		if len(table.Rows) > 0 {
			tops = append(tops, top{view: view, table: table, more: more})
		}
	}
	return tops, nil
}

func (p top) card(c *viewer.Capture, page fyne.Scrollable) fyne.CanvasObject {
	shown, columns := p.columns()
	table := grid.New(columns...)
	table.Order.Column, table.Least.Height = -1, grid.HeightFor(len(p.table.Rows))
	if p.view.Name == "counters" || p.view.Name == "roofline" { // too wide for the card
		table.Least.Height += paint.ScrollbarSize
	}
	table.SetRows(len(p.table.Rows), func(index int) (row grid.Row) {
		for _, i := range shown {
			row.Cells = append(row.Cells, p.cell(index, i))
		}
		return row
	})
	title := strings.ToUpper(p.view.Name[:1]) + strings.ReplaceAll(p.view.Name[1:], "-", " ")
	full := cmp.Or(fullViews[p.view.Name], title)
	table.OnActivate = func(row int) {
		if full == viewer.Kernels {
			c.ShowKernel(p.table.Rows[row][0].Text)
		} else {
			c.Show(full)
		}
	}
	var actions []fyne.CanvasObject
	if p.whole {
		actions = append(actions, wholeMark())
	}
	if p.more > 0 {
		actions = append(actions, widgets.Muted(fmt.Sprintf("top %d of %s", len(p.table.Rows),
			units.Count(int64(len(p.table.Rows)+p.more)))))
	}
	if c.Has(full) {
		actions = append(actions, widgets.IconButton(theme.IconNext, "Go to "+full, func() { c.Show(full) }))
	}
	return widgets.Card(title, container.NewStack(table, newWheel(page)), actions...)
}

// wheel lies over a table that has nothing to scroll, and turns the page instead.
type wheel struct {
	widget.BaseWidget
	fyne.Scrollable
}

func newWheel(page fyne.Scrollable) *wheel {
	w := &wheel{Scrollable: page}
	w.ExtendBaseWidget(w)
	return w
}

func (*wheel) CreateRenderer() fyne.WidgetRenderer { return widgets.NewRenderer(func() {}) }

func (p top) columns() (shown []int, columns []grid.Column) {
	const nameWidth = 90
	for i, column := range p.table.Columns {
		if column.Hidden || slices.Contains(leftOut, column.Key) || i > 0 && column.Key == "kind" {
			continue
		}
		c := grid.Column{Title: cmp.Or(column.Title, column.Key), Numeric: column.Kind > tabular.Name, Unsorted: true}
		c.Grow = column.Kind == tabular.Name
		if c.Grow {
			c.Width = nameWidth
		} else {
			for _, row := range p.table.Rows {
				c.Fit(column.Show(row[i]) + " ")
			}
		}
		shown = append(shown, i)
		columns = append(columns, c)
	}
	return shown, columns
}

func (p top) cell(row, index int) grid.Cell {
	column, value := p.table.Columns[index], p.table.Rows[row][index]
	cell := grid.Cell{Text: column.Show(value)}
	switch column.Kind {
	case tabular.Name:
		cell.Full = value.Text
		if p.view.Name == "kernels" {
			cell.Swatch = value.Text
		}
	case tabular.Percent:
		cell.Bar = value.Float
	}
	return cell
}

func devices(s *analysis.Summary) top {
	const most = 16
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "Device", Kind: tabular.Name}, {Key: "Busy", Kind: tabular.Duration}, {Key: "Idle", Kind: tabular.Duration},
		{Key: "Share busy", Kind: tabular.Percent},
	}}
	for _, d := range s.Devices[:min(len(s.Devices), most)] {
		table.Add(tabular.String(s.DeviceTitle(d)), tabular.Int(d.BusyNS), tabular.Int(d.IdleNS), tabular.Float(d.Utilization()))
	}
	return top{view: report.View{Name: "devices"}, table: table, more: len(s.Devices) - len(table.Rows)}
}
