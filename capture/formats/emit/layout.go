package emit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
)

// maxRows bounds the tracks of one thread or queue. Slices that overlap more deeply than this share the last.
const maxRows = 256

// maxArrowedCall keeps a damaged id from taking all memory. Later calls get no arrow.
const maxArrowedCall = 1 << 29

type laneKind int

const (
	frameLane laneKind = iota
	threadLane
	queueLane
)

// lane is a thread, a queue or a process's frames.
type lane struct {
	process trace.ID
	kind    laneKind
	id      int64
}

// Process is a process with the number that stands for it: its pid, unless that is unknown or taken.
type Process struct {
	trace.Process
	Number int64
}

// Track is a row of the timeline on which slices nest properly. A thread or queue whose events overlap in part, as
// on an out-of-order queue, has several.
type Track struct {
	Process *Process
	Name    string
	// Number is unique within the process. It is the thread's id on a thread's first track.
	Number int64
	// Index is the track's position in Layout.Tracks.
	Index int
	// TID is the thread's id, or trace.Null on any other track.
	TID int64
	// Queue is nil on a track that is not a queue's.
	Queue *trace.Queue
	// ThreadName is the name that the program gave the thread.
	ThreadName string
}

// Layout is a capture arranged in tracks.
type Layout struct {
	Processes []*Process
	Tracks    []*Track
	// EarliestNS is the start of the first slice, or 0 if that is later.
	EarliestNS int64

	job     *Job
	lanes   map[lane]*laneLayout
	rows    []uint8 // for each slice in order, its track within its lane
	arrowed []bool  // by call id: whether the call has a timed command
}

type laneLayout struct {
	extents []extent
	tracks  []*Track
}

type extent struct {
	startNS, endNS int64
	position       int // in the order of writing
}

// Arrange reads the times of a capture's events and gives each a track.
func Arrange(j *Job) (*Layout, error) {
	l := &Layout{job: j, lanes: map[lane]*laneLayout{}}
	for _, count := range []func(*trace.Trace) (int64, error){
		trace.Frames.Count, trace.Markers.Count, trace.Calls.Count, trace.Dispatches.Count, trace.Transfers.Count, trace.Barriers.Count,
	} {
		rows, err := count(j.Trace)
		if err != nil {
			return nil, err
		}
		j.Expect(2 * rows)
	}
	_, lastCall, err := trace.Calls.Bounds(j.Trace, "id")
	if err != nil {
		return nil, err
	}
	l.arrowed = make([]bool, min(max(lastCall, 0), maxArrowedCall)+1)
	if err := (&slicer{job: j, visit: l.measure}).run(); err != nil {
		return nil, err
	}
	return l, l.makeTracks()
}

func (l *Layout) measure(s *Slice) {
	on := l.lanes[s.lane]
	if on == nil {
		on = new(laneLayout)
		l.lanes[s.lane] = on
	}
	if s.StartNS != trace.Null {
		e := extent{s.StartNS, max(s.EndNS, s.StartNS), len(l.rows)}
		if s.EndNS == trace.Null {
			e.endNS = math.MaxInt64
		}
		on.extents = append(on.extents, e)
		l.EarliestNS = min(l.EarliestNS, s.StartNS)
		if l.mayArrow(s.call) {
			l.arrowed[s.call] = true
		}
	}
	l.rows = append(l.rows, 0)
}

func (l *Layout) mayArrow(call trace.ID) bool { return call > 0 && int(call) < len(l.arrowed) }

// stack holds a track's slices that have begun, outermost first, and the one that ended last.
type stack struct {
	open   []extent
	closed extent
}

// place puts a slice on the track if a reader would nest it rightly. Readers sort beginnings and ends by time and keep
// ties in the order of writing, so a slice cannot begin just as one that is written later ends.
func (s *stack) place(e extent) bool {
	for len(s.open) > 0 && s.open[len(s.open)-1].endNS <= e.startNS {
		last := s.open[len(s.open)-1]
		s.open = s.open[:len(s.open)-1]
		if last.endNS != s.closed.endNS || last.position > s.closed.position {
			s.closed = last
		}
	}
	if s.closed.endNS == e.startNS && s.closed.position > e.position {
		return false
	}
	if len(s.open) > 0 && e.endNS > s.open[len(s.open)-1].endNS {
		return false
	}
	s.open = append(s.open, e)
	return true
}

