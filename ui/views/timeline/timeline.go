// Package timeline is the view that lays a capture's events out against time. A Scene paints an index of lanes, a
// widget moves about in the scene, and the view ties that to the search box, the details and the shared selection.
package timeline

import (
	"context"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/viewer/details"
	"tracedeck/ui/widgets"
)

// View is offered for a capture that has anything with a time.
var View = viewer.View{Title: viewer.Timeline, Icon: theme.IconTimeline, Supports: supports, Open: open}

func supports(t *trace.Trace) bool {
	for _, hasRows := range []func(*trace.Trace) bool{
		viewer.HasRows(trace.Calls),
		viewer.HasRows(trace.Dispatches),
		viewer.HasRows(trace.Transfers),
		viewer.HasRows(trace.Markers),
		viewer.HasRows(trace.Barriers),
		viewer.HasRows(trace.Frames),
		viewer.HasRows(trace.Sensors),
	} {
		if hasRows(t) {
			return true
		}
	}
	sampled, _ := trace.Functions.All(t) // the view of the samples reports an error
	return len(sampled) > 0
}

type view struct {
	capture *viewer.Capture
	lanes   *widget
	search  *widgets.Entry
	matches *widgets.Label
	details *details.Panel

	found      found
	revealing  bool // the selected event is to be zoomed to once it is found
	inspecting widgets.Latest[found]
	marking    widgets.Latest[*lanes.Marks]
}

func open(c *viewer.Capture) viewer.Pane {
	return viewer.Load(c, "Indexing the events…",
		func(ctx context.Context) (*lanes.Index, error) { return lanes.Build(ctx, c.Trace) },
		func(index *lanes.Index) viewer.Pane {
			if len(index.Lanes) == 0 {
				return viewer.Pane{Object: widgets.EmptyState(theme.IconTimeline, "No event has a time",
					"The events of this capture were not timed, so they have no place here. The tables list them.")}
			}
			return newView(c, index).pane()
		})
}

func newView(c *viewer.Capture, index *lanes.Index) *view {
	v := &view{capture: c, lanes: newWidget(index), matches: widgets.Muted("").Truncated(), details: details.NewPanel(c)}
	v.lanes.onPick = v.pick
	v.lanes.onStep = v.step
	v.lanes.menu = v.menu
	v.lanes.onMeasure = func(r viewer.Range) {
		if r.Empty() {
			r = viewer.Range{}
		}
		v.lanes.measured, v.lanes.selected = r, lanes.Place{}
		c.Select(func(s *viewer.Selection) { s.Range, s.Event = r, viewer.Event{} })
		v.pick(lanes.Place{})
	}
	v.search = widgets.SearchEntry("Search events", func(string) { v.mark() })
	v.search.OnSubmitted = func(string) { v.step(!paint.Held(fyne.KeyModifierShift)) }
	v.showDetails()
	return v
}

func (v *view) pane() viewer.Pane {
	w := v.lanes
	button := func(icon fyne.Resource, tip string, act func()) fyne.CanvasObject {
		return widgets.IconButton(icon, tip, func() {
			act()
			paint.Focus(w)
		})
	}
	bar := widgets.Columns(2, 3, widgets.Sized(260, 0, v.search),
		button(theme.IconPrevious, "Previous match (Shift+N)", func() { v.step(false) }),
		button(theme.IconNext, "Next match (N)", func() { v.step(true) }),
		v.matches, widgets.Muted(describeEvents(w.index)),
		button(theme.IconZoomIn, "Zoom in (W)", func() { w.zoom(0.5, w.focusX()) }),
		button(theme.IconZoomOut, "Zoom out (S)", func() { w.zoom(2, w.focusX()) }),
		button(theme.IconZoomFit, "Show everything (Home)", func() { w.glideTo(w.whole()) }))
	split := widgets.Surface(widgets.SplitRows(0.84, w, widgets.Sized(0, 122, v.details.Object)))
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, widgets.Rows(theme.TextInset, 1, bar, split)),
		Follow: v.follow,
		Reveal: v.reveal,
		Shown:  func() { v.capture.Focus(w) },
		Find:   func() { paint.Focus(v.search) },
		Closed: func() {
			w.halt()
			v.inspecting.Cancel()
			v.marking.Cancel()
		},
	}
}

func describeEvents(index *lanes.Index) string {
	text := units.Duration(index.EndNS - index.StartNS)
	if index.Events > 0 {
		text = units.Counted(index.Events, "event", "events") + " in " + text
	}
	if index.Untimed > 0 {
		text += ", " + units.Count(index.Untimed) + " more without a time"
	}
	if index.CutShort > 0 {
		text += ", " + units.Count(index.CutShort) + " drawn too short for lack of rows"
	}
	return text
}

