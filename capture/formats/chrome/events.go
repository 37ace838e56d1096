package chrome

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"strings"

	"tracedeck/capture/formats/emit"
	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// process is a pid of the file. Tracers also use pids for devices and for headings, so it becomes a process of the
// capture only when an event needs one.
type process struct {
	key    string
	pid    int64
	name   string
	row    *trace.Process
	xla    bool
	madeUp int64 // the last number given to a thread that has a name for its id
}

// lane is a tid of the file: a host thread or, where the tracer says so, a queue.
type lane struct {
	process *process
	key     string
	tid     int64
	name    string
	queue   *trace.Queue
	used    bool // as a host thread
	waiting waiting
}

// span is an event with its place and times.
type span struct {
	*event
	lane           *lane
	startNS, endNS int64
}

// idKey is a pid or a tid as the file spells it, less the ".0" of a tracer that has only floats.
func idKey(id value) []byte {
	key := id.bare()
	if whole, fraction, ok := bytes.Cut(key, []byte(".")); ok && len(bytes.Trim(fraction, "0")) == 0 {
		return whole
	}
	return key
}

func (r *reader) process(pid value) *process {
	p := r.processes[string(idKey(pid))]
	if p == nil {
		p = &process{key: string(idKey(pid)), pid: integer(pid), madeUp: -1}
		if p.pid == trace.Null {
			p.name = pid.text()
		}
		r.processes[p.key] = p
		r.b.Within(len(r.processes), "processes")
		r.b.Hold(len(pid) + len(p.name))
	}
	return p
}

func (r *reader) row(p *process) *trace.Process {
	if p.row == nil {
		p.row = r.b.Process(r.path+"\x00"+p.key, p.pid)
	}
	return p.row
}

func (r *reader) lane(e *event) *lane {
	r.laneKey = append(append(append(r.laneKey[:0], idKey(e.pid)...), 0), idKey(e.tid)...)
	l := r.lanes[string(r.laneKey)]
	if l == nil {
		l = &lane{process: r.process(e.pid), key: string(idKey(e.tid)), tid: trace.Null}
		if tid, err := strconv.ParseInt(l.key, 10, 64); err == nil {
			l.tid = tid
		} else if e.tid != nil {
			l.process.madeUp--
			l.tid, l.name = l.process.madeUp, e.tid.text()
		}
		r.lanes[string(r.laneKey)] = l
		r.laneOrder = append(r.laneOrder, l)
		r.b.Within(len(r.lanes), "threads")
		r.b.Hold(3 * len(r.laneKey))
	}
	return l
}

func (r *reader) handle(e *event) error {
	phase := e.phase.bare()
	if len(phase) != 1 || strings.IndexByte("MXBEiIRnbeSFC", phase[0]) < 0 {
		return nil // flows, samples, objects and the empty event that some tracers end with
	}
	if phase[0] == 'M' {
		r.metadata(e)
		return nil
	}
	ns, startErr := nanoseconds("ts", e.ts)
	durationNS, durationErr := nanoseconds("dur", e.dur)
	if err := cmp.Or(startErr, durationErr); err != nil {
		return err
	}
	ns = r.b.Offset(ns, r.baseNS)
	switch l := r.lane(e); phase[0] {
	case 'X':
		r.add(span{e, l, ns, r.b.Offset(ns, durationNS)})
	case 'B':
		if ns == trace.Null || r.ours {
			r.add(span{e, l, ns, trace.Null})
		} else {
			r.begin(&l.waiting, half{event: *e, lane: l, ns: ns})
		}
	case 'E':
		r.end(&l.waiting, half{event: *e, lane: l, ns: ns})
	case 'b', 'S':
		r.pairAsync(half{event: *e, lane: l, ns: ns}, r.begin)
	case 'e', 'F':
		r.pairAsync(half{event: *e, lane: l, ns: ns}, r.end)
	case 'C':
		r.counter(e, l, ns)
	default:
		r.add(span{e, l, ns, ns})
	}
	return nil
}