// spread gives each of a lane's slices a track, and returns how many it took.
func (l *Layout) spread(extents []extent) int {
	slices.SortFunc(extents, func(x, y extent) int {
		return cmp.Or(cmp.Compare(x.startNS, y.startNS), cmp.Compare(x.position, y.position))
	})
	stacks := make([]stack, 1)
	for _, e := range extents {
		row := 0
		for row < maxRows-1 && !stacks[row].place(e) {
			row++
			if row == len(stacks) {
				stacks = append(stacks, stack{})
			}
		}
		l.rows[e.position] = uint8(row)
	}
	return len(stacks)
}

// firstMadeUp lies above every pid and tid of Linux.
const firstMadeUp = 1 << 23

// numbers hands out the numbers that are asked for, and made-up ones in place of those that are unfit or taken.
type numbers struct {
	taken  map[[2]int64]bool
	madeUp int64
}

func (n *numbers) take(scope, wanted int64) int64 {
	for wanted <= 0 || wanted > math.MaxInt32 || n.taken[[2]int64{scope, wanted}] {
		n.madeUp++
		wanted = firstMadeUp + n.madeUp
	}
	n.taken[[2]int64{scope, wanted}] = true
	return wanted
}

func (l *Layout) makeTracks() error {
	processes, processErr := trace.Processes.All(l.job.Trace)
	queues, queueErr := trace.Queues.All(l.job.Trace)
	threads, threadErr := trace.Threads.All(l.job.Trace)
	n := numbers{taken: map[[2]int64]bool{}}
	processByID, described := map[trace.ID]*Process{}, map[lane]Track{}
	addProcess := func(p trace.Process) {
		processByID[p.ID] = &Process{p, n.take(0, p.PID)}
		l.Processes = append(l.Processes, processByID[p.ID])
	}
	for _, p := range processes {
		addProcess(p)
	}
	for i, q := range queues {
		described[lane{q.Process, queueLane, int64(q.ID)}] = Track{Name: QueueName(q), Queue: &queues[i]}
	}
	for _, t := range threads {
		described[lane{t.Process, threadLane, t.TID}] = Track{Name: t.Name, ThreadName: t.Name}
	}
	for _, key := range slices.SortedFunc(maps.Keys(l.lanes), compareLanes) {
		if processByID[key.process] == nil {
			unlisted := trace.Processes.Blank()
			unlisted.ID = key.process
			addProcess(unlisted)
		}
		on, model := l.lanes[key], describe(key, described[key])
		model.Process = processByID[key.process]
		for range l.spread(on.extents) {
			track := model
			track.Number, track.Index = n.take(model.Process.Number, model.TID), len(l.Tracks)
			on.tracks = append(on.tracks, &track)
			l.Tracks = append(l.Tracks, &track)
		}
		on.extents = nil
	}
	return errors.Join(processErr, queueErr, threadErr)
}

func compareLanes(x, y lane) int {
	return cmp.Or(cmp.Compare(x.process, y.process), cmp.Compare(x.kind, y.kind), cmp.Compare(x.id, y.id))
}

func describe(key lane, track Track) Track {
	track.TID = trace.Null
	switch {
	case key.kind == frameLane:
		track.Name = "Frames"
	case key.kind == queueLane:
		track.Name = cmp.Or(track.Name, "Device")
	case key.id == trace.Null:
		track.Name = "Host"
	default:
		track.TID, track.Name = key.id, cmp.Or(track.Name, fmt.Sprint("Thread ", key.id))
	}
	return track
}

// QueueName names a queue together with its device.
func QueueName(q trace.Queue) string {
	name := cmp.Or(q.Name, fmt.Sprint("Queue ", q.ID))
	if q.Device == "" {
		return name
	}
	return name + " (" + q.Device + ")"
}

// Slices visits every event once, in the order that the tracks were laid out for. Visit must not keep the slice.
func (l *Layout) Slices(visit func(*Slice)) error {
	counters, err := analysis.ReadCounters(l.job.Trace)
	if err != nil {
		return err
	}
	position := 0
	return (&slicer{job: l.job, detailed: true, counters: counters, visit: func(s *Slice) {
		s.Track = l.lanes[s.lane].tracks[l.rows[position]]
		position++
		if !l.mayArrow(s.FlowOut) || !l.arrowed[s.FlowOut] {
			s.FlowOut = 0
		}
		if s.StartNS != trace.Null && l.mayArrow(s.call) && l.arrowed[s.call] {
			s.FlowIn, l.arrowed[s.call] = s.call, false
		}
		visit(s)
	}}).run()
}
