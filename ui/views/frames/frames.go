// Package frames is the view of what command buffers did: a chart of frame times that picks a frame, and for that frame
// the tree of events, the most expensive ones, the barriers and the pipelines.
package frames

import (
	"cmp"
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/capture/analysis/frames"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/charts"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// mostNodes bounds the tree's memory. A frame or a range of time narrows it to any other part.
const mostNodes = 200_000

// View is offered for a capture with frames or command buffers.
var View = viewer.View{
	Title: "Frames", Icon: theme.IconFrames,
	Supports: func(t *trace.Trace) bool {
		return viewer.HasRows(trace.QueueEvents)(t) || viewer.HasRows(trace.Frames)(t)
	},
	Open: func(c *viewer.Capture) viewer.Pane {
		return viewer.Load(c, "Reading the frames…",
			func(ctx context.Context) ([]frames.Frame, error) { return frames.Read(ctx, c.Trace) },
			func(all []frames.Frame) viewer.Pane { return open(c, all) })
	},
}

// contents is all that the panes show of one scope.
type contents struct {
	nodes     []frames.Node
	total     int
	expensive []trace.QueueEvent
	barriers  []frames.Group
	pipelines []frames.Pipeline
}

func read(ctx context.Context, t *trace.Trace, scope frames.Scope) (*contents, error) {
	var c contents
	var errs [4]error
	c.nodes, c.total, errs[0] = frames.Tree(ctx, t, scope, mostNodes)
	c.expensive, errs[1] = frames.Expensive(ctx, t, scope, report.MostExpensive)
	c.barriers, errs[2] = frames.Barriers(ctx, t, scope)
	c.pipelines, errs[3] = frames.Pipelines(ctx, t, scope)
	return &c, cmp.Or(errs[:]...)
}

type view struct {
	capture *viewer.Capture
	frames  []frames.Frame
	picked  int // or -1 for all

	plot                *charts.Plot
	title, status       *widgets.Label
	tree                *tree
	expensive, barriers *list
	pipelines           *pipelines
	reading             widgets.Latest[*contents]
}

func open(c *viewer.Capture, all []frames.Frame) viewer.Pane {
	v := &view{
		capture: c, frames: all, picked: -1, title: widgets.Heading(""), status: widgets.Muted("").Truncated(),
		tree: newTree(c), expensive: newList(c, "No command was timed here"), barriers: newList(c, "There is no barrier here"),
		pipelines: newPipelines(c),
	}
	panes := []fyne.CanvasObject{v.tree.object, v.expensive.object, v.barriers.object, v.pipelines.object}
	body := container.NewStack()
	tabs := widgets.NewTabBar(func(i int) {
		body.Objects = panes[i : i+1]
		body.Refresh()
	})
	for _, title := range []string{"Events", "Most expensive", "Barriers", "Pipelines"} {
		tabs.Add(title, nil)
	}
	tabs.Select(0)
	rows := []fyne.CanvasObject{widgets.Columns(theme.Padding, 1, v.title, v.status), tabs.Object, body}
	if len(all) > 0 {
		rows = []fyne.CanvasObject{v.newChart(), v.newBar(), tabs.Object, body}
	}
	v.pick(-1)
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, widgets.Rows(theme.Padding, len(rows)-1, rows...)),
		Follow: func(before, now viewer.Selection) {
			if now.Range != before.Range && (v.picked < 0 || now.Range != v.rangeOf(v.picked)) {
				v.pick(-1)
			}
			v.tree.follow(now.Event)
		},
		Closed: func() {
			v.reading.Cancel()
			v.pipelines.details.Close()
		},
	}
}

