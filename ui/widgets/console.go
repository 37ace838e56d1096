package widgets

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

const consoleTextSize = 12

// Line is one line of a console.
type Line struct {
	Text string
	Tone theme.Tone
}

// Console shows lines as a terminal would: in type of fixed width, wrapped at the edge, following the newest until
// the user scrolls up. Only the rows on screen cost anything to draw.
type Console struct {
	widget.BaseWidget
	lines   []Line
	rows    []Line // lines, wrapped
	columns int
	list    *widget.List
	empty   *Label
}

// NewConsole returns a console that shows the hint while it has no lines.
func NewConsole(hint string) *Console {
	c := &Console{columns: 80, empty: Note(hint).Aligned(fyne.TextAlignCenter)}
	c.list = widget.NewList(func() int { return len(c.rows) }, func() fyne.CanvasObject { return consoleText("M") },
		func(i int, row fyne.CanvasObject) {
			text := row.(*canvas.Text)
			if tone := theme.Current().Tone(c.rows[i].Tone); text.Text != c.rows[i].Text || text.Color != tone {
				text.Text, text.Color = c.rows[i].Text, tone
				text.Refresh()
			}
		})
	c.list.HideSeparators, c.list.OnSelected = true, c.list.Unselect
	c.ExtendBaseWidget(c)
	return c
}

func consoleText(text string) *canvas.Text {
	return &canvas.Text{
		Text: text, Color: theme.Current().Text, TextSize: consoleTextSize, TextStyle: fyne.TextStyle{Monospace: true},
	}
}

// SetLines replaces the lines.
func (c *Console) SetLines(lines []Line) {
	c.lines = lines
	c.wrap(c.atEnd())
}

// SetHint changes what an empty console says.
func (c *Console) SetHint(hint string) { c.empty.SetText(hint) }

// Text returns all the lines, for the clipboard.
func (c *Console) Text() string {
	var text strings.Builder
	for _, line := range c.lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

// Resize wraps the lines to the new width.
func (c *Console) Resize(size fyne.Size) {
	if size == c.Size() {
		return
	}
	follow := c.atEnd()
	c.BaseWidget.Resize(size)
	const sample = 50 // a single character's width is rounded
	perColumn := consoleText(strings.Repeat("M", sample)).MinSize().Width / sample
	c.columns = max(20, int((size.Width-2*theme.TextInset-theme.Gap)/perColumn))
	c.wrap(follow)
}

func (c *Console) atEnd() bool {
	row := consoleText("M").MinSize().Height + theme.Padding
	return c.list.Size().Height <= 0 || c.list.GetScrollOffset()+c.list.Size().Height >= float32(len(c.rows)-1)*row
}

func (c *Console) wrap(follow bool) {
	c.rows = c.rows[:0]
	for _, line := range c.lines {
		rest := []rune(strings.ReplaceAll(line.Text, "\t", "    "))
		for ; len(rest) > c.columns; rest = rest[c.columns:] {
			c.rows = append(c.rows, Line{string(rest[:c.columns]), line.Tone})
		}
		c.rows = append(c.rows, Line{string(rest), line.Tone})
	}
	SetVisible(c.empty, len(c.rows) == 0)
	c.list.Refresh()
	if follow {
		c.list.ScrollToBottom()
	}
}

// CreateRenderer implements fyne.Widget.
func (c *Console) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(Inset(theme.TextInset, theme.Padding,
		container.NewStack(c.list, container.New(centred{width: 460}, c.empty))))
}
