// Package engine launches a program or attaches to one, lets agents and host-side collectors record
// under a trigger, and saves the result as one file, with the reason when that is empty.
package engine

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/cuda"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/sources/vulkan"
	"tracedeck/capture/trace"
)

// sources lists the APIs that the agent records.
var sources = []source.Source{
	opencl.Source,
	vulkan.Source,
	cuda.Source,
}

// DefaultSpoolCap is how many bytes of records may wait for the recorder before agents drop new ones.
const DefaultSpoolCap = 8 << 30

// Folders are where the engine keeps its files.
type Folders struct {
	Spool   string // on a local disk; outlives a recorder
	Runtime string // for agents' beacons
	Cache   string // for the unpacked agent
}

// Config says what to record and where to save it.
type Config struct {
	Folders
	// Plan holds the trigger. The engine fills in its APIs.
	Plan     spool.Plan
	KeepLast time.Duration
	MaxBytes int64
	// APIs names those to record; none means all.
	APIs   []string
	Repeat int
	Rank   int64 // or trace.Null
	// Output returns the capture's path, given the program's pid. It is also asked with pid 0, before the launch.
	Output func(pid int) string
	// Replace allows the capture to take the place of an existing file.
	Replace bool
	Meta    map[string]string
	// Collectors returns the host-side sources for one run of the program. It may be nil.
	Collectors func() []Collector
	// Salvage completes what collectors had stored when the recorder was interrupted, and counts it. It may be nil.
	Salvage func(*trace.Writer) (collected int64, err error)
	// Saved is called with the capture's path before anyone who waits for it is told. It may be nil.
	Saved func(path string)
	Log   *zap.Logger
}

func (c *Config) apis() spool.API {
	apis := spool.Markers
	for _, s := range sources {
		if len(c.APIs) == 0 || slices.Contains(c.APIs, s.Name) {
			apis |= s.Bit
		}
	}
	return apis
}

// Collector is a source that runs in the recorder, not in the program. All its methods are called from one goroutine
// at a time.
type Collector interface {
	// Open starts collecting. With target.Launched the process exists but has not yet run exec.
	Open(target Target) error
	// Enable follows the delay, the duration, pause and resume. It is called once straight after Open.
	Enable(on bool) error
	// Drain is called every 25 to 150 ms.
	Drain(out Output) error
	Close(out Output, progress func(what string, done, total int)) error
}

// Wrapper is a Collector that needs the program to be launched in another way, such as under a vendor's tool.
type Wrapper interface {
	Wrap(p *program.Program) error
	// Imported is called after Close. It counts the tool's events, and gives a reason if they include no dispatch.
	Imported() (counts Status, emptyReason string)
}

// Target is the process that a collector watches.
type Target struct {
	PID      int
	Launched bool
	OriginNS int64 // CLOCK_MONOTONIC_RAW at the capture's time 0
}

// Output is where a collector stores what it has.
type Output interface {
	Writer() *trace.Writer
	// Process returns the row of a process, which agents' events share.
	Process(pid int, name string) trace.ID
	Dropped(n int64)
	// Collected counts samples or the like. A capture that has some is not empty.
	Collected(n int64)
}
