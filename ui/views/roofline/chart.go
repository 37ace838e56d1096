package roofline

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/capture/analysis"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/widgets"
)

const (
	labelled  = 8 // of the costliest kernels
	nameChars = 28
)

// decades is a logarithmic axis, from 10 to the power of lo to that of hi.
type decades struct{ lo, hi float64 }

func decadesOf(least, most float64) decades {
	const margin, widest = 0.1, 12
	hi := math.Ceil(math.Log10(most) + margin)
	return decades{max(math.Floor(math.Log10(least)-margin), hi-widest), hi}
}

// share puts what lies beyond the axis at its end.
func (d decades) share(value float64) float32 {
	return float32(min(max((math.Log10(value)-d.lo)/(d.hi-d.lo), 0), 1))
}

type chart struct {
	paint.Sheet
	points   []analysis.RoofPoint
	selected int
	onPick   func(index int)

	// The roofs are the highest that any kernel saw.
	bandwidth float64
	peaks     map[string]float64
	x, y      decades
}

func newChart(points []analysis.RoofPoint, onPick func(int)) *chart {
	ch := &chart{points: points, selected: -1, onPick: onPick, peaks: map[string]float64{}}
	var highest float64
	for _, p := range points {
		precision := p.Precision
		if precision == "" {
			precision = "fp32"
		}
		ch.bandwidth = max(ch.bandwidth, p.PeakBytes)
		ch.peaks[precision] = max(ch.peaks[precision], p.PeakFlops)
		highest = max(highest, p.PeakFlops)
	}
	ridge := highest / ch.bandwidth
	left, right, bottom := ridge/50, ridge*5, highest/100
	for _, p := range points {
		if p.Flops > 0 {
			bottom = min(bottom, p.Rate())
		}
		if p.Flops > 0 && p.Bytes > 0 {
			left, right = min(left, p.Intensity()), max(right, p.Intensity())
		}
	}
	ch.x, ch.y = decadesOf(left, right), decadesOf(bottom, highest*1.3)
	ch.Draw, ch.Least = ch.draw, fyne.NewSize(320, 200)
	ch.ExtendBaseWidget(ch)
	return ch
}

func (ch *chart) area() paint.Rect {
	return paint.Box(92, 32, ch.Size().Width-116, ch.Size().Height-76)
}

func (ch *chart) place(intensity, rate float64) fyne.Position {
	area := ch.area()
	return fyne.NewPos(area.X+area.W*ch.x.share(intensity), area.Bottom()-area.H*ch.y.share(rate))
}

func flopRate(rate float64) string {
	const prefixes = " kMGTPE"
	step := min(max(int(math.Floor(math.Log10(rate)/3+1e-9)), 1), len(prefixes)-1)
	return strconv.FormatFloat(rate/math.Pow(1000, float64(step)), 'g', 3, 64) + " " + prefixes[step:step+1] + "FLOP/s"
}

func (ch *chart) draw(c *paint.Canvas) {
	p := c.Palette
	c.Fill(c.Bounds, p.Surface)
	caption := paint.Box(8, 0, c.Bounds.W-32, 28)
	c.Text(caption, "fp32 and fp64 operations a second, against the device's roofs", paint.Style{Color: p.Text})
	if n := len(slices.DeleteFunc(slices.Clone(ch.points), func(k analysis.RoofPoint) bool { return k.Flops > 0 })); n > 0 {
		c.Text(caption, "not shown: "+units.Counted(int64(n), "kernel", "kernels")+" without counted operations",
			paint.Style{Color: p.Muted, Font: paint.Small, Align: fyne.TextAlignTrailing})
	}
	ch.drawAxes(c)
	ch.drawRoofs(c)
	for _, k := range slices.Backward(ch.points) {
		if at := ch.place(k.Intensity(), k.Rate()); k.Flops > 0 {
			c.Line(at, at, 12, p.Surface)
			c.Line(at, at, 10, p.ForName(k.Name))
		}
	}
	ch.drawNames(c)
}

