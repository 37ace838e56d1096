package recorder

import (
	"fmt"
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// A script may run a hundred thousand programs. So a process is awaited until its header is there, read until it has
// ended, and then retired to a summary, which holds no mapping. Its files go at the next checkpoint.

// Agent is a process image that has joined the recording.
type Agent struct {
	spool.Progress
	Name  string
	Alive bool
	// Unfinished has the APIs whose commands never completed, once the process has been read to its end.
	Unfinished map[trace.Str]bool
}

// Agents returns the images that have joined, as of the last Drain or Refresh. The next of those changes the list.
func (r *Recorder) Agents() []Agent { return r.agents }

// Refresh reads the processes' headers, and finds new processes and streams.
func (r *Recorder) Refresh() {
	refused := r.recording.Refused() // first, so that each of these has one of the numbers
	for len(r.Processes) < r.recording.Joins() {
		r.Processes = append(r.Processes, &process{})
	}
	for ; r.numbered < len(r.Processes); r.numbered++ {
		p := r.Processes[r.numbered]
		p.r, p.number = r, r.numbered
		r.awaited = append(r.awaited, p)
	}
	r.awaited = slices.DeleteFunc(r.awaited, (*process).open)
	if r.givenUp+len(r.awaited) <= refused {
		r.givenUp += len(r.awaited)
		r.awaited = nil
	}
	for _, p := range r.reading {
		p.refresh()
	}
}

func (p *process) open() bool {
	r := p.r
	if p.Retired != nil {
		r.agents = append(r.agents, *p.Retired)
		return true
	}
	p.header = r.recording.Process(p.number)
	if p.header == nil {
		return false
	}
	p.name, p.progress = p.header.Name(), p.header.Progress()
	p.prepare()
	if p.ID == 0 {
		p.PID, p.Counted = p.progress.PID, true
		p.ID = r.rowFor(p.progress, p.name)
	}
	p.agent = len(r.agents)
	r.agents = append(r.agents, Agent{})
	r.reading = append(r.reading, p)
	p.refresh()
	return true
}

func (p *process) refresh() {
	if p.dead {
		return
	}
	p.dead = !p.header.Alive() // first, so that what is read next is final
	p.progress = p.header.Progress()
	for len(p.Streams) < max(1, p.progress.Streams) {
		s := &stream{TID: trace.Null, reader: p.header.Stream(len(p.Streams), spool.Position{})}
		if p.r.withoutCheckpoint {
			s.reader.SkipFreed()
			p.Counted = p.Counted && s.reader.Chunk == 0
		}
		p.Streams = append(p.Streams, s)
	}
	p.publish()
	if !p.dead {
		return
	}
	if p.Memory.EndedNS == 0 && !p.r.recovering {
		p.Memory.EndedNS = spool.Now() - p.r.options.OriginNS
	}
	for _, s := range p.Streams {
		s.reader.Settled = true
	}
	p.header.Close()
}

func (p *process) publish() {
	p.r.agents[p.agent] = Agent{p.progress, p.name, !p.dead, p.unfinished}
}

func (p *process) unmap() {
	for _, s := range p.Streams {
		s.reader.Close()
	}
}

// retire stores what a process that has ended left open, and forgets all but its summary and its stacks.
func (p *process) retire() {
	r := p.r
	p.finish()
	p.unmap()
	for _, s := range p.Streams {
		r.retiredBytes += s.reader.ReadBytes() + s.reader.LastBytes()
	}
	r.retired = append(r.retired, retiredFiles{p.header, p.Streams})
	*p = process{PID: p.PID, ID: p.ID, Memory: memory{Stacks: p.Memory.Stacks}, Retired: new(r.agents[p.agent])}
}

// retiredFiles wait for the next checkpoint, after which they are removed.
type retiredFiles struct {
	header  *spool.Process
	streams []*stream
}

func (r *Recorder) removeRetired() {
	for _, files := range r.retired {
		for _, s := range files.streams {
			s.reader.Remove()
		}
		files.header.Remove()
	}
	r.retired, r.retiredBytes = nil, 0
}

// finishAwaited tells of the processes that wrote records, and whose header is lost. The others never began.
func (r *Recorder) finishAwaited() {
	for _, p := range r.awaited {
		if p.ID != 0 || r.recording.HasRecords(p.number) {
			r.w.Notice("The records of a process are missing, because its header in the spool is damaged.")
		}
	}
}

// noteDamage also compares with the process's own count, since damage at the very end of a stream leaves no trace.
// A kill can come between counting a dispatch and writing it.
func (p *process) noteDamage() {
	who := fmt.Sprintf("%s (pid %d)", p.name, p.PID)
	for _, s := range p.Streams {
		if s.reader.Err != nil {
			p.r.w.Notice(fmt.Sprintf("Some records of %s are missing: %v.", who, s.reader.Err))
			return
		}
	}
	missing := p.progress.Recorded - p.Dispatches
	counted := p.Counted && p.dead && p.progress.Dropped == 0 && missing > 0
	short := counted && p.r.recovering && p.progress.Exited
	if !p.Damaged && !short {
		return
	}
	among := ""
	if counted {
		among = fmt.Sprintf(", among them %d of its %d dispatches", missing, p.progress.Recorded)
	}
	p.Memory.Cut = true // what seems leaked may have been freed
	p.r.w.Notice(fmt.Sprintf("Some records of %s are missing%s. Part of the spool was damaged, as by a power cut or a "+
		"stray write in the program.", who, among))
}
