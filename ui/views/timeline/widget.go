package timeline

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/ui/paint"
	"tracedeck/ui/viewer"
)

// widget is a scene that the user can move about in.
type widget struct {
	paint.Sheet
	*Scene
	motion  motion
	pointer pointer
	// The pointer's marks are overlays, so that moving it paints no frame.
	hairline, outline canvas.Rectangle

	onPick    func(lanes.Place)
	onMeasure func(viewer.Range)
	onStep    func(forward bool)
	menu      func(lanes.Place) []*fyne.MenuItem
}

func newWidget(index *lanes.Index) *widget {
	w := &widget{Scene: NewScene(index)}
	w.motion = motion{target: w.Span, held: map[fyne.KeyName]bool{}}
	w.Sheet.Draw = w.Scene.Draw
	w.Least = fyne.NewSize(2*gutterWidth, overviewHeight+rulerHeight+3*rowHeight)
	w.Overlays = []fyne.CanvasObject{&w.hairline, &w.outline}
	w.ExtendBaseWidget(w)
	w.showHover()
	return w
}

// Resize tells the scene its size before any frame does, since a jump may come first.
func (w *widget) Resize(size fyne.Size) {
	w.resize(size)
	w.Sheet.Resize(size)
}

func (w *widget) redraw() {
	w.showHover()
	w.Refresh()
}

func (w *widget) FocusGained()   {}
func (w *widget) FocusLost()     { clear(w.motion.held) }
func (w *widget) TypedRune(rune) {}

// KeyDown starts moving at once, where the keyboard's own repeat would pause first.
func (w *widget) KeyDown(e *fyne.KeyEvent) {
	const tap = 50 * time.Millisecond
	if !paint.Held(fyne.KeyModifierControl|fyne.KeyModifierAlt|fyne.KeyModifierSuper) && w.steer(e.Name, tap) {
		w.motion.held[e.Name] = true
	}
}

func (w *widget) KeyUp(e *fyne.KeyEvent) { delete(w.motion.held, e.Name) }

func (w *widget) TypedKey(e *fyne.KeyEvent) {
	switch e.Name {
	case fyne.KeyF:
		w.fit()
	case fyne.KeyHome, fyne.Key0:
		w.glideTo(w.whole())
	case fyne.KeyPlus, fyne.KeyEqual:
		w.zoom(0.5, w.focusX())
	case fyne.KeyMinus:
		w.zoom(2, w.focusX())
	case fyne.KeyLeft:
		w.neighbour(-1)
	case fyne.KeyRight:
		w.neighbour(1)
	case fyne.KeyN, fyne.KeyReturn, fyne.KeyEnter, fyne.KeyF3:
		w.onStep(!paint.Held(fyne.KeyModifierShift))
	case fyne.KeyM:
		if w.selected.Lane != nil {
			w.onMeasure(rangeOf(w.selected))
		}
	case fyne.KeyEscape:
		w.onMeasure(viewer.Range{})
	default:
		page := w.body().H - rowHeight
		distances := map[fyne.KeyName]float32{
			fyne.KeyUp: -2 * rowHeight, fyne.KeyDown: 2 * rowHeight, fyne.KeyPageUp: -page, fyne.KeyPageDown: page,
		}
		w.scrollBy(distances[e.Name])
	}
}

func rangeOf(at lanes.Place) viewer.Range {
	return viewer.Range{StartNS: at.Event().StartNS, EndNS: at.Event().EndNS}
}

func (w *widget) scrollBy(distance float32) {
	if distance != 0 {
		w.scrollTo(w.scroll + distance)
		w.redraw()
	}
}

// neighbour selects the event beside the selected one in its row. With none selected it pans.
func (w *widget) neighbour(step int) {
	at := w.selected
	if at.Lane == nil {
		w.pan(0.15 * float64(step))
		return
	}
	at.Index += step
	if at.Index >= 0 && at.Index < at.Lane.Rows[at.Depth].Len() {
		w.onPick(at)
		w.bring(at)
	}
}
