package engine

import (
	"errors"
	"syscall"
	"time"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// ErrOver is the error for a request to a capture that is no longer recording.
var ErrOver = errors.New("the capture has ended")

type request struct {
	state spool.State
	// snapshot, if set, is to be stored, and the state stays.
	snapshot *trace.MemorySnapshot
	done     chan struct{}
}

// Resume starts a capture that waits to be started by hand, or resumes a paused one. Like Pause, it returns once the
// agents have heard.
func (r *Run) Resume() error { return r.ask(request{state: spool.Running}) }

// Pause stops recording until Resume.
func (r *Run) Pause() error { return r.ask(request{state: spool.Paused}) }

func (r *Run) ask(what request) error {
	what.done = make(chan struct{})
	select {
	case r.requests <- what:
		<-what.done
		return nil
	case <-r.saved:
		return ErrOver
	}
}

// Stop ends the capture and has it saved. The program runs on. It does not wait: see Saved.
func (r *Run) Stop() { r.stopOnce.Do(func() { close(r.stop) }) }

// LastRun cancels the repeats that have not begun.
func (r *Run) LastRun() { r.last.Store(true) }

// Signal sends a signal to a launched program.
func (r *Run) Signal(number syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil {
		r.process.Signal(number)
	}
}

// Terminate asks a launched program to end, and kills it if it has not after a few seconds. It does not wait.
func (r *Run) Terminate() {
	r.LastRun()
	r.Signal(syscall.SIGTERM)
	time.AfterFunc(3*time.Second, func() { r.Signal(syscall.SIGKILL) })
}
