package capture

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// watchSwitch turns watching on and off, and says what is needed for a program to connect.
type watchSwitch struct {
	object fyne.CanvasObject
	check  *widget.Check
	help   fyne.CanvasObject
	setup  widgets.CodeLine
	on     bool
}

func (p *Page) newWatchSwitch() *watchSwitch {
	w := &watchSwitch{check: widget.NewCheck("Watch for programs", p.setWatching), setup: widgets.NewCodeLine("")}
	w.help = widgets.Column(-theme.Padding, widgets.Note("Start them from a shell that has run").Small(), w.setup.Object)
	w.help.Hide()
	rules := widgets.IconButton(theme.IconFilter, "Watch rules…", p.editWatchRules)
	w.object = widgets.Column(-theme.Padding, widgets.Header(w.check, container.NewCenter(rules)), w.help)
	return w
}

// ToggleWatch turns watching on or off.
func (p *Page) ToggleWatch() {
	if !p.watch.check.Disabled() {
		p.setWatching(!p.watch.on)
	}
}

// setWatching keeps the switch disabled until the change is made. Turning it off saves the watched captures.
func (p *Page) setWatching(on bool) {
	w := p.watch
	if on == w.on {
		return
	}
	m := p.site.machine
	if on && m == nil {
		w.check.Checked = false
		w.check.Refresh()
		p.onMachine(func(machine.Machine) { p.setWatching(true) })
		return
	} else if on {
		w.setup.SetText(m.Setup())
	}
	w.on = on
	w.check.Disable()
	arrive := widgets.Relay(func(a machine.Arrival) { p.arrived(m, a) })
	guarded(p, func() (watcher machine.Watcher, err error) {
		if on {
			watcher, err = m.Watch(app.WatchOptions{}, arrive)
		}
		p.recorders.setWatcher(watcher)
		return watcher, err
	}, func(watcher machine.Watcher, err error) {
		if err != nil {
			p.host.Fail("Cannot watch for programs", err)
		}
		w.on, w.check.Checked = watcher != nil, watcher != nil
		w.check.Enable()
		widgets.SetVisible(w.help, w.on)
		p.Object.Refresh()
		p.updateActivity()
		p.releaseIdle()
	})
}

func (p *Page) arrived(m machine.Machine, a machine.Arrival) {
	who := fmt.Sprintf("%s (pid %d)", units.Printable(a.Process.Name), a.Process.PID)
	switch {
	case a.Err != nil:
		p.host.Notify("Cannot capture " + who + ": " + a.Err.Error())
	case a.Run == nil:
		p.host.Notify("Watch left " + who + " alone: " + a.Ignored)
	default:
		p.host.Notify(who + " connected, and is captured with " + a.Request.Workflow.Name)
		p.follow(&session{on: m, run: a.Run, request: a.Request, watched: true})
	}
}
