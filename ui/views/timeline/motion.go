package timeline

import (
	"math"
	"time"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/ui/widgets"
)

const (
	leastSpanNS = 20
	// glideTime is how long the view takes to go most of the way to its target.
	glideTime = 45 * time.Millisecond
	// A held key zooms by a factor of e this often in a second, or pans by this many widths.
	keyZoomRate = 3.2
	keyPanRate  = 1.1
)

// motion eases the span on show towards a target, and moves the target while keys are held.
type motion struct {
	target Span
	held   map[fyne.KeyName]bool
	last   time.Time
	stop   func()
}

// confine keeps a span to a size that makes sense, and some of the capture within it.
func (s *Scene) confine(span Span) Span {
	whole := s.whole()
	length := min(max(span.length(), s.leastSpan()), whole.length())
	start := span.StartNS + (span.length()-length)/2
	// Zoomed in, either end of the capture can be brought to the middle.
	slack := min(length/2, (whole.length()-length)/2)
	start = min(max(start, whole.StartNS-slack), whole.EndNS+slack-length)
	return Span{start, start + length}
}

// leastSpan leaves a pixel wider than the steps of float64, however late the capture's times are.
func (s *Scene) leastSpan() float64 {
	return max(leastSpanNS, -float64(s.index.StartNS)/(1<<40), float64(s.index.EndNS)/(1<<40))
}

// jumpTo shows a span at once, as a drag needs.
func (w *widget) jumpTo(span Span) {
	w.Span = w.confine(span)
	w.motion.target = w.Span
	w.redraw()
}

func (w *widget) glideTo(span Span) {
	w.motion.target = w.confine(span)
	if w.motion.stop == nil {
		w.motion.last, w.motion.stop = time.Now(), widgets.Every(6*time.Millisecond, w.tick)
	}
}

func (w *widget) halt() {
	clear(w.motion.held)
	if w.motion.stop != nil {
		w.motion.stop()
		w.motion.stop = nil
	}
}

func (w *widget) tick() {
	m := &w.motion
	passed := min(time.Since(m.last), 100*time.Millisecond)
	m.last = time.Now()
	for key := range m.held {
		w.steer(key, passed)
	}
	share := 1 - math.Exp(-float64(passed)/float64(glideTime))
	w.Span.StartNS += (m.target.StartNS - w.Span.StartNS) * share
	w.Span.EndNS += (m.target.EndNS - w.Span.EndNS) * share
	rest := math.Abs(m.target.StartNS-w.Span.StartNS) + math.Abs(m.target.EndNS-w.Span.EndNS)
	if rest < w.nsPerUnit() && len(m.held) == 0 {
		w.Span = m.target
		w.halt()
	}
	w.redraw()
}

// steer does what holding a key for a time does, and reports whether the key is one that steers.
func (w *widget) steer(key fyne.KeyName, held time.Duration) bool {
	switch key {
	case fyne.KeyW:
		w.zoom(math.Exp(-keyZoomRate*held.Seconds()), w.focusX())
	case fyne.KeyS:
		w.zoom(math.Exp(keyZoomRate*held.Seconds()), w.focusX())
	case fyne.KeyA:
		w.pan(-keyPanRate * held.Seconds())
	case fyne.KeyD:
		w.pan(keyPanRate * held.Seconds())
	default:
		return false
	}
	return true
}

// focusX is where the keys and buttons zoom: at the pointer, or else at the selected event, or else in the middle.
func (w *widget) focusX() float32 {
	plot := w.plot()
	if w.pointer.inside && w.pointer.at.X >= plot.X {
		return w.pointer.at.X
	}
	if box, ok := w.box(w.selected); ok && box.X >= plot.X && box.Right() <= plot.Right() {
		return box.X + box.W/2
	}
	return plot.X + plot.W/2
}

// zoom multiplies the length of the span, and keeps the time at x where it is.
func (w *widget) zoom(factor float64, x float32) {
	span := w.motion.target
	factor = min(max(factor, w.leastSpan()/span.length()), w.whole().length()/span.length())
	fixed := w.timeIn(span, x)
	w.glideTo(Span{fixed - (fixed-span.StartNS)*factor, fixed + (span.EndNS-fixed)*factor})
}

func (s Span) shifted(ns float64) Span { return Span{s.StartNS + ns, s.EndNS + ns} }

func (w *widget) pan(widths float64) {
	w.glideTo(w.motion.target.shifted(widths * w.motion.target.length()))
}

// fit zooms to the selected event, or else to the selected range, or else to everything.
func (w *widget) fit() {
	switch {
	case w.selected.Lane != nil:
		w.frame(w.selected)
	case !w.measured.Empty():
		w.frameRange()
	default:
		w.glideTo(w.whole())
	}
}

func (w *widget) frameRange() { w.glideTo(w.around(w.measured.StartNS, w.measured.EndNS, 0.1)) }

// frame zooms so that an event stands in the middle, with its neighbours in sight. It takes in the other ends of the
// event's arrows too, unless that would leave the event a sliver.
func (w *widget) frame(at lanes.Place) {
	e, margin := at.Event(), 1.5
	if e.StartNS == e.EndNS {
		margin = 1000
	}
	const mostWidening = 10
	span := w.around(e.StartNS, e.EndNS, margin)
	linked := span
	for _, a := range w.arrows {
		if a.from == at || a.to == at {
			both := w.around(a.from.Event().StartNS, a.to.Event().EndNS, 0.1)
			linked = Span{min(linked.StartNS, both.StartNS), max(linked.EndNS, both.EndNS)}
		}
	}
	if linked.length() < mostWidening*span.length() {
		span = linked
	}
	w.glideTo(span)
	w.scrollToPlace(at)
}

// bring moves an event into sight without zooming.
func (w *widget) bring(at lanes.Place) {
	span, e := w.motion.target, at.Event()
	if margin := span.length() / 20; float64(e.EndNS) < span.StartNS+margin || float64(e.StartNS) > span.EndNS-margin {
		w.glideTo(span.shifted(float64(e.StartNS) - span.StartNS - span.length()/2))
	}
	w.scrollToPlace(at)
}

func (w *widget) scrollToPlace(at lanes.Place) {
	w.unfold(at)
	if box, _ := w.box(at); box.Y < w.body().Y || box.Bottom() > w.body().Bottom() {
		w.scrollTo(w.scroll + box.Y - w.body().Y - w.body().H/2)
	}
	w.redraw()
}
