package recorder

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// batch is a submit with its references resolved, waiting to finish.
type batch struct {
	Frame   int64
	Entries []entry
	Builds  []spool.AccelBuild
	Early   early
}

type entry struct {
	Command                    command
	Node                       trace.ID
	Parent, Segment, Counters  uint32
	Function, Detail, Pipeline trace.Str
}

var eventKinds = map[spool.CommandKind]string{
	spool.Submit: trace.EventSubmit, spool.Label: trace.EventLabel, spool.Pass: trace.EventPass, spool.Barrier: trace.EventBarrier,
}

func (p *process) readBatch(s *stream, record spool.Record) bool {
	r, raw := p.r, record.Batch()
	calledNS := r.Clock.ns(raw.Ticks)
	ready, keep := p.admit(calledNS)
	if !ready {
		return false
	}
	for i := range raw.Entries {
		if isDispatch(spool.CommandKind(raw.Entries[i].Kind)) {
			p.Dispatches++
		}
	}
	if !keep && (r.Full || raw.Untimed) {
		delete(p.Progress, raw.Number)
		p.storeBuilds(p.takeBuilds(raw.Number), nil, nil)
		return true
	}
	r.room -= int64(2 * len(raw.Entries))
	q := lookUp(p, p.Queues, raw.Queue)
	shared := command{Queue: q.ID, Clock: q.Clock, TID: s.TID, API: r.source(raw.API).API, CalledNS: calledNS}
	if raw.HasCall && record.Depth() > 0 {
		shared.Call = s.LastCalls[(record.Depth()-1)%len(s.LastCalls)]
	}
	b := &batch{Frame: int64(raw.Frame), Entries: make([]entry, len(raw.Entries)), Builds: p.takeBuilds(raw.Number)}
	for i := range raw.Entries {
		b.Entries[i] = p.resolve(&raw.Entries[i], raw.API, shared)
		b.Entries[i].Parent = min(b.Entries[i].Parent, uint32(max(0, i-1))) // a parent comes first, even in a damaged record
	}
	if keep {
		r.reserveBatch(b)
	} else {
		b.Early = s.earlyAt(record.Depth()-1, raw.HasCall && record.Depth() > 0)
	}
	switch progress := p.Progress[raw.Number]; {
	case raw.Untimed:
		p.storeBatch(b, nil)
	case progress != nil && progress.State != spool.BatchRunning:
		delete(p.Progress, raw.Number)
		p.completeBatch(b, progress)
	default:
		p.Batches[raw.Number] = b
	}
	return true
}

func (p *process) resolve(raw *spool.Entry, api spool.API, c command) entry {
	r, values := p.r, raw.Values
	of := lookUp(p, p.Pipelines, raw.Pipeline)
	e := entry{Parent: raw.Parent, Segment: raw.Segment, Counters: raw.Counters, Pipeline: of.Hash}
	c.Kind, c.Name = spool.CommandKind(raw.Kind), lookUp(p, p.Strings, raw.Name)
	if c.Kind <= spool.Barrier {
		e.Function = c.Name
	}
	switch known := values[0] != spool.Unlimited; {
	case isDispatch(c.Kind):
		c.IndexOrBytes, c.Code = int64(raw.Index), of.Code
		c.Name = cmp.Or(of.Name, c.Name)
		c.Local = r.size(of.GroupSize)
		if c.Kind == spool.Kernel {
			values = [3]uint64{values[0] * of.GroupSize[0], values[1] * of.GroupSize[1], values[2] * of.GroupSize[2]}
		}
		if known {
			c.Global = r.size(values)
		}
		e.Detail = c.Global
	case isTransfer(c.Kind):
		c.IndexOrBytes = trace.Null
		if known {
			c.IndexOrBytes = int64(values[0])
			e.Detail = r.w.Str(units.Bytes(c.IndexOrBytes))
		}
	case c.Kind == spool.Barrier && known:
		barrier := r.describeBarrier(api, values)
		c.Name, e.Detail = barrier[0], barrier[1]
	case c.Kind == spool.Pass:
		e.Detail = r.w.Str(fmt.Sprintf("%dx%d", values[0], values[1]))
	}
	e.Command = c
	return e
}

func (r *Recorder) reserveBatch(b *batch) {
	for i := range b.Entries {
		b.Entries[i].Node = trace.QueueEvents.NextID(r.w)
		r.reserve(&b.Entries[i].Command)
	}
}

func (p *process) completeBatch(b *batch, progress *spool.BatchProgress) {
	if p.keepsBatch(b, p.r.Clock.ns(progress.SeenTicks)) {
		p.storeBatch(b, progress)
	}
}

// describeBarrier returns a name made of the barrier's stages, and what else it does.
func (r *Recorder) describeBarrier(api spool.API, values [3]uint64) [2]trace.Str {
	texts, ok := r.barriers[values]
	if name := r.source(api).StageNames; !ok && name != nil {
		texts[0] = r.w.Str(name(values[0]) + " to " + name(values[1]))
		if values[2] > 0 {
			texts[1] = r.w.Str(units.Counted(int64(values[2]), "layout transition", "layout transitions"))
		}
		ensure(&r.barriers)
		r.barriers[values] = texts
	}
	return texts
}

func (p *process) readProgress(record spool.Record) bool {
	progress := record.Progress()
	seenNS := p.r.Clock.ns(progress.SeenTicks)
	if seenNS > p.r.holdNS {
		return false
	}
	b, earlier := p.Batches[progress.Number], p.Progress[progress.Number]
	switch {
	case b != nil && progress.State != spool.BatchRunning:
		delete(p.Batches, progress.Number)
		delete(p.Progress, progress.Number)
		p.completeBatch(b, &progress)
	case earlier != nil && earlier.SeenTicks > progress.SeenTicks: // what was read before is the later news
	case b != nil || !p.r.Full:
		progress.Values = slices.Clone(progress.Values)
		p.Progress[progress.Number] = &progress
	}
	return true
}

