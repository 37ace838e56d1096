package analyze

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/kernel/isa"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// results is the table of kernels, over the views of the selected one.
type results struct {
	object *widgets.Split
	table  *grid.Table
	tabs   *widgets.TabBar
	panes  *fyne.Container
	about  *widgets.Label

	code       *codePane
	occupancy  *occupancyPane
	comparison *grid.Table

	rows []*analyze.Row
	// selected outlives its row, so that a failed build does not lose the user's place.
	selected *analyze.Row
	// wanted names a kernel to select once it is there.
	wanted string
}

func newResults() *results {
	r := &results{table: grid.New(), occupancy: newOccupancyPane(), comparison: grid.New(), about: widgets.Muted("").Truncated()}
	r.code = newCodePane(r.selectByLine)
	r.table.Empty, r.comparison.Empty = "Nothing compiled", "Nothing compiled"
	r.table.OnSelect = func(int) { r.follow() }
	r.panes = container.NewStack(r.code.object, r.occupancy.object, r.comparison)
	r.tabs = widgets.NewTabBar(func(index int) {
		for i, pane := range r.panes.Objects {
			widgets.SetVisible(pane, i == index)
		}
		r.panes.Refresh()
	})
	r.tabs.Add("Code", theme.IconCode)
	r.tabs.Add("Occupancy", theme.IconChip)
	sideBySide := r.tabs.Add("Side by side", theme.IconCompare)
	sideBySide.Tip = "The kernel on each chip and in each version, or the rows that you select with Shift"
	r.tabs.Select(0)
	bar := widgets.Chrome(widgets.Columns(0, 1, r.tabs.Object, r.about.Aligned(fyne.TextAlignTrailing)))
	r.object = widgets.SplitRows(0.24, widgets.Surface(r.table),
		widgets.Surface(widgets.Rows(0, 2, bar, widgets.Rule(), r.panes)))
	return r
}

func (r *results) close() { r.code.close() }

func cellOf(f analyze.Figure, row *analyze.Row) grid.Cell {
	value := f.Of(row)
	cell := grid.Cell{Text: f.Show(value), Bar: value.Float}
	if f.Costly && value.Int > 0 {
		cell.Tone = theme.Warning
	}
	return cell
}

// show keeps the selection on the same kernel, chip and version as far as it can. Current are the builds that are no
// baseline.
func (r *results) show(rows []*analyze.Row, current []*analyze.Build) {
	r.rows = rows
	figures := slices.DeleteFunc(slices.Clone(analyze.Figures), func(f analyze.Figure) bool { return f.Hidden || !f.Says(rows) })
	columns, versions := []grid.Column{{Title: "Kernel", Width: 130, Grow: true, Unsorted: true}}, analyze.SeveralVersions(rows)
	if versions {
		columns = append(columns, grid.Column{Title: "Source", Width: 130, Grow: true, Unsorted: true})
	}
	columns = append(columns, grid.Column{Title: "Chip", Width: 70, Unsorted: true})
	for _, f := range figures {
		column := grid.Column{Title: f.Short, Tip: f.Meaning, Numeric: f.Key != "limited_by", Unsorted: true}
		for _, row := range rows {
			column.Fit(f.Show(f.Of(row)))
		}
		columns = append(columns, column)
	}
	r.table.SetColumns(columns...)
	r.table.SetRows(len(rows), func(i int) grid.Row {
		name, b := rows[i].Kernel.Name, rows[i].Build
		cells := []grid.Cell{{Text: units.Shorten(name, 48), Full: units.Printable(name), Swatch: name}}
		if versions {
			cells = append(cells, grid.Cell{Text: units.Printable(b.Version)})
		}
		cells = append(cells, grid.Cell{Text: b.Chip.Name, Full: b.Chip.Name + ": " + b.Chip.Products})
		for _, f := range figures {
			cells = append(cells, cellOf(f, rows[i]))
		}
		return grid.Row{Cells: cells}
	})
	r.table.Select(r.likeliest(current))
	r.follow()
}

