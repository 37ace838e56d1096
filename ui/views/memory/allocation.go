package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/memory"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// allocation shows the inside of one block: that of the chosen item, or else the largest.
type allocation struct {
	v       *view
	block   *memory.Item
	layout  memory.Layout
	bar     *figure
	table   *grid.Table
	details *details
	laying  widgets.Latest[memory.Layout]
}

func newAllocation(v *view) pane {
	a := &allocation{v: v, table: grid.New(
		grid.Column{Title: "Offset", Width: 110, Numeric: true, Unsorted: true},
		grid.Column{Title: "Size", Width: 80, Numeric: true, Unsorted: true},
		grid.Column{Title: "Name", Width: 150, Grow: true, Unsorted: true},
		grid.Column{Title: "Kind", Width: 100, Unsorted: true},
		grid.Column{Title: "Overlap", Width: 80, Unsorted: true},
	)}
	a.table.Empty = "No resource is bound to this block at this moment."
	a.bar = newFigure(a.draw, func(it *memory.Item) {
		v.chosen = it
		a.showChoice()
	})
	a.bar.Least = fyne.NewSize(200, 86)
	var object fyne.CanvasObject
	object, a.details = v.besideDetails(a.table, func(row int) *memory.Item {
		a.bar.Refresh()
		if row < 0 || row >= len(a.layout.Pieces) {
			return nil
		}
		return a.layout.Pieces[row].Item
	})
	return pane{allocationTitle, widgets.Rows(theme.Padding, 1, widgets.Surface(a.bar), object), a.show}
}

func (a *allocation) show() {
	v, ns := a.v, a.v.ns
	var block *memory.Item
	if it := v.chosen; it != nil && (it.LiveAt(ns) || it.Block != nil && it.Block.LiveAt(ns)) {
		block = cmp.Or(it.Block, it)
	} else if largest := v.blocks.At(ns).Page(0, 1); len(largest) > 0 {
		block = largest[0]
	}
	a.laying.Run(func(context.Context) (layout memory.Layout, _ error) {
		if block != nil {
			layout = block.LayoutAt(ns)
		}
		return layout, nil
	}, func(layout memory.Layout, _ error) {
		a.block, a.layout = block, layout
		a.table.SetRows(len(layout.Pieces), a.row)
		a.showChoice()
	})
}

func (a *allocation) showChoice() {
	row := slices.IndexFunc(a.layout.Pieces, func(p memory.Piece) bool { return p.Item != nil && p.Item == a.v.chosen })
	a.table.Select(row)
	if row >= 0 {
		a.details.showItem(a.v.chosen)
	} else {
		a.details.showItem(a.block)
	}
	a.bar.Refresh()
}

func (a *allocation) row(i int) grid.Row {
	p := a.layout.Pieces[i]
	cells := []grid.Cell{{Text: units.Count(p.Offset)}, {Text: units.Bytes(p.Bytes)}, {Text: "gap", Tone: theme.Quiet}, {}, {}}
	if p.Item != nil {
		cells[2] = grid.Cell{Text: a.v.label(p.Item), Swatch: a.v.Label(p.Item)}
		cells[3] = grid.Cell{Text: a.v.text(p.Item.Kind)}
	}
	if p.Aliased {
		cells[4] = grid.Cell{Text: "aliased", Tone: theme.Warning}
	}
	return grid.Row{Cells: cells}
}

func (a *allocation) draw(f *figure, c *paint.Canvas) {
	v, l, p := a.v, a.layout, c.Palette
	if a.block == nil {
		drawHint(c, "Nothing is allocated at this moment.")
		return
	}
	caption := paint.Box(10, 0, c.Bounds.W-20, legendHeight)
	if l.Pieces != nil {
		caption.W -= 8 + c.Text(caption,
			fmt.Sprintf("%s in gaps, %s aliased", units.Bytes(l.GapBytes), units.Bytes(l.AliasedBytes)),
			paint.Style{Color: p.Muted, Align: fyne.TextAlignTrailing})
	}
	c.Text(caption, fmt.Sprintf("%s · %s %d · %s", v.label(a.block), v.text(a.block.Kind), a.block.ID,
		units.Bytes(a.block.Size())), paint.Style{Color: p.Text})
	bar := paint.Box(10, legendHeight, c.Bounds.W-20, c.Bounds.H-legendHeight-8)
	c.Fill(bar, p.Stripe)
	c.Frame(bar, 1, p.Border)
	perByte := float64(bar.W) / float64(max(1, a.block.Size()))
	height := bar.H / float32(max(1, l.Lanes))
	drawnTo := make([]float32, l.Lanes) // of many pieces within a pixel, one is enough
	for _, piece := range l.Pieces {
		it := piece.Item
		r := paint.Box(bar.X+float32(float64(piece.Offset)*perByte), bar.Y+float32(piece.Lane)*height,
			max(1, float32(float64(piece.Bytes)*perByte)-1), height-1)
		if it == nil || r.Right() < drawnTo[piece.Lane]+1 && it != v.chosen {
			continue
		}
		drawnTo[piece.Lane] = r.Right()
		c.Fill(r, p.ForName(v.Label(it)))
		if it == v.chosen {
			c.Frame(r, 2, p.Text)
		}
		if r.W > 40 && r.H > 14 {
			c.Text(r.Inset(5, 0), v.label(it), paint.Style{Color: p.OnSeries, Font: paint.Small})
		}
		f.tiles = append(f.tiles, tile{r, it, func() string { return v.describe(it) }})
	}
}
