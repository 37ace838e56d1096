package scene

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"math"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/capture/analysis/scene"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const (
	// While the camera moves, pictures are as fine as can be drawn in about this time.
	movingFrame = 30 * time.Millisecond
	restTime    = 80 * time.Millisecond
	coarsest    = 16
	clickSlack  = 3
)

// viewport is the picture. It is drawn in the background: a coarse one always finishes, so that motion shows, and a
// fine one gives way to any change.
type viewport struct {
	paint.Sheet
	v      *view
	camera scene.Camera
	by     scene.Colouring
	boxes  bool

	picture *image.RGBA
	pixels  image.Point
	palette *theme.Palette
	fitted  scene.Box // what to keep in sight as the size changes, until the user moves the camera

	rendering  widgets.Latest[*image.RGBA]
	coarseness int
	coarse     bool // a coarse picture is under way
	outdated   bool // and something has changed since it began
	resting    *time.Timer

	button      desktop.MouseButton
	pressed, at fyne.Position
	dragged     bool
}

func newViewport(v *view) *viewport {
	p := &viewport{v: v, camera: scene.NewCamera(), by: scene.ByStructure, coarseness: 4, fitted: scene.NoBox}
	p.Draw, p.Least = p.draw, fyne.NewSize(240, 120)
	p.ExtendBaseWidget(p)
	return p
}

func (p *viewport) fit(box scene.Box) {
	p.fitted = box
	if p.pixels.Y > 0 {
		p.camera.Fit(box, float64(p.pixels.X)/float64(p.pixels.Y))
		p.redraw()
	}
}

func (p *viewport) shot(coarseness int) scene.Shot {
	s := p.v.stage
	chosen := p.v.chosen
	palette := p.palette
	groups := p.v.stage.groups[p.by]
	shot := scene.Shot{
		Camera: p.camera, Width: p.pixels.X, Height: p.pixels.Y, Coarseness: coarseness, Smooth: coarseness == 1,
		By: p.by, Scale: s.scales[p.by], Boxes: p.boxes,
		Background: palette.Surface, Line: palette.Text, SelectedLine: palette.Text, Category: palette.Category,
	}
	if groups != nil {
		shot.Category = func(instance int) color.RGBA { return palette.Category(groups[instance]) }
	}
	if chosen != nothing && chosen.structure != s.Build.Structure {
		shot.Selected = func(instance int) bool { return chosen.holds(s.World, instance) }
	}
	return shot
}

func (p *viewport) render(coarseness int, then func(took time.Duration)) {
	p.stop()
	world := p.v.stage.World
	shot := p.shot(coarseness)
	began := time.Now()
	p.rendering.Run(func(ctx context.Context) (*image.RGBA, error) { return world.Render(ctx, shot) },
		func(picture *image.RGBA, _ error) {
			p.picture = picture
			p.Refresh()
			then(time.Since(began))
		})
}

func (p *viewport) stop() {
	p.rendering.Cancel()
	if p.resting != nil {
		p.resting.Stop()
	}
}

// redraw shows a change of the camera or the size.
func (p *viewport) redraw() {
	p.outdated = p.coarse
	if p.coarse {
		return
	}
	p.coarse = true
	p.render(p.coarseness, func(took time.Duration) {
		if took > 3*movingFrame/2 {
			p.coarseness = min(p.coarseness+1, coarsest)
		} else if took < movingFrame/2 {
			p.coarseness = max(p.coarseness-1, 2)
		}
		p.coarse = false
		if p.outdated {
			p.redraw()
		} else {
			p.resting = widgets.After(restTime, p.refine)
		}
	})
}

// refine shows any other change, with no coarse picture between.
func (p *viewport) refine() {
	if !p.coarse && p.palette != nil {
		p.render(1, func(time.Duration) {})
	}
}

func (p *viewport) draw(c *paint.Canvas) {
	if size := c.Image.Rect.Size(); size != p.pixels || c.Palette != p.palette {
		p.pixels, p.palette = size, c.Palette
		p.fit(p.fitted)
	}
	c.Fill(c.Bounds, c.Palette.Surface)
	if p.v.stage.Active == 0 {
		c.Text(c.Bounds, "There is nothing to draw.", paint.Style{Color: c.Palette.Muted, Align: fyne.TextAlignCenter})
		return
	}
	if p.picture != nil {
		draw.Draw(c.Image, p.picture.Rect.Add(p.pixels.Sub(p.picture.Rect.Size()).Div(2)), p.picture, image.Point{}, draw.Src)
	}
	const hint = "Drag to orbit · right-drag to pan · scroll to zoom"
	width := paint.Width(hint, paint.Small)
	caption(c, paint.Box(c.Bounds.Right()-width-10, c.Bounds.Bottom()-22, width+2, 16), hint)
	p.drawLegend(c)
}

