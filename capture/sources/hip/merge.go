package hip

import (
	"errors"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// merger copies an imported run into the capture, whose ids, strings and times are its own.
type merger struct {
	Result
	from    *trace.Trace
	target  Target
	w       *trace.Writer
	shiftNS int64
	strs    []trace.Str
	// The new id of each old one. Only the dispatches that were chosen have a key.
	processes, queues, dispatches map[trace.ID]trace.ID
	calls                         []trace.ID
	// counted tells, for each counter that has values, whether any is not zero.
	counted map[string]bool
}

func newMerger(from *trace.Trace, target Target, chosen map[trace.ID]trace.ID) *merger {
	m := &merger{
		from: from, target: target, w: target.Writer, strs: make([]trace.Str, from.StrLimit()), calls: make([]trace.ID, 1),
		processes: map[trace.ID]trace.ID{}, queues: map[trace.ID]trace.ID{}, dispatches: chosen, counted: map[string]bool{},
	}
	firstNS := from.MetaInt(ingest.MetaZeroNS)
	if firstNS < target.LaunchNS || firstNS > Now() {
		if from.MetaInt(trace.MetaDurationNS) != trace.Null {
			m.w.Notice("rocprofv3's clock is not the one expected, so its first event is placed at the launch.")
		}
		firstNS = target.LaunchNS
	}
	m.shiftNS = firstNS - target.OriginNS
	return m
}

func (m *merger) adapt(strs []*trace.Str, times ...*int64) {
	for _, s := range strs {
		if m.strs[*s] == 0 {
			m.strs[*s] = m.w.Str(m.from.Text(*s))
		}
		*s = m.strs[*s]
	}
	for _, ns := range times {
		if *ns != trace.Null {
			*ns += m.shiftNS
		}
	}
}

func (m *merger) run() error {
	return errors.Join(
		eachRow(m, trace.Processes, func(p trace.Process) { m.processes[p.ID] = m.target.Process(p.PID) }),
		eachRow(m, trace.Queues, func(q trace.Queue) {
			old := q.ID
			q.ID, q.Process = 0, m.processes[q.Process]
			m.queues[old] = trace.Queues.Put(m.w, q)
		}),
		eachRow(m, trace.KernelProperties, func(p trace.KernelProperty) { trace.KernelProperties.Put(m.w, p) }),
		eachRow(m, trace.Notices, func(n trace.Notice) { m.w.Notice(n.Message) }),
		eachEvent(m, trace.Calls, m.call), eachEvent(m, trace.Dispatches, m.dispatch), eachEvent(m, trace.Counters, m.counter),
		eachEvent(m, trace.Transfers, m.transfer), eachEvent(m, trace.Markers, m.marker),
	)
}

func eachRow[T any](m *merger, table trace.Table[T], add func(T)) error {
	rows, err := table.All(m.from)
	for _, row := range rows {
		add(row)
	}
	return err
}

func eachEvent[T any](m *merger, table *trace.Events[T], add func(*T)) error {
	var copied T
	return table.Each(m.from, func(row *T) {
		copied = *row
		add(&copied)
	})
}

// call relies on an import's calls coming in the order of their ids.
func (m *merger) call(c *trace.Call) {
	m.adapt([]*trace.Str{&c.API, &c.Name}, &c.StartNS, &c.EndNS)
	c.ID, c.Process = 0, m.processes[c.Process]
	m.calls = append(m.calls, m.w.AddCall(c))
	m.Calls++
}

func (m *merger) callOf(old trace.ID) trace.ID { return m.calls[min(int(old), len(m.calls)-1)] }

func (m *merger) dispatch(d *trace.Dispatch) {
	old := d.ID
	if _, chosen := m.dispatches[old]; !chosen {
		return
	}
	m.adapt([]*trace.Str{&d.Name, &d.GlobalSize, &d.LocalSize}, &d.QueuedNS, &d.StartNS, &d.EndNS)
	d.ID, d.Process, d.Queue, d.Call = 0, m.processes[d.Process], m.queues[d.Queue], m.callOf(d.Call)
	m.dispatches[old] = trace.Dispatches.Add(m.w, d)
	m.Dispatches++
}

func (m *merger) counter(c *trace.Counter) {
	if c.Dispatch = m.dispatches[c.Dispatch]; c.Dispatch != 0 {
		name := m.from.Text(c.Name)
		m.counted[name] = m.counted[name] || c.Value != 0
		m.adapt([]*trace.Str{&c.Name})
		trace.Counters.Add(m.w, c)
	}
}

func (m *merger) transfer(t *trace.Transfer) {
	m.adapt([]*trace.Str{&t.Name}, &t.QueuedNS, &t.StartNS, &t.EndNS)
	t.ID, t.Process, t.Queue, t.Call = 0, m.processes[t.Process], m.queues[t.Queue], m.callOf(t.Call)
	trace.Transfers.Add(m.w, t)
	m.Transfers++
}

func (m *merger) marker(r *trace.Range) {
	m.adapt([]*trace.Str{&r.Name}, &r.StartNS, &r.EndNS)
	r.ID, r.Process = 0, m.processes[r.Process]
	trace.Markers.Add(m.w, r)
}
