package code

import (
	"image/color"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// marksWidth is the part of the margin that holds a mark.
const marksWidth = 16

func dot(c *paint.Canvas, row paint.Rect, paint color.RGBA) {
	centre := fyne.NewPos(row.X+marksWidth/2, row.Y+row.H/2)
	c.Line(centre, centre, 9, paint)
}

// showFaults lists what the Check workflow found in the program on show.
func (v *view) showFaults(selected int) {
	var items []widgets.Item
	for _, f := range v.programs[v.shown].faults {
		where := "line " + units.Count(f.Line)
		if f.File != "" {
			where += " of " + f.File
		}
		items = append(items, widgets.Item{
			Icon: theme.Tinted(theme.IconError, theme.Bad), Title: strings.ReplaceAll(f.Rule, "_", " "),
			Detail: units.Printable(f.Kernel + " · " + where),
		})
	}
	v.faults.SetItems(items, selected)
	widgets.SetVisible(v.faultPane, items != nil)
	v.left.Refresh()
}

func (v *view) selectFault(index int) {
	p := &v.programs[v.shown]
	f := p.faults[index]
	if f.File == "" && f.Line > 0 {
		v.file.SetSelectedIndex(0)
		v.source.Select(int(f.Line) - 1)
	}
	v.showFaults(index)
	v.bar.offer(p, launch{f.Dispatch, f.Kernel, v.saved[f.Dispatch]})
	if f.WorkItem != "" {
		f.Message += " Work-item (" + f.WorkItem + ") shows it."
	}
	v.fault.Set(theme.Bad, units.Printable(f.Message))
}

func (v *view) markFaults(c *paint.Canvas, index int, row paint.Rect) {
	if v.file.SelectedIndex() > 0 {
		return
	}
	onLine := func(f trace.KernelFault) bool { return f.File == "" && f.Line == int64(index+1) }
	if slices.ContainsFunc(v.programs[v.shown].faults, onLine) {
		c.Fill(row, theme.Mix(c.Palette.Surface, c.Palette.Bad, 0.16))
		dot(c, row, c.Palette.Bad)
	}
}
