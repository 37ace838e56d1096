package scene

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// list is a sortable table of a listing. Its callbacks take and give indices of the listing, not rows.
type list struct {
	title, empty      string
	picked, activated func(index int)
	// find returns the index that stands for a choice, or -1.
	find func(choice) int

	table   *grid.Table
	object  fyne.CanvasObject
	listing report.Listing
	shown   []int // the listing's columns
	order   []int // of its rows, or nil for their own
	sorting widgets.Latest[[]int]
}

var columnTips = map[string]string{
	"uses":         "Its instances in the picture",
	"build_ns":     "Device time of its builds, updates and copies, without those that shared a command",
	"last_mode":    "How it got its present content",
	"max_fill":     "At most this share of the rays through its box can hit it",
	"overlaps":     "Instances whose boxes mostly coincide with its own",
	"shared_by":    "The number of builds in its command, whose time they all show",
	"needed_bytes": "The size that the driver asks for, without compaction",
}

func (v *view) newLists() []*list {
	var structures, instances, geometries, findings *list
	structures = &list{
		title:     "Structures",
		picked:    func(i int) { v.chooseStructure(v.Structures[i], structures) },
		activated: func(i int) { v.show(v.Structures[i].Shown()) },
		find:      func(c choice) int { return slices.Index(v.Structures, c.structure) },
	}
	instances = &list{
		title: "Instances", empty: "This build has no instances.",
		picked:    func(i int) { v.chooseInstance(i, -1, instances) },
		activated: func(int) { v.fitChosen() },
		find:      func(c choice) int { return c.instance },
	}
	geometries = &list{
		title: "Geometries", empty: "This build has no geometry.",
		picked:    func(i int) { v.choose(choice{v.stage.parts[i].Use.Structure, -1, v.stage.parts[i].Index}, geometries) },
		activated: func(i int) { v.show(v.stage.parts[i].Use.Build) },
		find: func(c choice) int {
			return slices.IndexFunc(v.stage.parts, func(p scene.PartRef) bool {
				return p.Use.Structure == c.structure && p.Index >= c.part
			})
		},
	}
	builds := &list{
		title: "Builds",
		picked: func(i int) {
			b := v.Builds[i]
			v.capture.Select(func(s *viewer.Selection) { s.Event = commandOf(b) })
			if b.Structure == v.stage.Build.Structure {
				v.show(b)
			} else {
				v.chooseStructure(b.Structure, nil)
			}
		},
		activated: func(i int) { v.show(v.Builds[i]) },
	}
	launch := func(i int) viewer.Event { return viewer.Event{Table: trace.Dispatches.Name(), ID: v.launches[i].ID} }
	launches := &list{
		title: "Launches", empty: "No trace-rays command was recorded. Ray queries run within draws and kernels.",
		picked:    func(i int) { v.capture.Select(func(s *viewer.Selection) { s.Event = launch(i) }) },
		activated: func(i int) { v.capture.JumpToEvent(launch(i)) },
	}
	findings = &list{
		title: "Findings", empty: "None of the known faults shows in the scene.",
		picked:    func(i int) { v.chooseStructure(v.structure(v.findings[i].Events[0].Event), findings) },
		activated: func(int) { v.fitChosen() },
	}
	all := []*list{structures, instances, geometries, builds, launches, findings}
	for _, l := range all {
		l.build()
	}
	return all
}

func commandOf(b *scene.Build) viewer.Event {
	switch {
	case b.Dispatch != 0:
		return viewer.Event{Table: trace.Dispatches.Name(), ID: b.Dispatch}
	case b.Transfer != 0:
		return viewer.Event{Table: trace.Transfers.Name(), ID: b.Transfer}
	}
	return viewer.Event{}
}

func (l *list) build() {
	onRow := func(act func(int)) func(int) {
		return func(row int) {
			if row >= 0 {
				act(l.index(row))
			}
		}
	}
	l.table = grid.New()
	l.table.Empty = l.empty
	l.table.OnSort = l.sort
	l.table.OnSelect = onRow(l.picked)
	l.table.OnActivate = onRow(l.activated)
	l.object = widgets.Surface(l.table)
}

func (l *list) index(row int) int {
	if l.order == nil || row < 0 {
		return row
	}
	return l.order[row]
}

func (l *list) mark(index int) {
	if l.order != nil {
		index = slices.Index(l.order, index)
	}
	l.table.Select(index)
}

// set takes the widths from the first rows. A sparse column is left out only if those are all the rows.
func (l *list) set(listing report.Listing) {
	const measured = 200
	var rows [][]tabular.Cell
	for i := range min(listing.Len, measured) {
		rows = append(rows, listing.Row(i))
	}
	var columns []grid.Column
	before := l.shown
	l.shown = nil
	for i, c := range listing.Columns {
		column := grid.Column{Title: c.Title, Tip: columnTips[c.Key], Numeric: c.Kind > tabular.Name}
		filled := listing.Len > measured
		for _, row := range rows {
			column.Fit(c.Show(row[i]))
			column.Numeric = column.Numeric || row[i].Type == trace.IntValue
			filled = filled || row[i].Int != 0 || row[i].Text != ""
		}
		column.Grow = !column.Numeric
		if !c.Hidden && (filled || !c.Sparse) {
			l.shown = append(l.shown, i)
			columns = append(columns, column)
		}
	}
	if !slices.Equal(before, l.shown) {
		l.table.Order.Column = -1
	}
	if listing.Len != l.listing.Len {
		l.order = nil
	}
	l.listing = listing
	l.table.SetColumns(columns...)
	l.table.SetRows(listing.Len, l.row)
	l.sort(l.table.Order)
}

var tones = map[string]theme.Tone{
	scene.Inactive: theme.Quiet, scene.Unknown: theme.Warning, scene.NoData: theme.Warning, scene.BadTransform: theme.Warning,
	trace.SeverityWarning: theme.Warning, trace.SeverityError: theme.Bad,
}

func (l *list) row(at int) (row grid.Row) {
	cells := l.listing.Row(l.index(at))
	for _, i := range l.shown {
		column := l.listing.Columns[i]
		cell := grid.Cell{Text: column.Show(cells[i])}
		if cells[i].Type == trace.NullValue {
			cell.Tone = theme.Quiet
		} else if column.Key == "state" || column.Key == "severity" {
			cell.Tone = tones[cell.Text]
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

func (l *list) sort(by grid.Order) {
	listing, shown := l.listing, l.shown
	l.sorting.Run(func(ctx context.Context) ([]int, error) {
		if by.Column < 0 {
			return nil, nil
		}
		return sorted(ctx, listing, shown[by.Column], by.Descending), nil
	}, func(order []int, _ error) {
		selected := l.index(l.table.Selected())
		l.order = order
		l.table.SetRows(listing.Len, l.row)
		l.mark(selected)
	})
}

func sorted(ctx context.Context, listing report.Listing, column int, descending bool) []int {
	order, keys := make([]int, listing.Len), make([]tabular.Cell, listing.Len)
	for i := 0; i < listing.Len && ctx.Err() == nil; i++ {
		order[i], keys[i] = i, listing.Row(i)[column]
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := &keys[i], &keys[j]
		if descending {
			a, b = b, a
		}
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Int, b.Int), cmp.Compare(a.Float, b.Float),
			strings.Compare(a.Text, b.Text), i-j)
	})
	return order
}
