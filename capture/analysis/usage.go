package analysis

import (
	"math"

	"tracedeck/capture/trace"
)

type span struct{ startNS, endNS int64 }

var always = span{trace.Null, math.MaxInt64}

// touches reports whether an event lies in the span, at least in part. One without a time is only in always.
func (s span) touches(startNS, endNS int64) bool {
	return startNS <= s.endNS && max(startNS, endNS) >= s.startNS
}

// overlap is how much of the time between two moments lies in the span.
func (s span) overlap(fromNS, toNS int64) int64 {
	fromNS, toNS = max(fromNS, s.startNS), min(toNS, s.endNS)
	if toNS <= fromNS {
		return 0
	}
	return toNS - fromNS
}

// work is a stretch of time that a device spent on one event.
type work struct {
	source         Source
	id, call       trace.ID
	name, kind     trace.Str
	bytes          int64
	startNS, endNS int64
	queue          *queueInfo
	// idleNS is how long the device is known to have been idle when the work started.
	idleNS int64
}

// overheadNS is the part of the gap before the work that issuing it can account for. A longer gap has another cause,
// such as a kernel's first compilation.
func (w *work) overheadNS() int64 {
	const longestNS = 500_000
	return min(w.idleNS, longestNS)
}

// device is a Device while its work is added up.
type device struct {
	Device
	processes map[trace.ID]bool
	// run and recordedUntilNS are the latest of the queues that have given it work.
	run, recordedUntilNS int64
	// blind has the stretches still ahead in which it may have run dispatches that have no times, by their starts.
	blind []span
}

// add counts the part within a span of the next work, and of the gap before it.
func (d *device) add(w *work, within span) {
	if d.FirstNS == trace.Null {
		d.FirstNS, d.LastNS = w.startNS, w.startNS
	}
	q := w.queue
	nextCapture := q.recorded.startNS > d.recordedUntilNS
	if nextCapture {
		d.run = q.run // each capture counts its runs from 0
	}
	switch {
	case w.startNS <= d.LastNS:
	case q.run > d.run, nextCapture:
	case d.blindUntil(w.startNS):
		d.UnknownNS += within.overlap(d.LastNS, w.startNS)
	default:
		w.idleNS = w.startNS - d.LastNS
		d.IdleNS += within.overlap(d.LastNS, w.startNS)
	}
	d.BusyNS += within.overlap(max(w.startNS, d.LastNS), w.endNS)
	d.LastNS = max(d.LastNS, w.endNS)
	d.run, d.recordedUntilNS = max(d.run, q.run), max(d.recordedUntilNS, q.recorded.endNS)
}

// blindUntil reports whether a blind stretch touches the gap from the last work to a moment.
func (d *device) blindUntil(ns int64) bool {
	for len(d.blind) > 0 && d.blind[0].endNS <= d.LastNS {
		d.blind = d.blind[1:]
	}
	return len(d.blind) > 0 && d.blind[0].startNS < ns
}
