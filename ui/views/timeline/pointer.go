package timeline

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// grip is how near the pointer must be to an edge to take hold of it.
const grip = 5

type pointer struct {
	at      fyne.Position
	inside  bool
	double  bool
	dragged bool
	drag    func(to fyne.Position)
	// dropped, if set, is called at the end of the drag.
	dropped func()
}

func (w *widget) MouseIn(e *desktop.MouseEvent) { w.MouseMoved(e) }

func (w *widget) MouseMoved(e *desktop.MouseEvent) {
	w.pointer.at, w.pointer.inside = e.Position, true
	w.showHover()
	if e.Position.X < gutterWidth || !w.body().Has(e.Position) {
		widgets.ShowTipSoon(w.describe(e.Position), e.AbsolutePosition)
	} else {
		widgets.ShowTip(w.describe(e.Position), e.AbsolutePosition)
	}
}

func (w *widget) MouseOut() {
	w.pointer.inside = false
	w.showHover()
	widgets.HideTip()
}

func (w *widget) showHover() {
	p, plot, at := theme.Current(), w.plot(), w.pointer.at
	var line, box paint.Rect
	if w.pointer.inside && !w.pointer.dragged && at.X >= plot.X && at.X < plot.Right() && at.Y >= w.ruler().Y {
		line = paint.Box(at.X, w.ruler().Y, 1, w.size.Height-w.ruler().Y)
		_, place := w.hit(at)
		if whole, ok := w.box(place); ok {
			x, y := max(whole.X-1, plot.X), max(whole.Y-1, plot.Y)
			box = paint.Box(x, y, min(whole.Right()+1, plot.Right())-x, min(whole.Bottom()+1, plot.Bottom())-y)
		}
	}
	w.hairline.FillColor = theme.Translucent(p.Text, 0x40)
	w.outline.FillColor = theme.Translucent(p.Text, 0x18)
	w.outline.StrokeColor = p.Text
	w.outline.StrokeWidth = 1
	for i, place := range []paint.Rect{line, box} {
		w.Overlays[i].Move(fyne.NewPos(place.X, place.Y))
		w.Overlays[i].Resize(fyne.NewSize(place.W, place.H))
		widgets.SetVisible(w.Overlays[i], place.W > 0)
	}
}

// describe is the tooltip for a point.
func (w *widget) describe(at fyne.Position) string {
	b, place := w.hit(at)
	switch {
	case w.strip().Has(at):
		return "The whole capture. Drag to choose what the lanes show."
	case w.ruler().Has(at):
		return units.Instant(int64(w.time(at.X))) + "\nDrag to measure a range."
	case place.Lane != nil:
		e := place.Event()
		name := fullName(units.Shorten(w.index.Text(e.Label), 160), place.Lane, e)
		if e.Label&lanes.Unfinished != 0 {
			return name + "\nsince " + units.Instant(e.StartNS)
		}
		return name + "\n" + units.Duration(e.EndNS-e.StartNS) + ", at " + units.Instant(e.StartNS)
	case b.lane == nil:
	case at.X < gutterWidth && b.track.Title != "":
		return units.Printable(b.track.Title + ": " + b.lane.Title)
	case at.X < gutterWidth:
		return units.Printable(b.lane.Title)
	case b.lane.Series != nil:
		return w.describeSeries(b.lane, at.X)
	}
	return ""
}

func (w *widget) describeSeries(lane *lanes.Lane, x float32) string {
	values := lane.Series.Scan(lanes.Window{StartNS: w.time(x - 1), EndNS: w.time(x + 1), Columns: 1}, nil)[0]
	if values.Empty() {
		return ""
	}
	text := units.Quantity(values.Max, lane.Series.Unit)
	if values.Min != values.Max {
		text = units.Quantity(values.Min, lane.Series.Unit) + " to " + text
	}
	return units.Printable(lane.Title) + "\n" + text
}

func (w *widget) Cursor() desktop.Cursor {
	at := w.pointer.at
	if _, onEdge := w.farEdge(at); onEdge {
		return desktop.HResizeCursor
	}
	if b, _ := w.hit(at); b.folds() && (b.lane == nil || at.X < gutterWidth) {
		return desktop.PointerCursor
	}
	return desktop.DefaultCursor
}

// farEdge returns the other end of the selected range, when a point of the ruler is on one end.
func (w *widget) farEdge(at fyne.Position) (ns int64, ok bool) {
	near := func(ns int64) bool { return math.Abs(float64(w.x(ns)-at.X)) <= grip }
	switch {
	case w.measured.Empty() || !w.ruler().Has(at):
	case near(w.measured.EndNS):
		return w.measured.StartNS, true
	case near(w.measured.StartNS):
		return w.measured.EndNS, true
	}
	return 0, false
}

