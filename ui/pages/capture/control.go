package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"fyne.io/fyne/v2"

	"tracedeck/app"
	"tracedeck/app/machine"
	engine "tracedeck/capture/engine"
	"tracedeck/ui/widgets"
)

const outputFiles = "output-*.log"

// recorders are the runs that must be saved before the panel exits. Unlike the sessions, they are known from the
// moment that they start, without the help of the UI thread.
type recorders struct {
	busy    sync.WaitGroup // work that may start a run, or that is saving one
	mu      sync.Mutex
	runs    []machine.Run
	watcher machine.Watcher
}

// setWatcher closes the earlier watcher, which saves its runs.
func (r *recorders) setWatcher(watcher machine.Watcher) {
	r.mu.Lock()
	earlier := r.watcher
	r.watcher = watcher
	r.mu.Unlock()
	if earlier != nil {
		earlier.Close()
	}
}

func (r *recorders) add(run machine.Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs = append(slices.DeleteFunc(r.runs, func(old machine.Run) bool { return old.Status().Phase >= engine.Saved }), run)
}

// saveAll returns once every run is saved.
func (r *recorders) saveAll() {
	r.busy.Wait()
	r.setWatcher(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range r.runs {
		run.Stop()
	}
	for _, run := range r.runs {
		<-run.Saved()
	}
}

// guarded is widgets.Go for work that the panel must not exit in the middle of.
func guarded[T any](p *Page, work func() (T, error), done func(T, error)) {
	if p.closing {
		return
	}
	p.recorders.busy.Add(1)
	widgets.Go(func() (T, error) {
		defer p.recorders.busy.Done()
		return work()
	}, done)
}

// Launch starts the selected application, and captures it as the form says.
func (p *Page) Launch() {
	if !p.setup.Visible() {
		p.AskForProgram()
		return
	}
	badProgram := p.program.commitAll()
	wanted, badPlan := p.plan.plan()
	a := p.program.stored
	if err := errors.Join(badProgram, badPlan); err != nil {
		p.host.Fail("Cannot launch "+a.Name(), err)
		return
	}
	p.onMachine(func(m machine.Machine) {
		p.start(m, "Cannot launch "+a.Name(), func() (app.Request, error) { return wanted.request(a), nil })
	})
}

// LaunchSample captures the bundled program.
func (p *Page) LaunchSample() { p.launchSample(false) }

// LaunchRaytracingSample captures the bundled program that traces rays.
func (p *Page) LaunchRaytracingSample() { p.launchSample(true) }

func (p *Page) launchSample(raytracing bool) {
	p.onMachine(func(m machine.Machine) {
		p.start(m, "Cannot capture the sample", func() (app.Request, error) { return m.Sample(raytracing) })
	})
}

// start makes a request and begins its capture, both in the background.
func (p *Page) start(m machine.Machine, failure string, prepare func() (app.Request, error)) {
	if p.starting {
		return // a double click
	}
	p.starting = true
	guarded(p, func() (*session, error) {
		request, err := prepare()
		if err != nil {
			return nil, err
		}
		return p.begin(m, request)
	}, func(s *session, err error) {
		p.starting = false
		if err != nil {
			p.host.Fail(failure, err)
			return
		}
		p.follow(s)
	})
}

// begin runs in the background. A launched program writes to a file, because a pipe would end it with the panel.
func (p *Page) begin(m machine.Machine, request app.Request) (_ *session, err error) {
	s := &session{on: m, request: request}
	var output *os.File
	if s.launched() {
		output, err = p.createOutput()
		if err != nil {
			return nil, fmt.Errorf("cannot make a file for the program's output: %w", err)
		}
		s.output, request.Stdout, request.Stderr, request.Detached = output.Name(), output, output, true
	}
	s.run, err = m.Start(request)
	if err != nil {
		output.Close()
		s.removeOutput()
		return nil, err
	}
	go func() {
		<-s.run.Ended() // until then a repeat, or the link to a host, may need the file
		output.Close()
	}()
	p.recorders.add(s.run)
	return s, nil
}

func (p *Page) createOutput() (*os.File, error) {
	dir, err := p.app.Paths.SpoolDir()
	if err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, outputFiles)
}

