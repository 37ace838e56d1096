package tables

import (
	"slices"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/report"
	"tracedeck/internal/tabular"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// figure is a column of statistics.
type figure = report.Field[analysis.Stat]

// summed has the keys of the figures that the row of all names shows.
var summed = []string{"count", "total_ns", "bytes", "failed"}

// figures leaves out the number of untimed events, which their own table shows.
func figures(table analysis.Source) []figure {
	return slices.DeleteFunc(report.StatFigures(table), func(f figure) bool { return f.Key == "untimed" })
}

func figureColumn(f figure) grid.Column {
	column := grid.Column{Title: f.Title, Tip: f.Tip, Width: 84, Numeric: true}
	switch f.Kind {
	case tabular.Percent:
		column.Width = 110 // leaves room for the bar
	case tabular.Quantity:
		column.Width = counterWidth
	}
	return column
}

// groups is the table of statistics by name. Its first row stands for all names.
type groups struct {
	*grid.Table
	allTitle string
	figures  []figure
	// all is in the order of total time. Shown is what the search leaves, in the table's order.
	all, shown []analysis.Stat
	sum        analysis.Stat
	means      map[string]*analysis.KernelCounters
}

func newGroups(table analysis.Source, title, allTitle string, counters *analysis.DispatchCounters) *groups {
	g := &groups{allTitle: allTitle}
	g.figures = append(figures(table), g.counterFigures(counters)...)
	columns := []grid.Column{{Title: title, Width: 200, Grow: true}}
	for _, f := range g.figures {
		columns = append(columns, figureColumn(f))
	}
	g.Table = grid.New(columns...)
	g.Order = grid.Order{Column: 2, Descending: true}
	return g
}

func matching(stats []analysis.Stat, search string) []analysis.Stat {
	return slices.DeleteFunc(slices.Clone(stats), func(s analysis.Stat) bool {
		return search != "" && !widgets.Matches(s.Name, search)
	})
}

// arrange applies a search and the table's order.
func (g *groups) arrange(search string) {
	g.shown = matching(g.all, search)
	slices.SortStableFunc(g.shown, func(a, b analysis.Stat) int {
		if g.Order.Descending {
			a, b = b, a
		}
		if g.Order.Column == 0 {
			return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
		}
		return g.figures[g.Order.Column-1].Compare(&a, &b)
	})
	g.sum = analysis.Stat{}
	g.sum.Count, g.sum.TotalNS, g.sum.Bytes = analysis.Sum(g.shown)
	for _, s := range g.shown {
		g.sum.Failed += s.Failed
	}
	g.SetRows(len(g.shown)+1, g.row)
}

// at returns the group of a row, which is none for the first.
func (g *groups) at(row int) group {
	if row <= 0 {
		return group{}
	}
	return groupOf(&g.shown[row-1])
}

// find returns the statistics of a group among some, or -1.
func find(stats []analysis.Stat, wanted group) int {
	return slices.IndexFunc(stats, func(s analysis.Stat) bool {
		return wanted.chosen && s.Name == wanted.name && (wanted.timing == "" || s.Timing == wanted.timing)
	})
}

func (g *groups) row(index int) grid.Row {
	s, title := &g.sum, grid.Cell{Text: g.allTitle}
	if index > 0 {
		s = &g.shown[index-1]
		title = nameCell(s.Name)
		if !s.Measured() {
			title.Text += " (" + s.Timing + ")"
			title.Full += " (" + s.Timing + ")"
		}
	}
	row := grid.Row{Cells: []grid.Cell{title}}
	for _, f := range g.figures {
		cell := grid.Cell{Text: f.Text(s)}
		switch {
		case index == 0 && !slices.Contains(summed, f.Key), f.Sparse && f.Cell(s).Int == 0:
			cell.Text = ""
		case f.Key == "failed":
			cell.Tone = theme.Bad
		case f.Kind == tabular.Percent:
			cell.Bar = s.Share
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}
