package captures

import (
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/library"
	"tracedeck/internal/units"
	"tracedeck/settings"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
)

const timeLayout = "2006-01-02 15:04"

// columns pairs each column with its order. A numeric column sorts from the greatest, as the library's order does.
var columns = []struct {
	grid.Column
	order library.Order
}{
	{grid.Column{Title: "Name", Width: 190, Grow: true}, library.ByName},
	{grid.Column{Title: "Tags", Width: 70, Grow: true, Unsorted: true}, ""},
	{grid.Column{Title: "Application", Width: 100}, library.ByApplication},
	{grid.Column{Title: "Workflow", Width: 104}, library.ByWorkflow},
	{grid.Column{Title: "Taken", Width: 122, Numeric: true}, library.ByTime},
	{grid.Column{Title: "Duration", Width: 70, Numeric: true}, library.ByDuration},
	{grid.Column{Title: "Dispatches", Width: 80, Numeric: true}, library.ByDispatches},
	{grid.Column{Title: "Size", Width: 72, Numeric: true}, library.BySize},
}

func (p *page) newTable() fyne.CanvasObject {
	var titles []grid.Column
	var order grid.Order
	for i, column := range columns {
		titles = append(titles, column.Column)
		if column.order == library.ByTime {
			order = grid.Order{Column: i, Descending: true}
		}
	}
	p.table = grid.New(titles...)
	p.table.Order = order
	p.table.OnSort = func(o grid.Order) {
		p.query.Order, p.query.Reverse = library.ByTime, false
		if o.Column >= 0 {
			p.query.Order, p.query.Reverse = columns[o.Column].order, o.Descending != columns[o.Column].Numeric
		}
		p.selected = ""
		p.table.Select(0)
		p.reload()
	}
	p.table.OnSelect = p.selectRow
	p.table.OnActivate = func(row int) { p.host.OpenCapture(p.listing.entries[row].Path) }
	p.table.Menu = func(row int) []*fyne.MenuItem { return p.menu(p.listing.entries[row]) }
	return p.table
}

func rowOf(e library.Entry) grid.Row {
	name := grid.Cell{
		Text: units.Printable(strings.TrimSuffix(e.Name(), ".tdk")), Full: units.Printable(settings.Abbreviate(e.Path)),
	}
	tags := e.Tags
	if e.Pinned {
		tags = append([]string{"Pinned"}, tags...)
	}
	dispatches := grid.Cell{Text: units.Count(e.Dispatches)}
	if e.Problem != "" {
		name.Tone = theme.Warning
		dispatches.Full = e.Problem
	}
	return grid.Row{Cells: []grid.Cell{
		name, {Text: units.Printable(strings.Join(tags, ", ")), Tone: theme.Accent}, {Text: units.Printable(e.Application)},
		{Text: units.Printable(e.Workflow)}, {Text: e.Taken.Format(timeLayout), Tone: theme.Quiet},
		{Text: units.Duration(e.DurationNS)}, dispatches, {Text: units.Bytes(e.Bytes)},
	}}
}
