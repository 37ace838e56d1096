package timeline

import (
	"math"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/charts"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
)

// ticks are the round times on show. Where they would need many digits they are labelled from a base.
type ticks struct {
	times          []int64
	stepNS, baseNS int64
}

func (s *Scene) ticks() ticks {
	const spacing, digits, most = 90, 1000, 200
	t := ticks{stepNS: charts.Step(spacing * s.nsPerUnit())}
	first := int64(math.Ceil(s.Span.StartNS/float64(t.stepNS))) * t.stepNS
	for ns := first; ns >= first && float64(ns) < s.Span.EndNS && len(t.times) < most; ns += t.stepNS {
		t.times = append(t.times, ns)
	}
	coarse := int64(1)
	for coarse <= t.stepNS*10 && coarse < 1e12 {
		coarse *= 10
	}
	if first/t.stepNS >= digits {
		t.baseNS = first / coarse * coarse
	}
	return t
}

func (t ticks) label(ns int64) string {
	switch {
	case ns == t.baseNS:
		return "0"
	case t.baseNS != 0:
		return "+" + units.Round(ns-t.baseNS)
	}
	return units.Round(ns)
}

func (s *Scene) drawRuler(c *paint.Canvas, t ticks) {
	p, area := c.Palette, s.ruler()
	c.Fill(paint.Box(0, area.Y, c.Bounds.W, area.H), theme.Mix(p.Surface, p.Chrome, 0.6))
	c.Fill(paint.Box(0, area.Y, c.Bounds.W, 1), p.Border)
	c.Fill(paint.Box(0, area.Bottom()-1, c.Bounds.W, 1), p.Border)
	if t.baseNS != 0 {
		c.Text(paint.Box(0, area.Y, gutterWidth-8, area.H), units.Round(t.baseNS),
			paint.Style{Color: p.Text, Font: paint.Small, Align: fyne.TextAlignTrailing})
	}
	defer c.Clip(area)()
	const minor = 5
	for _, ns := range t.times {
		x, step := s.x(ns), float32(float64(t.stepNS)/s.nsPerUnit())
		for i := 1 - minor; i < minor; i++ {
			c.Fill(paint.Box(x+step*float32(i)/minor, area.Bottom()-4, 1, 3), p.Border)
		}
		c.Fill(paint.Box(x, area.Y+5, 1, area.H-6), p.Disabled)
		if label := t.label(ns); x+4+paint.Width(label, paint.Small) <= area.Right() {
			c.Text(paint.Box(x+4, area.Y, step, area.H-3), label, paint.Style{Color: p.Muted, Font: paint.Small})
		}
	}
	if !s.measured.Empty() {
		s.drawMeasure(c, area)
	}
}

// drawMeasure writes the length of the selected range on the ruler, beside the range if it is too narrow.
func (s *Scene) drawMeasure(c *paint.Canvas, ruler paint.Rect) {
	left := max(s.x(s.measured.StartNS), ruler.X)
	right := min(s.x(s.measured.EndNS), ruler.Right())
	if right < left {
		return
	}
	text := units.Duration(s.measured.EndNS - s.measured.StartNS)
	width := paint.Width(text, paint.Small) + 12
	tag := paint.Box((left+right-width)/2, ruler.Y+4, width, ruler.H-8)
	if width > right-left {
		tag.X = right
		if tag.Right() > ruler.Right() {
			tag.X = left - width
		}
	}
	c.Tint(paint.Box(left, ruler.Y+1, right-left, ruler.H-2), c.Palette.Accent, 0x38)
	c.Fill(paint.Box(left, ruler.Bottom()-2, right-left, 2), c.Palette.Accent)
	c.Fill(paint.Box(left, ruler.Y, 1, ruler.H), c.Palette.Accent)
	c.Fill(paint.Box(right-1, ruler.Y, 1, ruler.H), c.Palette.Accent)
	c.Fill(tag, c.Palette.Accent)
	c.Text(tag, text, paint.Style{Color: c.Palette.OnAccent, Font: paint.Small, Align: fyne.TextAlignCenter})
}

// overview is the whole capture in a column for each pixel. It is worked out again only when the width or the marks
// change.
type overview struct {
	marks *lanes.Marks
	// device and host are how busy each side is, and above 0 wherever it has an event.
	device, host []float32
	marked       []bool
}

func (s *Scene) survey(w lanes.Window) overview {
	o := overview{s.marks, make([]float32, w.Columns), make([]float32, w.Columns), make([]bool, w.Columns)}
	for _, lane := range s.index.Lanes {
		var side []float32
		switch lane.Table {
		case trace.Dispatches.Name(), trace.Transfers.Name():
			side = o.device
		case trace.Calls.Name():
			side = o.host
		}
		for depth, row := range lane.Rows {
			counts := side != nil && depth == 0
			if !counts && !s.marks.Covers(row) {
				continue
			}
			row.Scan(w, s.marks, &s.picture)
			for x, column := range s.picture.Columns {
				o.marked[x] = o.marked[x] || column.Marked
				if counts && !column.Empty() {
					side[x] = min(side[x]+column.Busy+1e-6, 1)
				}
			}
		}
	}
	return o
}

// drawOverview shows the devices' work above a line and the host's calls below it, and frames what is on show.
func (s *Scene) drawOverview(c *paint.Canvas) {
	p, area, whole := c.Palette, s.strip(), s.whole()
	if w := s.window(c, whole); w.Columns != len(s.overview.marked) || s.marks != s.overview.marks {
		s.overview = s.survey(w)
	}
	c.Fill(paint.Box(0, 0, gutterWidth, area.H), gutterColor(p))
	c.Fill(paint.Box(gutterWidth-1, 0, 1, area.H), p.Border)
	const stub = 3 // the height of a column that is all but idle
	middle, reach := area.H/2+1, area.H/2-4
	style := paint.Style{Color: p.Muted, Font: paint.Small, Align: fyne.TextAlignTrailing}
	c.Text(paint.Box(0, middle-reach, gutterWidth-8, reach), "Device busy", style)
	c.Text(paint.Box(0, middle, gutterWidth-8, reach), "Host in calls", style)
	defer c.Clip(area)()
	for i, marked := range s.overview.marked {
		x, width := area.X+float32(i)/c.Scale, 1/c.Scale
		if busy := s.overview.device[i]; busy > 0 {
			c.Fill(paint.Box(x, middle-max(stub, busy*reach), width, max(stub, busy*reach)), p.Accent)
		}
		if busy := s.overview.host[i]; busy > 0 {
			c.Fill(paint.Box(x, middle+1, width, max(stub, busy*(reach-1))), p.Disabled)
		}
		if marked {
			c.Fill(paint.Box(x-0.5, 0, 2, 3), p.Warning)
		}
	}
	left, right := s.xIn(whole, s.Span.StartNS), s.xIn(whole, s.Span.EndNS)
	if s.Span.length() < whole.length()*0.999 {
		c.Tint(paint.Box(area.X, 3, left-area.X, area.H), p.Chrome, 0x98)
		c.Tint(paint.Box(right, 3, area.Right()-right, area.H), p.Chrome, 0x98)
		c.Frame(paint.Box(left-1, 0, right-left+2, area.H), 1, p.Text)
	}
}