func (v *view) newChart() fyne.CanvasObject {
	v.plot = charts.NewPlot("Frame time", "Frame", units.Duration)
	v.plot.Set(charts.Thin(frames.Times(v.frames)))
	v.plot.Number = func(i int) int64 { return v.frames[i].Index }
	v.plot.OnPick = v.choose
	p := frames.Spread(v.frames)
	line := func(name, figure string) fyne.CanvasObject {
		return widgets.Columns(theme.Padding, 0, widgets.Muted(name), widgets.NewLabel(figure, theme.Plain))
	}
	figures := widgets.Column(theme.Gap, line("Frames", units.Count(int64(len(v.frames)))),
		line("Median", units.Duration(p.MedianNS)),
		line("P95", units.Duration(p.P95NS)), line("P99", units.Duration(p.P99NS)), line("Slowest", units.Duration(p.MaxNS)))
	return widgets.Sized(0, 150, widgets.Columns(theme.TextInset, 0, widgets.Surface(v.plot),
		widgets.Sized(170, 0, widgets.Surface(widgets.Inset(theme.TextInset, theme.TextInset, figures)))))
}

func (v *view) newBar() fyne.CanvasObject {
	step := func(by int) func() { return func() { v.choose(min(max(v.picked+by, 0), len(v.frames)-1)) } }
	return widgets.Columns(theme.Padding, 3,
		widgets.IconButton(theme.IconPrevious, "Previous frame", step(-1)),
		widgets.IconButton(theme.IconNext, "Next frame", step(1)),
		v.title, v.status,
		widgets.NewButton("Slowest frame", nil, func() {
			times, slowest := frames.Times(v.frames), 0
			for i, ns := range times {
				if ns > times[slowest] {
					slowest = i
				}
			}
			v.choose(slowest)
		}),
		widgets.NewButton("All frames", nil, func() { v.choose(-1) }))
}

// rangeOf covers a frame and the device's work for it, which may end later.
func (v *view) rangeOf(i int) viewer.Range {
	if i < 0 {
		return viewer.Range{}
	}
	f := &v.frames[i]
	return viewer.Range{StartNS: f.StartNS, EndNS: max(f.EndNS, f.Scope.ToNS)}
}

// choose picks a frame for the other views too.
func (v *view) choose(i int) {
	v.picked = i
	v.capture.Select(func(s *viewer.Selection) { s.Range = v.rangeOf(i) })
	v.pick(i)
}

func (v *view) pick(i int) {
	v.picked = i
	selected := v.capture.Selection().Range
	scope := frames.Scope{FromNS: selected.StartNS, ToNS: selected.EndNS}
	title := "Whole capture"
	status := ""
	markNS := trace.Null
	if i >= 0 {
		f := &v.frames[i]
		scope = f.Scope
		title = "Frame " + units.Count(f.Index)
		markNS = trace.Duration(f.StartNS, f.EndNS)
		status = fmt.Sprintf("%s · %s on the device · %s · %s", units.Duration(markNS), units.Duration(f.DeviceNS),
			units.Counted(f.Submits, "submit", "submits"), units.Counted(f.Dispatches, "dispatch", "dispatches"))
	} else if !selected.Empty() {
		title = "Selected range"
	}
	if v.plot != nil {
		v.plot.Mark(i, markNS)
	}
	v.title.SetText(title)
	v.status.SetText("Reading…")
	t := v.capture.Trace
	v.reading.Run(func(ctx context.Context) (*contents, error) { return read(ctx, t, scope) }, func(c *contents, err error) {
		if err != nil {
			v.status.SetText("Cannot read the events: " + err.Error())
			return
		}
		if c.total > len(c.nodes) {
			status = fmt.Sprintf("The tree has the first %s of %s events. "+
				"Pick a frame, or select a range on the timeline, to see others.",
				units.Count(int64(len(c.nodes))), units.Count(int64(c.total)))
		}
		v.status.SetText(cmp.Or(status, units.Counted(int64(c.total), "event", "events")))
		v.show(c)
	})
}

func (v *view) show(c *contents) {
	t := v.capture.Trace
	v.tree.set(c.nodes, v.frames, v.picked >= 0)
	v.expensive.set(report.ExpensiveTable(t, c.expensive), func(i int) *trace.QueueEvent { return &c.expensive[i] })
	v.barriers.set(report.BarriersTable(t, c.barriers), func(i int) *trace.QueueEvent { return &c.barriers[i].Longest })
	v.pipelines.set(c.pipelines)
}
