// Package memory is the view of a Memory Trace: a chart of use over time that selects a moment, and below it what
// was live then, as a table, a treemap and the inside of one block, what changed since another moment, and the leaks.
package memory

import (
	"context"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// View is offered for a capture with allocations.
var View = viewer.View{
	Title: "Memory", Icon: theme.IconMemory, Supports: viewer.HasRows(trace.Allocations),
	Open: func(c *viewer.Capture) viewer.Pane {
		return viewer.Load(c, "Reading the allocations…", func(context.Context) (*view, error) { return read(c) }, (*view).open)
	},
}

// mostGroups is the number of colours that can be told apart.
const mostGroups = len(theme.Palette{}.Series)

// pane is one way to show the moment. Show is called when it comes to the front, and while there at each new moment.
type pane struct {
	title  string
	object fyne.CanvasObject
	show   func()
}

const (
	resourcesTitle  = "Resources"
	allocationTitle = "Allocation"
)

type view struct {
	*memory.Model
	capture     *viewer.Capture
	all, blocks *memory.Listing // the largest first
	leaks       []*memory.Origin
	verdict     string
	moments     []trace.MemorySnapshot

	ns     int64
	by     memory.Grouping
	groups []*memory.Series
	// chosen is the item that the user last pointed out, in any pane.
	chosen *memory.Item

	chart     *chart
	panes     []pane
	tabs      *widgets.TabBar
	body      *fyne.Container
	moment    *widget.Select
	search    *widgets.Entry
	status    *widgets.Label
	splitting widgets.Latest[[]*memory.Series]
}

// read runs in the background.
func read(c *viewer.Capture) (*view, error) {
	m, err := memory.Load(c.Trace)
	if err != nil {
		return nil, err
	}
	v := &view{
		Model: m, capture: c, ns: m.Total.PeakNS, groups: m.Split(memory.ByHeap, mostGroups),
		leaks: m.Leaks(), verdict: m.Verdict(),
		all:    m.List(memory.Largest, func(*memory.Item) bool { return true }),
		blocks: m.List(memory.Largest, (*memory.Item).IsBlock),
	}
	v.moments, err = m.Moments()
	return v, err
}

func (v *view) open() viewer.Pane {
	v.chart, v.body = newChart(v), container.NewStack()
	v.status = widgets.Muted("").Truncated().Aligned(fyne.TextAlignTrailing)
	v.tabs = widgets.NewTabBar(func(int) { v.show() })
	v.panes = []pane{newResources(v), newTreemap(v), newAllocation(v), newDifference(v), newLeaks(v)}
	for _, p := range v.panes {
		v.tabs.Add(p.title, nil)
	}
	controls := v.newControls()
	v.tabs.Select(0)
	v.selectMoment(v.ns)
	split := widgets.SplitRows(0.32, widgets.Surface(v.chart), widgets.Rows(theme.Padding, 1, v.tabs.Object, v.body))
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, widgets.Rows(theme.Padding, 1, controls, split)),
		Follow: func(before, now viewer.Selection) {
			if now.Range != before.Range {
				v.chart.zoomTo(now.Range)
			}
		},
		Find: func() {
			v.showPane(resourcesTitle)
			paint.Focus(v.search)
		},
		Closed: v.splitting.Cancel,
	}
}

func (v *view) newControls() fyne.CanvasObject {
	grouping := widget.NewSelect([]string{"By heap", "By kind", "By name"}, nil)
	grouping.SetSelectedIndex(0)
	grouping.OnChanged = func(string) {
		by := memory.Grouping(grouping.SelectedIndex())
		v.splitting.Run(func(context.Context) ([]*memory.Series, error) { return v.Split(by, mostGroups), nil },
			func(groups []*memory.Series, _ error) {
				v.by, v.groups, v.chart.columns = by, groups, nil
				v.chart.Refresh()
				v.show()
			})
	}
	v.moment = widget.NewSelect(v.momentLabels(), func(string) { v.selectMoment(v.moments[v.moment.SelectedIndex()].TimeNS) })
	v.moment.PlaceHolder = "Go to a snapshot"
	save := widgets.NewButton("Snapshot…", theme.IconPin, v.askForSnapshot).
		WithTip("Name this moment, and store the name in the capture")
	return widgets.Columns(theme.Padding, 3, widgets.Sized(120, 0, grouping), widgets.Sized(240, 0, v.moment), save, v.status)
}

