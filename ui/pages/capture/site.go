package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"

	"tracedeck/app/machine"
	"tracedeck/internal/units"
	"tracedeck/ui/hostpicker"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

// site is the machine that the page is about. The page always starts on this one, since connecting may ask for a
// password or take a node of a cluster.
type site struct {
	object fyne.CanvasObject
	picker *hostpicker.Picker
	note   *widgets.Label
	action *widgets.Button

	name string
	// machine is nil while a host is not connected. Then, pending is what the user has asked for meanwhile.
	machine    machine.Machine
	pending    func(machine.Machine)
	connecting widgets.Latest[struct{}]
	attempt    int
	// remotes are all the open connections: sessions keep theirs when the user turns to another machine.
	remotes []*machine.Remote
}

func (p *Page) newSite() *site {
	s := &site{machine: machine.Local(p.app), note: widgets.Note("").Small(), action: widgets.NewButton("", nil, nil)}
	s.picker = hostpicker.New(p.host, p.app, p.moveTo)
	s.object = widgets.Column(2, widgets.Heading("Capture on"), s.picker.Object, s.note, s.action)
	s.note.Hide()
	s.action.Hide()
	return s
}

// store has the applications of the page's machine.
func (p *Page) store() *workflows.Store { return p.app.Store.On(p.site.name) }

// tell shows the state of the link, and what can be done about it.
func (p *Page) tell(tone theme.Tone, text, action string, act func()) {
	s := p.site
	s.note.SetText(widgets.Shorten(units.Printable(text), 120))
	s.note.SetTone(tone)
	s.action.OnTapped = act
	s.action.SetText(action)
	widgets.SetVisible(s.note, text != "")
	widgets.SetVisible(s.action, act != nil)
	p.Object.Refresh()
}

func (p *Page) moveTo(name string) {
	p.commitOrSay()
	p.setWatching(false)
	s := p.site
	s.connecting.Cancel()
	s.attempt++
	s.name, s.machine, s.pending = name, nil, nil
	if name == "" {
		s.machine = machine.Local(p.app)
		p.tell(theme.Quiet, "", "", nil)
	} else {
		p.connect()
	}
	p.releaseIdle()
	p.showStored(stored{workflows: p.stored.workflows})
	p.reload()
}

// onMachine calls action once the page's machine is connected.
func (p *Page) onMachine(action func(machine.Machine)) {
	s := p.site
	if s.machine != nil {
		action(s.machine)
		return
	}
	s.pending = action
	if !s.connecting.Busy() {
		p.connect()
	}
}

func (p *Page) connect() {
	s := p.site
	s.attempt++
	name, attempt := s.name, s.attempt
	progress := widgets.Relay(func(text string) {
		if s.attempt == attempt {
			p.tell(theme.Quiet, text, "Cancel", func() {
				s.connecting.Cancel()
				s.attempt++
				p.disconnected(theme.Quiet, "Not connected.")
			})
		}
	})
	// The result does not go through Latest, which would drop a connection that is made just as it is cancelled.
	finished := widgets.Relay(func(c connection) {
		if c.err == nil {
			s.remotes = append(s.remotes, c.remote)
		}
		if s.attempt == attempt {
			p.connected(c)
		}
		p.releaseIdle()
	})
	s.connecting.Run(func(ctx context.Context) (struct{}, error) {
		var c connection
		c.remote, c.err = machine.Connect(ctx, p.app, name, machine.Options{Progress: func(task string, share float64) {
			if share >= 0 {
				task = fmt.Sprintf("%s: %.0f%%", task, 100*share)
			}
			progress(task)
		}})
		if c.err == nil {
			c.waiting, _ = c.remote.Waiting() // a link that has failed already is about to say so
		}
		finished(c)
		return struct{}{}, nil
	}, func(struct{}, error) {})
}

type connection struct {
	remote  *machine.Remote
	waiting []machine.Waiting
	err     error
}

