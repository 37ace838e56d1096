package buffers

import (
	"fmt"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/capture/kernel/saved"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
)

const (
	margin      = 12
	largestCell = 48
)

// picture draws an array to fit, at a cost that goes by its own pixels and not by the array's size.
type picture struct {
	paint.Sheet
	empty string
	onTap func(index int)

	source  *saved.Picture
	pointed int
}

func newPicture() *picture {
	p := &picture{pointed: -1}
	p.Draw, p.Least = p.draw, fyne.NewSize(200, 120)
	p.ExtendBaseWidget(p)
	return p
}

func (p *picture) set(source *saved.Picture) {
	p.source, p.pointed = source, -1
	if source != nil && source.Elements() == 0 {
		p.source = nil
	}
	p.Refresh()
}

// area returns where the picture lies, and the side of one element.
func (p *picture) area() (area paint.Rect, cell float32) {
	room := paint.Box(0, 0, p.Size().Width, p.Size().Height-theme.RowHeight).Inset(margin, margin)
	size := p.source.Bounds().Size()
	cell = min(room.W/float32(size.X), room.H/float32(size.Y), largestCell)
	if cell > 1 {
		cell = float32(math.Floor(float64(cell)))
	}
	w, h := max(1, cell*float32(size.X)), max(1, cell*float32(size.Y))
	return paint.Box(room.X+(room.W-w)/2, room.Y+(room.H-h)/2, w, h), cell
}

func (p *picture) draw(c *paint.Canvas) {
	c.Fill(c.Bounds, c.Palette.Surface)
	if p.source == nil {
		c.Text(c.Bounds, p.empty, paint.Style{Color: c.Palette.Muted, Align: fyne.TextAlignCenter})
		return
	}
	area, _ := p.area()
	left := c.Pixel(area.X)
	top := c.Pixel(area.Y)
	size := p.source.Bounds().Size()
	width, height := c.Pixel(area.Right())-left, c.Pixel(area.Bottom())-top
	for y := range height {
		for x := range width {
			if color := p.source.Color(y*size.Y/height*size.X + x*size.X/width); color.A != 0 {
				c.Image.SetRGBA(left+x, top+y, color)
			}
		}
	}
	c.Frame(area.Inset(-1, -1), 1, c.Palette.Border)

	footer := paint.Box(margin, c.Bounds.H-theme.RowHeight-4, c.Bounds.W-2*margin, theme.RowHeight)
	key := fmt.Sprintf("%d × %d · black is %s, full is %s", size.X, size.Y, units.Quantity(p.source.Least, ""),
		units.Quantity(p.source.Most, ""))
	if p.source.Class == 'f' {
		key += " · NaN is pink"
	}
	if p.source.Mark != nil {
		key += " · changes are amber"
	}
	footer = footer.After(c.Text(footer, key, paint.Style{Color: c.Palette.Muted}) + margin)
	if i := p.pointed; i >= 0 {
		c.Text(footer, fmt.Sprintf("[%d] at %d, %d = %s", i, i%size.X, i/size.X, p.source.Element(i)),
			paint.Style{Color: c.Palette.Text, Font: paint.Mono, Align: fyne.TextAlignTrailing})
	}
}

// indexAt is -1 where there is no element.
func (p *picture) indexAt(at fyne.Position) int {
	if p.source == nil {
		return -1
	}
	area, cell := p.area()
	index := int((at.Y-area.Y)/cell)*p.source.Width + min(int((at.X-area.X)/cell), p.source.Width-1)
	if !area.Has(at) || index >= p.source.Elements() {
		return -1
	}
	return index
}

// Tapped implements fyne.Tappable.
func (p *picture) Tapped(e *fyne.PointEvent) {
	if index := p.indexAt(e.Position); index >= 0 {
		p.onTap(index)
	}
}

// MouseIn implements desktop.Hoverable.
func (p *picture) MouseIn(e *desktop.MouseEvent) { p.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (p *picture) MouseMoved(e *desktop.MouseEvent) { p.point(p.indexAt(e.Position)) }

// MouseOut implements desktop.Hoverable.
func (p *picture) MouseOut() { p.point(-1) }

func (p *picture) point(index int) {
	if index != p.pointed {
		p.pointed = index
		p.Refresh()
	}
}