func (p *process) finishBatches() {
	for _, number := range slices.Sorted(maps.Keys(p.Batches)) {
		if b := p.Batches[number]; p.keepsBatch(b, p.lastSeenNS()) {
			p.storeBatch(b, cmp.Or(p.Progress[number], &spool.BatchProgress{}))
		}
	}
	clear(p.Batches)
	clear(p.Progress)
}

// outcome is what became of an entry.
type outcome struct {
	startNS, endNS int64
	// finished and waiting say whether some of it has ended and some has not begun; running whether some is between.
	finished, running, waiting bool
}

// placeBatch puts a batch's times on the capture's clock, all with one offset so that they keep their distances.
func (p *process) placeBatch(b *batch, progress *spool.BatchProgress) []outcome {
	stamps := progress.Values[:min(len(progress.Values), 2*len(b.Entries))]
	var span spool.Completion
	for _, stamp := range stamps {
		if ns := int64(stamp); ns != 0 {
			span.Started = min(cmp.Or(span.Started, ns), ns)
			span.Ended = max(span.Ended, ns)
		}
	}
	first := &b.Entries[0].Command
	placed := p.clock(first.Clock).place(&span, first.CalledNS, p.r.Clock.ns(progress.SeenTicks), trace.Null)
	offsetNS := placed.started - span.Started
	outcomes := make([]outcome, len(b.Entries))
	for i := range outcomes {
		o := outcome{startNS: trace.Null, endNS: trace.Null}
		if 2*i+1 < len(stamps) && stamps[2*i] != 0 && stamps[2*i+1] != 0 {
			o.startNS, o.endNS = int64(stamps[2*i])+offsetNS, int64(max(stamps[2*i], stamps[2*i+1]))+offsetNS
		}
		outcomes[i] = o
	}
	return outcomes
}

// outcomesOf gives an entry that holds others, and has no times of its own, the span and the progress of those.
func (p *process) outcomesOf(b *batch, progress *spool.BatchProgress) []outcome {
	outcomes := p.placeBatch(b, progress)
	for i := range slices.Backward(outcomes) {
		o, e := &outcomes[i], &b.Entries[i]
		if !o.finished && !o.running && !o.waiting {
			o.finished = progress.State == spool.BatchDone || e.Segment < progress.Segment || o.endNS != trace.Null
			o.running = !o.finished && e.Segment == progress.Segment
			o.waiting = !o.finished && !o.running
		}
		parent := &outcomes[e.Parent]
		parent.finished = parent.finished || o.finished
		parent.running = parent.running || o.running
		parent.waiting = parent.waiting || o.waiting
		if o.startNS != trace.Null && (parent.startNS == trace.Null || o.startNS < parent.startNS) {
			parent.startNS = o.startNS
		}
		parent.endNS = max(parent.endNS, o.endNS)
		if o.running || o.waiting {
			o.endNS = trace.Null
		}
	}
	return outcomes
}

// status does not call the work of a lost device failed: no driver says which part of it was the cause.
func (o outcome) status(state spool.BatchState) (status trace.Str, progress string) {
	switch {
	case state == spool.BatchRefused:
		return trace.StatusFailed, trace.ProgressRefused
	case o.running, o.finished && o.waiting:
		return trace.StatusUnfinished, trace.ProgressInFlight
	case o.waiting:
		return trace.StatusUnfinished, trace.ProgressNotBegun
	}
	return trace.StatusDone, trace.ProgressFinished
}

// storeBatch takes no progress for a batch that was not followed.
func (p *process) storeBatch(b *batch, progress *spool.BatchProgress) {
	if len(b.Entries) == 0 {
		return
	}
	w, known := p.r.w, cmp.Or(progress, &spool.BatchProgress{State: spool.BatchDone})
	counters := known.Values[min(len(known.Values), 2*len(b.Entries)):]
	outcomes := p.outcomesOf(b, known)
	p.storeBuilds(b.Builds, b, outcomes)
	for i, o := range outcomes {
		e := &b.Entries[i]
		c := &e.Command
		status, word := o.status(known.State)
		t := times{c.CalledNS, trace.Null, o.startNS, o.endNS}
		if c.Kind >= spool.Submit { // what holds others is not work of its own
			t.queued = trace.Null
		}
		p.store(c, t, status)
		node := trace.QueueEvent{
			ID: e.Node, Process: p.ID, Frame: b.Frame, Queue: c.Queue, Kind: kindWords[c.Kind], Name: c.Name, Command: e.Function,
			Detail: e.Detail, Row: c.ID, Pipeline: e.Pipeline, StartNS: o.startNS, EndNS: o.endNS,
		}
		if node.Kind == 0 {
			node.Kind = w.Str(eventKinds[c.Kind])
		}
		if i > 0 {
			node.Parent = b.Entries[e.Parent].Node
		}
		if progress != nil {
			node.Progress = w.Str(word)
		}
		trace.QueueEvents.Add(w, &node)
		counters = p.storeCounters(e, counters)
	}
}

func (p *process) storeCounters(e *entry, values []uint64) (rest []uint64) {
	if e.Counters == 0 || len(values) < len(spool.CounterNames[e.Counters]) {
		return values
	}
	names := spool.CounterNames[e.Counters]
	for i, name := range names {
		trace.Counters.Add(p.r.w, &trace.Counter{Dispatch: e.Command.ID, Name: p.r.w.Str(name), Value: float64(values[i])})
	}
	return values[len(names):]
}
