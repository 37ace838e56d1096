package source

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/internal/option"
)

// Machine is what a source may use of the user's installation.
type Machine struct {
	// Unpack returns the path of one of the files that the binary embeds, such as agent.Library.
	Unpack func(name string) (string, error)
	// SpoolDir returns a folder on a local disk for bulky files, and StateDir is one for small ones that must last.
	SpoolDir func() (string, error)
	StateDir string
	Log      *zap.Logger
}

// Request is a capture that is about to begin.
type Request struct {
	Machine
	// Program is what will be launched, with its whole environment. It is nil for an attach.
	Program *program.Program
	// HasAgent is set unless the attach is to a process without one.
	HasAgent bool
	// APIs is the application's filter; none means all.
	APIs []string

	// Modules names those that are on. Lenient is set for the All workflow, which goes on without one that fails.
	Modules []string
	Lenient bool
	Options option.Values
	// Counters holds the names and presets that were asked for, and that no source has taken yet.
	Counters []string
	// Known holds the portable counters of all sources, from which to suggest a name.
	Known []Counter

	// TriggerParts names the flags of the trigger's parts that are in use. Their values are in Plan and KeepLast.
	TriggerParts []string
	KeepLast     time.Duration
	Plan         *spool.Plan
}

// Has reports whether a module is on.
func (r *Request) Has(module option.Module) bool { return slices.Contains(r.Modules, module.Name) }

// Allows reports whether the application's filter lets an API through.
func (r *Request) Allows(api string) bool { return len(r.APIs) == 0 || slices.Contains(r.APIs, api) }

// TakeCounters returns the counters that are still to be read, and keeps them from later sources.
func (r *Request) TakeCounters() []string {
	names := r.Counters
	r.Counters = nil
	return names
}
