package cpu

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const (
	barHeight = 19
	// A bar that is narrower than leastBar is left out with all below it, so a frame costs by pixels, not by nodes.
	leastBar  = 0.5
	leastText = 24
)

// flame draws the call tree with the root on top. A bar is as wide as its share of the zoomed node.
type flame struct {
	paint.Sheet
	view    *view
	tree    *profile.Tree
	found   []bool
	zoomed  int32
	top     float64 // the first row on show
	rows    int     // how many there are at this zoom
	bars    []bar   // those on show
	outline *canvas.Rectangle
	drag    func(fyne.Position) float64

	caption *widgets.Label
	reset   *widgets.Button
}

type bar struct {
	paint.Rect
	node int32
}

func newFlame(v *view) pane {
	f := &flame{view: v, outline: canvas.NewRectangle(color.Transparent), caption: widgets.Muted("").Truncated()}
	f.outline.StrokeWidth, f.outline.Hidden = 1.5, true
	f.Draw = f.draw
	f.Least = fyne.NewSize(200, 4*barHeight)
	f.Overlays = []fyne.CanvasObject{f.outline}
	f.ExtendBaseWidget(f)
	f.reset = widgets.IconButton(theme.IconZoomFit, "Show the whole graph (Escape)", func() { f.zoom(0) })
	footer := widgets.Chrome(widgets.Header(f.caption, f.reset))
	return pane{"Flame graph", widgets.Surface(widgets.Rows(0, 0, f, widgets.Rule(), footer)), f.show}
}

func (f *flame) show() {
	if tree := f.view.result.Tree; tree != f.tree {
		f.zoomed = f.counterpart(tree) // which still needs the old tree
		f.tree = tree
		f.top = 0
		f.bars = nil
	}
	caption := "Click a bar to zoom in, and one above it to zoom out. Right-click for its source."
	f.found = f.view.found()
	if f.found != nil {
		cost := f.tree.Matching(f.found)
		caption = fmt.Sprintf("The search finds %s of the samples: %s.",
			units.Percent(cost.Share(f.tree.Total)), units.Count(cost.Samples))
	}
	f.caption.SetText(caption)
	f.zoom(f.zoomed)
}

// path lists the nodes from the root to the zoomed one.
func (f *flame) path() []int32 {
	path := []int32{f.zoomed}
	for node := f.zoomed; node != 0; path = append(path, node) {
		node = f.tree.Nodes[node].Parent
	}
	slices.Reverse(path)
	return path
}

// counterpart finds the node of another tree that comes closest to the zoomed one.
func (f *flame) counterpart(other *profile.Tree) (node int32) {
	for _, step := range f.path()[1:] {
		for _, child := range other.Children(node) {
			if other.Nodes[child].Function == f.tree.Nodes[step].Function {
				node = child
			}
		}
	}
	return node
}

func (f *flame) zoom(node int32) {
	f.zoomed = node
	if node == 0 {
		f.top = 0
	}
	widgets.SetEnabled(f.reset, node != 0)
	f.MouseOut()
	f.Refresh()
}

func (f *flame) scrollbar() paint.Scrollbar {
	size := f.Size()
	return paint.Scrollbar{
		Track:  paint.Box(size.Width-paint.ScrollbarSize, 0, paint.ScrollbarSize, size.Height),
		Offset: f.top, Shown: float64(int((size.Height - theme.Padding) / barHeight)), Total: float64(f.rows),
	}
}

func (f *flame) draw(c *paint.Canvas) {
	c.Fill(c.Bounds, c.Palette.Surface)
	if f.tree == nil || f.tree.Total.Weight == 0 {
		c.Text(c.Bounds, noSamples, paint.Style{Color: c.Palette.Muted, Align: fyne.TextAlignCenter})
		return
	}
	f.arrange()
	if lowest := max(0, float64(f.rows)-f.scrollbar().Shown); f.top > lowest {
		f.top = lowest
		f.arrange()
	}
	above := len(f.path()) - 1 - int(f.top)
	for i, b := range f.bars {
		fill, ink := f.colors(c.Palette, &f.tree.Nodes[b.node], i < above)
		gap := 1 / c.Scale
		if b.W < 3 {
			gap = 0
		}
		c.Fill(paint.Box(b.X, b.Y, b.W-gap, b.H-1), fill)
		if b.W >= leastText {
			name := f.tree.Functions[f.tree.Nodes[b.node].Function].Name
			c.Text(b.Inset(4, 0), units.Shorten(name, max(int(b.W/5), nameWidth/2)), paint.Style{Color: ink, Font: paint.Small})
		}
	}
	f.scrollbar().Draw(c)
}

// arrange works out the bars on show, those above the zoomed node first, and the number of rows.
func (f *flame) arrange() {
	f.bars, f.rows = f.bars[:0], 0
	width := f.Size().Width - theme.Padding - paint.ScrollbarSize
	first := int(f.top)
	shown := int(f.scrollbar().Shown)
	add := func(node int32, row int, x, w float32) {
		f.rows = max(f.rows, row+1)
		if row >= first && row <= first+shown {
			f.bars = append(f.bars, bar{paint.Box(x, theme.Padding+float32(row-first)*barHeight, w, barHeight), node})
		}
	}
	path := f.path()
	for row, node := range path[:len(path)-1] {
		add(node, row, theme.Padding, width)
	}
	whole := f.tree.Nodes[f.zoomed].Total
	var descend func(node int32, row int, x, w float32)
	descend = func(node int32, row int, x, w float32) {
		add(node, row, x, w)
		for _, child := range f.tree.Children(node) {
			w := width * float32(f.tree.Nodes[child].Total.Share(whole))
			if w < leastBar {
				return // the rest are narrower still
			}
			descend(child, row+1, x, w)
			x += w
		}
	}
	descend(f.zoomed, len(path)-1, theme.Padding, width)
}

