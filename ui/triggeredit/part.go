package triggeredit

import (
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

const numberWidth = 96

// part is the row of the form for one part of a trigger. A part that is not shown is empty.
type part struct {
	workflows.TriggerField
	row    *widgets.Field
	remove *widgets.Button
	inputs []fyne.Disableable
	text   func() string
	load   func(string) // does not count as a change
}

func newPart(f workflows.TriggerField, changed, removed func()) *part {
	p := &part{TriggerField: f, remove: widgets.IconButton(theme.IconClose, "Remove: "+f.Label, removed)}
	var control fyne.CanvasObject
	switch {
	case f.Switch:
		control = p.switchControl(changed)
	case strings.Contains(f.Example, ":"):
		control = p.rangeControl(changed)
	default:
		entry := widgets.NewEntry("such as "+f.Example, func(string) { changed() })
		p.inputs, p.load, p.text = []fyne.Disableable{entry}, entry.Load, func() string { return entry.Text }
		control = entry
	}
	p.row = widgets.NewField(f.Label, widgets.Header(control, p.remove))
	p.row.Hide()
	return p
}

func (p *part) switchControl(changed func()) fyne.CanvasObject {
	check := widget.NewCheck("Wait for Start, the hotkey or the program", func(bool) { changed() })
	p.inputs = []fyne.Disableable{check}
	p.text = func() string { return strconv.FormatBool(check.Checked) }
	p.load = func(text string) {
		check.Checked = text == "true"
		check.Refresh()
	}
	return check
}

func (p *part) rangeControl(changed func()) fyne.CanvasObject {
	from := widgets.NewEntry("first", func(string) { changed() })
	to := widgets.NewEntry("the end", func(string) { changed() })
	p.inputs = []fyne.Disableable{from, to}
	p.text = func() string { return from.Text + ":" + to.Text }
	p.load = func(text string) {
		first, end, _ := strings.Cut(text, ":")
		from.Load(first)
		to.Load(end)
	}
	return container.NewHBox(widgets.Sized(numberWidth, 0, from), widgets.Muted("up to"),
		widgets.Sized(numberWidth, 0, to), widgets.Muted("(excluded)"))
}

// show gives the part a value and its row, or clears and hides it.
func (p *part) show(visible bool, text string) {
	p.load(text)
	widgets.SetVisible(p.row, visible)
}