func (ch *chart) drawAxes(c *paint.Canvas) {
	area, p := ch.area(), c.Palette
	style := paint.Style{Color: p.Muted, Font: paint.Small, Align: fyne.TextAlignTrailing}
	for power := ch.y.lo; power <= ch.y.hi; power++ {
		y := ch.place(1, math.Pow(10, power)).Y
		c.Fill(paint.Box(area.X, y, area.W, 1), p.Grid)
		c.Text(paint.Box(0, y-8, area.X-6, 16), flopRate(math.Pow(10, power)), style)
	}
	style.Align = fyne.TextAlignCenter
	for power := ch.x.lo; power <= ch.x.hi; power++ {
		x := ch.place(math.Pow(10, power), 1).X
		c.Fill(paint.Box(x, area.Y, 1, area.H), p.Grid)
		c.Text(paint.Box(x-40, area.Bottom()+2, 80, 18), units.Quantity(math.Pow(10, power), ""), style)
	}
	c.Text(paint.Box(area.X, area.Bottom()+20, area.W, 20), "Operations for each byte of the device's memory traffic", style)
}

func (ch *chart) drawRoofs(c *paint.Canvas) {
	area, ink := ch.area(), c.Palette.Muted
	style := paint.Style{Color: ink, Font: paint.Small, Align: fyne.TextAlignTrailing}
	from := max(math.Pow(10, ch.x.lo), math.Pow(10, ch.y.lo)/ch.bandwidth)
	start := ch.place(from, from*ch.bandwidth)
	for i, precision := range slices.Sorted(maps.Keys(ch.peaks)) {
		peak := ch.peaks[precision]
		ridge := ch.place(peak/ch.bandwidth, peak)
		c.Line(start, ridge, 2, ink)
		c.Line(ridge, fyne.NewPos(area.Right(), ridge.Y), 2, ink)
		c.Text(paint.Box(ridge.X, ridge.Y-19+22*float32(i), area.Right()-ridge.X-4, 16),
			precision+" peak, "+flopRate(peak), style)
		if i == 0 {
			c.Text(paint.Box(area.X, (start.Y+ridge.Y)/2-20, (start.X+ridge.X)/2-area.X, 16),
				"memory peak, "+units.Rate(ch.bandwidth), style)
		}
	}
}

// drawNames names the selected kernel, and then the costliest where there is room.
func (ch *chart) drawNames(c *paint.Canvas) {
	var taken []paint.Rect
	name := func(k analysis.RoofPoint, font paint.Font) {
		at, text := ch.place(k.Intensity(), k.Rate()), units.Shorten(k.Name, nameChars)
		box := paint.Box(at.X+8, min(at.Y+3, ch.area().Bottom()-18), paint.Width(text, font)+2, 16)
		if box.Right() > ch.area().Right() {
			box.X = at.X - 8 - box.W
		}
		overlaps := func(r paint.Rect) bool {
			return r.X < box.Right() && box.X < r.Right() && r.Y < box.Bottom() && box.Y < r.Bottom()
		}
		if k.Flops > 0 && !slices.ContainsFunc(taken, overlaps) {
			c.Text(box, text, paint.Style{Color: c.Palette.Text, Font: font})
			taken = append(taken, box)
		}
	}
	if ch.selected >= 0 && ch.points[ch.selected].Flops > 0 {
		k := ch.points[ch.selected]
		at := ch.place(k.Intensity(), k.Rate())
		c.Line(at, at, 15, c.Palette.Text)
		c.Line(at, at, 10, c.Palette.ForName(k.Name))
		name(k, paint.Bold)
	}
	for _, k := range ch.points[:min(len(ch.points), labelled)] {
		name(k, paint.Small)
	}
}

// nearest is -1 if no kernel is near.
func (ch *chart) nearest(to fyne.Position) int {
	best, least := -1, 16.0
	for i, k := range ch.points {
		offset := ch.place(k.Intensity(), k.Rate()).Subtract(to)
		if distance := math.Hypot(float64(offset.X), float64(offset.Y)); k.Flops > 0 && distance < least {
			best, least = i, distance
		}
	}
	return best
}

// Tapped implements fyne.Tappable.
func (ch *chart) Tapped(e *fyne.PointEvent) {
	if index := ch.nearest(e.Position); index >= 0 {
		ch.onPick(index)
	}
}

// MouseIn implements desktop.Hoverable.
func (ch *chart) MouseIn(e *desktop.MouseEvent) { ch.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (ch *chart) MouseMoved(e *desktop.MouseEvent) {
	text := ""
	if index := ch.nearest(e.Position); index >= 0 {
		k := ch.points[index]
		roof, share := k.Roof()
		text = fmt.Sprintf("%s\n%s in %s, %s of the %s roof", units.Shorten(k.Name, 3*nameChars),
			flopRate(k.Rate()), k.Precision, units.Percent(share), roof)
	}
	widgets.ShowTip(text, e.AbsolutePosition)
}

// MouseOut implements desktop.Hoverable.
func (*chart) MouseOut() { widgets.HideTip() }