func caption(c *paint.Canvas, r paint.Rect, text string) {
	c.Tint(r.Inset(-4, -1), c.Palette.Surface, 215)
	c.Text(r, text, paint.Style{Color: c.Palette.Muted, Font: paint.Small})
}

var scaleTitles = map[scene.Colouring]string{
	scene.ByDensity: "Triangles in a square unit", scene.ByOverlap: "Instance boxes that overlap",
	scene.ByCost: "Tests for a ray: an estimate, from Tracedeck's own tree",
}

func (p *viewport) drawLegend(c *paint.Canvas) {
	const left, top, line, barWidth = 12, 8, 18, 140
	if title, ok := scaleTitles[p.by]; ok {
		scale := p.v.stage.scales[p.by]
		low, high := units.Quantity(scale.Low, ""), units.Quantity(scale.High, "")+" or more"
		caption(c, paint.Box(left, top, paint.Width(title, paint.Small)+2, 16), title)
		bar := paint.Box(left+paint.Width(low, paint.Small)+8, top+line+3, barWidth, 10)
		caption(c, paint.Box(left, top+line, bar.X-left-6, 16), low)
		caption(c, paint.Box(bar.Right()+6, top+line, paint.Width(high, paint.Small)+2, 16), high)
		for x := range barWidth / 2 {
			c.Fill(paint.Box(bar.X+float32(2*x), bar.Y, 2, bar.H), scene.Heat(float64(2*x)/barWidth))
		}
	}
	for i := 0; p.by == scene.ByFlags && i < min(len(p.v.stage.flagNames), len(c.Palette.Series)); i++ {
		name, y := p.v.stage.flagNames[i], float32(top+i*line)
		caption(c, paint.Box(left+16, y, paint.Width(name, paint.Small)+2, 16), name)
		c.Fill(paint.Box(left, y+3, 10, 10), c.Palette.Category(i))
	}
}

// place gives a position as the camera measures it.
func (p *viewport) place(at fyne.Position) (x, y float64) {
	size := p.Size()
	return float64((at.X - size.Width/2) / size.Height), float64((at.Y - size.Height/2) / size.Height)
}

func (p *viewport) moved() {
	p.fitted = scene.NoBox
	p.redraw()
}

// MouseDown implements desktop.Mouseable.
func (p *viewport) MouseDown(e *desktop.MouseEvent) {
	p.button = e.Button
	p.pressed = e.Position
	p.at = e.Position
	p.dragged = false
}

// MouseUp selects what a click is on, and fits it for a double click.
func (p *viewport) MouseUp(e *desktop.MouseEvent) {
	clicked := p.button == desktop.MouseButtonPrimary && !p.dragged
	p.button = 0
	if !clicked {
		return
	}
	x, y := p.place(e.Position)
	lens, s := p.camera.Lens(), p.v.stage
	if hit := s.Cast(lens.Ray(float32(x), float32(y))); hit.Instance < 0 {
		p.v.choose(nothing, nil)
	} else {
		p.v.chooseInstance(hit.Instance, s.Instances[hit.Instance].Use.Mesh.PartOf(hit.Face), nil)
	}
	if p.DoubleClick(e.Position) {
		p.v.fitChosen()
	}
}

// Dragged implements fyne.Draggable, which leaves out the secondary button. MouseMoved has that.
func (p *viewport) Dragged(e *fyne.DragEvent) { p.drag(e.Position) }

// DragEnd implements fyne.Draggable.
func (p *viewport) DragEnd() {}

// MouseIn implements desktop.Hoverable.
func (p *viewport) MouseIn(*desktop.MouseEvent) {}

// MouseMoved implements desktop.Hoverable.
func (p *viewport) MouseMoved(e *desktop.MouseEvent) {
	if p.button == desktop.MouseButtonSecondary && e.Button == p.button {
		p.drag(e.Position)
	}
}

// MouseOut implements desktop.Hoverable.
func (p *viewport) MouseOut() {}

func (p *viewport) drag(to fyne.Position) {
	far := to.Subtract(p.pressed)
	p.dragged = p.dragged || far.X*far.X+far.Y*far.Y > clickSlack*clickSlack
	if !p.dragged {
		return
	}
	dx, dy := float64((to.X-p.at.X)/p.Size().Height), float64((to.Y-p.at.Y)/p.Size().Height)
	p.at = to
	if p.button == desktop.MouseButtonPrimary && !paint.Held(fyne.KeyModifierShift) {
		p.camera.Orbit(dx, dy)
	} else {
		p.camera.Pan(dx, dy)
	}
	p.moved()
}

// Scrolled zooms at the pointer.
func (p *viewport) Scrolled(e *fyne.ScrollEvent) {
	const notch = 25
	x, y := p.place(e.Position)
	p.camera.Zoom(math.Pow(1.25, float64(min(max(e.Scrolled.DY/notch, -4), 4))), x, y)
	p.moved()
}