func (v *view) momentLabels() (labels []string) {
	for _, m := range v.moments {
		label := units.Shorten(units.Printable(m.Name), 40) + " · " + units.Duration(m.TimeNS)
		for slices.Contains(labels, label) { // a list knows an option by its text
			label += " "
		}
		labels = append(labels, label)
	}
	return labels
}

// askForSnapshot keeps the snapshot for as long as the view is open, even if the file cannot be written.
func (v *view) askForSnapshot() {
	ns, path := v.ns, v.Trace.Path()
	widgets.Prompt(v.capture.Host.Window(), "Snapshot at "+units.Duration(ns), "Name", "", "Save", func(name string) error {
		if err := trace.CheckSnapshotName(name); err != nil {
			return err
		}
		at := len(v.moments)
		for at > 0 && v.moments[at-1].TimeNS > ns {
			at--
		}
		v.moments = slices.Insert(v.moments, at, trace.MemorySnapshot{ID: trace.ID(len(v.moments)), Name: name, TimeNS: ns})
		v.moment.Options = v.momentLabels()
		v.moment.SetSelectedIndex(at)
		widgets.Go(func() (bool, error) { return true, trace.AddSnapshot(path, name, ns) }, func(_ bool, err error) {
			if err != nil {
				v.capture.Host.Fail("Cannot store the snapshot in the capture", err)
			} else {
				v.capture.Host.Notify("Stored the snapshot " + units.Printable(name))
			}
		})
		return nil
	})
}

func (v *view) selectMoment(ns int64) {
	v.ns = ns
	if i := v.moment.SelectedIndex(); i < 0 || v.moments[i].TimeNS != ns {
		v.moment.Selected = ""
		i = slices.IndexFunc(v.moments, func(m trace.MemorySnapshot) bool { return m.TimeNS == ns })
		if i >= 0 {
			v.moment.Selected = v.moment.Options[i]
		}
		v.moment.Refresh()
	}
	v.status.SetText(fmt.Sprintf("%s in %s at %s", units.Bytes(v.Total.At(ns)),
		units.Counted(int64(v.blocks.At(ns).Len()), "block", "blocks"), units.Instant(ns)))
	v.chart.Refresh()
	v.show()
}

func (v *view) show() {
	p := v.panes[v.tabs.Selected()]
	p.show()
	if len(v.body.Objects) == 0 || v.body.Objects[0] != p.object {
		v.body.Objects = []fyne.CanvasObject{p.object}
		v.body.Refresh()
	}
}

func (v *view) showPane(title string) {
	v.tabs.Select(slices.IndexFunc(v.panes, func(p pane) bool { return p.title == title }))
}

// inspect shows the inside of an item's block, at a moment when the item is there.
func (v *view) inspect(it *memory.Item) {
	v.chosen = it
	if !it.LiveAt(v.ns) {
		v.selectMoment(max(it.FromNS, it.BoundNS))
	}
	v.showPane(allocationTitle)
}

// groupOf returns the index of an item's group, which is also that of its colour.
func (v *view) groupOf(it *memory.Item) int {
	name := v.Group(it, v.by)
	if i := slices.IndexFunc(v.groups, func(s *memory.Series) bool { return s.Name == name }); i >= 0 {
		return i
	}
	return len(v.groups) - 1
}

// describe is an item's tooltip.
func (v *view) describe(it *memory.Item) string {
	return fmt.Sprintf("%s\n%s %d, %s, %s", v.label(it), v.text(it.Kind), it.ID, units.Bytes(it.Size()), v.text(it.Heap))
}

func (v *view) text(s trace.Str) string { return units.Printable(v.Trace.Text(s)) }

func (v *view) label(it *memory.Item) string { return units.Shorten(units.Printable(v.Label(it)), 120) }
