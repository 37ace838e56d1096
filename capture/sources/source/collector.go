package source

import (
	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace"
)

// Collector runs beside the program, in the recorder. All its methods are called from one goroutine at a time.
type Collector interface {
	// Open gets ready to collect. With target.Launched the process exists but has not yet run exec.
	Open(target Target) error
	// Enable follows the delay, the duration, pause and resume. It is first called once every collector is open.
	Enable(on bool) error
	// Drain is called every 25 to 150 ms, also while the collector is not enabled.
	Drain(out Output) error
	Close(out Output, progress Progress) error
}

// Wrapper is a Collector that needs the program to be launched in another way, such as under a vendor's tool.
type Wrapper interface {
	Wrap(p *program.Program) error
}

// Importer is a Collector that adds another tool's events to the capture.
type Importer interface {
	// Imported is called after Close.
	Imported() Imported
}

// Imported counts another tool's events. EmptyReason is set when they include no dispatch.
type Imported struct {
	Dispatches, Calls, Transfers, Dropped int64
	EmptyReason                           string
}

// Explainer is a Collector that has something to say of a capture without dispatches.
type Explainer interface {
	// ExplainEmpty returns what goes before the engine's reason, or "".
	ExplainEmpty() string
}

// Progress tells the user how far a long task is.
type Progress func(task string, done, total int)

// Target is the process that a collector watches.
type Target struct {
	PID      int
	Launched bool
	OriginNS int64 // CLOCK_MONOTONIC_RAW at the capture's time 0
}

// Output is where a collector stores what it has.
type Output interface {
	Writer() *trace.Writer
	// Process returns the row of a process, which agents' events share. The name may be "" for the target.
	Process(pid int, name string) trace.ID
	// Dropped counts what was lost before it could be stored.
	Dropped(n int64)
	// Collected counts samples or the like. A capture that has some is not empty.
	Collected(n int64)
}

// Idle is embedded by a collector that has nothing to do until Close.
type Idle struct{}

// Open does nothing.
func (Idle) Open(Target) error { return nil }

// Enable does nothing.
func (Idle) Enable(bool) error { return nil }

// Drain does nothing.
func (Idle) Drain(Output) error { return nil }

// Notice returns a collector that only leaves a notice in the capture.
func Notice(text string) Collector { return notice{text: text} }

type notice struct {
	Idle
	text string
}

func (n notice) Close(out Output, _ Progress) error {
	out.Writer().Notice(n.text)
	return nil
}
