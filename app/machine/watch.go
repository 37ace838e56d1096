package machine

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"tracedeck/app"
	"tracedeck/capture/engine/program"
	"tracedeck/workflows"
)

// The host's watcher holds each program at its first call, as ever, and asks the client how to capture it. So the
// rules, the bindings and the workflows are those of the machine that the user sits at.

var errRefused = errors.New("the client does not want it")

// hostWatch is the host's half.
type hostWatch struct {
	watcher *app.Watcher
	knocks  chan Knock
	stopped chan struct{}
	answers sync.Map // a chan Answer for each pid that was asked about
	jobs    sync.Map // the *job of each pid that is being admitted
}

func (s *service) Watch(on bool, _ *Nothing) (err error) {
	s.stopWatching()
	if !on {
		return nil
	}
	w := &hostWatch{knocks: make(chan Knock, 256), stopped: make(chan struct{})}
	options := app.WatchOptions{
		Mode: workflows.WatchAny, Adjust: func(request *app.Request) error { return s.consult(w, request) },
	}
	w.watcher, err = s.app.Watch(options, func(a app.Arrival) {
		knock := Knock{
			Process: Process{Process: app.Process{Running: a.Process}},
			Ignored: a.Ignored, Started: Started{Failure: failureOf(a.Err)},
		}
		if j, admitted := w.jobs.LoadAndDelete(a.Process.PID); admitted {
			j.(*job).run = a.Run
			knock.Started = s.begin(j.(*job), &sync.WaitGroup{}, a.Err)
		}
		w.post(knock)
	})
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watch = w
	}
	return err
}

// post drops what a client that has stopped listening has no room for.
func (w *hostWatch) post(knock Knock) {
	select {
	case w.knocks <- knock:
	default:
	}
}

func (s *service) consult(w *hostWatch, request *app.Request) error {
	const patience = 30 * time.Second
	running, err := program.Describe(request.PID)
	if err != nil {
		return err
	}
	answers := make(chan Answer, 1)
	w.answers.Store(request.PID, answers)
	defer w.answers.Delete(request.PID)
	w.post(Knock{Process: Process{app.Process{Running: running}, running.Script()}, Asks: true})
	select {
	case answer := <-answers:
		if answer.Refused {
			return errRefused
		}
		j, err := s.prepare(answer.Order, request)
		if err == nil {
			w.jobs.Store(request.PID, j)
		}
		return err
	case <-w.stopped:
	case <-time.After(patience):
	}
	return errors.New("it came as watching ended")
}

// stopWatching returns once the watched captures are saved. The last knocks can still be collected.
func (s *service) stopWatching() {
	s.mu.Lock()
	w := s.watch
	active := w != nil && !isClosed(w.stopped)
	if active {
		close(w.stopped)
	}
	s.mu.Unlock()
	if active {
		w.watcher.Close()
	}
}

func (s *service) watching() (*hostWatch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watch == nil {
		return nil, errors.New("nothing is watching")
	}
	return s.watch, nil
}

// NextKnock leaves the reply empty if none comes soon.
func (s *service) NextKnock(_ Nothing, knock *Knock) error {
	w, err := s.watching()
	if err != nil {
		return err
	}
	select {
	case *knock = <-w.knocks:
	case <-time.After(5 * pollTime):
	}
	return nil
}

func (s *service) Answer(answer Answer, _ *Nothing) error {
	w, err := s.watching()
	if err != nil {
		return err
	}
	if answers, waits := w.answers.LoadAndDelete(answer.Order.PID); waits {
		answers.(chan Answer) <- answer
	}
	return nil
}

// remoteWatch is the client's half.
type remoteWatch struct {
	*Remote
	options       app.WatchOptions
	arrived       func(Arrival)
	decided       map[int]Arrival // by pid, between a knock's question and its outcome
	saving        sync.WaitGroup
	closed, ended chan struct{}
}

// Watch implements Machine.
func (r *Remote) Watch(options app.WatchOptions, arrived func(Arrival)) (Watcher, error) {
	if err := r.call("Watch", true, &Nothing{}); err != nil {
		return nil, err
	}
	w := &remoteWatch{
		Remote: r, options: options, arrived: arrived, decided: map[int]Arrival{},
		closed: make(chan struct{}), ended: make(chan struct{}),
	}
	go w.listen()
	return w, nil
}

func (w *remoteWatch) listen() {
	defer close(w.ended)
	for {
		var knock Knock
		last := isClosed(w.closed)
		err := w.call("NextKnock", Nothing{}, &knock)
		switch pid := knock.Process.PID; {
		case err != nil, last && pid == 0:
			return
		case knock.Asks:
			a := w.decide(w.remember(knock.Process).Running)
			w.decided[pid] = a
			order := orderOf(a.Request)
			order.PID = pid
			_ = w.call("Answer", Answer{order, a.Ignored != "" || a.Err != nil}, &Nothing{}) // the next call fails too
		case pid != 0:
			w.conclude(knock)
		}
	}
}

func (w *remoteWatch) decide(p program.Running) (a Arrival) {
	binding := w.BindingOf(p)
	rules, _ := w.app.Store.Watch() // the defaults stand in
	rules.Mode = cmp.Or(w.options.Mode, rules.Mode)
	if path := binding.Application.Program; !rules.Admits(path, binding.Listed) {
		a.Ignored = "it is not a listed application"
		if pattern, blocked := rules.Blocks(path); blocked {
			a.Ignored = fmt.Sprintf("it matches %q in the blocklist", pattern)
		}
		return a
	}
	a.Request = app.Request{Application: binding.Application, PID: p.PID, Workflow: binding.Workflow}
	if w.options.Adjust != nil {
		a.Err = w.options.Adjust(&a.Request)
	}
	return a
}

func (w *remoteWatch) conclude(knock Knock) {
	a := w.decided[knock.Process.PID]
	delete(w.decided, knock.Process.PID)
	a.Process = knock.Process.Running
	a.Ignored = cmp.Or(a.Ignored, knock.Ignored)
	if a.Ignored == "" && a.Err == nil {
		a.Run, a.Err = w.follow(a.Request, knock.Started)
		if a.Err == nil {
			w.saving.Go(func() { <-a.Run.Saved() })
		}
	}
	w.arrived(a)
}

func (w *remoteWatch) Close() {
	_ = w.call("Watch", false, &Nothing{}) // without a link, the host has stopped by itself
	close(w.closed)
	<-w.ended
	w.saving.Wait()
}
