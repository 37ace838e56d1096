package ingest

import (
	"cmp"
	"fmt"
	"slices"

	"tracedeck/capture/trace"
)

// overlapNS is how far a command may outlast a later one of an ordered queue. Clocks jitter, and a kernel may let
// the next one start early.
const overlapNS = 1_000_000

// execution is the time of a command on an ordered queue.
type execution struct {
	startNS, endNS int64
	correlation    trace.ID
}

// doubts counts the times that cannot be true.
type doubts struct{ outOfRange, backwards, overlong int64 }

func (d doubts) describe(w *trace.Writer) {
	notice := func(count int64, format string) {
		if count > 0 {
			w.Notice(fmt.Sprintf(format, count))
		}
	}
	notice(d.outOfRange, "Imported times that are out of range, more than 146 years from their clock's zero: %d. They are NULL here.")
	notice(d.backwards, "Imported events that end before they start: %d. They are kept without an end.")
	notice(d.overlong, "Imported commands that end long after a later command of their stream, which cannot be: %d. "+
		"They are kept without an end, so no total includes their time.")
}

// Ordered says that a queue runs its commands one after another, so that a time which says otherwise is wrong.
func (b *Builder) Ordered(q *trace.Queue) *trace.Queue {
	b.queues[q.ID-1].ordered = true
	return q
}

// check forgets the times of an event that cannot be true in themselves.
func (b *Builder) check(startNS, endNS *int64) {
	b.events++
	b.Hold(eventBytes)
	*startNS, *endNS = b.inRange(*startNS), b.inRange(*endNS)
	if *endNS != trace.Null && *endNS < *startNS {
		*endNS = trace.Null
		b.doubts.backwards++
	}
}

// span checks an event's times, and makes the capture include them.
func (b *Builder) span(startNS, endNS *int64, others ...*int64) {
	b.check(startNS, endNS)
	b.Cover(*startNS)
	b.Cover(*endNS)
	b.coverAll(others...)
}

func (b *Builder) coverAll(times ...*int64) {
	for _, ns := range times {
		*ns = b.inRange(*ns)
		b.Cover(*ns)
	}
}

// command is span for a dispatch or a transfer. On an ordered queue, its times are judged once all are known.
func (b *Builder) command(queue, correlation trace.ID, startNS, endNS *int64, others ...*int64) {
	if queue == 0 || !b.queues[queue-1].ordered || *startNS == trace.Null {
		b.span(startNS, endNS, others...)
		return
	}
	b.check(startNS, endNS)
	b.coverAll(others...)
	q := b.queues[queue-1]
	q.executions = append(q.executions, execution{*startNS, *endNS, correlation})
}

// judge finds the commands of a queue that outlast a later one. Those of one call, such as a graph's, may overlap.
func (b *Builder) judge(q *queue) {
	slices.SortFunc(q.executions, func(x, y execution) int {
		return cmp.Or(cmp.Compare(x.startNS, y.startNS), cmp.Compare(y.endNS, x.endNS))
	})
	soonest := execution{endNS: maxNS} // of the later commands, the first to end
	for _, s := range slices.Backward(q.executions) {
		kept := s
		switch {
		case s.startNS == trace.Null || s.endNS == trace.Null:
		case s.endNS < soonest.endNS:
			soonest = s
		case s.endNS-soonest.endNS > overlapNS && (s.correlation == 0 || s.correlation != soonest.correlation):
			kept.endNS = trace.Null
			if soonest.correlation != 0 && s.correlation > soonest.correlation {
				kept.startNS = trace.Null // it was launched after the other, so its start is what is wrong
			}
			q.doubted[s] = kept
			b.doubts.overlong++
		}
		b.Cover(kept.startNS)
		b.Cover(kept.endNS)
	}
	q.executions = nil
}

// correct removes from a command the times that judge has doubted.
func (b *Builder) correct(queue, correlation trace.ID, startNS, endNS *int64) {
	if queue == 0 {
		return
	}
	if kept, doubted := b.queues[queue-1].doubted[execution{*startNS, *endNS, correlation}]; doubted {
		*startNS, *endNS = kept.startNS, kept.endNS
	}
}