// removeOldOutput clears up after panels that were killed.
func removeOldOutput(dir string) {
	const age = 7 * 24 * time.Hour
	entries, _ := os.ReadDir(dir) // then there is nothing to clear
	for _, entry := range entries {
		ours, _ := filepath.Match(outputFiles, entry.Name())
		if info, err := entry.Info(); ours && err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// captureAgain attaches to the session's program, or to the descendant of it that has the agent.
func (p *Page) captureAgain(s *session) {
	request := fromNow(app.Request{Application: s.request.Application, Workflow: s.request.Workflow, PID: s.status.PID})
	p.start(s.on, "Cannot capture "+s.status.Name+" again", func() (app.Request, error) {
		processes, err := s.on.Processes()
		request.PID = cmp.Or(dormantIn(processes, request.PID), request.PID)
		return request, err
	})
}

// dormantIn returns the nearest of a process and its descendants that has a dormant agent, or 0.
func dormantIn(processes []app.Process, pid int) int {
	for family := []int{pid}; len(family) > 0; family = family[1:] {
		for _, p := range processes {
			if p.PID == family[0] && p.Agent == engine.Dormant {
				return p.PID
			} else if p.Parent == family[0] && p.PID != pid {
				family = append(family, p.PID)
			}
		}
	}
	return 0
}

// togglePause waits for the agents in the background. The only error is that the capture has ended, which shows.
func (p *Page) togglePause(s *session) {
	ask := s.run.Pause
	if s.run.Status().Phase == engine.Paused {
		ask = s.run.Resume
	}
	go func() { _ = ask() }()
}

// snapshot does not ask for a name, since the moment would have passed.
func (p *Page) snapshot(s *session) {
	widgets.Go(func() (string, error) { return s.run.Snapshot("") }, func(name string, err error) {
		if err != nil {
			p.host.Fail("Cannot take a snapshot", err)
		} else {
			p.host.Notify("Took " + name)
		}
	})
}

// target is the capture that a menu command or the hotkey means: the one on show, or else the newest in progress.
func (p *Page) target() *session {
	for _, s := range slices.Backward(append(slices.Clone(p.sessions), p.current)) {
		if s != nil && s.run.Status().Phase < engine.Saving {
			return s
		}
	}
	return nil
}

// TogglePause starts, pauses or resumes a capture in progress.
func (p *Page) TogglePause() { p.withTarget(p.togglePause) }

// Stop has a capture in progress saved.
func (p *Page) Stop() { p.withTarget(p.stop) }

// stop ends a launched program, if the user wants that, only once the capture is saved.
func (p *Page) stop(s *session) {
	s.run.Stop()
	if p.stopEnds.Checked && s.launched() {
		s.ending = true
		go func() {
			<-s.run.Saved()
			s.run.Terminate()
		}()
	}
}

func (p *Page) withTarget(action func(*session)) {
	if s := p.target(); s != nil {
		action(s)
	} else {
		p.host.Notify("No capture is in progress")
	}
}

// Finish stops watching, has every capture in progress saved, and then calls done. Programs run on.
func (p *Page) Finish(done func()) {
	if p.closing {
		return
	}
	p.closing = true
	notice := widgets.After(pollInterval, func() {
		progress := widgets.NewProgress("The window closes once the captures are saved.", nil)
		widgets.ShowDialog(p.host.Window(), "Saving", "Hide", fyne.NewSize(460, 0), progress.Object)
	})
	widgets.Go(func() (bool, error) {
		p.recorders.saveAll()
		return true, nil
	}, func(bool, error) {
		notice.Stop()
		done()
	})
}
