package charts

import (
	"fyne.io/fyne/v2"

	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
)

// Stair is a share, from 0 to 1, that holds for the values above the stair before it, up to its own.
type Stair struct {
	UpTo  int64
	Share float64
}

// Stairs plots a share against a value on which it depends in steps, and marks the present value.
type Stairs struct {
	chart
	// Note is written at the top right.
	Note string

	stairs []Stair
	now    int64
}

// NewStairs returns an empty plot.
func NewStairs() *Stairs {
	s := &Stairs{}
	s.Format, s.Draw, s.tip, s.Least = units.Count, s.draw, s.describe, fyne.NewSize(200, 110)
	s.ExtendBaseWidget(s)
	return s
}

// Set shows stairs, which are in order.
func (s *Stairs) Set(stairs []Stair, now int64) {
	s.stairs, s.now = stairs, now
	s.Refresh()
}

var percentAxis = axis{hi: 104}

func (s *Stairs) across() axis { return axis{hi: float64(s.stairs[len(s.stairs)-1].UpTo)} }

func (s *Stairs) draw(c *paint.Canvas) {
	ink, area := s.begin(c, s.Note), s.area()
	if len(s.stairs) == 0 {
		s.drawEmpty(c)
		return
	}
	place := func(value int64, share float64) fyne.Position {
		return fyne.NewPos(xOf(area, s.across(), float64(value)), yOf(area, percentAxis, 100*share))
	}
	drawAxes(c, area, s.across(), percentAxis, s.Format, func(percent int64) string { return units.Count(percent) + "%" })
	from := place(0, s.stairs[0].Share)
	for _, stair := range s.stairs {
		to := place(stair.UpTo, stair.Share)
		c.Tint(paint.Box(from.X, to.Y, to.X-from.X, area.Bottom()-to.Y), ink, 36)
		c.Line(from, fyne.NewPos(from.X, to.Y), 1, theme.Mix(c.Palette.Surface, ink, 0.6))
		c.Line(fyne.NewPos(from.X, to.Y), to, 2, ink)
		from = to
	}
	if _, stair, found := s.stairAt(s.now); found {
		at := place(s.now, stair.Share)
		c.Line(at, at, 11, c.Palette.Text)
		c.Line(at, at, 7, ink)
	}
}

func (s *Stairs) stairAt(value int64) (from int64, stair Stair, found bool) {
	for _, stair := range s.stairs {
		if value >= 0 && value <= stair.UpTo {
			return from, stair, true
		}
		from = stair.UpTo + 1
	}
	return 0, Stair{}, false
}

func (s *Stairs) describe(at fyne.Position) string {
	area := s.area()
	if len(s.stairs) == 0 || !area.Has(at) {
		return ""
	}
	from, stair, _ := s.stairAt(int64(s.across().value(float64((at.X - area.X) / area.W))))
	return s.Format(from) + " to " + s.Format(stair.UpTo) + ": " + units.Percent(stair.Share)
}
