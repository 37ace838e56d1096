package lanes

import (
	"cmp"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
)

// lastTime returns when the recording ended, which is where unfinished events stop.
func lastTime(t *trace.Trace) (int64, error) {
	last := t.MetaInt(trace.MetaDurationNS)
	for _, bounds := range []func(*trace.Trace, string) (int64, int64, error){
		trace.Calls.Bounds, trace.Dispatches.Bounds, trace.Transfers.Bounds, trace.Markers.Bounds, trace.Barriers.Bounds,
	} {
		for _, column := range []string{"start_ns", "end_ns"} {
			_, hi, err := bounds(t, column)
			if err != nil {
				return 0, err
			}
			last = max(last, hi)
		}
	}
	return last, nil
}

// router finds the lanes of one table's events, with a small cache in front of the builder's map.
type router struct {
	*builder
	title, table string
	recent       [64]*Spans
}

func (r *router) lane(kind ownerKind, process trace.ID, number int64) *Spans {
	slot := &r.recent[uint64(number+int64(process)*7)%uint64(len(r.recent))]
	if s := *slot; s == nil || s.lane.owner.number != number || s.lane.owner.process != process || s.lane.owner.kind != kind {
		*slot = r.Spans(Owner{process, kind, number, ""}, r.title)
		(*slot).lane.Table = r.table
	}
	return *slot
}

// add places an event whose times may be NULL.
func (r *router) add(into *Spans, e Event, status trace.Str, queuedNS int64) {
	if status == trace.StatusFailed {
		e.Label |= Failed
	}
	switch {
	case e.StartNS != trace.Null:
		if e.EndNS == trace.Null && status != trace.StatusDone && status != trace.StatusFailed {
			e.EndNS = r.endNS
			e.Label |= Unfinished
		}
	case queuedNS != trace.Null && status == trace.StatusUnfinished:
		e.StartNS = queuedNS
		e.EndNS = queuedNS
		e.Label |= Unfinished
	case queuedNS != trace.Null && status == trace.StatusFailed:
		e.StartNS, e.EndNS = queuedNS, queuedNS
	default:
		r.untimed++
		return
	}
	into.Add(e)
}

// eachBlock is eachRow for the two tables that hold nearly all events, which are read by column to save time.
func eachBlock[T any](b *builder, table *trace.Events[T], visit func(columns [][]int64), names ...string) error {
	if err := checkIDs(b.Trace, table); err != nil {
		return err
	}
	for columns, err := range table.Columns(b.Trace, names...) {
		err = cmp.Or(err, b.Context.Err())
		if err != nil {
			return err
		}
		visit(columns)
	}
	return nil
}

// orZero gives an id or a string of a column the NULL that it has in a row.
func orZero[T trace.ID | trace.Str](value int64) T { return T(max(value, 0)) }

func calls(b *builder) error {
	r := &router{builder: b, title: "Calls", table: trace.Calls.Name()}
	names := []string{"id", "process_id", "tid", "name", "start_ns", "end_ns"}
	lo, hi, err := trace.Calls.Bounds(b.Trace, "result")
	if err != nil {
		return err
	}
	apis, err := api.Read(b.Trace)
	if err != nil {
		return err
	}
	anyResult := lo != 0 || hi != 0
	if anyResult {
		names = append(names, "api", "result")
	}
	return eachBlock(b, trace.Calls, func(c [][]int64) {
		process := c[1]
		tid := c[2]
		name := c[3]
		start := c[4]
		end := c[5]
		for i, id := range c[0] {
			var status trace.Str
			if anyResult && c[7][i] != 0 && apis.Failed(&trace.Call{API: orZero[trace.Str](c[6][i]), Result: c[7][i]}) {
				status = trace.StatusFailed
			}
			r.add(r.lane(threadOwner, orZero[trace.ID](process[i]), tid[i]),
				Event{start[i], end[i], uint32(id), LabelOf(orZero[trace.Str](name[i]))}, status, trace.Null)
		}
	}, names...)
}

