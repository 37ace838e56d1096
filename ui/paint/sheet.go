package paint

import (
	"image"
	"math"
	"time"
	"weak"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const doubleClickTime = 400 * time.Millisecond

// Sheet is the base of a widget that paints itself. Embed it, set Draw and call ExtendBaseWidget. Refresh only asks
// for a frame, so any number of calls between two frames cost one Draw.
type Sheet struct {
	widget.BaseWidget
	// Draw paints all of the canvas.
	Draw func(*Canvas)
	// Least is the widget's minimum size.
	Least fyne.Size
	// Overlays lie on the picture and move without its being drawn again. Set them before the widget is shown.
	Overlays []fyne.CanvasObject

	canvas Canvas
	// picture is the last frame, whose memory the next may reuse. Fyne has copied it, and holds on to the widgets of a
	// closed tab for a minute or more, so it is not kept alive.
	picture   weak.Pointer[image.RGBA]
	clickTime time.Time
	clickAt   fyne.Position
}

// CreateRenderer implements fyne.Widget.
func (s *Sheet) CreateRenderer() fyne.WidgetRenderer {
	raster := canvas.NewRaster(s.frame)
	raster.ScaleMode = canvas.ImageScalePixels
	return wholePixels{widgets.NewRenderer(func() {}, raster, container.NewWithoutLayout(s.Overlays...))}
}

// wholePixels keeps a picture from being stretched. Fyne rounds a raster's size for its texture but its two edges for
// the screen, so with a fractional size a line of pixels can be lost or doubled.
type wholePixels struct{ *widgets.Renderer }

func (r wholePixels) Layout(size fyne.Size) {
	scale := float32(1)
	if windows := fyne.CurrentApp().Driver().AllWindows(); len(windows) > 0 {
		scale = windows[0].Canvas().Scale()
	}
	whole := func(length float32) float32 { return float32(math.Floor(float64(length*scale)+0.01)) / scale }
	r.Renderer.Layout(fyne.NewSize(whole(size.Width), whole(size.Height)))
}

// MinSize implements fyne.Widget.
func (s *Sheet) MinSize() fyne.Size { return s.Least }

func (s *Sheet) frame(width, height int) image.Image {
	// A raster is told its size in whole pixels and not its scale, which Fyne keeps to tenths.
	scale := math.Round(float64(width)/float64(max(s.Size().Width, 1))*10) / 10
	s.canvas.Image = s.picture.Value()
	s.canvas.Reset(max(width, 1), max(height, 1), max(float32(scale), 0.1), theme.Current())
	s.Draw(&s.canvas)
	drawn := s.canvas.Image
	s.canvas.Image, s.picture = nil, weak.Make(drawn)
	return drawn
}

// Texts draws a frame and returns what is written on it, so that tests can read the widget.
func (s *Sheet) Texts() (texts []string) {
	s.canvas.written = &texts
	s.frame(int(s.Size().Width), int(s.Size().Height))
	s.canvas.written = nil
	return texts
}

// DoubleClick notes a press and reports whether it completes a double click. Fyne's own detection would delay
// every single click.
func (s *Sheet) DoubleClick(at fyne.Position) bool {
	moved := at.Subtract(s.clickAt)
	double := time.Since(s.clickTime) < doubleClickTime && moved.X*moved.X+moved.Y*moved.Y < 16
	s.clickTime, s.clickAt = time.Now(), at
	if double {
		s.clickTime = time.Time{}
	}
	return double
}

// Focus gives the keyboard to a widget that is on show.
func Focus(w interface {
	fyne.CanvasObject
	fyne.Focusable
},
) {
	if on := fyne.CurrentApp().Driver().CanvasForObject(w); on != nil {
		on.Focus(w)
	}
}

// Held reports whether a modifier key is down, which key and scroll events do not tell.
func Held(modifier fyne.KeyModifier) bool {
	driver, ok := fyne.CurrentApp().Driver().(desktop.Driver)
	return ok && driver.CurrentKeyModifiers()&modifier != 0
}

// Menu shows a context menu for an object at a point of its window.
func Menu(over fyne.CanvasObject, at fyne.Position, items ...*fyne.MenuItem) {
	widgets.HideTip()
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", items...), fyne.CurrentApp().Driver().CanvasForObject(over), at)
}

// PassOn gives the window a shortcut that the focused widget has no use for. Fyne would drop it.
func PassOn(from fyne.CanvasObject, shortcut fyne.Shortcut) {
	if window, ok := fyne.CurrentApp().Driver().CanvasForObject(from).(fyne.Shortcutable); ok {
		window.TypedShortcut(shortcut)
	}
}
