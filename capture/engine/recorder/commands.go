package recorder

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// command is a command with its references resolved, waiting for its completion.
type command struct {
	Kind                           spool.CommandKind
	ID, Call, Queue, Resources     trace.ID
	Clock                          uint64
	Replayed, Simulated            bool
	TID, IndexOrBytes, CalledNS    int64
	API, Name, Code, Global, Local trace.Str
	Early                          early
}

var kindWords = map[spool.CommandKind]trace.Str{
	spool.Kernel: trace.KindKernel, spool.Draw: trace.KindDraw, spool.TraceRays: trace.KindTraceRays,
	spool.ASBuild: trace.KindASBuild, spool.Upload: trace.KindUpload, spool.Download: trace.KindDownload,
	spool.Copy: trace.KindCopy, spool.Fill: trace.KindFill, spool.Map: trace.KindMap,
}

func isDispatch(kind spool.CommandKind) bool { return kind <= spool.ASBuild }
func isTransfer(kind spool.CommandKind) bool { return kind >= spool.Upload && kind <= spool.Map }

func (p *process) readCommand(s *stream, record spool.Record) bool {
	r := p.r
	raw := record.Command()
	ready, keep := p.admit(r.Clock.ns(raw.After))
	if !ready {
		return false
	}
	if isDispatch(raw.Kind) {
		p.Dispatches++
	}
	if !keep && (r.Full || raw.Untimed) {
		delete(p.Completions, raw.Number)
		return true
	}
	q := lookUp(p, p.Queues, raw.Queue)
	c := command{
		Kind: raw.Kind, Queue: q.ID, Clock: q.Clock, TID: s.TID, IndexOrBytes: int64(raw.IndexOrBytes),
		API: r.source(raw.API).API, Name: lookUp(p, p.Strings, raw.Name), Code: lookUp(p, p.Codes, raw.Code),
		Global: r.size(raw.Global), Local: r.size(raw.Local), CalledNS: r.Clock.ns(raw.Before),
	}
	if raw.IndexOrBytes == spool.Unlimited {
		c.IndexOrBytes = trace.Null
	}
	if raw.HasCall {
		c.Call = s.LastCalls[record.Depth()%len(s.LastCalls)]
	}
	c.Simulated = q.Device == trace.Simulator
	if keep {
		r.reserve(&c)
	} else {
		c.Early = s.earlyAt(record.Depth(), raw.HasCall)
	}
	if keep && s.Saved != nil {
		p.storeSaved(s.Saved, &c)
	}
	if done, ok := p.Completions[raw.Number]; ok {
		delete(p.Completions, raw.Number)
		p.complete(&c, &done)
	} else if raw.Untimed {
		p.store(&c, noTimes, trace.StatusDone)
	} else {
		p.Commands[raw.Number] = c
	}
	return true
}

// reserve gives a command its id as it is read, so that ids follow the order of submission, not of completion.
func (r *Recorder) reserve(c *command) {
	switch {
	case isDispatch(c.Kind):
		c.ID = trace.Dispatches.NextID(r.w)
		r.Counts.Dispatches++
	case isTransfer(c.Kind):
		c.ID = trace.Transfers.NextID(r.w)
		r.Counts.Transfers++
	default:
		c.ID = rangeTable(c.Kind).NextID(r.w)
		r.Counts.Others++
	}
}

func (r *Recorder) size(items [3]uint64) trace.Str {
	s, ok := r.sizes[items]
	if !ok && items != [3]uint64{} {
		s = r.w.Str(trace.Size(items[0], items[1], items[2]))
		r.sizes[items] = s
	}
	return s
}

func (p *process) readCompletion(record spool.Record) bool {
	done := record.Completion()
	seenNS := p.r.Clock.ns(done.SeenTicks)
	if seenNS > p.r.holdNS {
		return false
	}
	if c, ok := p.Commands[done.Number]; ok {
		delete(p.Commands, done.Number)
		p.complete(&c, &done)
	} else if !p.r.Full {
		p.Completions[done.Number] = done
	}
	return true
}

func (p *process) complete(c *command, done *spool.Completion) {
	seenNS := p.r.Clock.ns(done.SeenTicks)
	if !p.keepsCommand(c, seenNS) {
		return
	}
	if done.Outcome != nil && !p.amend(c, done.Outcome) {
		return
	}
	if done.Outcome != nil && done.Outcome.CutShort {
		p.store(c, noTimes, trace.StatusUnfinished)
		return
	}
	if done.Failed {
		p.store(c, noTimes, trace.StatusFailed)
		return
	}
	p.store(c, p.clock(c.Clock).place(done, c.CalledNS, seenNS, -p.r.Clock.OriginNS), trace.StatusDone)
}

func (p *process) clock(id uint64) *deviceClock {
	if p.Clocks[id] == nil {
		p.Clocks[id] = &deviceClock{}
	}
	return p.Clocks[id]
}

func rangeTable(kind spool.CommandKind) *trace.Events[trace.Range] {
	if kind == spool.Barrier {
		return trace.Barriers
	}
	return trace.Markers
}

func (p *process) store(c *command, t times, status trace.Str) {
	w := p.r.w
	if c.Simulated && !isDispatch(c.Kind) { // only a dispatch's time can be marked as simulated
		t = noTimes
	}
	p.LastNS = max(p.LastNS, t.ended)
	p.r.LastNS = max(p.r.LastNS, t.ended)
	switch {
	case isDispatch(c.Kind):
		trace.Dispatches.Add(w, &trace.Dispatch{
			ID: c.ID, Process: p.ID, Index: c.IndexOrBytes, API: c.API, Queue: c.Queue, Call: c.Call,
			Kind: kindWords[c.Kind], Name: c.Name, GlobalSize: c.Global, LocalSize: c.Local, CodeHash: c.Code, Resources: c.Resources,
			QueuedNS: t.queued, SubmitNS: t.submitted, StartNS: t.started, EndNS: t.ended, Status: status, Timing: c.timing(t),
		})
	case isTransfer(c.Kind):
		trace.Transfers.Add(w, &trace.Transfer{
			ID: c.ID, Process: p.ID, API: c.API, Queue: c.Queue, Call: c.Call, Kind: kindWords[c.Kind], Name: c.Name,
			Bytes: c.IndexOrBytes, QueuedNS: t.queued, SubmitNS: t.submitted, StartNS: t.started, EndNS: t.ended, Status: status,
		})
	default:
		rangeTable(c.Kind).Add(w, &trace.Range{
			ID: c.ID, Process: p.ID, TID: c.TID, Queue: c.Queue, Call: c.Call, Name: c.Name,
			QueuedNS: t.queued, SubmitNS: t.submitted, StartNS: t.started, EndNS: t.ended, Status: status,
		})
	}
}

// timing says what kind of time a dispatch has, if any.
func (c *command) timing(t times) trace.Str {
	switch {
	case c.Replayed:
		return trace.TimingReplayed
	case c.Simulated:
		return trace.TimingSimulated
	case t.started != trace.Null:
		return trace.TimingMeasured
	}
	return 0
}
