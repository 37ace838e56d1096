// Package frames reads what APIs with command buffers add to a capture: frames, the tree of each queue's events,
// barriers and pipelines, and how far unfinished work had come. Reports and the Frames view share it.
package frames

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tracedeck/capture/trace"
)

// Frame is a frame with the work that was submitted during it.
type Frame struct {
	trace.Frame
	// DeviceNS sums the spans of its submits, and is trace.Null when none was timed.
	DeviceNS, Submits, Dispatches int64
	// Scope selects its events.
	Scope Scope
}

// Scope selects queue events. The zero value is all of them.
type Scope struct {
	// Process, if set, selects the events of its frame Index.
	Process trace.ID
	Index   int64
	// FromNS and ToNS, if they differ, select the events that run between them.
	FromNS, ToNS int64
}

func (s Scope) holds(e *trace.QueueEvent) bool {
	if s.Process != 0 {
		return e.Process == s.Process && e.Frame == s.Index
	}
	return s.FromNS == s.ToNS || e.StartNS != trace.Null && e.StartNS < s.ToNS && (e.EndNS > s.FromNS || e.EndNS == trace.Null)
}

func each(ctx context.Context, t *trace.Trace, s Scope, visit func(*trace.QueueEvent), columns ...string) error {
	if len(columns) > 0 {
		columns = append(columns, "process_id", "frame", "start_ns", "end_ns")
	}
	blocks := trace.QueueEvents.Blocks(t, columns...)
	if s.FromNS != s.ToNS {
		blocks = trace.QueueEvents.BlocksBetween(t, s.FromNS, s.ToNS, columns...)
	}
	for block, err := range blocks {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return err
		}
		for i := range block.Rows {
			if s.holds(&block.Rows[i]) {
				visit(&block.Rows[i])
			}
		}
	}
	return nil
}

// IsDispatch reports whether an event's row is among the dispatches.
func IsDispatch(e *trace.QueueEvent) bool {
	return e.Kind >= trace.KindKernel && e.Kind <= trace.KindASBuild
}

// TableOf names the table that has an event's row.
func TableOf(t *trace.Trace, e *trace.QueueEvent) string {
	switch {
	case IsDispatch(e):
		return trace.Dispatches.Name()
	case e.Kind >= trace.KindUpload && e.Kind <= trace.KindMap:
		return trace.Transfers.Name()
	case t.Text(e.Kind) == trace.EventBarrier:
		return trace.Barriers.Name()
	}
	return trace.Markers.Name()
}

// Read returns the frames by process and number.
func Read(ctx context.Context, t *trace.Trace) ([]Frame, error) {
	rows, err := trace.Frames.All(t)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b trace.Frame) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Index, b.Index))
	})
	frames := make([]Frame, len(rows))
	byKey := map[Scope]*Frame{}
	untimed := map[*Frame]bool{}
	for i, row := range rows {
		key := Scope{Process: row.Process, Index: row.Index}
		frames[i], byKey[key] = Frame{Frame: row, DeviceNS: trace.Null, Scope: key}, &frames[i]
		frames[i].Scope.FromNS, frames[i].Scope.ToNS = row.StartNS, row.EndNS
	}
	err = each(ctx, t, Scope{}, func(e *trace.QueueEvent) {
		if f := byKey[Scope{Process: e.Process, Index: e.Frame}]; f != nil && !f.add(e) {
			untimed[f] = true
		}
	}, "parent_id", "kind")
	for f := range untimed { // its events cannot all be found by their times
		f.Scope.FromNS, f.Scope.ToNS = 0, 0
	}
	return frames, err
}

func (f *Frame) add(e *trace.QueueEvent) (timed bool) {
	if IsDispatch(e) {
		f.Dispatches++
	}
	ns := trace.Duration(e.StartNS, e.EndNS)
	if e.Parent == 0 {
		f.Submits++
	}
	if e.Parent == 0 && ns != trace.Null {
		f.DeviceNS = max(f.DeviceNS, 0) + ns
		f.Scope.FromNS = min(f.Scope.FromNS, e.StartNS)
		f.Scope.ToNS = max(f.Scope.ToNS, e.EndNS+1)
	}
	return ns != trace.Null
}

