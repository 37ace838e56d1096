package capture

import (
	"errors"

	"go.uber.org/zap"

	"tracedeck/app"
	"tracedeck/app/machine"
	engine "tracedeck/capture/engine"
	"tracedeck/settings"
	"tracedeck/ui/hotkey"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// hotkeyNote holds the global hotkey, and says which it is or why there is none.
type hotkeyNote struct {
	*widgets.Label
	key     settings.Hotkey
	release func() // nil unless the key is held
}

// name is "" unless the key works.
func (h *hotkeyNote) name() string {
	if h.release == nil {
		return ""
	}
	return h.key.String()
}

func (h *hotkeyNote) drop() {
	if h.release != nil {
		h.release()
		h.release = nil
	}
}

// Apply makes the page follow the settings.
func (p *Page) Apply(s settings.Settings) {
	p.settings = s
	h := p.hotkey
	if s.Hotkey == h.key || p.closing {
		return
	}
	h.drop()
	h.key = s.Hotkey
	text, tone := "", theme.Quiet
	if h.key != (settings.Hotkey{}) {
		var err error
		pressed := widgets.Relay(func(struct{}) { p.hotkeyPressed() })
		h.release, err = hotkey.Listen(h.key, func() { pressed(struct{}{}) })
		text = h.key.String() + " starts and stops a capture from any window."
		if err != nil {
			p.app.Log.Warn("there is no hotkey", zap.Error(err))
			text = "No hotkey: " + err.Error() + "."
		}
		if err != nil && !errors.Is(err, hotkey.ErrWayland) {
			tone = theme.Warning
		}
	}
	h.SetText(text)
	h.SetTone(tone)
}

// hotkeyPressed starts a capture that is paused and stops any other. With none in progress it captures from the
// program on show, or else from the only process that has a dormant agent.
func (p *Page) hotkeyPressed() {
	switch s := p.target(); {
	case s != nil && s.run.Status().Phase == engine.Paused:
		p.togglePause(s)
	case s != nil:
		p.stop(s)
	case p.current != nil && p.current.result == nil: // it is being saved
	case p.current != nil && p.current.alive:
		p.captureAgain(p.current)
	default:
		p.onMachine(p.attachToOnlyDormant)
	}
}

func (p *Page) attachToOnlyDormant(m machine.Machine) {
	widgets.Go(func() (requests []app.Request, err error) {
		processes, err := m.Processes()
		for _, process := range processes {
			if process.Agent == engine.Dormant {
				binding := m.BindingOf(process.Running)
				requests = append(requests,
					fromNow(app.Request{Application: binding.Application, Workflow: binding.Workflow, PID: process.PID}))
			}
		}
		return requests, err
	}, func(requests []app.Request, err error) {
		switch {
		case err != nil:
			p.host.Fail("Cannot list the processes", err)
		case len(requests) == 0:
			p.host.Notify("The hotkey found no program to capture: launch one, or start one from a shell that has run " +
				m.Setup())
		case len(requests) > 1:
			p.host.Notify("The hotkey found several programs: choose one with Attach, and the hotkey stays with it")
		default:
			p.start(m, "Cannot attach", func() (app.Request, error) { return requests[0], nil })
		}
	})
}
