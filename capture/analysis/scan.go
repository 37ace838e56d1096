package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
)

const inFlightKept = 10 // of each table

// scan reads a capture's events: first the calls, and then what the devices did, in the order of time.
type scan struct {
	ctx context.Context
	t   *trace.Trace
	// apis is nil in a scan that reads no calls.
	apis *api.Set
	// within is the time that the statistics and the devices' sums are about.
	within span
	Summary
	processes      map[trace.ID]trace.Process
	parts          []trace.MergedCapture
	runs           int64
	queues         map[trace.ID]*queueInfo
	lastQueue      *queueInfo
	devices        groups[identity, device]
	timeline       timeline
	dispatchCounts groups[trace.ID, dispatchCount]
	collectives    map[trace.Str]bool
	inFlight       map[Source]int
	watchers       []watcher // indexed like rules
	memory         *memory.Model
	scene          *sceneFacts
}

func newScan(ctx context.Context, t *trace.Trace, within span) *scan {
	s := &scan{ctx: ctx, t: t, within: within, runs: 1, inFlight: map[Source]int{}, collectives: map[trace.Str]bool{}}
	s.FirstNS, s.LastNS = math.MaxInt64, trace.Null
	return s
}

func (s *scan) run(steps ...func() error) (*Summary, error) {
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return &s.Summary, nil
}

func analyse(t *trace.Trace, apis *api.Set) (*Summary, error) {
	s := newScan(context.Background(), t, always)
	s.apis = apis
	return s.run(s.readQueues, s.findBlindStretches, s.countAllocations, s.startRules, s.readCalls, s.readDeviceWork, s.total, s.conclude)
}

// SummarizeBetween returns the statistics of the events that touch a span of time, each of which counts in full, and
// the devices' busy and idle time within it. It has no findings, since those are about a whole capture.
func SummarizeBetween(ctx context.Context, t *trace.Trace, fromNS, toNS int64) (*Summary, error) {
	s := newScan(ctx, t, span{fromNS, toNS})
	if _, err := s.run(s.readQueues, s.findBlindStretches, s.readDeviceWork, s.total); err != nil {
		return nil, err
	}
	calls, err := StatsBetween(ctx, t, Calls, fromNS, toNS)
	part := &Summary{Devices: s.Devices, Kernels: s.Kernels, Calls: calls, Transfers: s.Transfers, Markers: s.Markers}
	part.FirstNS = fromNS
	part.LastNS = toNS
	part.WallNS = toNS - fromNS
	return part, err
}

func (s *scan) startRules() error {
	for _, r := range rules {
		s.watchers = append(s.watchers, r.start(s))
	}
	return nil
}

func (s *scan) total() error {
	for _, key := range s.devices.keys {
		if d := s.devices.at(key); d.FirstNS != trace.Null {
			s.Devices = append(s.Devices, d.Device)
		}
	}
	if s.LastNS == trace.Null {
		s.FirstNS = trace.Null
	}
	s.WallNS = max(s.t.MetaInt(trace.MetaDurationNS), trace.Duration(s.FirstNS, s.LastNS))
	slices.SortStableFunc(s.InFlight, func(a, b Unfinished) int { return cmp.Compare(a.SinceNS, b.SinceNS) })
	return nil
}

// partsOf lists a table's blocks, each with the function that reads it into visit.
func partsOf[T any](s *scan, table *trace.Events[T], visit func(trace.Block[T]) error, columns ...string) ([]pendingPart, error) {
	parts, err := table.Parts(s.t)
	read := table.PartReader(s.t, columns...)
	var pending []pendingPart
	for _, part := range parts {
		if part.FirstStartNS != trace.Null {
			s.FirstNS = min(s.FirstNS, part.FirstStartNS)
			s.LastNS = max(s.LastNS, part.LastStartNS, part.LastEndNS)
		}
		pending = append(pending, pendingPart{part.FirstStartNS, func() error {
			b, err := read(part)
			err = cmp.Or(err, s.ctx.Err())
			if err != nil {
				return err
			}
			return visit(b)
		}})
	}
	return pending, err
}

type pendingPart struct {
	firstNS int64
	read    func() error
}

