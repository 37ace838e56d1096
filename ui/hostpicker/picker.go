// Package hostpicker is the control that chooses between this machine and the saved hosts, and the dialog that edits
// those.
package hostpicker

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

const (
	thisMachine = "This machine"
	addHost     = "Add a host…"
)

// Picker is the control. Its choice is a host's name, or "" for this machine.
type Picker struct {
	// Object is what to put in a container.
	Object fyne.CanvasObject

	frame   host.Host
	app     *app.App
	changed func(name string)
	chosen  string
	hosts   []workflows.Host
	loading widgets.Latest[[]workflows.Host]
	menu    *widget.Select
	edit    *widgets.Button
}

// New returns a picker that is set to this machine. Changed is also called when the chosen host has been edited.
func New(frame host.Host, a *app.App, changed func(name string)) *Picker {
	p := &Picker{frame: frame, app: a, changed: changed}
	p.menu = widget.NewSelect(nil, p.picked)
	p.edit = widgets.IconButton(theme.IconEdit, "Edit or remove this host", func() { p.askToEdit(p.hosts[p.index()]) })
	p.Object = widgets.Header(p.menu, container.NewCenter(p.edit))
	p.show()
	p.Reload()
	return p
}

// Reload reads the saved hosts again. A damaged file leaves the list as it was; pages show that problem.
func (p *Picker) Reload() {
	p.loading.Run(func(context.Context) ([]workflows.Host, error) { return p.app.Store.Hosts() },
		func(hosts []workflows.Host, err error) {
			if err == nil {
				p.hosts = hosts
				p.show()
			}
		})
}

func (p *Picker) index() int {
	return slices.IndexFunc(p.hosts, func(h workflows.Host) bool { return h.Name == p.chosen })
}

func (p *Picker) show() {
	p.menu.Options, p.menu.Selected = []string{thisMachine}, thisMachine
	for _, h := range p.hosts {
		p.menu.Options = append(p.menu.Options, h.Name)
	}
	p.menu.Options = append(p.menu.Options, addHost)
	if p.chosen != "" {
		p.menu.Selected = p.chosen
	}
	p.menu.Refresh()
	widgets.SetEnabled(p.edit, p.index() >= 0)
}

// picked can go by the text, since a host's name has no space in it.
func (p *Picker) picked(option string) {
	switch option {
	case addHost:
		p.show()
		p.askToEdit(workflows.Host{})
	case thisMachine:
		p.choose("")
	default:
		p.choose(option)
	}
}

func (p *Picker) choose(name string) {
	p.chosen = name
	p.show()
	p.changed(name)
}
