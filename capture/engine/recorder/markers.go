package recorder

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// A marker on a host thread comes as a begin and an end, which nest, or whole, as a span.

func (p *process) readMarker(s *stream, record spool.Record) bool {
	ticks, name := record.Marker()
	ns := p.r.Clock.ns(ticks)
	ready, keep := p.admit(ns)
	if !ready {
		return false
	}
	if record.Kind() == spool.KindMarkerBegin {
		p.beginRange(s, name, ns)
	} else if len(s.Ranges) > 0 {
		p.endRange(s, ns, keep)
	}
	return true
}

// beginRange gives no name to a range that begins past the size limit, so that it is never stored.
func (p *process) beginRange(s *stream, name string, ns int64) {
	row := trace.Markers.Blank()
	row.Process, row.TID, row.StartNS, row.Status = p.ID, s.TID, ns, trace.StatusUnfinished
	if !p.r.Full {
		row.Name = p.r.w.Str(name)
	}
	s.Ranges = append(s.Ranges, row)
}

func (p *process) endRange(s *stream, ns int64, keep bool) {
	last := len(s.Ranges) - 1
	row := s.Ranges[last]
	s.Ranges = s.Ranges[:last]
	row.EndNS, row.Status = ns, trace.StatusDone
	beganWithinLimit := p.r.Full && row.Name != 0
	if keep || beganWithinLimit {
		p.storeRange(s, &row)
	}
}

func (p *process) storeRange(s *stream, row *trace.Range) {
	p.nameThread(s)
	trace.Markers.Add(p.r.w, row)
	p.r.Counts.Others++
}

// endThread stores the ranges that a thread left open, unless it had ended by the cutoff.
func (p *process) endThread(s *stream, untilNS int64) {
	for i := range s.Ranges {
		if s.Ranges[i].Name != 0 && untilNS > p.r.cutoffNS {
			p.storeRange(s, &s.Ranges[i])
		}
	}
	s.Ranges = nil
}

func (p *process) readSpan(record spool.Record) bool {
	start, end, tid, name := record.Span()
	row := trace.Markers.Blank()
	row.Process, row.TID, row.StartNS, row.Status = p.ID, p.progress.OuterTID(tid), p.r.Clock.ns(start), trace.StatusUnfinished
	lastNS := max(row.StartNS, min(p.r.cutoffNS, p.lastSeenNS()))
	if end != 0 {
		lastNS = p.r.Clock.ns(end)
		row.EndNS, row.Status = lastNS, trace.StatusDone
	}
	ready, keep := p.admit(lastNS)
	if keep {
		row.Name = p.r.w.Str(name)
		trace.Markers.Add(p.r.w, &row)
		p.r.Counts.Others++
	}
	return ready
}