func (w *widget) MouseDown(e *desktop.MouseEvent) {
	widgets.HideTip()
	paint.Focus(w)
	at := e.Position
	w.pointer = pointer{at: at, inside: true, double: w.DoubleClick(at)}
	switch bar := w.scrollbar(); {
	case bar.Has(at):
		offset := bar.Grab(at)
		w.pointer.drag = func(to fyne.Position) {
			w.scrollTo(float32(offset(to)))
			w.redraw()
		}
		w.pointer.drag(at)
	case w.strip().Has(at):
		w.pointer.drag = w.grabOverview(at)
	case w.ruler().Has(at) || w.plot().Has(at) && e.Modifier&fyne.KeyModifierShift != 0:
		w.pointer.drag, w.pointer.dropped = w.grabRange(at), func() { w.onMeasure(w.measured) }
	default:
		scroll, last := w.scroll, at.X
		w.pointer.drag = func(to fyne.Position) {
			w.scrollTo(scroll + at.Y - to.Y)
			w.jumpTo(w.Span.shifted(float64(last-to.X) * w.nsPerUnit()))
			last = to.X
		}
	}
}

// grabOverview moves the frame of the overview if the point is in it, and otherwise draws a new one.
func (w *widget) grabOverview(at fyne.Position) func(fyne.Position) {
	whole, span := w.whole(), w.Span
	from := w.timeIn(whole, at.X)
	if span.length() < whole.length()*0.9 && at.X >= w.xIn(whole, span.StartNS)-grip && at.X <= w.xIn(whole, span.EndNS)+grip {
		return func(to fyne.Position) { w.jumpTo(span.shifted(w.timeIn(whole, to.X) - from)) }
	}
	return func(to fyne.Position) {
		w.jumpTo(Span{min(from, w.timeIn(whole, to.X)), max(from, w.timeIn(whole, to.X))})
	}
}

func (w *widget) grabRange(at fyne.Position) func(fyne.Position) {
	from, onEdge := w.farEdge(at)
	if !onEdge {
		from = w.snap(at)
	}
	return func(to fyne.Position) {
		w.measured = viewer.Range{StartNS: min(from, w.snap(to)), EndNS: max(from, w.snap(to))}
		w.redraw()
	}
}

// snap returns the time at a point, or that of the edge of an event which is right beside it.
func (w *widget) snap(at fyne.Position) int64 {
	at.X = min(max(at.X, w.plot().X), w.plot().Right())
	best, distance := int64(math.Round(w.time(at.X))), float64(grip)
	if _, place := w.hit(at); place.Lane != nil {
		for _, edge := range []int64{place.Event().StartNS, place.Event().EndNS} {
			if away := math.Abs(float64(w.x(edge) - at.X)); away < distance {
				best, distance = edge, away
			}
		}
	}
	return best
}

func (w *widget) Dragged(e *fyne.DragEvent) {
	w.pointer.at, w.pointer.dragged = e.Position, true
	if w.pointer.drag != nil {
		w.pointer.drag(e.Position)
	}
}

func (w *widget) DragEnd() {
	if w.pointer.dropped != nil {
		w.pointer.dropped()
	}
	w.pointer.drag = nil
	w.pointer.dropped = nil
	w.pointer.dragged = false
}

func (w *widget) MouseUp(*desktop.MouseEvent) {}

func (w *widget) Tapped(e *fyne.PointEvent) {
	at := e.Position
	switch b, place := w.hit(at); {
	case w.scrollbar().Has(at):
	case w.strip().Has(at) && w.pointer.double:
		w.glideTo(w.whole())
	case w.strip().Has(at):
		w.glideTo(w.Span.shifted(w.timeIn(w.whole(), at.X) - w.Span.StartNS - w.Span.length()/2))
	case w.ruler().Has(at):
		w.onMeasure(viewer.Range{})
	case b.folds() && (b.lane == nil || at.X < gutterWidth):
		w.toggle(b.folder)
		w.redraw()
	case place.Lane != nil && w.pointer.double:
		w.frame(place)
	default:
		w.onPick(place)
	}
}

func (w *widget) TappedSecondary(e *fyne.PointEvent) {
	_, place := w.hit(e.Position)
	if place.Lane != nil {
		w.onPick(place)
	}
	paint.Menu(w, e.AbsolutePosition, w.menu(place)...)
}

// Scrolled zooms at the pointer. Over the names of the lanes, or with Ctrl, it scrolls instead.
func (w *widget) Scrolled(e *fyne.ScrollEvent) {
	const notch = 25
	widgets.HideTip()
	x, plot := e.Position.X, w.plot()
	switch {
	case math.Abs(float64(e.Scrolled.DX)) > math.Abs(float64(e.Scrolled.DY)):
		w.pan(-0.1 * float64(e.Scrolled.DX) / notch)
	case x < plot.X || x >= plot.Right() || paint.Held(fyne.KeyModifierControl):
		w.scrollBy(-2 * e.Scrolled.DY)
	default:
		w.zoom(math.Pow(1.4, -float64(min(max(e.Scrolled.DY/notch, -4), 4))), x)
	}
}
