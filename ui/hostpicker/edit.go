package hostpicker

import (
	"errors"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/internal/field"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

// askToEdit shows the dialog for a saved host, or for a new one if it has no name.
func (p *Picker) askToEdit(h workflows.Host) {
	window := p.frame.Window()
	name, destination := widgets.NewEntry("gpu3", nil), widgets.NewEntry("The name", nil)
	prefix := widgets.NewEntry("None", nil)
	name.SetText(h.Name)
	destination.SetText(h.Destination)
	prefix.SetText(h.Prefix)
	rows := map[string]*widgets.Field{
		"name": widgets.NewField("Name", name),
		"destination": widgets.NewField("Destination", destination).
			WithHint("What you would give ssh: me@gpu3, or an alias from its config."),
		"prefix": widgets.NewField("Prefix", prefix).
			WithHint("Goes before the recorder there: srun --ntasks 1 --gpus 1, or module load cuda."),
	}
	var dialog *widgets.Dialog
	save := func() {
		chosen := strings.TrimSpace(name.Text)
		err := p.app.Store.EditHost(chosen, func(h *workflows.Host) {
			chosen = h.Name
			h.Destination = destination.Text
			h.Prefix = prefix.Text
		})
		for _, row := range rows {
			row.SetError(nil)
		}
		if bad, ok := errors.AsType[*field.Error](err); ok && rows[bad.Name] != nil {
			rows[bad.Name].SetError(bad.Err)
		} else if err != nil {
			p.frame.Fail("Cannot save the host", err)
		} else {
			dialog.Close()
			p.Reload()
			p.choose(chosen)
		}
	}
	for _, entry := range []*widgets.Entry{name, destination, prefix} {
		entry.OnSubmitted = func(string) { save() }
	}
	title, first, buttons := "Add a host", name, []fyne.CanvasObject{widgets.PrimaryButton("Save and connect", nil, save)}
	if h.Name != "" {
		name.Disable()
		title, first = "Edit "+h.Name, destination
		buttons = append([]fyne.CanvasObject{widgets.NewButton("Remove", nil, func() { p.remove(h, dialog) })}, buttons...)
	}
	content := widgets.Column(theme.TextInset,
		widgets.Note("Tracedeck connects with your own ssh, its keys and its jump hosts, "+
			"and copies itself into your cache there."),
		widgets.Form(rows["name"], rows["destination"], rows["prefix"]))
	dialog = widgets.ShowDialog(window, title, "Cancel", fyne.NewSize(640, 0), content, buttons...)
	window.Canvas().Focus(first)
}

func (p *Picker) remove(h workflows.Host, dialog *widgets.Dialog) {
	if err := p.app.Store.RemoveHost(h.Name); err != nil {
		p.frame.Fail("Cannot remove "+h.Name, err)
		return
	}
	dialog.Close()
	p.Reload()
	p.choose("")
}
