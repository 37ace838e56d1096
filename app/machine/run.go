package machine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"tracedeck/app"
	"tracedeck/capture/engine"
	"tracedeck/capture/trace"
	"tracedeck/settings"
	"tracedeck/workflows"
)

// remoteRun follows a job on a host, and fetches its capture.
type remoteRun struct {
	*Remote
	job          string
	request      app.Request
	began        time.Time
	saved, ended chan struct{}

	mu      sync.Mutex
	status  engine.Status
	result  engine.Result
	outcome engine.Outcome
}

// Start implements Machine. The request's paths are the host's, except for its output.
func (r *Remote) Start(request app.Request) (Run, error) {
	if err := r.checkOutput(request); err != nil {
		return nil, err
	}
	var started Started
	if err := r.call("Start", orderOf(request), &started); err != nil {
		return nil, err
	}
	return r.follow(request, started)
}

// destination returns where a request's capture is saved on this machine.
func (r *Remote) destination(request app.Request, status engine.Status, began time.Time) (path string, err error) {
	macros := workflows.Macros{
		App: status.Name, Workflow: request.Workflow.Name, Date: began, PID: status.PID, Host: r.id.Hostname,
	}
	if request.Output == "" {
		path, err = request.Workflow.OutputPath(r.app.CapturesDir(), macros)
	} else {
		path, err = workflows.ExpandOutput(request.Output, macros)
	}
	return settings.Absolute(path), err
}

// checkOutput refuses an output that cannot be written before anything is launched. It makes no folder, since the
// name of one may await the pid.
func (r *Remote) checkOutput(request app.Request) error {
	path, err := r.destination(request, engine.Status{Name: request.Application.Name()}, time.Now())
	if err != nil {
		return err
	}
	if err := trace.CheckReplace(path); err != nil && request.Output != "" {
		return err
	}
	for _, err := os.Stat(filepath.Dir(path)); os.IsNotExist(err); _, err = os.Stat(filepath.Dir(path)) {
		path = filepath.Dir(path)
	}
	w, err := trace.Create(path)
	if err == nil {
		w.Discard()
	}
	return err
}

func (r *Remote) follow(request app.Request, started Started) (Run, error) {
	if err := started.err(); err != nil {
		return nil, r.located(err)
	}
	run := &remoteRun{
		Remote: r, job: started.Job, request: request, began: time.Now(), status: started.Status,
		saved: make(chan struct{}), ended: make(chan struct{}),
	}
	run.status.Phase = min(run.status.Phase, engine.Saving)
	if request.Stdin != nil && request.PID == 0 {
		go run.feed()
	}
	go run.track()
	return run, nil
}

// feed passes standard input on, no faster than the program reads it.
func (r *remoteRun) feed() {
	for buffer := make([]byte, 32<<10); ; {
		n, _ := r.request.Stdin.Read(buffer) // any failure is its end
		if r.call("Feed", Input{r.job, buffer[:n]}, &Nothing{}) != nil || n == 0 {
			return
		}
	}
}

// track asks for news until the program has ended. The capture is fetched meanwhile, so that output keeps coming.
func (r *remoteRun) track() {
	var u Update
	var err error
	at := Position{Job: r.job}
	for at.Phase < engine.Ended {
		u = Update{}
		err = r.call("Follow", at, &u)
		if err != nil {
			break
		}
		for i, file := range []*os.File{r.request.Stdout, r.request.Stderr} {
			at.Offsets[i] += int64(len(u.Output[i]))
			if file == nil || len(u.Output[i]) == 0 {
				continue
			}
			if _, err := file.Write(u.Output[i]); errors.Is(err, syscall.EPIPE) {
				r.Signal(syscall.SIGPIPE) // as the program would have had here
			}
		}
		if u.Status.Phase < engine.Saved {
			r.update(func() { r.status = u.Status })
		} else if at.Phase < engine.Saved {
			go r.bring(u.Result, u.err())
		}
		at.Phase = u.Status.Phase
	}
	if at.Phase < engine.Saved {
		r.finish(engine.Result{Status: r.Status(), Err: r.stranded(err)})
	}
	<-r.saved
	r.update(func() {
		r.status.Phase = engine.Ended
		r.outcome.Exit = u.Exit
		if err != nil && r.outcome.Err == nil {
			r.outcome.Err = fmt.Errorf("%w, so how the program ended is unknown", err)
		}
	})
	close(r.ended)
}

func (r *remoteRun) stranded(cause error) error {
	return fmt.Errorf(`%w. The capture is finished on the host, and "tracedeck fetch --host %s" brings it here`,
		cause, r.host.Name)
}

func (r *remoteRun) bring(result engine.Result, failure error) {
	result.Err = r.located(failure)
	if failure != nil {
		r.finish(result)
		return
	}
	progress := func(done, total int64) {
		r.update(func() {
			r.status = result.Status
			r.status.Phase = engine.Saving
			r.status.Task = "Fetching from " + r.host.Name
			r.status.Done = int(done)
			r.status.Total = int(total)
		})
	}
	progress(0, 0)
	path, err := r.destination(r.request, result.Status, r.began)
	catalogue := r.app.Replacing(path)
	var placed trace.Placed
	if err == nil {
		placed, err = r.fetch(context.Background(), r.job, func(string) string { return path }, r.request.Output != "", progress)
	}
	result.Place(placed)
	if err != nil {
		result.Err = r.stranded(err)
	} else if !r.request.Unlisted {
		catalogue(placed.Path)
	}
	r.finish(result)
}

func (r *remoteRun) finish(result engine.Result) {
	result.Status.Phase = engine.Saved
	result.Status.Task = ""
	if result.Failed {
		result.LastOutput = engine.LastOutput(r.request.Stderr)
	}
	r.update(func() {
		r.status = result.Status
		r.result = result
		r.outcome.Result = result
	})
	close(r.saved)
}

func (r *remoteRun) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *remoteRun) Status() (status engine.Status) {
	r.update(func() { status = r.status })
	return status
}

func (r *remoteRun) command(c Command) (name string, err error) {
	c.Job = r.job
	err = r.call("Obey", c, &name)
	return name, err
}

// tell is for the commands that do not wait. If one cannot be given, the link is lost, which the result tells.
func (r *remoteRun) tell(c Command) { go func() { _, _ = r.command(c) }() }

func (r *remoteRun) Resume() error {
	_, err := r.command(Command{Method: "Resume"})
	return err
}

func (r *remoteRun) Pause() error {
	_, err := r.command(Command{Method: "Pause"})
	return err
}

func (r *remoteRun) Snapshot(name string) (string, error) {
	return r.command(Command{Method: "Snapshot", Name: name})
}

func (r *remoteRun) Stop()                   { r.tell(Command{Method: "Stop"}) }
func (r *remoteRun) LastRun()                { r.tell(Command{Method: "LastRun"}) }
func (r *remoteRun) Terminate()              { r.tell(Command{Method: "Terminate"}) }
func (r *remoteRun) Signal(s syscall.Signal) { r.tell(Command{Method: "Signal", Signal: int(s)}) }
func (r *remoteRun) Saved() <-chan struct{}  { return r.saved }
func (r *remoteRun) Ended() <-chan struct{}  { return r.ended }

func (r *remoteRun) Result() engine.Result {
	<-r.saved
	return r.result
}

// Wait has an error that Result lacks if the link was lost between the two.
func (r *remoteRun) Wait() engine.Outcome {
	<-r.ended
	return r.outcome
}