// colors go by module. Inlined calls are paler, and what is beside the point is grey.
func (f *flame) colors(p *theme.Palette, n *profile.Node, above bool) (fill, ink color.RGBA) {
	module := f.tree.Functions[n.Function].Module
	switch {
	case f.found != nil && f.found[n.Function]:
		return p.Accent, p.OnAccent
	case f.found != nil, above, n.Function == profile.Everything:
		return p.Control, p.Muted
	case module == trace.ModuleTruncated:
		return p.Warning, p.OnAccent
	case n.Inlined:
		return theme.Mix(p.ForName(module), color.RGBA{255, 255, 255, 255}, 0.35), p.OnSeries
	}
	return p.ForName(module), p.OnSeries
}

func (f *flame) barAt(at fyne.Position) (bar, bool) {
	index := slices.IndexFunc(f.bars, func(b bar) bool { return b.Has(at) })
	if index < 0 {
		return bar{}, false
	}
	return f.bars[index], true
}

func (f *flame) describe(n *profile.Node) string {
	function := f.tree.Functions[n.Function]
	where := units.Printable(function.Module)
	if n.Inlined {
		where += ", inlined"
	}
	cost := func(c profile.Cost) string {
		return fmt.Sprintf("%s (%s, %s)", profile.Amount(c.Weight, f.view.result.unit), units.Percent(c.Share(f.tree.Total)),
			units.Counted(c.Samples, "sample", "samples"))
	}
	return strings.ReplaceAll(fmt.Sprintf("%s\n%s\nTotal %s\nSelf %s",
		units.Shorten(function.Name, 2*nameWidth), where, cost(n.Total), cost(n.Self)), "\n\n", "\n")
}

func (f *flame) MouseIn(e *desktop.MouseEvent) { f.MouseMoved(e) }

func (f *flame) MouseMoved(e *desktop.MouseEvent) {
	b, ok := f.barAt(e.Position)
	if !ok {
		f.MouseOut()
		return
	}
	f.outline.StrokeColor = theme.Current().Text
	f.outline.Move(fyne.NewPos(b.X, b.Y))
	f.outline.Resize(fyne.NewSize(max(b.W-1, 2), b.H-1))
	f.outline.Show()
	widgets.ShowTip(f.describe(&f.tree.Nodes[b.node]), e.AbsolutePosition)
}

func (f *flame) MouseOut() {
	f.outline.Hide()
	widgets.HideTip()
}

func (f *flame) MouseDown(e *desktop.MouseEvent) {
	paint.Focus(f)
	f.drag = nil
	if f.scrollbar().Has(e.Position) {
		f.drag = f.scrollbar().Grab(e.Position)
		f.scrollTo(f.drag(e.Position))
	}
}

func (f *flame) MouseUp(*desktop.MouseEvent) {}

func (f *flame) Tapped(e *fyne.PointEvent) {
	if b, ok := f.barAt(e.Position); ok {
		f.view.function = f.tree.Nodes[b.node].Function
		f.zoom(b.node)
	}
}

func (f *flame) TappedSecondary(e *fyne.PointEvent) {
	if b, ok := f.barAt(e.Position); ok && b.node != 0 {
		f.MouseOut()
		paint.Menu(f, e.AbsolutePosition, f.view.menuFor(f.tree.Nodes[b.node].Function)...)
	}
}

func (f *flame) Dragged(e *fyne.DragEvent) {
	if f.drag != nil {
		f.scrollTo(f.drag(e.Position))
	}
}

func (f *flame) DragEnd() { f.drag = nil }

func (f *flame) Scrolled(e *fyne.ScrollEvent) { f.scrollTo(f.top - float64(e.Scrolled.DY)/8) }

func (f *flame) scrollTo(row float64) {
	f.top = max(row, 0)
	f.MouseOut()
	f.Refresh()
}

// TypedKey zooms: up to the caller, down to the costliest callee.
func (f *flame) TypedKey(e *fyne.KeyEvent) {
	switch children := f.tree.Children(f.zoomed); {
	case e.Name == fyne.KeyEscape:
		f.zoom(0)
	case e.Name == fyne.KeyUp:
		f.zoom(f.tree.Nodes[f.zoomed].Parent)
	case e.Name == fyne.KeyDown && len(children) > 0:
		f.zoom(children[0])
	case e.Name == fyne.KeyReturn && f.zoomed != 0:
		f.view.showSource(f.tree.Nodes[f.zoomed].Function)
	}
}

func (f *flame) TypedShortcut(shortcut fyne.Shortcut) { paint.PassOn(f, shortcut) }
func (f *flame) TypedRune(rune)                       {}
func (f *flame) FocusGained()                         {}
func (f *flame) FocusLost()                           {}
