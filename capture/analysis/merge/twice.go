package merge

// A capture may reach a merge twice under different names: as a copy, or inside an earlier merge. Its processes give it
// away. Pids recur, above all in containers, so the events of those that look alike are compared too.

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"tracedeck/capture/trace"
)

// outline sums up the timed events of one process in one table.
type outline struct{ count, totalNS, firstNS, lastNS int64 }

func (o *outline) add(startNS, endNS int64) {
	if startNS == trace.Null {
		return
	}
	if o.count == 0 {
		o.firstNS, o.lastNS = startNS, startNS
	}
	o.count++
	o.totalNS += max(0, trace.Duration(startNS, endNS))
	o.firstNS, o.lastNS = min(o.firstNS, startNS), max(o.lastNS, startNS)
}

// fingerprint is the same for one process in every capture that holds it.
type fingerprint struct {
	trace.Process
	// Each outline counts time from its own first event, since a merge shifts it.
	tables [6]outline
}

func withoutID(p trace.Process) trace.Process {
	p.ID = 0
	return p
}

// refuseRepeats returns an error if two inputs hold the same events.
func (j Job) refuseRepeats(ctx context.Context, inputs []*input) error {
	holders := map[trace.Process]int{}
	for _, in := range inputs {
		for _, p := range in.processes {
			holders[withoutID(p)]++
		}
	}
	seen := map[fingerprint]*input{}
	for _, in := range inputs {
		suspects := map[trace.ID]*fingerprint{}
		for _, p := range in.processes {
			if holders[withoutID(p)] > 1 {
				suspects[p.ID] = &fingerprint{Process: withoutID(p)}
			}
		}
		if err := j.takeFingerprints(ctx, in.path, suspects); err != nil {
			return err
		}
		for _, found := range suspects {
			if earlier := seen[*found]; earlier != nil && earlier != in {
				return fmt.Errorf("%s already holds events of %s, which would count twice; leave one of them out", in.path, earlier.path)
			}
			if found.tables != (fingerprint{}).tables {
				seen[*found] = in
			}
		}
	}
	return nil
}

func (j Job) takeFingerprints(ctx context.Context, path string, suspects map[trace.ID]*fingerprint) error {
	if len(suspects) == 0 {
		return nil
	}
	t, err := j.Open(path)
	if err != nil {
		return err
	}
	defer t.Close()
	for table, blocks := range []iter.Seq2[[][]int64, error]{
		trace.Calls.Columns(t, "process_id", "start_ns", "end_ns"),
		trace.Dispatches.Columns(t, "process_id", "start_ns", "end_ns"),
		trace.Transfers.Columns(t, "process_id", "start_ns", "end_ns"),
		trace.Markers.Columns(t, "process_id", "start_ns", "end_ns"),
		trace.Allocations.Columns(t, "process_id", "created_ns", "freed_ns"),
		trace.CPUSamples.Columns(t, "process_id", "time_ns", "time_ns"),
	} {
		for columns, err := range blocks {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			for row, process := range columns[0] {
				if found := suspects[trace.ID(process)]; found != nil {
					found.tables[table].add(columns[1][row], columns[2][row])
				}
			}
		}
		for _, found := range suspects {
			o := &found.tables[table]
			o.firstNS, o.lastNS = 0, o.lastNS-o.firstNS
		}
	}
	return nil
}
