// Package tables holds the Kernels, Transfers and Calls views. Each shows statistics by name, charts of one name's
// durations, and the events themselves, which are filtered and sorted in the background.
package tables

import (
	"context"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/viewer/details"
	"tracedeck/ui/widgets"
)

type view[T any] struct {
	*kind[T]
	capture    *viewer.Capture
	search     *widgets.Entry
	onlyFaulty *widget.Check
	status     *widgets.Label
	problem    *widgets.Banner
	jump       *widgets.Button
	groups     *groups
	plots      *plots
	events     *grid.Table

	filter     filter
	ids        []uint32
	total      int64
	statsRange viewer.Range // what the groups on show are about
	picked     picked
	// revealing is set while the selected event is to get a row, even if filters have to go for that.
	revealing bool

	listing  widgets.Latest[[]uint32]
	tallying widgets.Latest[tally]
	picking  widgets.Latest[picked]
}

// picked is the selected event, if it is of this view's table.
type picked struct {
	id         trace.ID
	group      group
	durationNS int64
	row        int
}

func (k *kind[T]) view(title string, icon fyne.Resource) viewer.View {
	return viewer.View{Title: title, Icon: icon, Table: k.table.Name(), Supports: viewer.HasRows(k.table),
		Open: func(c *viewer.Capture) viewer.Pane {
			var own *kind[T]
			return viewer.Load(c, "Reading the statistics…", func(ctx context.Context) (_ tally, err error) {
				own, err = k.open(c.Trace)
				if err != nil {
					return tally{}, err
				}
				return own.tally(ctx, c.Trace, viewer.Range{})
			}, func(y tally) viewer.Pane { return newView(own, c, y).pane() })
		}}
}

func newView[T any](k *kind[T], c *viewer.Capture, y tally) *view[T] {
	v := &view[T]{
		kind: k, capture: c, status: widgets.Muted("").Truncated(),
		problem: widgets.NewBanner(theme.Bad, ""), plots: newPlots(k.one),
		groups: newGroups(analysis.Source(k.table.Name()), k.group, "All "+k.many, k.counters),
	}
	v.search = widgets.SearchEntry("Filter "+k.many, func(text string) {
		v.refilter(func(f *filter) { f.search = strings.TrimSpace(text) })
	})
	v.onlyFaulty = widget.NewCheck("Only failed or unfinished", func(on bool) {
		v.refilter(func(f *filter) { f.onlyFaulty = on })
	})
	v.jump = widgets.NewButton("Show on timeline", theme.IconTimeline, func() { c.JumpToEvent(c.Selection().Event) })
	v.jump.Disable()
	v.plots.sequence.OnPick = func(index int) { v.pick(v.plots.ids[index]) }

	v.groups.all, v.groups.means = y.stats, y.means
	v.total, _, _ = analysis.Sum(y.stats)
	v.groups.OnSort = func(grid.Order) { v.showGroups() }
	v.groups.OnSelect = func(row int) { v.choose(v.groups.at(row)) }
	v.groups.OnActivate, v.groups.Menu = v.showSlowest, v.groupMenu

	var columns []grid.Column
	for _, column := range k.columns {
		columns = append(columns, column.Column)
	}
	v.events = grid.New(columns...)
	v.events.OnSort = func(grid.Order) { v.list() }
	v.events.OnSelect = func(row int) { v.pick(v.ids[row]) }
	v.events.OnActivate = func(row int) { c.JumpToEvent(v.event(v.ids[row])) }
	v.events.Menu = v.eventMenu
	v.showGroups()
	v.list()
	return v
}

func (v *view[T]) pane() viewer.Pane {
	const chartHeight, usualHeight = 150, 545
	bar := widgets.Columns(theme.Padding, 2, widgets.Sized(260, 0, v.search), v.onlyFaulty, v.status, v.jump,
		widgets.IconButton(theme.IconCopy, "Copy the listed "+v.many, v.events.CopyAll))
	plots := widgets.Sized(0, chartHeight, widgets.SplitColumns(0.5, v.plots.histogram, v.plots.sequence))
	rows := min(len(v.groups.all)+1, 7)
	if v.counters != nil {
		rows++ // room for the bar that scrolls to them
	}
	share := float64(grid.HeightFor(rows)) / usualHeight
	body := widgets.SplitRows(share, v.groups.Table, widgets.SplitRows(0.36, plots, v.events))
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset,
			widgets.Rows(theme.TextInset, 2, bar, v.problem, widgets.Surface(body))),
		Follow: v.follow,
		Reveal: func() {
			v.revealing = true
			v.locate(false)
			v.capture.Focus(v.events)
		},
		Find: func() { paint.Focus(v.search) },
		Closed: func() {
			v.listing.Cancel()
			v.tallying.Cancel()
			v.picking.Cancel()
			v.plots.reading.Cancel()
		},
	}
}

func (v *view[T]) report(err error) {
	if err != nil {
		v.problem.Set(theme.Bad, err.Error())
	}
}

func (v *view[T]) isKernels() bool { return v.table.Name() == trace.Dispatches.Name() }

func (v *view[T]) event(id uint32) viewer.Event {
	return viewer.Event{Table: v.table.Name(), ID: trace.ID(id)}
}

func (v *view[T]) pick(id uint32) {
	v.capture.Select(func(s *viewer.Selection) { s.Event = v.event(id) })
}

