package ingest

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"tracedeck/capture/trace"
)

// finishShare is the progress reached when Finish returns. Working out the summaries takes the rest.
const finishShare = 0.9

// link ties a tool's correlation number to a call.
type link struct{ correlation, call trace.ID }

// dispatchOrder holds what decides a dispatch's number.
type dispatchOrder struct {
	order, startNS int64
	dispatch       trace.ID
}

// Events returns the number of events added so far.
func (b *Builder) Events() int64 { return b.events }

// Finish writes everything that was added, with times that count from the earliest.
func (b *Builder) Finish() error {
	w := b.Writer
	for _, p := range b.processes {
		trace.Processes.Put(w, p.Process)
		slices.SortFunc(p.links, func(x, y link) int {
			return cmp.Or(cmp.Compare(x.correlation, y.correlation), cmp.Compare(x.call, y.call))
		})
		slices.SortStableFunc(p.launches, func(x, y launch) int { return cmp.Compare(x.correlation, y.correlation) })
	}
	for _, q := range b.queues {
		b.judge(q)
	}
	if len(b.processes) > 0 {
		b.SetMeta(trace.MetaApplication, b.processes[0].Name)
		b.SetMeta(trace.MetaHost, b.processes[0].Host)
	}
	w.SetMeta(trace.MetaDropped, "") // the other tool does not say
	for _, key := range slices.Sorted(maps.Keys(b.meta)) {
		w.SetMeta(key, b.meta[key])
	}
	if err := b.judgeDamage(); err != nil {
		return err
	}
	if b.anchorNS != 0 && b.clocks[0].used {
		b.clocks.align(b.anchorNS)
	}
	b.clocks.describe(w)
	b.doubts.describe(w)
	b.writeEvents()
	b.writeQueues()
	return errors.Join(b.Close(), b.report(finishShare))
}

func (b *Builder) writeEvents() {
	w, written := b.Writer, int64(0)
	proceed := func() bool {
		written++
		return written%spillRows != 0 || b.report(readShare+(finishShare-readShare)*float64(written)/float64(b.events)) == nil
	}
	var values []int64
	drain(&b.calls, proceed, func(call *trace.Call) {
		b.clocks.shift(&call.StartNS, &call.EndNS)
		values = values[:0]
		if call.ArgFormat != 0 {
			for range b.nextArgValue() {
				values = append(values, b.nextArgValue())
			}
		}
		w.AddCall(call, values...)
	})
	indexes := b.numberDispatches()
	drain(&b.dispatches, proceed, func(d *trace.Dispatch) {
		b.correct(d.Queue, d.Call, &d.StartNS, &d.EndNS)
		b.completeDispatch(d)
		b.clocks.shift(&d.QueuedNS, &d.SubmitNS, &d.StartNS, &d.EndNS)
		d.Call = b.callOf(d.Process, d.Call)
		if d.Index == trace.Null {
			d.Index = indexes[d.ID]
		}
		trace.Dispatches.Add(w, d)
	})
	drain(&b.transfers, proceed, func(t *trace.Transfer) {
		b.correct(t.Queue, t.Call, &t.StartNS, &t.EndNS)
		b.completeTransfer(t)
		b.clocks.shift(&t.QueuedNS, &t.SubmitNS, &t.StartNS, &t.EndNS)
		t.Call = b.callOf(t.Process, t.Call)
		trace.Transfers.Add(w, t)
	})
	into := func(table *trace.Events[trace.Range]) func(*trace.Range) {
		return func(r *trace.Range) {
			b.clocks.shift(&r.QueuedNS, &r.SubmitNS, &r.StartNS, &r.EndNS)
			r.Call = b.callOf(r.Process, r.Call)
			table.Add(w, r)
		}
	}
	drain(&b.markers, proceed, into(trace.Markers))
	drain(&b.barriers, proceed, into(trace.Barriers))
	drain(&b.frames, proceed, func(f *trace.Frame) {
		b.clocks.shift(&f.StartNS, &f.EndNS)
		trace.Frames.Add(w, f)
	})
	drain(&b.sensors, proceed, func(s *trace.Sensor) {
		b.clocks.shift(&s.TimeNS)
		trace.Sensors.Add(w, s)
	})
}

func drain[T any](rows *spill[T], proceed func() bool, write func(*T)) {
	for row := rows.take(); row != nil && proceed(); row = rows.take() {
		write(row)
	}
}

func (b *Builder) nextArgValue() int64 {
	if value := b.argValues.take(); value != nil {
		return *value
	}
	return 0 // the file failed, which Close reports
}

// callOf returns a process's first call with a correlation number, or NULL.
func (b *Builder) callOf(process, correlation trace.ID) trace.ID {
	if correlation == 0 {
		return 0
	}
	links := b.processes[process-1].links
	at, found := slices.BinarySearchFunc(links, correlation, func(l link, c trace.ID) int { return cmp.Compare(l.correlation, c) })
	if !found {
		return 0
	}
	return links[at].call
}

// numberDispatches returns the index of each dispatch that came without one, by id.
func (b *Builder) numberDispatches() []int64 {
	var last trace.ID
	for _, p := range b.processes {
		if len(p.orders) > 0 {
			last = max(last, p.orders[len(p.orders)-1].dispatch)
		}
	}
	indexes := make([]int64, last+1)
	for _, p := range b.processes {
		slices.SortFunc(p.orders, func(x, y dispatchOrder) int {
			return cmp.Or(cmp.Compare(x.order, y.order), cmp.Compare(x.startNS, y.startNS), cmp.Compare(x.dispatch, y.dispatch))
		})
		for index, t := range p.orders {
			indexes[t.dispatch] = int64(index)
		}
		p.orders = nil
	}
	return indexes
}
