package charts

import (
	"math"

	"fyne.io/fyne/v2"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
)

// Points is a sequence of values, thinned for drawing. The zero value is empty.
type Points struct {
	axis   axis
	length int
	kept   []point
}

type point struct {
	index int
	value int64
}

// Thin keeps one value for each cell of a grid finer than the dots that are drawn, so the picture is that of all the
// values, outliers included. It leaves out trace.Null.
func Thin(values []int64) Points {
	const columns, rows = 640, 96
	lo, hi, count := bounds(values)
	if count == 0 {
		return Points{}
	}
	p := Points{axis: newAxis(lo, hi), length: len(values)}
	if !p.axis.log {
		p.axis = axis{lo: min(0, float64(lo)), hi: max(1, float64(hi)*1.05)}
	}
	var taken [rows + 1]int // one more than the last column that used each row
	for i, v := range values {
		if v == trace.Null {
			continue
		}
		column, row := i*columns/len(values)+1, int(p.axis.share(float64(v))*rows)
		if taken[row] != column {
			taken[row], p.kept = column, append(p.kept, point{i, v})
		}
	}
	return p
}

// Plot shows values in their order, which brings out warm-up, drift and outliers.
type Plot struct {
	chart
	// Noun names one value in the tooltip, as in "Launch 12".
	Noun string
	// Number, if set, gives the number that the axis and the tooltip show for an index.
	Number func(index int) int64
	// OnPick, if set, is called with the index of a value that is clicked.
	OnPick func(index int)

	points Points
	marked point
}

// NewPlot returns an empty plot of values that format spells.
func NewPlot(title, noun string, format func(int64) string) *Plot {
	p := &Plot{Noun: noun, marked: point{value: trace.Null}}
	p.Title, p.Format, p.Draw, p.tip, p.Least = title, format, p.draw, p.describe, fyne.NewSize(200, 110)
	p.ExtendBaseWidget(p)
	return p
}

// Set shows points, with none marked.
func (p *Plot) Set(points Points) {
	p.points = points
	p.Mark(0, trace.Null)
}

// Mark rings the value at an index, or none if the value is trace.Null.
func (p *Plot) Mark(index int, value int64) {
	p.marked = point{index, value}
	p.Refresh()
}

func (p *Plot) across() axis { return axis{lo: -0.5, hi: float64(p.points.length) - 0.5} }

func (p *Plot) place(pt point) fyne.Position {
	area := p.area()
	return fyne.NewPos(xOf(area, p.across(), float64(pt.index)), yOf(area, p.points.axis, float64(pt.value)))
}

func (p *Plot) draw(c *paint.Canvas) {
	note := ""
	if p.points.axis.log {
		note = "logarithmic"
	}
	ink := p.begin(c, note)
	if p.points.kept == nil {
		p.drawEmpty(c)
		return
	}
	drawAxes(c, p.area(), p.across(), p.points.axis, p.number, p.Format)
	sparse := p.points.length <= 200
	for i, pt := range p.points.kept {
		if sparse && i > 0 {
			c.Line(p.place(p.points.kept[i-1]), p.place(pt), 1, theme.Mix(c.Palette.Surface, ink, 0.5))
		}
	}
	for _, pt := range p.points.kept {
		if at := p.place(pt); sparse {
			c.Line(at, at, 5, ink)
		} else {
			c.Fill(paint.Box(at.X-1, at.Y-1, 2, 2), ink)
		}
	}
	if p.marked.value != trace.Null {
		at := p.place(p.marked)
		c.Line(at, at, 10, c.Palette.Text)
		c.Line(at, at, 6, ink)
	}
}

func (p *Plot) number(index int64) string {
	if p.Number != nil && index >= 0 && index < int64(p.points.length) {
		index = p.Number(int(index))
	}
	return units.Count(index)
}

func (p *Plot) nearest(to fyne.Position) (best point, found bool) {
	least := 16.0
	for _, pt := range p.points.kept {
		offset := p.place(pt).Subtract(to)
		if distance := math.Hypot(float64(offset.X), float64(offset.Y)); distance < least {
			least, best, found = distance, pt, true
		}
	}
	return best, found
}

func (p *Plot) describe(at fyne.Position) string {
	pt, found := p.nearest(at)
	if !found {
		return ""
	}
	return p.Noun + " " + p.number(int64(pt.index)) + ": " + p.Format(pt.value)
}

// Tapped implements fyne.Tappable.
func (p *Plot) Tapped(e *fyne.PointEvent) {
	if pt, found := p.nearest(e.Position); found && p.OnPick != nil {
		p.OnPick(pt.index)
	}
}
