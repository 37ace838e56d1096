package memory

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/internal/units"
	"tracedeck/ui/charts"
	"tracedeck/ui/paint"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

const (
	legendHeight = 26
	flagHeight   = 16
	axisHeight   = 20
	axisWidth    = 68
	shortestNS   = 1000
)

// chart stacks the groups' use over time. A column of pixels shows the fullest moment within it, so no spike is lost.
type chart struct {
	paint.Sheet
	v     *view
	shown viewer.Range
	// columns holds each group's bytes in each column, until the range, the width or the groups change.
	columns [][mostGroups]int64
}

func newChart(v *view) *chart {
	ch := &chart{v: v}
	ch.Draw, ch.Least = ch.draw, fyne.NewSize(300, 130)
	ch.ExtendBaseWidget(ch)
	ch.zoomTo(viewer.Range{})
	return ch
}

// whole leaves a margin after the end, in which what is left shows.
func (ch *chart) whole() int64 { return max(shortestNS, ch.v.EndNS+ch.v.EndNS/50) }

func (ch *chart) zoomTo(r viewer.Range) {
	if r.Empty() {
		r.EndNS = ch.whole()
	}
	ch.shown = viewer.Range{StartNS: r.StartNS, EndNS: max(r.EndNS, r.StartNS+shortestNS)}
	ch.columns = nil
	ch.Refresh()
}

func (ch *chart) area() paint.Rect {
	size := ch.Size()
	return paint.Box(axisWidth, legendHeight+flagHeight, max(1, size.Width-axisWidth-14),
		max(1, size.Height-legendHeight-flagHeight-axisHeight))
}

func (ch *chart) span() float64 { return float64(ch.shown.EndNS - ch.shown.StartNS) }

func (ch *chart) xOf(ns int64) float32 {
	return ch.area().X + ch.area().W*float32(float64(ns-ch.shown.StartNS)/ch.span())
}

func (ch *chart) timeAt(x float32) int64 {
	return ch.shown.StartNS + int64(ch.span()*float64(min(max(0, (x-ch.area().X)/ch.area().W), 1)))
}

// momentAt reaches a little to each side, so that a thin spike can be hit.
func (ch *chart) momentAt(x float32) int64 {
	if fullest := ch.v.Total.Fullest(ch.timeAt(x-2), ch.timeAt(x+2)); ch.v.Total.At(fullest) > ch.v.Total.At(ch.timeAt(x)) {
		return fullest
	}
	return min(ch.timeAt(x), ch.v.EndNS)
}

func (ch *chart) draw(c *paint.Canvas) {
	v, area := ch.v, ch.area()
	c.Fill(c.Bounds, c.Palette.Surface)
	if count := int(area.W); len(ch.columns) != count {
		ch.columns = make([][mostGroups]int64, count)
		for i := range ch.columns {
			ns := v.Total.Fullest(ch.timeAt(area.X+float32(i)), ch.timeAt(area.X+float32(i+1)))
			for n, group := range v.groups {
				ch.columns[i][n] = group.At(ns)
			}
		}
	}
	yOf := func(bytes int64) float32 {
		return area.Bottom() - area.H*float32(float64(bytes)/float64(max(1, v.Total.Peak)))
	}
	ch.drawAxes(c, yOf)
	for i, column := range ch.columns {
		var below int64
		for n, bytes := range column {
			if bytes > 0 {
				c.Fill(paint.Box(area.X+float32(i), yOf(below+bytes), 1, yOf(below)-yOf(below+bytes)), c.Palette.Category(n))
				below += bytes
			}
		}
	}
	ch.drawMoments(c)
	ch.drawLegend(c)
}

func (ch *chart) drawAxes(c *paint.Canvas, yOf func(int64) float32) {
	area, p := ch.area(), c.Palette
	style := paint.Style{Color: p.Muted, Font: paint.Small, Align: fyne.TextAlignTrailing}
	step := int64(math.Exp2(math.Ceil(math.Log2(max(1, float64(ch.v.Total.Peak)*20/float64(area.H))))))
	for bytes := int64(0); step > 0 && bytes >= 0 && bytes <= ch.v.Total.Peak; bytes += step {
		c.Fill(paint.Box(area.X, yOf(bytes), area.W, 1), p.Grid)
		c.Text(paint.Box(0, yOf(bytes)-8, area.X-6, 16), units.Bytes(bytes), style)
	}
	c.Fill(paint.Box(area.X, area.Bottom(), area.W, 1), p.Border)
	style.Align, step = fyne.TextAlignCenter, charts.Step(ch.span()*100/float64(area.W))
	for ns := (ch.shown.StartNS + step - 1) / step * step; ns <= ch.shown.EndNS; ns += step {
		label := units.Round(ns)
		width := paint.Width(label, paint.Small) + 2
		c.Fill(paint.Box(ch.xOf(ns), area.Bottom(), 1, 4), p.Border)
		c.Text(paint.Box(min(ch.xOf(ns)-width/2, c.Bounds.W-width), area.Bottom()+2, width, axisHeight-2), label, style)
	}
}

