package analyze

import (
	"image/color"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/kernel/isa"
	"tracedeck/internal/units"
	"tracedeck/ui/codeview"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// listingView shows instructions. Its margin has the colour of each one's class and the line that it came from, and
// its legend is the instruction mix.
type listingView struct {
	object *fyne.Container
	view   *codeview.View
	legend *legend
	lines  isa.Listing
	// marked is the line of source whose instructions stand out, or 0.
	marked int
}

func newListingView(picked func(sourceLine int)) *listingView {
	l := &listingView{view: codeview.New(), legend: &legend{}}
	l.legend.Draw = l.legend.draw
	l.legend.ExtendBaseWidget(l.legend)
	l.view.OnSelect = func(at int) { picked(l.lines[at].Source) }
	l.view.Number = func(at int) string {
		if l.lines[at].Source == 0 {
			return ""
		}
		return strconv.Itoa(l.lines[at].Source)
	}
	l.view.Decorate = func(c *paint.Canvas, at int, row paint.Rect) {
		if line := l.lines[at]; line.Class != isa.None {
			if l.marked > 0 && line.Source == l.marked {
				c.Fill(row, theme.Mix(c.Palette.Surface, c.Palette.Selection, 0.7))
			}
			c.Fill(paint.Box(0, row.Y+1, 4, row.H-2), classColor(c.Palette, line.Class))
		}
	}
	l.object = widgets.Rows(0, 0, l.view, widgets.Rule(), l.legend)
	return l
}

func textOf(lines isa.Listing) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Indented() + "\n")
	}
	return text.String()
}

// set keeps the scroll position if the listing is a new version of the last.
func (l *listingView) set(lines isa.Listing, sameKernel bool) {
	l.lines, l.legend.mix = lines, lines.Mix()
	if sameKernel {
		l.view.Replace(textOf(lines), "")
	} else {
		l.view.SetText(textOf(lines), "")
	}
	l.legend.Refresh()
}

// mark makes a line's instructions stand out. To reveal them, it goes to their next run after the cursor.
func (l *listingView) mark(line int, reveal bool) {
	from := 0
	if l.marked == line {
		from = l.view.Selected() + 1
	}
	l.marked = line
	defer l.view.Refresh()
	if !reveal {
		return
	}
	for i := range l.lines {
		at := (from + i) % len(l.lines)
		if line > 0 && l.lines[at].Source == line && (at == 0 || l.lines[at-1].Source != line) {
			l.view.Select(at)
			return
		}
	}
	l.view.Deselect()
}

// classHues picks from the palette's series, so that waits are grey and memory stands out.
var classHues = [len(isa.Classes)]int{
	isa.Vector: 0, isa.Scalar: 2, isa.Matrix: 5, isa.Memory: 6, isa.Constant: 4, isa.Local: 3, isa.Branch: 1, isa.Wait: 7,
}

func classColor(p *theme.Palette, class isa.Class) color.RGBA {
	if class == isa.Other {
		return p.Border
	}
	return p.Series[classHues[class]]
}

type legend struct {
	paint.Sheet
	mix isa.Mix
}

const legendLine = 16

// narrow gives the legend a second line.
func (l *listingView) narrow(narrow bool) {
	l.legend.Least.Height = legendLine + 8
	if narrow {
		l.legend.Least.Height += legendLine
	}
	l.object.Refresh()
}

func (l *legend) draw(c *paint.Canvas) {
	c.Fill(c.Bounds, c.Palette.Surface)
	at := paint.Box(theme.TextInset, 4, c.Bounds.W, legendLine)
	for class, count := range l.mix {
		if count == 0 {
			continue
		}
		text := isa.Classes[class].Title + " " + units.Count(count)
		if at.X+7+paint.Width(text, paint.Small) > c.Bounds.W && at.Bottom()+legendLine <= c.Bounds.H {
			at.X, at.Y = theme.TextInset, at.Bottom()
		}
		c.Fill(paint.Box(at.X, at.Y+3, 4, 10), classColor(c.Palette, isa.Class(class)))
		at.X += c.Text(at.After(7), text, paint.Style{Color: c.Palette.Muted, Font: paint.Small}) + 16
	}
}
