package charts

import (
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
)

// Bins is a set of values counted by size. The zero value is empty.
type Bins struct {
	axis   axis
	counts []int64
}

// bounds returns the least and greatest of the values that are not NULL, and how many those are.
func bounds(values []int64) (lo, hi int64, count int) {
	lo, hi = math.MaxInt64, math.MinInt64
	for _, v := range values {
		if v != trace.Null {
			lo, hi, count = min(lo, v), max(hi, v), count+1
		}
	}
	return lo, hi, count
}

// Bin counts values, leaving out trace.Null.
func Bin(values []int64) Bins {
	lo, hi, count := bounds(values)
	if count == 0 {
		return Bins{}
	}
	// An odd number puts a lone value in the middle.
	bins := min(max(int(2*math.Sqrt(float64(count))), 15), 59) | 1
	b := Bins{newAxis(lo, hi), make([]int64, bins)}
	edges := make([]float64, bins-1)
	for i := range edges {
		edges[i] = b.edge(i + 1)
	}
	for _, v := range values {
		if v != trace.Null {
			bin, _ := slices.BinarySearch(edges, float64(v))
			b.counts[bin]++
		}
	}
	return b
}

func (b Bins) edge(bin int) float64 { return b.axis.value(float64(bin) / float64(len(b.counts))) }

// Histogram shows how values are distributed.
type Histogram struct {
	chart
	bins   Bins
	median int64
}

// NewHistogram returns an empty histogram of values that format spells.
func NewHistogram(title string, format func(int64) string) *Histogram {
	h := &Histogram{}
	h.Title, h.Format, h.Draw, h.tip, h.Least = title, format, h.draw, h.describe, fyne.NewSize(200, 110)
	h.ExtendBaseWidget(h)
	return h
}

// Set shows bins, with a line at the median unless that is trace.Null.
func (h *Histogram) Set(bins Bins, median int64) {
	h.bins, h.median = bins, median
	h.Refresh()
}

func (h *Histogram) draw(c *paint.Canvas) {
	area, x := h.area(), h.bins.axis
	var notes []string
	if h.bins.counts != nil && h.median != trace.Null {
		notes = append(notes, "median "+h.Format(h.median))
	}
	if x.log {
		notes = append(notes, "logarithmic")
	}
	ink := h.begin(c, strings.Join(notes, " · "))
	if h.bins.counts == nil {
		h.drawEmpty(c)
		return
	}
	y := axis{hi: float64(slices.Max(h.bins.counts))}
	drawAxes(c, area, x, y, h.Format, units.Count)
	width := area.W / float32(len(h.bins.counts))
	for i, count := range h.bins.counts {
		if count > 0 {
			top := min(yOf(area, y, float64(count)), area.Bottom()-2) // a lone outlier must show
			c.Fill(paint.Box(area.X+float32(i)*width, top, max(width-1, 1), area.Bottom()-top), ink)
		}
	}
	if h.median != trace.Null {
		c.Fill(paint.Box(xOf(area, x, float64(h.median)), area.Y-4, 1, area.H+4), c.Palette.Text)
	}
}

func (h *Histogram) describe(at fyne.Position) string {
	area := h.area()
	if !area.Has(at) || h.bins.counts == nil {
		return ""
	}
	bin := min(int((at.X-area.X)/area.W*float32(len(h.bins.counts))), len(h.bins.counts)-1)
	return units.Count(h.bins.counts[bin]) + " from " + h.Format(int64(h.bins.edge(bin))) +
		" to " + h.Format(int64(h.bins.edge(bin+1)))
}
