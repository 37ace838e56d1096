package details

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// titleChars is the length beyond which a name is shortened, and offered in full in a dialog.
const titleChars = 70

// Panel shows facts under their name, with buttons that lead on.
type Panel struct {
	// Object is what to put in a container.
	Object fyne.CanvasObject

	capture *viewer.Capture
	title   *widgets.Label
	kind    *widgets.Label
	actions *fyne.Container
	fields  *fields
	scroll  *container.Scroll
}

// NewPanel returns a panel that shows nothing yet.
func NewPanel(c *viewer.Capture) *Panel {
	p := &Panel{
		capture: c, title: widgets.Heading("").Truncated(), kind: widgets.Muted(""),
		actions: widgets.Columns(0, -1), fields: &fields{},
	}
	p.fields.Draw = p.fields.draw
	p.fields.ExtendBaseWidget(p.fields)
	p.scroll = container.NewVScroll(p.fields)
	p.Object = widgets.Inset(2, 2, widgets.Rows(0, 1, widgets.Header(p.title, p.kind, p.actions), p.scroll))
	return p
}

// Action returns a button for Show.
func Action(label string, icon fyne.Resource, tapped func()) fyne.CanvasObject {
	button := widgets.NewButton(label, icon, tapped)
	button.Importance = widget.LowImportance
	return button
}

// Show replaces what the panel shows. An event gets buttons to its row and its source after the given ones.
func (p *Panel) Show(f Facts, actions ...fyne.CanvasObject) {
	c := p.capture
	if view := c.ViewOf(f.Event.Table); view != "" {
		actions = append(actions, Action("Show in "+view, theme.IconTable, func() { c.ShowInTable(f.Event) }))
	}
	if f.Event.Table == trace.Dispatches.Name() && f.CodeHash != "" && c.Has(viewer.Code) {
		actions = append(actions, Action("Source", theme.IconCode, func() { c.ShowCode() }))
	}
	short := units.Shorten(f.Name, titleChars)
	if short != f.Name {
		actions = append(actions, Action("Full name", nil, func() { ShowName(c.Host.Window(), f.Name) }))
	}
	if f.Event.ID != 0 {
		actions = append(actions, widgets.CopyButton("Copy the details", f.Text))
	}
	p.title.SetText(short)
	p.kind.SetText(strings.TrimSpace(f.Kind))
	p.actions.Objects, p.fields.all = actions, slices.Clone(f.Fields)
	slices.SortStableFunc(p.fields.all, func(a, b Field) int { return b.rank() - a.rank() })
	p.scroll.ScrollToTop()
	p.Object.Refresh()
}

// rank puts long fields last.
func (f Field) rank() int {
	if f.Long {
		return 0
	}
	return 1
}

// ShowName shows a name of any length in a dialog, with nested arguments on lines of their own.
func ShowName(window fyne.Window, name string) {
	text := widgets.NewLabel(indented(units.Printable(name)), theme.Plain).Mono().Small()
	text.Wrapping = fyne.TextWrapBreak
	copyName := container.NewVBox(widgets.CopyButton("Copy the name", func() string { return name }))
	widgets.ShowDialog(window, "Full name", "Close", fyne.NewSize(900, 520),
		widgets.Well(widgets.Header(container.NewVScroll(text), copyName)))
}

// indented breaks each bracketed list that is too long for a line at its commas.
func indented(name string) string {
	const line = 90
	length, open := map[int]int{}, []int{}
	for at, char := range name {
		if char == '<' || char == '(' {
			open = append(open, at)
		} else if (char == '>' || char == ')') && len(open) > 0 {
			length[open[len(open)-1]], open = at-open[len(open)-1], open[:len(open)-1]
		}
	}
	var out strings.Builder
	var broken []bool
	for at, char := range name {
		out.WriteRune(char)
		switch {
		case length[at] > 0:
			broken = append(broken, length[at] > line)
		case (char == '>' || char == ')') && len(broken) > 0:
			broken = broken[:len(broken)-1]
			continue
		case char != ',' || len(broken) == 0:
			continue
		}
		if broken[len(broken)-1] {
			out.WriteString("\n" + strings.Repeat("  ", min(len(broken), 20)))
			if !strings.HasPrefix(name[at+1:], " ") {
				out.WriteByte(' ')
			}
		}
	}
	return out.String()
}

// fields lays facts out in as many columns as fit.
type fields struct {
	paint.Sheet
	all []Field
}

const (
	lineHeight  = 21
	nameWidth   = 128
	columnWidth = 280
)

func (f *fields) places() []paint.Rect {
	width := max(f.Size().Width, columnWidth)
	places := make([]paint.Rect, len(f.all))
	next := paint.Box(0, 0, width/float32(int(width/columnWidth)), lineHeight)
	for i, field := range f.all {
		if next.X > 0 && (field.Long || next.Right() > width+1) {
			next.X, next.Y = 0, next.Bottom()
		}
		places[i] = next
		if field.Long {
			places[i].W = width
		}
		next.X = places[i].Right()
	}
	return places
}

func (f *fields) MinSize() fyne.Size {
	if len(f.all) == 0 {
		return fyne.Size{}
	}
	return fyne.NewSize(0, f.places()[len(f.all)-1].Bottom())
}

func (f *fields) draw(c *paint.Canvas) {
	c.Fill(c.Bounds, c.Palette.Surface)
	for i, place := range f.places() {
		field, place := f.all[i], place.Inset(theme.TextInset, 0)
		c.Text(paint.Box(place.X, place.Y, nameWidth-4, place.H), field.Name, paint.Style{Color: c.Palette.Muted})
		c.Text(place.After(nameWidth), field.Value, paint.Style{Color: c.Palette.Tone(field.Tone)})
	}
}

func (f *fields) MouseIn(e *desktop.MouseEvent) { f.MouseMoved(e) }
func (f *fields) MouseOut()                     { widgets.HideTip() }

// MouseMoved spells out a field that is cut short.
func (f *fields) MouseMoved(e *desktop.MouseEvent) {
	tip := ""
	for i, place := range f.places() {
		field, room := f.all[i], place.W-nameWidth-2*theme.TextInset
		if place.Has(e.Position) && (paint.Width(field.Value, paint.Regular) > room ||
			paint.Width(field.Name, paint.Regular) > nameWidth-4) {
			tip = field.Name + ": " + field.Value
		}
	}
	widgets.ShowTipSoon(tip, e.AbsolutePosition)
}