// drawMoments flags the peak and the snapshots, and marks the selected moment. A name gives way to the peak's and to
// earlier ones.
func (ch *chart) drawMoments(c *paint.Canvas) {
	v, area, p := ch.v, ch.area(), c.Palette
	var taken []paint.Rect
	flag := func(ns int64, name string, style paint.Style) {
		if ns < ch.shown.StartNS || ns > ch.shown.EndNS {
			return
		}
		x, width := ch.xOf(ns), paint.Width(name, paint.Small)+2
		c.Fill(paint.Box(x, legendHeight, 1, flagHeight), style.Color)
		c.Tint(paint.Box(x, area.Y, 1, area.H), style.Color, 0x60)
		for _, place := range []paint.Rect{
			paint.Box(x+4, legendHeight, width, flagHeight), paint.Box(x-width-2, legendHeight, width, flagHeight),
		} {
			free := place.Right() <= c.Bounds.W
			for _, other := range taken {
				free = free && (place.X >= other.Right() || place.Right() <= other.X)
			}
			if free {
				c.Text(place, name, style)
				taken = append(taken, place)
				return
			}
		}
	}
	flag(v.Total.PeakNS, "Peak "+units.Bytes(v.Total.Peak), paint.Style{Color: p.Text, Font: paint.Small})
	for _, m := range v.moments {
		if m.ID != 0 {
			flag(m.TimeNS, units.Shorten(units.Printable(m.Name), 24), paint.Style{Color: p.Muted, Font: paint.Small})
		}
	}
	if v.ns >= ch.shown.StartNS && v.ns <= ch.shown.EndNS {
		x, y := ch.xOf(v.ns), area.Bottom()
		c.Tint(paint.Box(x, area.Y, 1, area.H), p.Text, 0xc0)
		c.Line(fyne.NewPos(x+0.5, y), fyne.NewPos(x+0.5, y), 8, p.Text)
	}
}

// drawLegend gives each group's bytes at the selected moment.
func (ch *chart) drawLegend(c *paint.Canvas) {
	row := paint.Box(10, 0, c.Bounds.W-20, legendHeight)
	for n, group := range ch.v.groups {
		figure, room := units.Bytes(group.At(ch.v.ns)), row.W/float32(len(ch.v.groups)-n)
		dot := fyne.NewPos(row.X+4, legendHeight/2)
		c.Line(dot, dot, 8, c.Palette.Category(n))
		name := paint.Box(row.X+12, 0, room-paint.Width(figure, paint.Small)-30, legendHeight)
		row = row.After(16 + c.Text(name, units.Printable(group.Name), paint.Style{Color: c.Palette.Text, Font: paint.Small}))
		row = row.After(14 + c.Text(row, figure, paint.Style{Color: c.Palette.Muted, Font: paint.Small}))
	}
}

// Tapped selects a moment. A double click shows the whole capture again.
func (ch *chart) Tapped(e *fyne.PointEvent) {
	ch.v.selectMoment(ch.momentAt(e.Position.X))
	if ch.DoubleClick(e.Position) {
		ch.zoomTo(viewer.Range{})
	}
}

// Dragged moves the moment.
func (ch *chart) Dragged(e *fyne.DragEvent) { ch.v.selectMoment(ch.momentAt(e.Position.X)) }

// DragEnd implements fyne.Draggable.
func (ch *chart) DragEnd() {}

// Scrolled zooms about the pointer.
func (ch *chart) Scrolled(e *fyne.ScrollEvent) {
	about, factor := ch.momentAt(e.Position.X), math.Pow(1.02, -float64(e.Scrolled.DY))
	if ch.span()*factor >= shortestNS {
		ch.zoomTo(viewer.Range{
			StartNS: max(0, about-int64(float64(about-ch.shown.StartNS)*factor)),
			EndNS:   min(ch.whole(), about+int64(float64(ch.shown.EndNS-about)*factor)),
		})
	}
}

// MouseIn implements desktop.Hoverable.
func (ch *chart) MouseIn(e *desktop.MouseEvent) { ch.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (ch *chart) MouseMoved(e *desktop.MouseEvent) {
	ns := ch.momentAt(e.Position.X)
	tip := units.Bytes(ch.v.Total.At(ns)) + " at " + units.Duration(ns)
	for _, group := range ch.v.groups {
		if bytes := group.At(ns); bytes > 0 {
			tip += "\n" + units.Shorten(units.Printable(group.Name), 80) + ": " + units.Bytes(bytes)
		}
	}
	widgets.ShowTip(tip+"\nClick to select, scroll to zoom", e.AbsolutePosition)
}

// MouseOut implements desktop.Hoverable.
func (ch *chart) MouseOut() { widgets.HideTip() }