func dispatches(b *builder) error {
	r := &router{builder: b, title: "Kernels", table: trace.Dispatches.Name()}
	return eachBlock(b, trace.Dispatches, func(c [][]int64) {
		process := c[1]
		queue := c[2]
		kind := c[3]
		name := c[4]
		queued := c[5]
		start := c[6]
		end := c[7]
		status := c[8]
		for i, id := range c[0] {
			label := orZero[trace.Str](name[i])
			if label == 0 {
				label = orZero[trace.Str](kind[i])
			}
			r.add(r.lane(queueOwner, orZero[trace.ID](process[i]), max(queue[i], 0)),
				Event{start[i], end[i], uint32(id), LabelOf(label)}, orZero[trace.Str](status[i]), queued[i])
		}
	}, "id", "process_id", "queue_id", "kind", "name", "queued_ns", "start_ns", "end_ns", "status")
}

func transfers(b *builder) error {
	r := &router{builder: b, title: "Transfers", table: trace.Transfers.Name()}
	return eachRow(b, trace.Transfers, func(x *trace.Transfer) {
		r.add(r.lane(queueOwner, x.Process, int64(x.Queue)),
			Event{x.StartNS, x.EndNS, uint32(x.ID), LabelOf(x.Kind)}, x.Status, x.QueuedNS)
	}, "id", "process_id", "queue_id", "kind", "queued_ns", "start_ns", "end_ns", "status")
}

func markers(b *builder) error  { return ranges(b, trace.Markers, "Markers") }
func barriers(b *builder) error { return ranges(b, trace.Barriers, "Barriers") }

func ranges(b *builder, table *trace.Events[trace.Range], title string) error {
	r := &router{builder: b, title: title, table: table.Name()}
	return eachRow(b, table, func(m *trace.Range) {
		kind, number := threadOwner, m.TID
		if m.Queue != 0 {
			kind, number = queueOwner, int64(m.Queue)
		}
		r.add(r.lane(kind, m.Process, number), Event{m.StartNS, m.EndNS, uint32(m.ID), LabelOf(m.Name)}, m.Status, m.QueuedNS)
	}, "id", "process_id", "tid", "queue_id", "name", "queued_ns", "start_ns", "end_ns", "status")
}

func frames(b *builder) error {
	r, label := &router{builder: b, title: "Frames"}, b.Label("Frame")
	return eachRow(b, trace.Frames, func(f *trace.Frame) {
		spans := r.lane(wholeOwner, f.Process, 0)
		spans.lane.Numbered = true
		r.add(spans, Event{f.StartNS, f.EndNS, uint32(f.Index), label}, 0, trace.Null)
	})
}

// counters draws each counter of a dispatch across the time that the dispatch ran.
func counters(b *builder) error {
	first, last, err := trace.Counters.Bounds(b.Trace, "dispatch_id")
	if first == trace.Null || err != nil {
		return err
	}
	var timed []Event
	err = eachRow(b, trace.Dispatches, func(d *trace.Dispatch) {
		if int64(d.ID) >= first && int64(d.ID) <= last && d.StartNS != trace.Null {
			timed = append(timed, Event{StartNS: d.StartNS, EndNS: max(d.StartNS, d.EndNS), ID: uint32(d.ID)})
		}
	}, "id", "start_ns", "end_ns")
	if err != nil {
		return err
	}
	slices.SortFunc(timed, func(a, b Event) int { return cmp.Compare(a.ID, b.ID) })
	return eachRow(b, trace.Counters, func(c *trace.Counter) {
		at, ok := slices.BinarySearchFunc(timed, c.Dispatch, func(e Event, id trace.ID) int { return cmp.Compare(trace.ID(e.ID), id) })
		if ok {
			b.Series(Named("Counters of dispatches"), b.Trace.Text(c.Name), "").Add(timed[at].StartNS, timed[at].EndNS, c.Value)
		}
	})
}
