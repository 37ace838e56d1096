// Package codeview shows read-only source text of any length with line numbers. The text appears at once, and its
// highlighting follows from the background. Whole lines can be selected and copied.
package codeview

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const (
	lineHeight = 19
	tabColumns = 4
)

// View is the widget.
type View struct {
	paint.Sheet
	// Empty is shown while there is no text.
	Empty string
	// OnSelect, if set, is told the index of each line that the user moves the cursor to.
	OnSelect func(line int)
	// Number, if set, gives what the margin shows for the line at an index.
	Number func(line int) string
	// Decorate, if set, paints under the line at an index. The row includes the margin.
	Decorate func(c *paint.Canvas, line int, row paint.Rect)

	source         []string // as given, for copying
	lines          []string // with tabs expanded
	pieces         [][]piece
	widest         int
	top, left      float64 // in lines and in columns
	cursor, anchor int
	drag           func(fyne.Position)
	highlighting   widgets.Latest[[][]piece]
}

// New returns a view without text.
func New() *View {
	v := &View{cursor: -1, anchor: -1}
	v.Draw, v.Least = v.draw, fyne.NewSize(200, 3*lineHeight)
	v.ExtendBaseWidget(v)
	return v
}

// SetText shows a text in a language that Chroma knows, or "opencl-c", or Log.
func (v *View) SetText(text, language string) {
	v.source = slices.Collect(strings.Lines(text))
	v.pieces = nil
	v.widest = 0
	v.top = 0
	v.left = 0
	v.cursor = -1
	v.anchor = -1
	lines := make([]string, len(v.source))
	for i, line := range v.source {
		lines[i] = expand(strings.TrimRight(line, "\r\n"))
		v.widest = max(v.widest, utf8.RuneCountInString(lines[i]))
	}
	v.lines = lines
	v.highlighting.Run(func(ctx context.Context) ([][]piece, error) { return highlight(ctx, lines, language) },
		func(pieces [][]piece, _ error) {
			v.pieces = pieces
			v.Refresh()
		}) // without pieces the text is plain
	v.Refresh()
}

// Replace is SetText for a new version of the text on show: the scroll position stays.
func (v *View) Replace(text, language string) {
	top, left := v.top, v.left
	v.SetText(text, language)
	v.top, v.left = top, left
}

// Close stops the highlighting.
func (v *View) Close() { v.highlighting.Cancel() }

func expand(line string) string {
	if !strings.ContainsAny(line, "\t\r") {
		return line
	}
	var out []rune
	for _, char := range strings.ReplaceAll(line, "\r", " ") {
		if char != '\t' {
			out = append(out, char)
			continue
		}
		out = append(out, []rune(strings.Repeat(" ", tabColumns-len(out)%tabColumns))...)
	}
	return string(out)
}

// Selected returns the index of the line at the cursor, or -1.
func (v *View) Selected() int { return v.cursor }

// Select marks the line at an index and brings it into sight.
func (v *View) Select(line int) {
	v.cursor, v.anchor = line, line
	if float64(line) < v.top || float64(line+1) > v.top+v.page() {
		v.top = float64(line - 3)
	}
	v.Refresh()
}

// Deselect removes the mark, and leaves the text where it is.
func (v *View) Deselect() {
	v.cursor, v.anchor = -1, -1
	v.Refresh()
}

// Reveal scrolls the line at an index to near the top, without marking it.
func (v *View) Reveal(line int) {
	v.top = float64(line - 2)
	v.Deselect()
}

// Find selects the first line from an index on that match accepts, starting over at the end. It reports success.
func (v *View) Find(from int, match func(line string) bool) bool {
	for i := range v.lines {
		if line := (max(from, 0) + i) % len(v.lines); match(v.lines[line]) {
			v.Select(line)
			return true
		}
	}
	return false
}

func columnWidth() float32 { return paint.Width("0", paint.Mono) }

// body is the area of the text.
func (v *View) body() paint.Rect {
	gutter := float32(max(len(strconv.Itoa(len(v.lines))), 3))*columnWidth() + 24
	return paint.Box(gutter, 4, v.Size().Width-gutter-paint.ScrollbarSize, v.Size().Height-4-paint.ScrollbarSize)
}

func (v *View) page() float64 { return float64(max(int(v.body().H/lineHeight), 1)) }

func (v *View) scrollbars() (down, across paint.Scrollbar) {
	body := v.body()
	down = paint.Scrollbar{
		Track:  paint.Box(body.Right(), 0, paint.ScrollbarSize, body.Bottom()),
		Offset: v.top, Shown: v.page(), Total: float64(len(v.lines)),
	}
	across = paint.Scrollbar{
		Track:  paint.Box(body.X, body.Bottom(), body.W, paint.ScrollbarSize),
		Offset: v.left, Shown: float64(int(body.W / columnWidth())), Total: float64(v.widest),
	}
	return down, across
}