func (s *scan) readDeviceWork() error {
	kernels := newTally(s.t)
	transfers := newTally(s.t)
	markers := newTally(s.t)
	dispatchParts, dispatchErr := partsOf(s, trace.Dispatches, func(b trace.Block[trace.Dispatch]) error {
		s.dispatches(b.Rows, kernels)
		return nil
	}, append([]string{"process_id", "queue_id", "call_id", "queued_ns", "global_size", "local_size", "code_hash"}, dispatchColumns...)...)
	transferParts, transferErr := partsOf(s, trace.Transfers, func(b trace.Block[trace.Transfer]) error {
		s.transfers(b.Rows, transfers)
		return nil
	}, append([]string{"process_id", "queue_id", "call_id", "queued_ns"}, transferColumns...)...)
	markerParts, markerErr := partsOf(s, trace.Markers, func(b trace.Block[trace.Range]) error {
		s.markers(b.Rows, markers)
		return nil
	}, append([]string{"queue_id", "call_id", "queued_ns"}, markerColumns...)...)
	if err := cmp.Or(dispatchErr, transferErr, markerErr); err != nil {
		return err
	}
	parts := slices.Concat(dispatchParts, transferParts, markerParts)
	slices.SortStableFunc(parts, func(a, b pendingPart) int { return cmp.Compare(a.firstNS, b.firstNS) })
	for _, part := range parts {
		s.timeline.release(part.firstNS, s.work)
		if err := part.read(); err != nil {
			return err
		}
	}
	s.timeline.release(math.MaxInt64, s.work)
	s.Kernels = kernels.stats(Kernels)
	s.Transfers = transfers.stats(Transfers)
	s.Markers = markers.stats(Markers)
	return nil
}

func (s *scan) dispatches(rows []trace.Dispatch, y *tally) {
	for i := range rows {
		d := &rows[i]
		if s.within.touches(d.StartNS, d.EndNS) {
			y.dispatch(d)
		}
		if d.Status == trace.StatusUnfinished {
			s.unfinished(Kernels, d.ID, d.Process, d.Name, d.QueuedNS)
		}
		if measured(d) {
			s.timeline.add(work{Kernels, d.ID, d.Call, d.Name, d.Kind, 0, d.StartNS, d.EndNS, s.queue(d.Queue), 0})
		}
	}
	for _, w := range s.watchers {
		if w.dispatches != nil {
			w.dispatches(rows)
		}
	}
}

func (s *scan) work(ordered []work) {
	for i := range ordered {
		ordered[i].queue.device.add(&ordered[i], s.within)
	}
	if s.stepped() {
		return
	}
	for _, w := range s.watchers {
		if w.work != nil {
			w.work(ordered)
		}
	}
}

func measured(d *trace.Dispatch) bool { return d.Timing == trace.TimingMeasured || d.Timing == 0 }

func (s *scan) transfers(rows []trace.Transfer, y *tally) {
	for i := range rows {
		x := &rows[i]
		if s.within.touches(x.StartNS, x.EndNS) {
			y.transfer(x)
		}
		if x.Status == trace.StatusUnfinished {
			s.unfinished(Transfers, x.ID, x.Process, x.Kind, x.QueuedNS)
		}
		s.timeline.add(work{Transfers, x.ID, x.Call, x.Kind, x.Kind, x.Bytes, x.StartNS, x.EndNS, s.queue(x.Queue), 0})
	}
}

// markers counts a marker as work if it was queued like a command, as a command buffer is. A mere label may span
// idle time.
func (s *scan) markers(rows []trace.Range, y *tally) {
	for i := range rows {
		m := &rows[i]
		if s.within.touches(m.StartNS, m.EndNS) {
			y.marker(m)
		}
		if m.Queue != 0 && m.QueuedNS != trace.Null {
			s.timeline.add(work{Markers, m.ID, m.Call, m.Name, 0, 0, m.StartNS, m.EndNS, s.queue(m.Queue), 0})
		}
	}
}

func (s *scan) readCalls() error {
	y := newTally(s.t)
	functions := newFunctionIndex(s.t, s.apis)
	b := &callBlock{t: s.t, apis: s.apis}
	parts, err := partsOf(s, trace.Calls, func(block trace.Block[trace.Call]) error {
		b.Block, b.functions = block, b.functions[:0]
		for i := range b.Rows {
			c := &b.Rows[i]
			y.call(c, s.apis)
			if c.EndNS == trace.Null {
				s.unfinished(Calls, c.ID, c.Process, c.Name, c.StartNS)
			}
			b.functions = append(b.functions, functions.of(c))
		}
		for _, w := range s.watchers {
			if w.calls != nil {
				w.calls(b)
			}
		}
		return b.err
	})
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].read()
	}
	s.Calls = y.stats(Calls)
	return err
}

func (s *scan) unfinished(source Source, id, process trace.ID, name trace.Str, sinceNS int64) {
	s.Unfinished++
	s.inFlight[source]++
	if s.inFlight[source] <= inFlightKept {
		s.InFlight = append(s.InFlight, Unfinished{
			Table: string(source), Event: id, Process: process, Name: s.t.Text(name), SinceNS: sinceNS,
		})
	}
}
