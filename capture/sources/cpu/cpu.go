// Package cpu records where threads spend their time. It joins four packages that know nothing of each other: perf
// takes samples, unwind makes call stacks of them as they arrive, stacks keeps each of those once, and symbols
// names their addresses when recording ends. Packages profile and listing read the result.
package cpu

import (
	"strings"
	"time"

	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/trace"
)

// Options say what to sample.
type Options struct {
	// Events are sampled where the machine has them. With none, it is cycles or else the clock.
	Events      []perf.Event
	Frequency   int
	StackBytes  int
	WholeSystem bool
	// SymbolFolders hold debug files, by name or in a .build-id tree.
	SymbolFolders []string
	// KeepLast, if set, leaves out the samples that are older than this when sampling ends.
	KeepLast time.Duration
}

// maxStackBytes leaves room for the rest of a sample in the 64 KiB of a record.
const maxStackBytes = 63 << 10

func (o Options) config(pid int) perf.Config {
	config := perf.Config{PID: pid, Events: o.Events, Frequency: o.Frequency, StackBytes: min(o.StackBytes, maxStackBytes) &^ 7}
	if len(o.Events) == 0 {
		config.Events = []perf.Event{perf.Cycles}
	}
	if o.WholeSystem {
		config.PID = perf.WholeSystem
	}
	return config
}

// unitOf is the unit of an event's weights.
func unitOf(event perf.Event) string {
	if event == perf.Clock {
		return trace.UnitNanoseconds
	}
	return strings.ReplaceAll(string(event), "-", " ")
}