// likeliest returns the row that the user most likely wants, or -1.
func (r *results) likeliest(current []*analyze.Build) int {
	best, most := -1, -1
	for i, row := range r.rows {
		was, score := cmp.Or(r.selected, row), 0
		for _, holds := range []bool{ // the weightiest first
			row.Kernel.Name == r.wanted, slices.Contains(current, row.Build), row.Kernel.Name == was.Kernel.Name,
			row.Build.Chip == was.Build.Chip, r.selected != nil && row.Build.Version == was.Build.Version,
			len(current) > 0 && row.Build.Source == current[len(current)-1].Source,
		} {
			score *= 2
			if holds {
				score++
			}
		}
		if score > most {
			best, most = i, score
		}
	}
	if best >= 0 && r.rows[best].Kernel.Name == r.wanted {
		r.wanted = ""
	}
	return best
}

func (r *results) follow() {
	var row *analyze.Row
	var set []*analyze.Row
	about := ""
	if at := r.table.Selected(); at >= 0 {
		row, r.selected = r.rows[at], r.rows[at]
		set = analyze.Counterparts(r.rows, row)
		if first, last := r.table.SelectedRange(); last > first {
			set = r.rows[first : last+1]
		}
		b := row.Build
		about = b.Chip.Name + " · " + b.Chip.Family + " · " + b.Chip.Products + " · " + b.Tool.Title()
	}
	r.about.SetText(about)
	r.code.show(row, set)
	r.occupancy.show(row)
	r.compare(set)
}

// selectByLine selects another kernel of the selected build that has code for a line, if there is one.
func (r *results) selectByLine(line int) {
	at := slices.IndexFunc(r.rows, func(row *analyze.Row) bool {
		return row.Build == r.selected.Build && slices.ContainsFunc(row.Kernel.Listing, func(l isa.Line) bool {
			return l.Source == line
		})
	})
	if at >= 0 {
		r.table.Select(at)
		r.follow()
	}
}

// showLog brings a failure to the front.
func (r *results) showLog(builds []*analyze.Build) {
	if r.code.showLog(builds) {
		r.tabs.Select(0)
	}
}

// compare gives each row a column, and sets its figures against those of its base.
func (r *results) compare(set []*analyze.Row) {
	columns := []grid.Column{{Title: "Figure", Width: 190, Unsorted: true}}
	headings := analyze.Headings(set)
	for i, heading := range headings {
		columns = append(columns, grid.Column{Title: heading, Width: 130, Numeric: true, Unsorted: true})
		if set[i].Base(set) != set[i] {
			columns = append(columns, grid.Column{
				Title: "Change", Tip: "The difference from " + headings[slices.Index(set, set[i].Base(set))],
				Width: 76, Numeric: true, Unsorted: true,
			})
		}
	}
	r.comparison.SetColumns(append(columns, grid.Column{Title: "Meaning", Width: 80, Grow: true, Unsorted: true})...)
	figures := slices.DeleteFunc(slices.Clone(analyze.Figures), func(f analyze.Figure) bool { return !f.Says(set) })
	r.comparison.SetRows(len(figures), func(i int) grid.Row {
		f := figures[i]
		cells := []grid.Cell{{Text: f.Indented()}}
		for _, row := range set {
			cell := cellOf(f, row)
			if f.Class != isa.None {
				cell.Bar = float64(row.Mix[f.Class]) / float64(max(row.Mix.Total(), 1))
			}
			cells = append(cells, cell)
			if row.Base(set) != row {
				cells = append(cells, grid.Cell{Text: f.Change(row.Base(set), row), Tone: theme.Quiet})
			}
		}
		return grid.Row{Cells: append(cells, grid.Cell{Text: f.Meaning, Tone: theme.Quiet})}
	})
}
