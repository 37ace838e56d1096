package recorder

import (
	"maps"
	"slices"

	"tracedeck/capture/spool"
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

	r        *Recorder
	header   *spool.Process
	name     string
	progress spool.Progress
	dead     bool
	drained  bool // dead, and read to the end
	// unfinished has the APIs of the commands that never completed.
	unfinished map[trace.Str]bool
}

// Agent is a process image that has joined the recording.
type Agent struct {
	spool.Progress
	Name  string
	Alive bool
	// Unfinished has the APIs whose commands never completed, once the recorder has finished.
	Unfinished map[trace.Str]bool
}

// Agents returns the images that have joined, as of the last Drain or Refresh.
func (r *Recorder) Agents() []Agent {
	var agents []Agent
	for _, p := range r.Processes {
		if p.header != nil {
			agents = append(agents, Agent{p.progress, p.name, !p.dead, p.unfinished})
		}
	}
	return agents
}

// Refresh reads the processes' headers, and finds new processes and streams.
func (r *Recorder) Refresh() {
	for len(r.Processes) < r.recording.Joins() {
		r.Processes = append(r.Processes, &process{})
	}
	for number, p := range r.Processes {
		if p.dead || p.header == nil && !p.open(r, number) {
			continue
		}
		p.dead = !p.header.Alive() // first, so that what is read next is final
		p.progress = p.header.Progress()
		if p.dead && p.Memory.EndedNS == 0 {
			p.Memory.EndedNS = spool.Now() - r.options.OriginNS
		}
		for len(p.Streams) < p.progress.Streams {
			s := &stream{TID: trace.Null, reader: p.header.Stream(len(p.Streams), spool.Position{})}
			if r.fromRemains {
				s.reader.SkipFreed()
			}
			p.Streams = append(p.Streams, s)
		}
	}
}

func ensure[K comparable, V any](m *map[K]V) {
	if *m == nil {
		*m = map[K]V{}
	}
}

func (p *process) open(r *Recorder, number int) bool {
	if p.header = r.recording.Process(number); p.header == nil {
		p.Streams = nil
		return false
	}
	p.r, p.name = r, p.header.Name()
	ensure(&p.Strings)
	ensure(&p.Queues)
	ensure(&p.Codes)
	ensure(&p.Clocks)
	ensure(&p.Commands)
	ensure(&p.Completions)
	ensure(&p.Batches)
	ensure(&p.Progress)
	ensure(&p.Pipelines)
	for i, s := range p.Streams {
		s.reader = p.header.Stream(i, s.At)
	}
	if p.ID != 0 {
		return true
	}
	pid := p.header.Progress().PID
	row := r.rowOf(pid)
	if row != nil && !r.hasAgent(row) {
		row.Name, p.ID = p.name, row.ID
	} else {
		p.ID = r.addRow(pid, p.name)
	}
	p.PID = pid
	return true
}

func (p *process) read() (more bool) {
	if p.header == nil || p.drained {
		return false
	}
	p.readDefinitions()
	for _, s := range p.Streams[1:] {
		more = p.readStream(s) || more
	}
	// A script may run thousands of programs, whose chunks must not all stay mapped.
	if p.dead && !more && p.r.options.KeepLast == 0 {
		p.drained = true
		for _, s := range p.Streams {
			s.reader.Close()
		}
	}
	return more
}

func (p *process) finish() {
	for _, s := range p.Streams {
		p.endThread(s)
		if s.reader.Err != nil {
			p.r.w.Notice("Some of " + p.name + "'s records are missing: " + s.reader.Err.Error() + ".")
		}
	}
	for _, number := range slices.Sorted(maps.Keys(p.Commands)) {
		c := p.Commands[number]
		if p.unfinished == nil {
			p.unfinished = map[trace.Str]bool{}
		}
		p.unfinished[c.API] = true
		p.store(&c, noTimes, trace.StatusUnfinished)
	}
	clear(p.Commands)
	p.finishBatches()
	p.finishAccels()
	p.finishMemory()
	for i := range p.r.Rows {
		if row := &p.r.Rows[i]; row.ID == p.ID && p.progress.Exited && row.Signal == trace.Null {
			row.ExitCode = int64(p.progress.ExitCode)
		}
	}
}
