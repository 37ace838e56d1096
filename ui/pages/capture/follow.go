package capture

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	engine "tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/ui/widgets"
)

const (
	pollInterval = 250 * time.Millisecond
	keptSessions = 8 // of those that are over
	// openingPause keeps a batch of watched programs from opening a tab each.
	openingPause = 10 * time.Second
)

// follow shows a new session in place of the same program's earlier ones.
func (p *Page) follow(s *session) {
	s.status, s.alive = s.run.Status(), true
	over := 0
	for _, old := range slices.Backward(slices.Clone(p.sessions)) {
		if !old.over() {
			continue
		}
		over++
		if over >= keptSessions || old.status.Name == s.status.Name {
			p.dismiss(old)
		}
	}
	p.sessions = append(p.sessions, s)
	if p.current == nil || !s.watched || p.current.over() {
		p.current = s
	}
	p.sessionsChanged()
	if !p.polling {
		p.polling = true
		p.poll()
	}
}

func (p *Page) dismiss(s *session) {
	s.removeOutput()
	p.sessions = slices.DeleteFunc(p.sessions, func(other *session) bool { return other == s })
	if p.current == s {
		p.current = nil
		if len(p.sessions) > 0 {
			p.current = p.sessions[len(p.sessions)-1]
		}
	}
	p.sessionsChanged()
}

// sighting is what a poll found out about a session.
type sighting struct {
	of     *session
	status engine.Status
	alive  bool
	tail   tail
}

// poll looks at the sessions in the background, again and again, for as long as one of their programs lives.
func (p *Page) poll() {
	var looks []sighting
	for _, s := range p.sessions {
		if s.alive || !s.over() {
			looks = append(looks, sighting{of: s, tail: s.tail})
		}
	}
	p.polling = len(looks) > 0 && !p.closing
	if !p.polling {
		return
	}
	widgets.Go(func() ([]sighting, error) {
		for i := range looks {
			looks[i].take()
		}
		return looks, nil
	}, func(looks []sighting, _ error) {
		for _, look := range looks {
			p.note(look)
		}
		p.monitor.update()
		p.updateActivity()
		p.releaseIdle()
		widgets.After(pollInterval, p.poll)
	})
}

// take reads the output last, so that none is missed of a program that has ended.
func (l *sighting) take() {
	l.status = l.of.run.Status()
	l.alive = l.status.Phase < engine.Ended
	if !l.of.launched() {
		_, err := l.of.on.Describe(l.status.PID)
		l.alive = err == nil
		return
	}
	l.tail, _ = readTail(l.of.output, l.tail) // if the file is gone, what was read stays
}

func (p *Page) note(look sighting) {
	s := look.of
	s.status, s.alive, s.tail = look.status, look.alive, look.tail
	if s.result == nil && s.status.Phase >= engine.Saved {
		s.result = new(s.run.Result())
		s.failed = s.result.Failed && !s.ending
		p.announce(s)
	}
	if s.status.Phase != engine.Ended || !s.launched() {
		return
	}
	outcome := s.run.Wait()
	if strings.Contains(s.result.Ending, "ran on") {
		s.exit = describeEnd(outcome)
	} else if !s.result.Failed && outcome.Exit.Status() != 0 {
		s.exit = fmt.Sprintf("An earlier run ended with status %d.", outcome.Exit.Status())
	}
	s.failed = s.failed || outcome.Err == nil && outcome.Exit.Status() != 0 && !s.ending
}

func describeEnd(outcome engine.Outcome) string {
	exit := outcome.Exit
	if outcome.Err != nil {
		return "The link to its host has since been lost."
	}
	if exit.Signal != 0 {
		return "It has since been ended by " + program.SignalName(exit.Signal) + "."
	}
	return fmt.Sprintf("It has since exited with status %d.", exit.Code)
}

// announce tells of a capture that has just been saved, wherever the user is. One that is empty, or whose program failed
// before any dispatch, is not opened: the page has the reason, beside the output and the form in which to put it right.
func (p *Page) announce(s *session) {
	p.reloadRecent()
	switch r := s.result; {
	case p.closing:
	case r.Err != nil:
		p.host.Fail("Cannot save the capture of "+s.status.Name, r.Err)
	case s.failed && s.status.Dispatches == 0:
		p.host.Notify(s.status.Name + ": " + s.withLastLine(r.Ending))
	case r.EmptyReason != "":
		p.host.Notify(s.status.Name + ": " + r.EmptyReason)
	default:
		text := fmt.Sprintf("Saved %s: %s", filepath.Base(r.Path), s.haul())
		if s.failed {
			text += ". " + s.withLastLine(r.Ending)
		}
		p.host.Notify(text)
		if p.settings.AutoOpen && !widgets.DialogShown() && (!s.watched || time.Since(p.lastSaved) > openingPause) {
			p.host.OpenCapture(r.Path)
		}
		p.lastSaved = time.Now()
	}
}
