package widgets

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

// Inset surrounds content with empty space.
func Inset(horizontal, vertical float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(vertical, vertical, horizontal, horizontal), content)
}

// Column stacks objects from the top with the given space between them.
func Column(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return settle(layout.NewCustomPaddedVBoxLayout(gap), objects...)
}

// Halves sets two objects side by side at equal widths, or one above the other where they would not fit.
func Halves(left, right fyne.CanvasObject) *fyne.Container { return settle(&halves{}, left, right) }

type halves struct{ stacked bool }

var stackedHalves = line{gap: theme.Gap, grow: 1, vertical: true}

func (h *halves) MinSize(objects []fyne.CanvasObject) fyne.Size {
	if h.stacked {
		return stackedHalves.MinSize(objects)
	}
	return objects[0].MinSize().Max(objects[1].MinSize())
}

func (h *halves) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	width := float32(int(size.Width-theme.Gap) / 2)
	h.stacked = width < max(objects[0].MinSize().Width, objects[1].MinSize().Width)
	if h.stacked {
		stackedHalves.Layout(objects, size)
		return
	}
	for i, object := range objects {
		object.Move(fyne.NewPos(float32(i)*(size.Width-width), 0))
		object.Resize(fyne.NewSize(width, size.Height))
	}
}

// settled lays its objects out again whenever it finds that their minimum has changed, as that of wrapped text does.
// Fyne means to do so, but forgets one container when another changes in the same frame.
type settled struct {
	inner         fyne.Layout
	size, minimum fyne.Size
}

func settle(inner fyne.Layout, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(&settled{inner: inner}, objects...)
}

func (s *settled) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	s.size = size
	s.inner.Layout(objects, size)
}

func (s *settled) MinSize(objects []fyne.CanvasObject) fyne.Size {
	minimum := s.inner.MinSize(objects)
	changed := minimum != s.minimum
	s.minimum = minimum
	if changed && !s.size.IsZero() {
		s.inner.Layout(objects, s.size)
	}
	return minimum
}

// Sized makes content at least the given size. Zero leaves a dimension to the content.
func Sized(width, height float32, content fyne.CanvasObject) *fyne.Container {
	strut := canvas.NewRectangle(color.Transparent)
	strut.SetMinSize(fyne.NewSize(width, height))
	return container.NewStack(strut, content)
}

// Rows stacks objects, gives each its minimum height, and gives the one at index grow the rest.
func Rows(gap float32, grow int, objects ...fyne.CanvasObject) *fyne.Container {
	return settle(line{gap: gap, grow: grow, vertical: true}, objects...)
}

// Columns sets objects side by side, gives each its minimum width, and gives the one at index grow the rest.
func Columns(gap float32, grow int, objects ...fyne.CanvasObject) *fyne.Container {
	return settle(line{gap: gap, grow: grow}, objects...)
}

// line is like Fyne's border layout, but has a gap of its own and keeps the Tab key's order that of reading.
type line struct {
	gap      float32
	grow     int
	vertical bool
}

// along turns a size so that its width runs along the line, and back.
func (l line) along(size fyne.Size) fyne.Size {
	if l.vertical {
		return fyne.NewSize(size.Height, size.Width)
	}
	return size
}

func (l line) MinSize(objects []fyne.CanvasObject) fyne.Size {
	total := fyne.NewSize(-l.gap, 0)
	for _, object := range objects {
		if object.Visible() {
			size := l.along(object.MinSize())
			total = fyne.NewSize(total.Width+l.gap+size.Width, max(total.Height, size.Height))
		}
	}
	return l.along(total.Max(fyne.Size{}))
}

func (l line) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	size = l.along(size)
	spare := size.Width - l.along(l.MinSize(objects)).Width
	var offset float32
	for i, object := range objects {
		if !object.Visible() {
			continue
		}
		length := l.along(object.MinSize()).Width
		if i == l.grow {
			length = max(0, length+spare)
		}
		at := l.along(fyne.NewSize(offset, 0))
		object.Move(fyne.NewPos(at.Width, at.Height))
		object.Resize(l.along(fyne.NewSize(length, size.Height)))
		offset += length + l.gap
	}
}

// SetVisible shows or hides an object.
func SetVisible(object fyne.CanvasObject, visible bool) {
	switch {
	case visible == object.Visible():
	case visible:
		object.Show()
		object.Refresh() // a container does not ask to be drawn when it is shown
	default:
		object.Hide()
	}
}

// SetEnabled enables or disables a control.
func SetEnabled(control fyne.Disableable, enabled bool) {
	switch {
	case enabled != control.Disabled():
	case enabled:
		control.Enable()
	default:
		control.Disable()
	}
}

// box draws a rectangle in the palette's colours behind its content.
type box struct {
	widget.BaseWidget
	content fyne.CanvasObject
	paint   func(*canvas.Rectangle, *theme.Palette)
}

// Painted puts content on a rectangle, which paint colours whenever the theme changes.
func Painted(content fyne.CanvasObject, paint func(*canvas.Rectangle, *theme.Palette)) fyne.Widget {
	b := &box{content: content, paint: paint}
	b.ExtendBaseWidget(b)
	return b
}

func (b *box) CreateRenderer() fyne.WidgetRenderer {
	back := canvas.NewRectangle(color.Transparent)
	return NewRenderer(func() { b.paint(back, theme.Current()) }, back, b.content)
}

// Surface puts content, edge to edge, on a bordered sheet. It suits lists, tables and plots.
func Surface(content fyne.CanvasObject) fyne.Widget {
	return Painted(Inset(1, 1, content), func(r *canvas.Rectangle, p *theme.Palette) {
		r.FillColor, r.StrokeColor, r.StrokeWidth, r.CornerRadius = p.Surface, p.Border, 1, theme.Radius
	})
}

// Chrome puts content on the colour of the rail and of toolbars.
func Chrome(content fyne.CanvasObject) fyne.Widget {
	return Painted(content, func(r *canvas.Rectangle, p *theme.Palette) { r.FillColor = p.Chrome })
}

// Well sets content off from what is around it, more quietly than a card.
func Well(content fyne.CanvasObject) fyne.Widget {
	return Painted(content, func(r *canvas.Rectangle, p *theme.Palette) {
		r.FillColor, r.CornerRadius = theme.Translucent(p.Text, 0x0a), theme.Padding
	})
}

// Rule is a thin dividing line, for use in Rows or Columns.
func Rule() fyne.Widget {
	return Painted(Sized(1, 1, layout.NewSpacer()), func(r *canvas.Rectangle, p *theme.Palette) { r.FillColor = p.Border })
}

// Card is a titled sheet with actions at the right of its title. Without a title it has no header.
func Card(title string, content fyne.CanvasObject, actions ...fyne.CanvasObject) fyne.Widget {
	if title != "" {
		content = Rows(0, 1, Header(Heading(title), actions...), content)
	}
	return Surface(Inset(theme.TextInset, theme.TextInset, content))
}

// Header is a row whose first object takes the width that the actions leave.
func Header(first fyne.CanvasObject, actions ...fyne.CanvasObject) *fyne.Container {
	return Columns(theme.Padding, 0, append([]fyne.CanvasObject{first}, actions...)...)
}

// Page gives content a page's margins, under a title with actions at its right.
func Page(title string, content fyne.CanvasObject, actions ...fyne.CanvasObject) *fyne.Container {
	for i, action := range actions {
		actions[i] = container.NewCenter(action)
	}
	return Inset(theme.Gap, theme.Gap-theme.Padding, Rows(theme.Padding, 1, Header(Title(title), actions...), content))
}
