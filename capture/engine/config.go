// Package engine launches a program or attaches to one, lets agents and host-side collectors record
// under a trigger, and saves the result as one file, with the reason when that is empty.
package engine

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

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
	// Name is the application's: that of the program, or of the script that it runs.
	Name    string
	Sources source.List
	// Unsupported lists other APIs, which the reason for an empty capture may name.
	Unsupported source.List
	// Analyse adds the findings to a capture that is otherwise whole.
	Analyse func(*trace.Writer) error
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
	Secrets trace.Secrets
	// Collectors holds a function for each, which makes it for one run of the program.
	Collectors []func() source.Collector
	// Saved is called with the capture's path before anyone who waits for it is told. It may be nil.
	Saved func(path string)
	Log   *zap.Logger
}

func (c *Config) apis() spool.API {
	apis := spool.Markers
	for _, s := range c.Sources.Agents() {
		if len(c.APIs) == 0 || slices.Contains(c.APIs, s.API) {
			apis |= s.Agent.Bit
		}
	}
	return apis
}
