// Package machine lets the front ends capture on this machine or on another one alike. The other one runs
// "tracedeck serve" at the far end of an ssh session, records as it would for itself, and hands the capture over.
// Workflows, bindings and the library stay on this side.
package machine

import (
	"context"
	"syscall"

	"tracedeck/app"
	"tracedeck/app/doctor"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/control"
	"tracedeck/capture/engine/program"
	"tracedeck/workflows"
)

// Machine is where programs run. On a host, every method but Name, BindingOf, Setup and Lost may wait for the network.
type Machine interface {
	// Name is that of the host, or "" for this machine.
	Name() string
	Start(app.Request) (Run, error)
	// Sample returns the request for the bundled OpenCL program, or for the one that traces rays.
	Sample(raytracing bool) (app.Request, error)
	// Processes leaves out the one that answers.
	Processes() ([]app.Process, error)
	Describe(pid int) (program.Running, error)
	// BindingOf says how a process that Processes or Describe gave is captured.
	BindingOf(program.Running) workflows.Binding
	Watch(app.WatchOptions, func(Arrival)) (Watcher, error)
	// Setup is the shell command after which programs there load a dormant agent.
	Setup() string
	Control(control.Request) (replies []control.Reply, idle int, err error)
	Doctor(ctx context.Context, progress func(doctor.Report)) (doctor.Report, error)
	// Lost is closed when the link to a host has ended, and Err then says how.
	Lost() <-chan struct{}
	Err() error
	Close()
}

// Run is a capture in progress, as engine.Run describes it. One on a host is saved once it has arrived here.
type Run interface {
	Status() engine.Status
	Resume() error
	Pause() error
	Snapshot(name string) (string, error)
	Stop()
	LastRun()
	Signal(syscall.Signal)
	Terminate()
	Saved() <-chan struct{}
	Ended() <-chan struct{}
	Result() engine.Result
	Wait() engine.Outcome
}

// Arrival is app.Arrival on any machine.
type Arrival struct {
	Process program.Running
	Request app.Request
	Run     Run
	Ignored string
	Err     error
}

// Watcher captures the programs that connect to it. Close returns once their captures are saved.
type Watcher interface{ Close() }
