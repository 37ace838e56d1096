package machine

import (
	"errors"
	"time"

	"tracedeck/app"
	"tracedeck/app/doctor"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/control"
	"tracedeck/capture/engine/program"
	"tracedeck/workflows"
)

// The arguments and replies of the service's methods. Both ends run one version, so these are no contract. They travel
// as gob, which keeps every byte of a string. Package rpc wants them exported.

// serviceName prefixes the methods.
const serviceName = "Host"

// pollTime is the longest that a call waits for news, and so how often the live counts change.
const pollTime = 100 * time.Millisecond

// Nothing is the argument or the reply of a method that needs none.
type Nothing struct{}

// Identity is what a host says of itself.
type Identity struct{ Hostname, Home, Executable string }

// Failure is an error in transit.
type Failure struct {
	Text string
	Kind int // one more than the index in knownErrors of the error that it wraps
}

var knownErrors = []error{program.ErrNotFound, program.ErrNotExecutable, app.ErrNoCapture}

func failureOf(err error) (f Failure) {
	if err != nil {
		f.Text = err.Error()
	}
	for i, known := range knownErrors {
		if errors.Is(err, known) {
			f.Kind = i + 1
		}
	}
	return f
}

type hostError struct{ Failure }

func (e hostError) Error() string { return e.Text }
func (e hostError) Is(target error) bool {
	return e.Kind > 0 && e.Kind <= len(knownErrors) && target == knownErrors[e.Kind-1]
}

func (f Failure) err() error {
	if f.Text == "" {
		return nil
	}
	return hostError{f}
}

// Order is the part of a request that the host needs.
type Order struct {
	Application workflows.Application
	PID         int
	Workflow    workflows.Workflow
	Repeat      int
	// Input is set if the program is to have one, and OneOutput if its two outputs go to one place.
	Input, OneOutput bool
}

func orderOf(r app.Request) Order {
	return Order{r.Application, r.PID, r.Workflow, r.Repeat, r.Stdin != nil, r.Stdout == r.Stderr}
}

// Started answers an Order.
type Started struct {
	Job    string
	Status engine.Status
	Failure
}

// Position is how far the client has followed a job.
type Position struct {
	Job     string
	Phase   engine.Phase
	Offsets [2]int64 // in the program's standard output and error
}

// Update is what has happened since a Position.
type Update struct {
	Status engine.Status
	Output [2][]byte
	// From the phase Saved on there is a Result, with its error apart, and in the phase Ended an Exit.
	Result engine.Result
	Failure
	Exit program.Exit
}

// Command is one of Run's methods, by name.
type Command struct {
	Job, Method, Name string
	Signal            int
}

// Input is bytes for a program's standard input. None close it.
type Input struct {
	Job   string
	Bytes []byte
}

// Piece is a part of one of a job's files.
type Piece struct {
	Job, File string
	Offset    int64
}

// File is one of a job's files.
type File struct {
	Name   string
	Bytes  int64
	SHA256 [32]byte
}

// Process is a process with what only its own machine can find out.
type Process struct {
	app.Process
	Script string
}

// Knock is a program that has connected to the host's watcher. It comes first as a question, unless the host's own
// rules turn it away, and then with what became of it.
type Knock struct {
	Process Process
	Asks    bool
	Ignored string
	Started Started
}

// Answer says how the program of a Knock is captured.
type Answer struct {
	Order   Order
	Refused bool
}

// Replies answers a control.Request.
type Replies struct {
	Replies []control.Reply
	Idle    int
	Failure
}

// Findings is the doctor's report so far.
type Findings struct {
	Report doctor.Report
	Done   bool
}