// Times returns each frame's length.
func Times(frames []Frame) []int64 {
	times := make([]int64, len(frames))
	for i := range frames {
		times[i] = trace.Duration(frames[i].StartNS, frames[i].EndNS)
	}
	return times
}

// Percentiles sums up the lengths of some frames. Each is the length of one of them, by nearest rank.
type Percentiles struct{ MedianNS, P95NS, P99NS, MaxNS int64 }

// Spread needs at least one frame.
func Spread(frames []Frame) Percentiles {
	times := Times(frames)
	slices.Sort(times)
	rank := func(percent int) int64 { return times[(len(times)*percent+99)/100-1] }
	return Percentiles{rank(50), rank(95), rank(99), rank(100)}
}

// Node is an event in a tree that is flattened, parents first.
type Node struct {
	trace.QueueEvent
	Depth int
}

// Tree returns the first events of a scope, at most limit of them, and how many there are in all.
func Tree(ctx context.Context, t *trace.Trace, s Scope, limit int) (nodes []Node, total int, err error) {
	byID := func(a, b Node) int { return cmp.Compare(a.ID, b.ID) }
	last := trace.ID(math.MaxInt64)
	err = each(ctx, t, s, func(e *trace.QueueEvent) {
		total++
		if e.ID > last {
			return
		}
		nodes = append(nodes, Node{QueueEvent: *e})
		if len(nodes)/2 >= limit {
			slices.SortFunc(nodes, byID)
			nodes, last = nodes[:limit], nodes[limit-1].ID
		}
	})
	return arrange(nodes)[:min(len(nodes), limit)], total, err
}

func arrange(nodes []Node) []Node {
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	var path []trace.ID
	for i := range nodes {
		path = append(path[:slices.Index(path, nodes[i].Parent)+1], nodes[i].ID)
		nodes[i].Depth = len(path) - 1
	}
	return nodes
}

// Expensive returns the longest commands of a scope, at most limit of them.
func Expensive(ctx context.Context, t *trace.Trace, s Scope, limit int) ([]trace.QueueEvent, error) {
	var found []trace.QueueEvent
	var leastNS int64
	trim := func() {
		slices.SortStableFunc(found, func(a, b trace.QueueEvent) int { return cmp.Compare(b.EndNS-b.StartNS, a.EndNS-a.StartNS) })
		if len(found) > limit {
			found, leastNS = found[:limit], found[limit].EndNS-found[limit].StartNS
		}
	}
	err := each(ctx, t, s, func(e *trace.QueueEvent) {
		if e.Command != 0 && trace.Duration(e.StartNS, e.EndNS) >= leastNS {
			found = append(found, *e)
			if len(found) > 2*limit {
				trim()
			}
		}
	})
	trim()
	return found, err
}

// Unfinished returns the trees of the submits that had not finished when the capture ended. Of their commands it
// keeps only those that were in flight.
func Unfinished(ctx context.Context, t *trace.Trace) ([]Node, error) {
	if lo, hi, err := trace.QueueEvents.Bounds(t, "progress"); err != nil || lo == hi && t.Text(trace.Str(lo)) == trace.ProgressFinished {
		return nil, err // so that the summary of a sound capture reads no events
	}
	open := map[trace.ID]bool{}
	err := each(ctx, t, Scope{}, func(e *trace.QueueEvent) {
		if e.Parent == 0 && e.Progress != 0 && t.Text(e.Progress) != trace.ProgressFinished {
			open[e.ID] = true
		}
	}, "id", "parent_id", "progress")
	if err != nil || len(open) == 0 {
		return nil, err
	}
	var nodes []Node
	err = each(ctx, t, Scope{}, func(e *trace.QueueEvent) {
		if !open[e.ID] && !open[e.Parent] {
			return
		}
		open[e.ID] = e.Command == 0
		if e.Command == 0 || t.Text(e.Progress) == trace.ProgressInFlight {
			nodes = append(nodes, Node{QueueEvent: *e})
		}
	})
	return arrange(nodes), err
}
