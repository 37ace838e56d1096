package memory

import (
	"tracedeck/capture/analysis/memory"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/widgets"
)

// mostTiles is how many blocks get a tile of their own. The smaller ones share one.
const mostTiles = 300

func newTreemap(v *view) pane {
	f := newFigure(v.drawTreemap, v.inspect)
	return pane{"Treemap", widgets.Surface(f), f.Refresh}
}

func (v *view) drawTreemap(f *figure, c *paint.Canvas) {
	live, total := v.blocks.At(v.ns), v.Total.At(v.ns)
	if total == 0 {
		drawHint(c, "Nothing is allocated at this moment.")
		return
	}
	blocks := live.Page(0, mostTiles)
	var sizes []float64
	for _, it := range blocks {
		sizes = append(sizes, float64(it.Bytes))
	}
	rest := total - memory.Bytes(blocks)
	for i, r := range squarify(append(sizes, float64(rest)), c.Bounds.Inset(4, 4)) {
		t := tile{Rect: r}
		ink := c.Palette.Control
		text := c.Palette.Text
		name := units.Counted(int64(live.Len()-len(blocks)), "smaller block", "smaller blocks")
		bytes := rest
		t.tip = func() string { return name + ", " + units.Bytes(bytes) }
		if i < len(blocks) {
			it := blocks[i]
			name = v.label(it)
			bytes = it.Bytes
			ink = c.Palette.Category(v.groupOf(it))
			text = c.Palette.OnSeries
			t.item, t.tip = it, func() string { return v.describe(it) }
		}
		c.Fill(r.Inset(0.5, 0.5), ink)
		if r.W > 44 && r.H > 20 {
			c.Text(paint.Box(r.X+5, r.Y+2, r.W-10, 18), name, paint.Style{Color: text, Font: paint.Small})
		}
		if r.W > 44 && r.H > 38 {
			c.Text(paint.Box(r.X+5, r.Y+18, r.W-10, 18), units.Bytes(bytes), paint.Style{Color: text, Font: paint.Bold})
		}
		f.tiles = append(f.tiles, t)
	}
}

// squarify divides an area in proportion to falling sizes, leaving out zeros at the end. It lays a strip along the
// shorter side for as long as another tile makes the strip's worst shape more nearly square.
func squarify(sizes []float64, area paint.Rect) (tiles []paint.Rect) {
	for len(sizes) > 0 && sizes[len(sizes)-1] == 0 {
		sizes = sizes[:len(sizes)-1]
	}
	var left float64
	for _, size := range sizes {
		left += size
	}
	for len(sizes) > 0 {
		short, long := float64(min(area.W, area.H)), float64(max(area.W, area.H))
		worst := func(sum, last float64) float64 {
			depth := long * sum / left
			return max(short*max(sizes[0], last)/sum/depth, depth/(short*min(sizes[0], last)/sum))
		}
		count, sum := 1, sizes[0]
		for ; count < len(sizes) && worst(sum+sizes[count], sizes[count]) <= worst(sum, sizes[count-1]); count++ {
			sum += sizes[count]
		}
		depth := float32(long * sum / left)
		along := float32(0)
		upright := area.W >= area.H
		for _, size := range sizes[:count] {
			length := float32(short * size / sum)
			if upright {
				tiles = append(tiles, paint.Box(area.X, area.Y+along, depth, length))
			} else {
				tiles = append(tiles, paint.Box(area.X+along, area.Y, length, depth))
			}
			along += length
		}
		if upright {
			area = area.After(depth)
		} else {
			area.Y += depth
			area.H -= depth
		}
		sizes = sizes[count:]
		left -= sum
	}
	return tiles
}