func (r *reader) metadata(e *event) {
	name := e.args.member("name").text()
	r.b.Hold(len(e.args))
	switch string(e.name.bare()) {
	case "clintercept_start_time":
		startNS, _ := nanoseconds("start_time", e.args.member("start_time")) // without it the file has a clock of its own
		r.intercept.wrote, r.baseNS = true, max(startNS, 0)
	case "process_name":
		p := r.process(e.pid)
		p.name = name
		r.tracedHIP = r.tracedHIP || name == "CPU HIP API"
		if r.ours {
			r.ourProcess(e)
		} else {
			r.nameXLAProcess(p)
		}
	case "thread_name":
		l := r.lane(e)
		l.name = name
		if r.ours {
			r.ourLane(e, l)
		} else {
			r.interceptedQueue(l)
		}
	}
}

func (r *reader) add(s span) {
	switch {
	case r.ours:
		r.addOurs(s)
	case r.addPyTorch(s), r.addRocprof(s), r.addXLA(s), r.addIntercepted(s):
	default:
		r.b.AddMarker(new(r.namedRange(s, r.onThread(s.lane), nil)))
	}
}

// onThread returns the process of a lane that holds a host event.
func (r *reader) onThread(l *lane) trace.ID {
	l.used = true
	return r.row(l.process).ID
}

// namedRange makes a marker or a barrier on a queue or, given none, on the span's thread.
func (r *reader) namedRange(s span, process trace.ID, queue *trace.Queue) trace.Range {
	row := trace.Markers.Blank()
	row.Process, row.Name, row.StartNS, row.EndNS = process, r.str(s.name), s.startNS, s.endNS
	if queue != nil {
		row.Queue = queue.ID
	} else {
		row.TID = s.lane.tid
	}
	return row
}

func (r *reader) barrier(s span, queue *trace.Queue, call trace.ID) {
	row := r.namedRange(s, queue.Process, queue)
	row.Call, row.Status = call, s.status()
	r.b.AddBarrier(&row)
}

func (r *reader) call(s span, api, name trace.Str) trace.Call {
	call := trace.Calls.Blank()
	call.Process, call.TID, call.API, call.Name = r.onThread(s.lane), s.lane.tid, api, name
	call.StartNS, call.EndNS = s.startNS, s.endNS
	return call
}

func (s span) status() trace.Str {
	if s.endNS == trace.Null {
		return trace.StatusUnfinished
	}
	return trace.StatusDone
}

func (r *reader) kernel(s span, queue *trace.Queue, api trace.Str) trace.Dispatch {
	r.dispatched = true
	d := ingest.Kernel()
	d.Process, d.Queue, d.API, d.Name = queue.Process, queue.ID, api, r.str(s.name)
	d.StartNS, d.EndNS, d.Status = s.startNS, s.endNS, s.status()
	return d
}

func (r *reader) transfer(s span, queue *trace.Queue, api, kind trace.Str) trace.Transfer {
	t := ingest.Transfer(queue, api, kind)
	t.Name, t.StartNS, t.EndNS, t.Status = r.str(s.name), s.startNS, s.endNS, s.status()
	return t
}

// counter adds a reading for each number among a counter event's arguments.
func (r *reader) counter(e *event, l *lane, ns int64) {
	e.args.members(func(series []byte, v value) {
		reading, err := strconv.ParseFloat(string(v.bare()), 64)
		if err != nil || !emit.Finite(reading) || ns == trace.Null {
			return
		}
		s := trace.Sensor{TimeNS: ns, Value: reading}
		if e.sensor != nil {
			s.Host, s.Device = r.str(e.sensor.member("host")), r.str(e.sensor.member("device"))
			s.Name, s.Unit = r.str(e.sensor.member("name")), r.str(e.sensor.member("unit"))
		} else {
			name := e.name.text()
			if e.id != nil { // counters of one name are told apart by it
				name += " " + e.id.text()
			}
			if string(series) != "value" && !bytes.Equal(series, e.name.bare()) {
				name += " " + string(series)
			}
			s.Name, s.Device = r.b.Str(name), r.b.Str("pid "+l.process.key)
		}
		r.b.AddSensor(&s)
	})
}

// finish adds what never ended, and the names, which may come at any point of a file.
func (r *reader) finish() error {
	if !r.sawEvents {
		return errors.New(`it has no "traceEvents"`)
	}
	r.closeSpans()
	for _, l := range r.laneOrder {
		if row := l.process.row; row != nil {
			row.Host = cmp.Or(row.Host, r.host)
			row.Name = cmp.Or(row.Name, l.process.name)
			if l.used {
				r.b.NameThread(row.ID, l.tid, l.name)
			}
		}
	}
	r.pytorch.finish(r.host)
	return nil
}
