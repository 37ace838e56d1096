// Package recorder turns a recording's spool into the rows of a capture. It is the same for every API: agents describe
// their own functions, and a source only names constants. Its whole state is stored with each checkpoint, so another
// process can carry on from there with the chunks that have not been freed.
package recorder

import (
	"bytes"
	"encoding/gob"
	"math"
	"slices"
	"time"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

// checkpointBytes is how much of the spool is read before it is worth a checkpoint to free it.
const checkpointBytes = 32 << 20

// Options are fixed for a recording.
type Options struct {
	Sources  source.List
	OriginNS int64 // the host clock at the capture's time 0
	Host     string
	Rank     int64
	Run      int
	KeepLast time.Duration
	MaxBytes int64
	// Rebooted is set when the machine has restarted since the recording, so that its clocks cannot be read again.
	Rebooted bool
}

// Counts are the rows stored so far.
type Counts struct{ Calls, Dispatches, Transfers, Others int64 }

// state is what a checkpoint holds.
type state struct {
	// LastIDs covers the ids of rows that wait here for their end.
	LastIDs   map[string]trace.ID
	Run       int
	Clock     hostClock
	Processes []*process // by their number in the recording; one that is not ready has no PID
	Rows      []trace.Process
	Stacks    stacks.Store
	Counts    Counts
	Full      bool
	// LastNS is the latest time of any row.
	LastNS int64
	// Obstructed is why an agent could not record.
	Obstructed string
	// Collectors is what those beside the program have counted. It is here so that it outlives the recorder with their rows.
	Collectors struct{ Collected, Dropped int64 }
}

// Recorder reads one recording. It is for one goroutine.
type Recorder struct {
	state
	sources
	options   Options
	recording *spool.Recording
	w         *trace.Writer
	sizes     map[[3]uint64]trace.Str
	barriers  map[[3]uint64][2]trace.Str
	values    []int64

	agents           []Agent
	awaited, reading []*process
	numbered         int // how many of Processes have been awaited
	givenUp          int // and how many of those were refused
	retired          []retiredFiles
	retiredBytes     int64
	index            rowIndex

	// Records before cutoffNS are passed over, and those after holdNS are left for later.
	cutoffNS, holdNS  int64
	room              int64 // rows that may be added before the size is looked at again
	final             bool  // the agents write no more
	recovering        bool
	withoutCheckpoint bool // in a recovery: earlier chunks may have been freed
}

// New starts reading a recording into w.
func New(recording *spool.Recording, w *trace.Writer, options Options) *Recorder {
	r := &Recorder{
		state:   state{Run: options.Run, Clock: hostClock{OriginNS: options.OriginNS}},
		options: options, recording: recording, w: w,
		sources: gatherSources(options.Sources, w), sizes: map[[3]uint64]trace.Str{},
		cutoffNS: math.MinInt64, holdNS: math.MaxInt64,
	}
	r.indexRows()
	return r
}

// Restore goes back to a checkpoint, unless that is of another run. With none, it reads whatever chunks remain.
func (r *Recorder) Restore(checkpoint []byte) error {
	r.recovering, r.withoutCheckpoint = true, checkpoint == nil
	if r.withoutCheckpoint {
		return nil
	}
	var stored state
	err := gob.NewDecoder(bytes.NewReader(checkpoint)).Decode(&stored)
	if err == nil && stored.Run == r.Run {
		r.state = stored
		r.indexRows()
		r.w.SkipIDs(r.LastIDs)
	}
	return err
}

// Checkpoint makes the capture so far survive this process, and then frees the chunks behind it.
func (r *Recorder) Checkpoint() error {
	r.eachStream(func(s *stream) { s.At = s.reader.Position })
	r.LastIDs = r.w.LastIDs()
	var stored bytes.Buffer
	if err := gob.NewEncoder(&stored).Encode(&r.state); err != nil {
		return err
	}
	if err := r.w.Checkpoint(stored.Bytes()); err != nil {
		return err
	}
	r.eachThreadStream(func(s *stream) { s.reader.Free() })
	r.removeRetired()
	return nil
}

// eachThreadStream leaves out the streams of definitions. Those last as long as their process: with them, the remaining
// chunks can be read even if the partial capture is lost.
func (r *Recorder) eachThreadStream(visit func(*stream)) {
	for _, p := range r.reading {
		for _, s := range p.Streams[1:] {
			visit(s)
		}
	}
}

func (r *Recorder) eachStream(visit func(*stream)) {
	for _, p := range r.reading {
		for _, s := range p.Streams {
			visit(s)
		}
	}
}

// Drain reads records for about as long as budget, and reports whether more are waiting.
func (r *Recorder) Drain(budget time.Duration) (more bool, err error) {
	r.readClocks()
	if r.options.KeepLast > 0 && !r.final {
		r.cutoffNS = spool.Now() - r.options.OriginNS - int64(r.options.KeepLast)
		r.holdNS = r.cutoffNS
	}
	for start := time.Now(); ; {
		more = r.round()
		readBytes := r.retiredBytes
		r.eachThreadStream(func(s *stream) { readBytes += s.reader.ReadBytes() })
		agentsNeedRoom := !more && readBytes > 0 && r.Dropped() > 0
		if readBytes >= checkpointBytes || agentsNeedRoom {
			if err := r.Checkpoint(); err != nil {
				return false, err
			}
		}
		if !more || time.Since(start) >= budget || r.w.Err() != nil {
			return more, r.w.Err()
		}
	}
}

func (r *Recorder) readClocks() {
	if !r.options.Rebooted {
		r.recording.ReadClocks()
	}
	r.Clock.calibrate(r.recording.Readings())
}

// round gives every stream one turn. Taking turns keeps commands and their completions close together.
func (r *Recorder) round() (more bool) {
	r.Refresh()
	r.measureRoom()
	for _, p := range r.reading {
		more = p.read() || more
	}
	r.reading = slices.DeleteFunc(r.reading, func(p *process) bool { return p.Retired != nil })
	return more
}

// Hold ends the passing over of old records: what is within the last KeepLast now will be stored.
func (r *Recorder) Hold() {
	if r.options.KeepLast > 0 && !r.options.Rebooted {
		r.cutoffNS = spool.Now() - r.options.OriginNS - int64(r.options.KeepLast)
	}
	r.options.KeepLast, r.holdNS = 0, math.MaxInt64
}

// Finish reads all that is left. Calls, ranges and commands that have not ended are stored as unfinished.
func (r *Recorder) Finish(progress func(leftBytes int64)) error {
	r.final = true
	for {
		more, err := r.Drain(50 * time.Millisecond)
		if err != nil {
			return err
		}
		progress(r.recording.Bytes())
		if !more {
			break
		}
	}
	for _, p := range r.reading {
		p.finish()
	}
	r.finishAwaited()
	r.storeStacks()
	for _, row := range r.Rows {
		trace.Processes.Put(r.w, row)
	}
	return r.w.Err()
}

// Close unmaps the recording's files.
func (r *Recorder) Close() {
	for _, p := range r.reading {
		p.unmap()
		p.header.Close()
	}
}

const worstRowBytes = 40

// measureRoom allows as many rows as surely fit under the size limit. As that nears it allows ever fewer, so the file
// ends just short of the limit.
func (r *Recorder) measureRoom() {
	const (
		summaryBytes = 8 << 10
		fewestRows   = 256
	)
	r.room = math.MaxInt64
	if r.options.MaxBytes == 0 || r.Full {
		return
	}
	var waiting int
	for _, p := range r.reading {
		waiting += len(p.Commands) + len(p.Memory.Live)
		for _, b := range p.Batches {
			waiting += 2 * len(b.Entries)
		}
	}
	measure := func() int64 {
		size, buffered := r.w.Size()
		return (r.options.MaxBytes-summaryBytes-size)/worstRowBytes - int64(buffered+waiting)
	}
	r.room = measure()
	if r.room < fewestRows {
		r.w.Flush()
		r.room = measure()
	}
	switch {
	case r.room >= fewestRows:
	case r.Counts.Calls < fewestRows: // a limit below the size of an empty capture still gets something
		r.room = fewestRows - r.Counts.Calls
	default:
		r.Full, r.room = true, math.MaxInt64
	}
}

// Obstacle is what an agent gave as the reason why it could not record, or "".
func (r *Recorder) Obstacle() string { return r.Obstructed }

// IsFull reports whether the size limit has been reached. Only completions are stored after that.
func (r *Recorder) IsFull() bool { return r.Full }

// Stored returns the numbers of rows so far.
func (r *Recorder) Stored() Counts { return r.Counts }

// EndNS is the latest time of any row so far.
func (r *Recorder) EndNS() int64 { return r.LastNS }

// Dropped is the number of records that the agents could not write.
func (r *Recorder) Dropped() (dropped int64) {
	for i := range r.agents {
		dropped += r.agents[i].Dropped
	}
	return dropped
}
