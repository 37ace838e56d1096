package profile

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"tracedeck/capture/trace"
)

// Cost is a number of samples and how much of their event they stand for. Shares go by weight, because the kernel
// varies the distance between samples to keep their rate.
type Cost struct {
	Samples, Weight int64
}

// Add adds another cost.
func (c *Cost) Add(other Cost) {
	c.Samples += other.Samples
	c.Weight += other.Weight
}

// Share is the cost's part of a whole, from 0 to 1.
func (c Cost) Share(whole Cost) float64 {
	if whole.Weight == 0 {
		return 0
	}
	return float64(c.Weight) / float64(whole.Weight)
}

func heavierFirst(a, b Cost) int { return cmp.Compare(b.Weight, a.Weight) }

// ThreadID identifies a thread within a capture.
type ThreadID struct {
	Process trace.ID
	TID     int64
}

// Filter selects samples. The zero value selects all of the first event.
type Filter struct {
	Event trace.ID
	// Thread is a thread or, with a TID of 0, a process.
	Thread ThreadID
	// The range of time applies when it is not empty.
	FromNS, ToNS int64
}

func (f *Filter) hasRange() bool { return f.ToNS > f.FromNS }

func (f *Filter) admits(process trace.ID, tid int64) bool {
	return (f.Thread.Process == 0 || f.Thread.Process == process) && (f.Thread.TID == 0 || f.Thread.TID == tid)
}

// Tally is the samples that pass a filter, summed by stack.
type Tally struct {
	*Profile
	Filter   Filter
	Total    Cost
	byStack  []Cost
	byThread map[ThreadID]*Cost
}

// each visits the rows of a table until the context ends.
func each[T any](ctx context.Context, t *trace.Trace, table *trace.Events[T], visit func(*T)) error {
	for block, err := range table.Blocks(t) {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return err
		}
		for i := range block.Rows {
			visit(&block.Rows[i])
		}
	}
	return nil
}

// Tally sums the samples that pass a filter.
func (p *Profile) Tally(ctx context.Context, f Filter) (*Tally, error) {
	t := &Tally{Profile: p, Filter: f, byStack: make([]Cost, len(p.stacks)), byThread: map[ThreadID]*Cost{}}
	event := p.Event(f.Event).ID
	var thread ThreadID
	var threadCost *Cost
	err := each(ctx, p.Trace, trace.CPUSamples, func(s *trace.CPUSample) {
		if s.Event != event || !f.admits(s.Process, s.TID) || !within(s.Stack, p.stacks) ||
			f.hasRange() && (s.TimeNS < f.FromNS || s.TimeNS >= f.ToNS) {
			return
		}
		if id := (ThreadID{s.Process, s.TID}); id != thread || threadCost == nil {
			thread, threadCost = id, t.byThread[id]
			if threadCost == nil {
				threadCost = new(Cost)
				t.byThread[id] = threadCost
			}
		}
		cost := Cost{s.Samples, s.Weight}
		t.byStack[s.Stack].Add(cost)
		threadCost.Add(cost)
		t.Total.Add(cost)
	})
	return t, err
}

// Address is the cost of the samples that were taken at one location.
type Address struct {
	*Location
	Self, Total Cost
}

// Addresses lists the locations that are on any stack. A total counts a sample again for each turn of a recursion.
func (t *Tally) Addresses() []Address {
	all := make([]Address, len(t.Locations))
	for id, total := range t.totalsByStack() {
		if location := t.stacks[id].location; id > 0 && total.Samples > 0 {
			all[location].Location = &t.Locations[location]
			all[location].Self.Add(t.byStack[id])
			all[location].Total.Add(total)
		}
	}
	return slices.DeleteFunc(all, func(a Address) bool { return a.Location == nil })
}

func (t *Tally) totalsByStack() []Cost {
	totals := slices.Clone(t.byStack)
	for id := len(totals) - 1; id > 0; id-- {
		totals[t.stacks[id].parent].Add(totals[id])
	}
	return totals
}

// Stacks yields each stack that has samples.
func (t *Tally) Stacks() iter.Seq2[trace.ID, Cost] {
	return func(yield func(trace.ID, Cost) bool) {
		for id, cost := range t.byStack {
			if cost.Samples > 0 && !yield(trace.ID(id), cost) {
				return
			}
		}
	}
}