func eventAt(at lanes.Place) viewer.Event {
	if at.Lane == nil || at.Lane.Table == "" {
		return viewer.Event{}
	}
	return viewer.Event{Table: at.Lane.Table, ID: trace.ID(at.Event().ID)}
}

// pick selects a place at once. An event of a table is then shared, and its facts follow.
func (v *view) pick(at lanes.Place) {
	if at.Lane != nil && at == v.lanes.selected {
		return
	}
	v.lanes.selected = at
	v.lanes.arrows = nil
	v.revealing = false
	v.capture.Select(func(s *viewer.Selection) { s.Event = eventAt(at) })
	v.showDetails()
	v.showMatches()
	v.lanes.redraw()
}

func (v *view) follow(before, now viewer.Selection) {
	v.lanes.measured = now.Range
	if now.Event != before.Event {
		v.inspect(now.Event)
	}
	if now.Set != before.Set || now.Kernel != before.Kernel {
		v.mark()
	}
	v.showDetails()
	v.lanes.redraw()
}

func (v *view) inspect(event viewer.Event) {
	w := v.lanes
	w.arrows = nil
	if eventAt(w.selected) != event {
		w.selected = lanes.Place{}
	}
	if event.ID == 0 {
		v.inspecting.Cancel()
		v.found = found{}
		return
	}
	t, index, known := v.capture.Trace, w.index, w.selected
	v.inspecting.Run(func(ctx context.Context) (found, error) { return inspect(ctx, t, index, event, known) },
		func(f found, err error) {
			if err != nil {
				f.facts = details.Facts{Event: event, Name: "This event cannot be shown", Fields: []details.Field{
					{Name: "Reason", Value: err.Error(), Tone: theme.Bad, Long: true},
				}}
			}
			v.found, w.selected, w.arrows = f, f.place, f.arrows
			v.showDetails()
			v.showMatches()
			w.redraw()
			if v.revealing {
				v.reveal()
			}
		})
}

// reveal zooms to the selected event, or to its call if it has no time of its own, or else to the range.
func (v *view) reveal() {
	event := v.capture.Selection().Event
	v.revealing = event.ID != 0 && v.found.facts.Event != event
	switch w := v.lanes; {
	case v.revealing:
	case event.ID != 0 && v.found.place.Lane != nil:
		w.frame(v.found.place)
	case event.ID != 0 && v.found.call.Lane != nil:
		w.frame(v.found.call)
	case !w.measured.Empty():
		w.frameRange()
	}
}

// mark picks out the search's matches, or else the selected set, or else the selected kernel.
func (v *view) mark() {
	index := v.lanes.index
	text := v.search.Text
	s := v.capture.Selection()
	v.marking.Run(func(ctx context.Context) (marks *lanes.Marks, err error) {
		switch {
		case text != "":
			marks, err = index.Search(ctx, text)
		case s.Set != nil:
			marks, err = index.MarkIDs(ctx, s.Set.Table, s.Set.IDs...)
		case s.Kernel != "":
			marks, err = index.MarkName(ctx, trace.Dispatches.Name(), s.Kernel)
		}
		return marks, err
	}, func(marks *lanes.Marks, _ error) { // it fails only when it is cancelled
		v.lanes.marks = marks
		v.showMatches()
		v.lanes.redraw()
	})
}

func (v *view) showMatches() {
	text := ""
	if marks := v.lanes.marks; marks != nil {
		text = units.Counted(int64(marks.Count), "match", "matches")
		if rank := marks.Rank(v.lanes.selected); rank > 0 {
			text = units.Count(int64(rank)) + " of " + text
		}
	}
	v.matches.SetText(text)
}

func (v *view) step(forward bool) {
	if v.lanes.marks == nil {
		return
	}
	if at := v.lanes.marks.Step(v.lanes.selected, forward); at.Lane != nil {
		v.goTo(at)
	}
}

func (v *view) goTo(at lanes.Place) {
	v.pick(at)
	v.lanes.bring(at)
	if v.capture.Host.Window().Canvas().Focused() != v.search {
		paint.Focus(v.lanes)
	}
}

func (v *view) menu(at lanes.Place) []*fyne.MenuItem {
	w := v.lanes
	everything := fyne.NewMenuItem("Show everything", func() { w.glideTo(w.whole()) })
	if at.Lane == nil {
		return []*fyne.MenuItem{everything}
	}
	name := w.index.Text(at.Event().Label)
	return []*fyne.MenuItem{
		fyne.NewMenuItem("Zoom to this event", func() { w.frame(at) }),
		fyne.NewMenuItem("Select its range", func() { w.onMeasure(rangeOf(at)) }),
		fyne.NewMenuItem("Find others of this name", func() { v.search.SetText(name) }),
		fyne.NewMenuItem("Copy name", func() { fyne.CurrentApp().Clipboard().SetContent(name) }),
		everything,
	}
}