// choose narrows the events to a group. The choice of a kernel is shared with the other views.
func (v *view[T]) choose(g group) {
	v.refilter(func(f *filter) { f.group = g })
	if v.isKernels() {
		v.capture.Select(func(s *viewer.Selection) {
			s.Kernel = g.name
			if g.chosen && v.picked.id != 0 && v.picked.group.name != g.name {
				s.Event = viewer.Event{}
			}
		})
	}
}

func (v *view[T]) follow(before, now viewer.Selection) {
	v.refilter(func(f *filter) {
		f.within, f.set = now.Range, nil
		if now.Set != nil && now.Set.Table == v.table.Name() {
			f.set = now.Set
		}
		if v.isKernels() && now.Kernel != f.group.name {
			f.group = group{chosen: now.Kernel != "", name: now.Kernel}
		}
	})
	if now.Event != before.Event {
		v.locate(false)
	}
}

func (v *view[T]) refilter(change func(*filter)) {
	before := v.filter
	change(&v.filter)
	if v.filter == before {
		return
	}
	if within := v.filter.within; within != before.within {
		v.tallying.Run(func(ctx context.Context) (tally, error) { return v.tally(ctx, v.capture.Trace, within) },
			func(y tally, err error) {
				v.report(err)
				v.groups.all = y.stats
				v.groups.means = y.means
				v.statsRange = within
				v.showGroups()
			})
	}
	v.showGroups()
	v.list()
}

func (v *view[T]) showGroups() {
	v.groups.arrange(v.filter.search)
	if row := find(v.groups.shown, v.filter.group) + 1; row == 0 && v.filter.group.chosen {
		v.groups.Select(-1)
	} else if row != v.groups.Selected() {
		v.groups.Select(row)
	}
	v.plot()
}

func (v *view[T]) list() {
	f, order, t := v.filter, v.events.Order, v.capture.Trace
	v.status.SetText("Listing…")
	v.listing.Run(func(ctx context.Context) ([]uint32, error) { return v.kind.list(ctx, t, f, order) },
		func(ids []uint32, err error) {
			v.report(err)
			v.ids, v.events.Empty = ids, "No "+v.one+" passes the filters"
			v.events.SetSource(len(ids), v.rows(t, ids))
			v.events.Select(-1)
			v.events.ScrollTo(0)
			status := units.Counted(v.total, v.one, v.many)
			if int64(len(ids)) != v.total {
				status = units.Count(int64(len(ids))) + " of " + status
			}
			v.status.SetText(status)
			v.locate(order.Column >= 0 && !v.revealing)
		})
}

// locate finds the selected event's row and group. With stay the table remains at its top, as is wanted after a sort.
func (v *view[T]) locate(stay bool) {
	event := v.capture.Selection().Event
	ids := v.ids
	t := v.capture.Trace
	mine := event.Table == v.table.Name()
	widgets.SetEnabled(v.jump, mine && v.capture.Has(viewer.Timeline))
	v.picking.Run(func(context.Context) (picked, error) {
		if !mine {
			return picked{row: -1}, nil
		}
		row, err := v.table.Get(t, event.ID)
		g := v.traits(&row)
		return picked{
			event.ID, group{true, t.Text(g.name), t.Text(g.timing)}, trace.Duration(g.startNS, g.endNS),
			slices.Index(ids, uint32(event.ID)),
		}, err
	}, func(p picked, err error) {
		v.picked = p
		v.plot()
		if v.listing.Busy() {
			return // this runs again for the new rows
		}
		if p.row != v.events.Selected() {
			v.events.Select(p.row)
			if stay {
				v.events.ScrollTo(0)
			}
		}
		if v.revealing && mine && err == nil && p.row < 0 && v.filter != (filter{}) {
			v.clearFilters()
			return
		}
		v.revealing = false
	})
}

func (v *view[T]) clearFilters() {
	v.search.SetText("")
	v.onlyFaulty.SetChecked(false)
	v.choose(group{})
	v.capture.Select(func(s *viewer.Selection) { s.Range, s.Set = viewer.Range{}, nil })
}

func (v *view[T]) showSlowest(row int) {
	if row > 0 {
		v.capture.JumpToEvent(v.event(uint32(v.groups.shown[row-1].Slowest)))
	}
}

func (v *view[T]) groupMenu(row int) (items []*fyne.MenuItem) {
	if row == 0 {
		return nil
	}
	name := v.groups.at(row).name
	items = append(items, fyne.NewMenuItem("Show the slowest on the timeline", func() { v.showSlowest(row) }))
	if v.isKernels() && v.capture.Has(viewer.Code) {
		items = append(items, fyne.NewMenuItem("Show the source", v.capture.ShowCode))
	}
	return append(items, fyne.NewMenuItem("Show the full name", func() { details.ShowName(v.capture.Host.Window(), name) }))
}

func (v *view[T]) eventMenu(row int) []*fyne.MenuItem {
	event := v.event(v.ids[row])
	items := []*fyne.MenuItem{fyne.NewMenuItem("Show on the timeline", func() { v.capture.JumpToEvent(event) })}
	if v.isKernels() && v.capture.Has(viewer.Code) {
		items = append(items, fyne.NewMenuItem("Show the source", v.capture.ShowCode))
	}
	return items
}
