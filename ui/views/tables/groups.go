package tables

import (
	"cmp"
	"slices"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// figure is a column of statistics.
type figure struct {
	grid.Column
	value  func(*analysis.Stat) int64
	format func(int64) string
}

// A share is sorted and spelled in millionths.
const (
	million     = 1e6
	shareColumn = "Share"
)

func figures(table analysis.Source) []figure {
	of := func(title, tip string, format func(int64) string, value func(*analysis.Stat) int64) figure {
		return figure{grid.Column{Title: title, Tip: tip, Width: 84, Numeric: true}, value, format}
	}
	all := []figure{
		of("Count", "", units.Count, func(s *analysis.Stat) int64 { return s.Count }),
		of("Total", "", units.Duration, func(s *analysis.Stat) int64 { return s.TotalNS }),
		of(shareColumn, "Of the total time of all", func(n int64) string {
			if n == trace.Null {
				return units.Missing
			}
			return units.Percent(float64(n) / million)
		}, func(s *analysis.Stat) int64 { return whole(s.Share * million) }),
		of("Min", "", units.Duration, func(s *analysis.Stat) int64 { return s.MinNS }),
		of("Median", "", units.Duration, func(s *analysis.Stat) int64 { return s.MedianNS }),
		of("P95", "95 in 100 took no longer than this", units.Duration, func(s *analysis.Stat) int64 { return s.P95NS }),
		of("Max", "", units.Duration, func(s *analysis.Stat) int64 { return s.MaxNS }),
	}
	all[2].Width = 110 // leaves room for the bar
	if table == analysis.Transfers {
		all = append(all, of("Size", "Of all together", units.Bytes, func(s *analysis.Stat) int64 { return s.Bytes }),
			of("Bandwidth", "The size of the timed transfers over their time", rate, func(s *analysis.Stat) int64 { return whole(s.Rate) }))
	}
	return append(all, of("Failed", "", func(n int64) string {
		if n == 0 {
			return ""
		}
		return units.Count(n)
	}, func(s *analysis.Stat) int64 { return s.Failed }))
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
		columns = append(columns, f.Column)
	}
	g.Table = grid.New(columns...)
	g.Order = grid.Order{Column: 2, Descending: true}
	return g
}

func matching(stats []analysis.Stat, search string) []analysis.Stat {
	return slices.DeleteFunc(slices.Clone(stats), func(s analysis.Stat) bool { return search != "" && !widgets.Matches(s.Name, search) })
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
		value := g.figures[g.Order.Column-1].value
		return cmp.Compare(value(&a), value(&b))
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
		if title = nameCell(s.Name); !s.Measured() {
			title.Text, title.Full = title.Text+" ("+s.Timing+")", title.Full+" ("+s.Timing+")"
		}
	}
	row := grid.Row{Cells: []grid.Cell{title}}
	for _, f := range g.figures {
		cell := grid.Cell{Text: f.format(f.value(s))}
		switch {
		case f.Title == "Failed":
			cell.Tone = theme.Bad
		case index == 0 && !slices.Contains([]string{"Count", "Total", "Size"}, f.Title):
			cell.Text = ""
		case f.Title == shareColumn:
			cell.Bar = s.Share
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}
