package timeline

import (
	"cmp"
	"context"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/trace"
	"tracedeck/ui/viewer"
	"tracedeck/ui/viewer/details"
)

// maxArrows is the most commands of one call, such as a graph's launch, that get an arrow.
const maxArrows = 48

// found is what is learnt in the background about a selected event.
type found struct {
	facts  details.Facts
	place  lanes.Place
	call   lanes.Place
	arrows []arrow
}

// inspect reads an event's facts and finds what it is linked to. Its place is looked for unless it is known.
func inspect(
	ctx context.Context, t *trace.Trace, index *lanes.Index, event viewer.Event, known lanes.Place,
) (f found, err error) {
	f.facts, err = details.Read(t, event)
	if err != nil {
		return f, err
	}
	f.place = known
	if known.Lane == nil {
		f.place = first(locate(ctx, index, event.Table, event.ID))
	}
	if f.facts.Call != 0 {
		f.call = first(locate(ctx, index, trace.Calls.Name(), f.facts.Call))
		if f.call.Lane != nil && f.place.Lane != nil {
			f.arrows = []arrow{{f.call, f.place}}
		}
	}
	if event.Table != trace.Calls.Name() || f.place.Lane == nil {
		return f, nil
	}
	commands, err := commandsOf(ctx, t, event.ID)
	for _, table := range trace.Tables() {
		for _, place := range locate(ctx, index, table.Name, commands[table.Name]...) {
			f.arrows = append(f.arrows, arrow{f.place, place})
		}
	}
	return f, err
}

func first(places []lanes.Place) lanes.Place { return append(places, lanes.Place{})[0] }

// locate returns the places of the first few of some events, in the order of time.
func locate(ctx context.Context, index *lanes.Index, table string, ids ...trace.ID) (places []lanes.Place) {
	if len(ids) == 0 {
		return nil
	}
	marks, err := index.MarkIDs(ctx, table, ids...)
	for at := (lanes.Place{}); err == nil && len(places) < min(marks.Count, maxArrows); places = append(places, at) {
		at = marks.Step(at, true)
	}
	return places
}

// commandsOf returns, by table, the ids of the work that a call put on a queue.
func commandsOf(ctx context.Context, t *trace.Trace, call trace.ID) (map[string][]trace.ID, error) {
	s := commandSearch{ctx, t, call, map[string][]trace.ID{}}
	ofRange := func(r *trace.Range) (trace.ID, trace.ID) { return r.ID, r.Call }
	return s.ids, cmp.Or(
		search(s, trace.Dispatches, func(d *trace.Dispatch) (trace.ID, trace.ID) { return d.ID, d.Call }),
		search(s, trace.Transfers, func(x *trace.Transfer) (trace.ID, trace.ID) { return x.ID, x.Call }),
		search(s, trace.Markers, ofRange), search(s, trace.Barriers, ofRange))
}

type commandSearch struct {
	ctx   context.Context
	trace *trace.Trace
	call  trace.ID
	ids   map[string][]trace.ID
}

func search[T any](s commandSearch, table *trace.Events[T], ids func(*T) (own, call trace.ID)) error {
	for block, err := range table.Blocks(s.trace, "id", "call_id") {
		err = cmp.Or(err, s.ctx.Err())
		if err != nil {
			return err
		}
		for i := range block.Rows {
			if own, call := ids(&block.Rows[i]); call == s.call {
				s.ids[table.Name()] = append(s.ids[table.Name()], own)
			}
		}
	}
	return nil
}
