package frames

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/frames"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/ui/codeview"
	"tracedeck/ui/grid"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// list shows a report's table, each row of which leads to an event.
type list struct {
	object  fyne.CanvasObject
	table   *grid.Table
	eventAt func(row int) *trace.QueueEvent
}

func newList(c *viewer.Capture, empty string) *list {
	l := &list{table: grid.New()}
	l.object, l.table.Empty = widgets.Surface(l.table), empty
	link(c, l.table, func(row int) *trace.QueueEvent { return l.eventAt(row) })
	return l
}

func (l *list) set(table *tabular.Table, eventAt func(row int) *trace.QueueEvent) {
	var columns []grid.Column
	var sources []int
	for i, c := range table.Columns {
		if c.Hidden {
			continue
		}
		column := grid.Column{Title: c.Title, Grow: i == 0, Numeric: c.Kind > tabular.Name, Unsorted: true}
		for _, row := range table.Rows[:min(len(table.Rows), report.MostExpensive)] {
			column.Fit(c.Show(row[i]))
		}
		columns = append(columns, column)
		sources = append(sources, i)
	}
	l.eventAt = eventAt
	l.table.SetRows(0, nil)
	l.table.SetColumns(columns...)
	l.table.SetRows(len(table.Rows), func(row int) grid.Row {
		cells := make([]grid.Cell, len(sources))
		for i, source := range sources {
			cells[i].Text = table.Columns[source].Show(table.Rows[row][source])
		}
		return grid.Row{Cells: cells}
	})
}

// pipelines is their list above all that is known of the selected one.
type pipelines struct {
	capture *viewer.Capture
	object  fyne.CanvasObject
	list    *list
	details *codeview.View
	all     []frames.Pipeline
}

func newPipelines(c *viewer.Capture) *pipelines {
	p := &pipelines{capture: c, list: newList(c, "No pipeline ran here"), details: codeview.New()}
	p.details.Empty = "Select a pipeline to see its shaders and what the driver says of them"
	p.object = widgets.Surface(widgets.SplitRows(0.45, p.list.table, p.details))
	selectEvent := p.list.table.OnSelect
	p.list.table.OnSelect = func(row int) {
		selectEvent(row)
		if row >= 0 {
			p.details.SetText(describe(&p.all[row]), "")
		}
	}
	return p
}

func (p *pipelines) set(all []frames.Pipeline) {
	p.all = all
	p.list.set(report.PipelinesTable(p.capture.Trace, all), func(i int) *trace.QueueEvent { return &all[i].Longest })
	p.details.SetText("", "")
}

func describe(p *frames.Pipeline) string {
	var text, listings strings.Builder
	for _, s := range p.Stages {
		fmt.Fprintf(&text, "%s shader: entry point %s, SPIR-V %s\n", s.Stage, units.Printable(s.EntryPoint), s.CodeHash)
	}
	if len(p.Facts) == 0 {
		text.WriteString("The driver gave no register counts and no ISA for this pipeline.\n")
	}
	for _, f := range p.Facts {
		if math.IsNaN(f.Value) {
			fmt.Fprintf(&listings, "\n%s: %s\n%s\n", f.Executable, f.Name, f.Listing)
		} else {
			fmt.Fprintf(&text, "%s: %-28s %s\n", f.Executable, f.Name, strconv.FormatFloat(f.Value, 'f', -1, 64))
		}
	}
	return text.String() + listings.String()
}