func (v *View) draw(c *paint.Canvas) {
	p, body := c.Palette, v.body()
	down, across := v.scrollbars()
	v.top = max(0, min(v.top, down.Total-down.Shown))
	v.left = max(0, min(v.left, across.Total-across.Shown))
	c.Fill(c.Bounds, p.Surface)
	if len(v.lines) == 0 {
		c.Text(c.Bounds, v.Empty, paint.Style{Color: p.Muted, Align: fyne.TextAlignCenter})
		return
	}
	c.Fill(paint.Box(0, 0, body.X-8, c.Bounds.H), theme.Mix(p.Surface, p.Chrome, 0.3))
	for i := int(v.top); i < min(len(v.lines), int(v.top+v.page())+1); i++ {
		y := body.Y + float32(i-int(v.top))*lineHeight
		if i >= min(v.cursor, v.anchor) && i <= max(v.cursor, v.anchor) {
			c.Fill(paint.Box(0, y, c.Bounds.W, lineHeight), theme.Mix(p.Surface, p.Selection, 0.7))
		}
		if v.Decorate != nil {
			v.Decorate(c, i, paint.Box(0, y, c.Bounds.W, lineHeight))
		}
		number := strconv.Itoa(i + 1)
		if v.Number != nil {
			number = v.Number(i)
		}
		c.Text(paint.Box(0, y, body.X-16, lineHeight), number,
			paint.Style{Color: p.Disabled, Font: paint.Mono, Align: fyne.TextAlignTrailing})
		v.drawLine(c, i, paint.Box(body.X, y, 2*c.Bounds.W, lineHeight), int(across.Shown)+2)
	}
	down, across = v.scrollbars()
	down.Draw(c)
	across.Draw(c)
}

func (v *View) drawLine(c *paint.Canvas, index int, area paint.Rect, columns int) {
	line, from := []rune(v.lines[index]), int(v.left)
	last := min(len(line), from+columns)
	var pieces []piece
	if index < len(v.pieces) {
		pieces = v.pieces[index]
	}
	for _, p := range append(slices.Clip(pieces), piece{end: last}) {
		if end := min(p.end, last); end > from {
			area.X += c.Text(area, string(line[from:end]), paint.Style{Color: p.role.color(c.Palette), Font: paint.Mono})
			from = end
		}
	}
}

// Texts returns the lines on show, so that tests can read them.
func (v *View) Texts() []string {
	v.Sheet.Texts()
	if len(v.lines) == 0 { // a frame settles the scroll position
		return []string{v.Empty}
	}
	return v.lines[int(v.top):min(len(v.lines), int(v.top+v.page()))]
}

// MouseDown implements desktop.Mouseable.
func (v *View) MouseDown(e *desktop.MouseEvent) {
	paint.Focus(v)
	lineAt := func(at fyne.Position) int {
		return min(max(int(v.top)+int((at.Y-v.body().Y)/lineHeight), 0), len(v.lines)-1)
	}
	switch down, across := v.scrollbars(); {
	case down.Has(e.Position):
		offset := down.Grab(e.Position)
		v.drag = func(to fyne.Position) { v.top = offset(to) }
	case across.Has(e.Position):
		offset := across.Grab(e.Position)
		v.drag = func(to fyne.Position) { v.left = offset(to) }
	default:
		if e.Modifier&fyne.KeyModifierShift == 0 || v.anchor < 0 {
			v.anchor = lineAt(e.Position)
		}
		v.drag = func(to fyne.Position) {
			v.cursor = lineAt(to)
			if v.cursor >= 0 && v.OnSelect != nil {
				v.OnSelect(v.cursor)
			}
		}
	}
	v.Dragged(&fyne.DragEvent{PointEvent: e.PointEvent})
}

// MouseUp implements desktop.Mouseable.
func (v *View) MouseUp(*desktop.MouseEvent) {}

// Dragged implements fyne.Draggable.
func (v *View) Dragged(e *fyne.DragEvent) {
	if v.drag != nil {
		v.drag(e.Position)
		v.Refresh()
	}
}

// DragEnd implements fyne.Draggable.
func (v *View) DragEnd() { v.drag = nil }

// Scrolled implements fyne.Scrollable.
func (v *View) Scrolled(e *fyne.ScrollEvent) {
	v.top -= float64(e.Scrolled.DY) * 0.12
	v.left -= float64(e.Scrolled.DX) * 0.3
	v.Refresh()
}

// FocusGained implements fyne.Focusable.
func (v *View) FocusGained() {}

// FocusLost implements fyne.Focusable.
func (v *View) FocusLost() {}

// TypedRune implements fyne.Focusable.
func (v *View) TypedRune(rune) {}

// TypedKey implements fyne.Focusable.
func (v *View) TypedKey(e *fyne.KeyEvent) {
	all := float64(len(v.lines))
	linesDown := map[fyne.KeyName]float64{
		fyne.KeyUp: -1, fyne.KeyDown: 1, fyne.KeyPageUp: -v.page(),
		fyne.KeyPageDown: v.page(), fyne.KeyHome: -all, fyne.KeyEnd: all,
	}
	columnsRight := map[fyne.KeyName]float64{fyne.KeyLeft: -tabColumns, fyne.KeyRight: tabColumns}
	v.top += linesDown[e.Name]
	v.left += columnsRight[e.Name]
	v.Refresh()
}

// TypedShortcut copies and selects all, and leaves other shortcuts to the window.
func (v *View) TypedShortcut(shortcut fyne.Shortcut) {
	switch shortcut.(type) {
	case *fyne.ShortcutCopy:
		if v.cursor >= 0 {
			fyne.CurrentApp().Clipboard().SetContent(
				strings.Join(v.source[min(v.cursor, v.anchor):max(v.cursor, v.anchor)+1], ""))
		}
	case *fyne.ShortcutSelectAll:
		v.anchor, v.cursor = min(0, len(v.lines)-1), len(v.lines)-1
		v.Refresh()
	default:
		paint.PassOn(v, shortcut)
	}
}
