package analysis

// A process numbers its dispatches as it makes them, whether or not they are recorded and timed. So where two timed
// ones are not neighbours in that order, its devices did work between them that the capture cannot place.

import (
	"cmp"
	"math"
	"slices"

	"tracedeck/capture/trace"
)

// streak is timed dispatches with consecutive indices, from the start of the first to the end of the last.
type streak struct {
	lo, hi int64
	span
}

// dispatchCount is what a first look at a process's dispatches finds.
type dispatchCount struct {
	// lo and hi bound the indices of the numbered ones.
	numbered, lo, hi int64
	streaks          []streak
	joinAt           int
	// all counts the dispatches, and untimed those without a measured time, of which queued bounds the launches.
	all, untimed int64
	queued       span
}

func (c *dispatchCount) add(d *trace.Dispatch) {
	if c.all == 0 {
		c.lo = math.MaxInt64
		c.hi = trace.Null
		c.queued = span{math.MaxInt64, trace.Null}
	}
	c.all++
	if d.Index != trace.Null {
		c.numbered++
		c.lo = min(c.lo, d.Index)
		c.hi = max(c.hi, d.Index)
	}
	if !measured(d) || trace.Duration(d.StartNS, d.EndNS) < 0 {
		c.untimed++
		if ns := max(d.QueuedNS, d.StartNS); ns != trace.Null {
			c.queued = span{min(c.queued.startNS, ns), max(c.queued.endNS, ns)}
		}
		return
	}
	if d.Index != trace.Null {
		c.extend(streak{d.Index, d.Index, span{d.StartNS, d.EndNS}})
	}
	if len(c.streaks) > c.joinAt {
		c.join()
	}
}

func (c *dispatchCount) extend(next streak) {
	last := len(c.streaks) - 1
	if last < 0 || next.lo < c.streaks[last].lo || next.lo > c.streaks[last].hi+1 {
		c.streaks = append(c.streaks, next)
	} else if next.hi > c.streaks[last].hi {
		c.streaks[last].hi, c.streaks[last].endNS = next.hi, next.endNS
	}
}

// join sorts the streaks and joins neighbours, which several threads store out of order.
func (c *dispatchCount) join() {
	const slack = 1 << 10
	all := c.streaks
	slices.SortFunc(all, func(a, b streak) int { return cmp.Compare(a.lo, b.lo) })
	c.streaks = all[:0]
	for _, next := range all {
		c.extend(next)
	}
	c.joinAt = 2*len(c.streaks) + slack
}

// blind returns the stretches in which the dispatches without times may have run.
func (c *dispatchCount) blind() (stretches []span) {
	c.join()
	// A launch at the very end of a piece of work belongs to the gap that follows.
	edges := span{c.queued.startNS, c.queued.endNS + 1}
	if len(c.streaks) == 0 {
		return []span{edges}
	}
	if first := c.streaks[0]; first.lo > c.lo {
		stretches = append(stretches, span{min(edges.startNS, first.startNS-1), first.startNS})
	}
	for i, next := range c.streaks[1:] {
		stretches = append(stretches, span{c.streaks[i].endNS, next.startNS})
	}
	if last := c.streaks[len(c.streaks)-1]; last.hi < c.hi {
		stretches = append(stretches, span{last.endNS, max(edges.endNS, last.endNS+1)})
	}
	return stretches
}

// findBlindStretches counts the dispatches that are missing, and tells each device when it may have run them.
func (s *scan) findBlindStretches() error {
	err := visitRows(s.ctx, trace.Dispatches.Blocks(s.t, "process_id", "idx", "timing", "queued_ns", "start_ns", "end_ns"),
		func(d *trace.Dispatch) { s.dispatchCounts.at(d.Process).add(d) })
	blind := map[trace.ID][]span{}
	for process, c := range s.dispatchCounts.values {
		if c.numbered > 0 {
			s.Unrecorded += max(0, c.hi-c.lo+1-c.numbered)
		}
		blind[process] = c.blind()
	}
	for _, d := range s.devices.values {
		for process := range d.processes {
			d.blind = append(d.blind, blind[process]...)
		}
		slices.SortFunc(d.blind, func(a, b span) int { return cmp.Compare(a.startNS, b.startNS) })
	}
	return err
}
