package recorder

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// turnRecords is how many records a stream reads before the next has its turn.
const turnRecords = 8192

// callDepths is how deep the calls can nest that a command is told apart by.
const callDepths = 8

// stream is the state of one stream of a process. Its exported fields are part of a checkpoint.
type stream struct {
	At  spool.Position
	TID int64
	// LastCalls holds the latest call at each depth, for the commands that follow it.
	LastCalls [callDepths]trace.ID
	Ranges    []trace.Range // open, outermost first
	Saved     *savedLaunch

	reader *spool.Stream
	// skippedCalls holds the record of each of LastCalls that was not stored.
	skippedCalls [callDepths]spool.Record
	thread       *trace.Thread // stored with its first row
}

// readStream takes one turn, and reports whether there is more to read at once.
func (p *process) readStream(s *stream) (more bool) {
	for range turnRecords {
		if p.r.room <= 0 {
			return true
		}
		record := s.reader.Peek()
		if record == nil || !p.readRecord(s, record) {
			return false
		}
		s.reader.Skip()
	}
	return true
}

// readRecord reports false for a record that must wait.
func (p *process) readRecord(s *stream, record spool.Record) bool {
	switch record.Kind() {
	case spool.KindCall:
		return p.readCall(s, record)
	case spool.KindCommand:
		return p.readCommand(s, record)
	case spool.KindCompletion, spool.KindOutcome:
		return p.readCompletion(record)
	case spool.KindSpan:
		return p.readSpan(record)
	case spool.KindMarkerBegin, spool.KindMarkerEnd:
		return p.readMarker(s, record)
	case spool.KindBatch:
		return p.readBatch(s, record)
	case spool.KindProgress:
		return p.readProgress(record)
	case spool.KindFrame:
		return p.readFrame(record)
	case spool.KindAccel, spool.KindAccelBuild, spool.KindGeometry, spool.KindGeometryPiece:
		p.readAccel(record)
	case spool.KindSavedPiece, spool.KindSavedLaunch, spool.KindSavedResult:
		p.readSaved(s, record)
	case spool.KindThread:
		p.endThread(s, p.r.holdNS)
		tid, name := record.Thread()
		tid = p.progress.OuterTID(tid)
		s.TID = tid
		s.thread = &trace.Thread{Process: p.ID, TID: tid, Name: name}
	default:
		return !record.Kind().IsMemory() || p.readMemory(record)
	}
	return true
}

// admit decides about a record at a time: whether it can be dealt with now, and if so whether it is stored.
func (p *process) admit(ns int64) (ready, keep bool) {
	r := p.r
	if ns > r.holdNS {
		return false, false
	}
	if ns < r.cutoffNS || r.Full {
		return true, false
	}
	r.room--
	p.LastNS = max(p.LastNS, ns)
	r.LastNS = max(r.LastNS, ns)
	return true, true
}

// nameThread leaves out threads with no rows, such as the agent's own.
func (p *process) nameThread(s *stream) {
	if s.thread != nil {
		trace.Threads.Put(p.r.w, *s.thread)
		s.thread = nil
	}
}

func (p *process) readCall(s *stream, record spool.Record) bool {
	r := p.r
	start, end := record.Call()
	if end == 0 && !r.final && !p.dead {
		return false
	}
	last := max(r.cutoffNS, r.Clock.ns(start)) // one that never returned was still running at the cutoff
	if end != 0 {
		last = r.Clock.ns(max(start, end))
	} else if p.lastSeenNS() < r.cutoffNS {
		last = r.Clock.ns(start)
	}
	ready, keep := p.admit(last)
	depth := record.Depth() % callDepths
	s.LastCalls[depth] = 0
	s.skippedCalls[depth] = s.skippedCalls[depth][:0]
	if keep {
		p.nameThread(s)
		s.LastCalls[depth] = p.storeCall(s.TID, record)
	} else if ready {
		s.skippedCalls[depth] = append(s.skippedCalls[depth], record...)
	}
	return ready
}

func (p *process) storeCall(tid int64, record spool.Record) trace.ID {
	r := p.r
	start, end := record.Call()
	call := trace.Call{Process: p.ID, TID: tid, StartNS: r.Clock.ns(start), EndNS: trace.Null, Result: trace.Null}
	result, args := record.Result()
	f := p.function(record.Function())
	call.API, call.Name, call.ArgFormat = f.API, f.Name, f.Format
	if end != 0 {
		call.EndNS = max(call.StartNS, r.Clock.ns(end))
		call.Result, call.ResultName = result, r.resultName(f, result)
	}
	if len(args) != len(f.Verbs) {
		call.ArgFormat, args = 0, nil
	}
	r.values = r.values[:0]
	for i, arg := range args {
		switch {
		case !f.Named:
		case f.Verbs[i] == 's':
			arg = uint64(lookUp(p, p.Strings, uint32(arg)))
		case f.Verbs[i] == 'e':
			arg = uint64(r.constantName(f, arg))
		}
		r.values = append(r.values, int64(arg))
	}
	r.Counts.Calls++
	return r.w.AddCall(&call, r.values...)
}
