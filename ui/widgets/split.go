package widgets

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

const gripWidth = 7

// Split shares its room between two objects, across a thin line that can be dragged. If one is hidden, the other has
// all the room after the next Refresh.
type Split struct {
	widget.BaseWidget
	// Share is the part of the room that the first object has.
	Share float64

	axis  line
	panes *fyne.Container
}

// SplitRows puts one object above the other.
func SplitRows(share float64, top, bottom fyne.CanvasObject) *Split {
	return newSplit(line{vertical: true}, share, top, bottom)
}

// SplitColumns puts one object beside the other.
func SplitColumns(share float64, left, right fyne.CanvasObject) *Split {
	return newSplit(line{}, share, left, right)
}

func newSplit(axis line, share float64, first, second fyne.CanvasObject) *Split {
	s := &Split{Share: share, axis: axis}
	g := &grip{split: s}
	g.ExtendBaseWidget(g)
	s.panes = container.New(splitLayout{s}, first, second, g)
	s.ExtendBaseWidget(s)
	return s
}

// CreateRenderer implements fyne.Widget.
func (s *Split) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(s.panes) }

type splitLayout struct{ *Split }

func (l splitLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return line{gap: 1, vertical: l.axis.vertical}.MinSize(objects[:2])
}

func (l splitLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	first, second, handle := objects[0], objects[1], objects[2]
	size = l.axis.along(size)
	place := func(object fyne.CanvasObject, offset, length float32) {
		at := l.axis.along(fyne.NewSize(offset, 0))
		object.Move(fyne.NewPos(at.Width, at.Height))
		object.Resize(l.axis.along(fyne.NewSize(length, size.Height)))
	}
	SetVisible(handle, first.Visible() && second.Visible())
	if !handle.Visible() {
		place(first, 0, size.Width)
		place(second, 0, size.Width)
		return
	}
	most := size.Width - 1 - l.axis.along(second.MinSize()).Width
	length := float32(int(max(min(size.Width*float32(l.Share), most), l.axis.along(first.MinSize()).Width)))
	place(first, 0, length)
	place(second, length+1, size.Width-length-1)
	place(handle, length-gripWidth/2, gripWidth)
}

// grip is the line of a split, wider to the pointer than to the eye.
type grip struct {
	widget.BaseWidget
	split   *Split
	hovered bool
}

func (g *grip) CreateRenderer() fyne.WidgetRenderer {
	rule := canvas.NewRectangle(color.Transparent)
	margin := g.split.axis.along(fyne.NewSize(gripWidth/2, 0))
	return NewRenderer(func() {
		rule.FillColor = theme.Current().Border
		if g.hovered {
			rule.FillColor = theme.Current().Accent
		}
	}, Inset(margin.Width, margin.Height, rule))
}

func (g *grip) Cursor() desktop.Cursor {
	if g.split.axis.vertical {
		return desktop.VResizeCursor
	}
	return desktop.HResizeCursor
}

func (g *grip) Dragged(e *fyne.DragEvent) {
	s, at := g.split, g.Position().Add(e.Position)
	s.Share = float64(min(1, max(0, s.axis.along(fyne.NewSize(at.X, at.Y)).Width/s.axis.along(s.Size()).Width)))
	s.panes.Layout.Layout(s.panes.Objects, s.Size())
}

func (g *grip) DragEnd()                       {}
func (g *grip) MouseIn(*desktop.MouseEvent)    { g.hovered = true; g.Refresh() }
func (g *grip) MouseMoved(*desktop.MouseEvent) {}
func (g *grip) MouseOut()                      { g.hovered = false; g.Refresh() }
