package capture

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	engine "tracedeck/capture/engine"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// monitor shows the page's current session: its controls, live counts, what came of it, and the program's output.
type monitor struct {
	object fyne.CanvasObject
	page   *Page

	idle, live                    fyne.CanvasObject
	strip                         *fyne.Container
	pause, stop, again, open, end *widgets.Button
	copy, snapshot                *widgets.Button

	state, samples, dispatches, calls, transfers, size, dropped, elapsed widgets.Stat

	banner  *widgets.Banner
	message string
	console *widgets.Console
	shown   *session
	printed int64 // how much of its output the console has
}

func newMonitor(p *Page) *monitor {
	m := &monitor{
		page: p, strip: widgets.Columns(0, -1), banner: widgets.NewBanner(theme.Quiet, ""), console: widgets.NewConsole(""),
	}
	m.pause = widgets.NewButton("Pause", theme.IconPause, func() { p.togglePause(p.current) })
	m.stop = widgets.NewButton("Stop", theme.IconStop, func() { p.stop(p.current) }).
		WithTip("End the capture and save it (Ctrl+S)")
	m.snapshot = widgets.NewButton("Snapshot", theme.IconPin, func() { p.snapshot(p.current) }).
		WithTip("Mark this moment, to look at its memory later")
	m.again = widgets.NewButton("Capture again", theme.IconCapture, func() { p.captureAgain(p.current) }).
		WithTip("Capture the running program once more, from now")
	m.open = widgets.NewButton("Open", theme.IconTimeline, func() { p.host.OpenCapture(p.current.result.Path) })
	m.end = widgets.NewButton("End program", nil, func() { p.current.terminate() }).
		WithTip("Send SIGTERM, and SIGKILL if that is not enough. What was recorded is saved.")
	m.copy = widgets.CopyButton("Copy the output", m.console.Text)
	controls := container.NewCenter(container.NewHBox(m.snapshot, m.pause, m.stop, m.again, m.open, m.end, m.copy))

	figures := container.NewHBox()
	for _, figure := range []struct {
		name  string
		stat  *widgets.Stat
		width float32
	}{
		{"State", &m.state, 92},
		{"CPU samples", &m.samples, 84},
		{"Dispatches", &m.dispatches, 96},
		{"Calls", &m.calls, 76},
		{"Transfers", &m.transfers, 70},
		{"Size", &m.size, 80},
		{"Dropped", &m.dropped, 62},
		{"Time", &m.elapsed, 60},
	} {
		*figure.stat = widgets.NewStat(figure.name, "")
		figure.stat.Object = widgets.Sized(figure.width, 0, figure.stat.Object)
		figures.Add(figure.stat.Object)
	}
	m.live = widgets.Rows(2, 3, widgets.Header(container.NewHScroll(m.strip), controls),
		container.NewHScroll(figures), m.banner, m.console)
	m.idle = widgets.EmptyState(theme.IconPlay, "Ready to capture",
		"Press Launch and capture. The counts and the program's output appear here.")
	m.object = widgets.Card("", container.NewStack(m.idle, m.live))
	m.rebuild()
	return m
}

// rebuild follows a change in which sessions there are.
func (m *monitor) rebuild() {
	p := m.page
	m.strip.Objects = nil
	for _, s := range p.sessions {
		if s.choice == nil {
			s.choice = widgets.NewChoice(s.title(), theme.IconDot, func() {
				p.current = s
				m.update()
			})
			s.choice.OnClosed = func() { m.askToDismiss(s) }
		}
		m.strip.Objects = append(m.strip.Objects, s.choice)
	}
	widgets.SetVisible(m.idle, p.current == nil)
	widgets.SetVisible(m.live, p.current != nil)
	m.update()
	m.object.Refresh()
}

func (m *monitor) askToDismiss(s *session) {
	p := m.page
	switch {
	case s.result == nil:
		p.host.Notify("Stop the capture of " + s.status.Name + " first")
	case s.over():
		p.dismiss(s)
	default:
		widgets.Confirm(p.host.Window(), s.status.Name+" is still running",
			"Its capture is saved. Closing it here ends the program.", "End program", func() {
				s.terminate()
				p.dismiss(s)
			})
	}
}

// update is called at every poll, so it redraws only what has changed.
func (m *monitor) update() {
	s := m.page.current
	for _, other := range m.page.sessions {
		state, tone := other.state()
		other.choice.Tip = fmt.Sprintf("%s, pid %d, with %s: %s", other.status.Name,
			other.status.PID, other.request.Workflow.Name, state)
		other.choice.SetSelected(other == s)
		other.choice.SetIconTone(tone)
	}
	if s == nil {
		return
	}
	m.updateControls(s)
	m.updateFigures(s)
	if text, tone := s.message(m.page.hotkey.name()); text != m.message {
		m.message = text
		m.banner.Set(tone, text)
	}
	if s != m.shown || s.tail.size != m.printed {
		m.shown, m.printed = s, s.tail.size
		m.console.SetHint("No output.")
		if !s.launched() {
			m.console.SetHint("This program was started elsewhere, and its output stays there.")
		}
		m.console.SetLines(s.tail.lines)
	}
}

func (m *monitor) updateControls(s *session) {
	label, icon := "Pause", theme.IconPause
	if s.status.Phase == engine.Paused {
		label, icon = "Start", theme.IconPlay
	}
	if m.pause.Text != label {
		m.pause.Text = label
		m.pause.SetIcon(icon)
	}
	label = "Stop"
	if s.trigger().KeepLast > 0 {
		label = "Save"
	}
	if m.stop.Text != label {
		m.stop.SetText(label)
	}
	widgets.SetVisible(m.pause, s.capturing())
	widgets.SetVisible(m.snapshot, s.capturing() && s.request.Workflow.Has(source.Memory.Name))
	widgets.SetVisible(m.stop, s.capturing())
	widgets.SetVisible(m.again, s.result != nil && s.alive)
	widgets.SetVisible(m.open, s.result != nil && s.result.Err == nil)
	widgets.SetVisible(m.end, s.launched() && s.alive)
	widgets.SetVisible(m.copy, len(s.tail.lines) > 0)
}

func (m *monitor) updateFigures(s *session) {
	state, tone := s.state()
	m.state.SetText(state)
	m.state.SetTone(tone)
	widgets.SetVisible(m.samples.Object, s.sampled())
	m.samples.SetText(units.Count(s.status.Collected))
	m.dispatches.SetText(s.dispatches())
	m.calls.SetText(units.Count(s.status.Calls))
	m.transfers.SetText(units.Count(s.status.Transfers))
	m.size.SetText(units.Bytes(s.status.Bytes))
	m.elapsed.SetText(fmt.Sprintf("%.1f s", s.status.Elapsed.Seconds()))
	m.dropped.SetText(units.Count(s.status.Dropped))
	tone = theme.Plain
	if s.status.Dropped > 0 {
		tone = theme.Bad
	}
	m.dropped.SetTone(tone)
}

// updateActivity tells the frame what is going on, for its status bar.
func (p *Page) updateActivity() {
	var active []*session
	for _, s := range p.sessions {
		if s.result == nil {
			active = append(active, s)
		}
	}
	var text string
	switch {
	case len(active) > 1:
		text = fmt.Sprintf("Capturing %d programs", len(active))
	case len(active) == 1:
		state, _ := active[0].state()
		text = fmt.Sprintf("%s · %s · %s", active[0].title(), state, active[0].haul())
	case p.watch.on:
		text = "Watching for programs"
	}
	p.activity(text)
}