func (p *Page) disconnected(tone theme.Tone, why string) {
	p.site.machine, p.site.pending = nil, nil
	p.tell(tone, why, "Connect", p.connect)
}

func (p *Page) connected(c connection) {
	s := p.site
	s.attempt++
	if c.err != nil {
		p.disconnected(theme.Bad, "Not connected.")
		p.host.Fail("Cannot connect to "+s.name, c.err)
		return
	}
	s.machine = c.remote
	p.offerWaiting(c.remote, c.waiting)
	widgets.Go(func() (struct{}, error) { return <-c.remote.Lost(), nil }, func(struct{}, error) {
		if s.machine == c.remote && !p.closing {
			p.disconnected(theme.Bad, "The link was lost. Captures in progress are finished on the host.")
			p.setWatching(false)
		}
	})
	if action := s.pending; action != nil {
		s.pending = nil
		action(c.remote)
	}
}

// offerWaiting tells of the captures that an earlier link left on the host.
func (p *Page) offerWaiting(remote *machine.Remote, waiting []machine.Waiting) {
	text := "Connected to " + remote.Node() + "."
	ready := slices.DeleteFunc(slices.Clone(waiting), func(w machine.Waiting) bool { return !w.Ready })
	switch {
	case len(ready) > 0:
		p.tell(theme.Warning, text+" Captures were left there.",
			"Fetch "+units.Counted(int64(len(ready)), "capture", "captures"), func() { p.fetch(remote) })
	case len(waiting) > 0:
		p.tell(theme.Quiet, text+" An earlier capture is still in progress there.", "Stop and fetch it", func() {
			p.stopAndFetch(remote)
		})
	default:
		p.tell(theme.Good, text, "", nil)
	}
}

func (p *Page) stopAndFetch(remote *machine.Remote) {
	widgets.Confirm(p.host.Window(), "Stop your captures on "+remote.Name()+"?",
		"Every capture of yours that is in progress there is stopped and saved. The programs run on.", "Stop them", func() {
			widgets.Go(func() (struct{}, error) { return struct{}{}, remote.StopAll() }, func(_ struct{}, err error) {
				if err != nil {
					p.host.Fail("Cannot stop the captures", err)
				}
				p.fetch(remote)
			})
		})
}

func (p *Page) fetch(remote *machine.Remote) {
	var paths []string
	widgets.RunWithProgress(p.host.Window(), "Fetching from "+remote.Name(),
		func(ctx context.Context, report func(float64)) ([]machine.Waiting, error) {
			waiting, err := remote.Waiting()
			waiting = slices.DeleteFunc(waiting, func(w machine.Waiting) bool {
				if !w.Ready || err != nil {
					return false
				}
				var path string
				path, err = remote.Fetch(ctx, w, "", report)
				if err == nil {
					paths = append(paths, path)
				}
				return err == nil
			})
			return waiting, err
		}, func(left []machine.Waiting, err error) {
			if p.site.machine == remote {
				p.offerWaiting(remote, left)
			}
			if len(paths) > 0 {
				p.host.Notify("Fetched " + units.Counted(int64(len(paths)), "capture", "captures"))
				p.host.OpenCapture(paths[len(paths)-1])
			}
			if err != nil && !errors.Is(err, context.Canceled) {
				p.host.Fail("Cannot fetch from "+remote.Name(), err)
			}
		})
}

// releaseIdle ends the connections that nothing needs, since one may hold a node of a cluster.
func (p *Page) releaseIdle() {
	s := p.site
	s.remotes = slices.DeleteFunc(s.remotes, func(remote *machine.Remote) bool {
		needed := s.machine == remote && !p.closing || p.starting || p.watch.check.Disabled() ||
			slices.ContainsFunc(p.sessions, func(other *session) bool { return other.on == remote && !other.over() })
		if !needed {
			go remote.Close()
		}
		return !needed
	})
}
