package widgets

import (
	"cmp"
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

// Choice is one of several things of which one is selected: a tab, or an entry of the rail.
type Choice struct {
	widget.BaseWidget
	Text     string
	Icon     fyne.Resource
	Tip      string
	OnTapped func()
	// OnClosed, if set before the choice is shown, gives it a close button.
	OnClosed func()
	// Stacked puts the icon over the text and marks the selection at the left, as the rail does.
	Stacked bool

	selected, hovered bool
	iconTone          theme.Tone
}

// NewChoice returns a choice that is not selected. The icon may be nil.
func NewChoice(text string, icon fyne.Resource, tapped func()) *Choice {
	c := &Choice{Text: text, Icon: icon, OnTapped: tapped}
	c.ExtendBaseWidget(c)
	return c
}

// Selected reports whether the choice is marked as the current one.
func (c *Choice) Selected() bool { return c.selected }

// SetSelected marks or unmarks the choice.
func (c *Choice) SetSelected(selected bool) {
	if selected != c.selected {
		c.selected = selected
		c.Refresh()
	}
}

// SetIconTone colours the icon whether or not the choice is selected. Plain goes back to following the selection.
func (c *Choice) SetIconTone(tone theme.Tone) {
	if tone != c.iconTone {
		c.iconTone = tone
		c.Refresh()
	}
}

// Tapped implements fyne.Tappable.
func (c *Choice) Tapped(*fyne.PointEvent) {
	HideTip()
	c.OnTapped()
}

// MouseDown implements desktop.Mouseable.
func (c *Choice) MouseDown(*desktop.MouseEvent) {}

// MouseUp closes the choice on a middle click.
func (c *Choice) MouseUp(e *desktop.MouseEvent) {
	if e.Button == desktop.MouseButtonTertiary && c.OnClosed != nil {
		HideTip()
		c.OnClosed()
	}
}

// MouseIn implements desktop.Hoverable.
func (c *Choice) MouseIn(e *desktop.MouseEvent) {
	c.hovered = true
	c.Refresh()
	ShowTipSoon(c.Tip, e.AbsolutePosition)
}

// MouseMoved implements desktop.Hoverable.
func (c *Choice) MouseMoved(*desktop.MouseEvent) {}

// MouseOut implements desktop.Hoverable.
func (c *Choice) MouseOut() {
	c.hovered = false
	c.Refresh()
	HideTip()
}

// CreateRenderer implements fyne.Widget.
func (c *Choice) CreateRenderer() fyne.WidgetRenderer {
	back, mark := &canvas.Rectangle{}, &canvas.Rectangle{}
	mark.SetMinSize(fyne.NewSquareSize(2))
	icon, label := widget.NewIcon(nil), Muted("")
	face, edge := c.arrange(icon, label, mark)
	return NewRenderer(func() {
		p := theme.Current()
		textTone, iconTone := theme.Quiet, theme.Quiet
		back.FillColor, mark.FillColor = color.Transparent, color.Transparent
		if c.hovered {
			textTone, back.FillColor = theme.Plain, theme.Translucent(p.Text, 0x10)
		}
		if c.selected {
			textTone, iconTone, mark.FillColor = theme.Plain, theme.Accent, p.Accent
		}
		label.SetText(c.Text)
		label.SetTone(textTone)
		SetVisible(icon, c.Icon != nil)
		if c.Icon != nil {
			icon.SetResource(theme.Tinted(c.Icon, cmp.Or(c.iconTone, iconTone)))
		}
	}, back, face, edge)
}

func (c *Choice) arrange(icon *widget.Icon, label *Label, mark fyne.CanvasObject) (face, edge fyne.CanvasObject) {
	if c.Stacked {
		column := Column(-2, container.NewCenter(Sized(22, 22, icon)), label.Small().Aligned(fyne.TextAlignCenter))
		return container.New(layout.NewCustomPaddedLayout(10, 2, 2, 2), column), container.NewHBox(mark)
	}
	row := Columns(0, 1, icon, container.NewCenter(label))
	if c.OnClosed != nil {
		row.Add(container.NewCenter(IconButton(theme.Tinted(theme.IconClose, theme.Quiet), "Close "+c.Text, c.OnClosed)))
	}
	return Inset(theme.TextInset+2, 2, row), container.NewBorder(nil, mark, nil, nil)
}

// TabBar is a row of choices that switches between views.
type TabBar struct {
	// Object is what to put in a container.
	Object fyne.CanvasObject

	row      *fyne.Container
	selected int
	changed  func(int)
}

// NewTabBar returns an empty bar. Changed is called with the index of each newly selected tab.
func NewTabBar(changed func(index int)) *TabBar {
	row := Columns(0, -1)
	return &TabBar{Object: row, row: row, selected: -1, changed: changed}
}

// Add appends a tab. The icon may be nil.
func (b *TabBar) Add(text string, icon fyne.Resource) *Choice {
	index := len(b.row.Objects)
	choice := NewChoice(text, icon, func() { b.Select(index) })
	b.row.Add(choice)
	return choice
}

// Selected returns the index of the selected tab, or -1.
func (b *TabBar) Selected() int { return b.selected }

// Select switches to a tab.
func (b *TabBar) Select(index int) {
	if index == b.selected {
		return
	}
	b.selected = index
	for i, choice := range b.row.Objects {
		choice.(*Choice).SetSelected(i == index)
	}
	b.changed(index)
}
