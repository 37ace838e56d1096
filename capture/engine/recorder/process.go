package recorder

import (
	"maps"
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// process is what is known of one process image. Its exported fields are part of a checkpoint.
type process struct {
	PID       int
	ID        trace.ID
	Streams   []*stream
	Strings   map[uint32]trace.Str
	Functions []function
	Queues    map[uint32]queue
	Codes     map[uint32]trace.Str
	Resources map[uint32]trace.ID
	Clocks    map[uint64]*deviceClock
	// A command and its completion may be read in either order. Whichever comes first waits here for the other.
	Commands    map[uint64]command
	Completions map[uint64]spool.Completion
	Batches     map[uint64]*batch
	Progress    map[uint64]*spool.BatchProgress
	Pipelines   map[uint32]pipeline
	LastFrame   trace.Frame
	Memory      memory
	Accels      accels
	// Dispatches counts those read, stored or not. With Counted, that is from the first.
	Dispatches       int64
	Counted, Damaged bool
	// LastNS is the latest time of its rows.
	LastNS  int64
	Retired *Agent

	r        *Recorder
	number   int // in the recording
	agent    int // its place among the agents
	header   *spool.Process
	name     string
	progress spool.Progress
	dead     bool
	// unfinished has the APIs of the commands that never completed.
	unfinished map[trace.Str]bool
}

func ensure[K comparable, V any](m *map[K]V) {
	if *m == nil {
		*m = map[K]V{}
	}
}

// prepare makes every map that lookUp is given, since it must see what is added while it reads.
func (p *process) prepare() {
	ensure(&p.Strings)
	ensure(&p.Queues)
	ensure(&p.Codes)
	ensure(&p.Resources)
	ensure(&p.Memory.Stacks)
	ensure(&p.Clocks)
	ensure(&p.Commands)
	ensure(&p.Completions)
	ensure(&p.Batches)
	ensure(&p.Progress)
	ensure(&p.Pipelines)
	for i, s := range p.Streams {
		s.reader = p.header.Stream(i, s.At)
	}
}

// read gives each of its streams one turn. With KeepLast, one that has ended waits until that is behind the cutoff.
func (p *process) read() (more bool) {
	if p.dead && p.Memory.EndedNS > p.r.holdNS {
		p.unmap()
		return false
	}
	p.readDefinitions()
	for _, s := range p.Streams[1:] {
		more = p.readStream(s) || more
	}
	for _, s := range p.Streams {
		p.Damaged = p.Damaged || s.reader.Damaged
	}
	if p.dead && !more && p.isRead() {
		p.retire()
	}
	return more
}

func (p *process) isRead() bool {
	return !slices.ContainsFunc(p.Streams, func(s *stream) bool { return s.reader.Peek() != nil })
}

func (p *process) finish() {
	for _, s := range p.Streams {
		p.endThread(s, p.lastSeenNS())
	}
	p.noteDamage()
	for _, number := range slices.Sorted(maps.Keys(p.Commands)) {
		c := p.Commands[number]
		if !p.keepsCommand(&c, p.lastSeenNS()) {
			continue
		}
		ensure(&p.unfinished)
		p.unfinished[c.API] = true
		p.store(&c, noTimes, trace.StatusUnfinished)
	}
	clear(p.Commands)
	p.finishBatches()
	p.finishAccels()
	p.finishMemory()
	row := &p.r.Rows[p.r.index.byID[p.ID]]
	if p.progress.Exited && row.Signal == trace.Null {
		row.ExitCode = int64(p.progress.ExitCode)
	}
	p.publish()
}
