package chrome

import (
	"bytes"
	"strconv"

	"tracedeck/capture/formats/emit"
	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// This file reads back what Export adds to the format.

func (r *reader) ourMeta(entries value) {
	if !r.ours {
		return
	}
	r.b.Cover(r.baseNS)
	entries.members(func(key []byte, v value) {
		switch key := string(key); key {
		case trace.MetaDurationNS:
			r.b.Cover(r.b.Offset(integer(v), r.baseNS))
		case trace.MetaStartUnixNS, trace.MetaImportedAs:
		default:
			r.b.SetMeta(key, v.text())
		}
	})
}

func (r *reader) ourProcess(e *event) {
	if integer(e.pid) == sensorProcess {
		return
	}
	p, number := r.row(r.process(e.pid)), func(name string) int64 { return integer(e.args.member(name)) }
	p.Name, p.Host = e.args.member("name").text(), e.args.member("host").text()
	p.PID, p.Rank, p.ExitCode, p.Signal, p.Run = number("pid"), number("rank"), number("exit_code"), number("signal"), number("run")
}

func (r *reader) ourLane(e *event, l *lane) {
	text := func(name string) string { return e.args.member(name).text() }
	l.tid, l.name = integer(e.args.member("tid")), text("thread")
	if id := integer(e.args.member("queue_id")); id != trace.Null {
		l.queue = r.b.Queue(trace.Queue{
			ID: trace.ID(id), Process: r.row(l.process).ID, Name: text("queue"), API: text("api"), Device: text("device"),
			DeviceType: text("device_type"), DeviceID: text("device_id"), WaveSize: integer(e.args.member("wave_size")),
		})
	}
}

// columns are the arguments of an exported event.
type columns struct {
	api, args, bytes, call, codeHash, globalSize, index, kind, localSize value
	queued, result, resultName, status, submit, tid, timing              value
	hasCounters                                                          bool
}

func (c *columns) set(key []byte, v value) {
	switch string(key) {
	case "api":
		c.api = v
	case "args":
		c.args = v
	case "bytes":
		c.bytes = v
	case "call_id":
		c.call = v
	case "code_hash":
		c.codeHash = v
	case "global_size":
		c.globalSize = v
	case "idx":
		c.index = v
	case "kind":
		c.kind = v
	case "local_size":
		c.localSize = v
	case "queued_ns":
		c.queued = v
	case "result":
		c.result = v
	case "result_name":
		c.resultName = v
	case "status":
		c.status = v
	case "submit_ns":
		c.submit = v
	case "tid":
		c.tid = v
	case "timing":
		c.timing = v
	case "id": // an import numbers its rows anew
	default:
		c.hasCounters = true
	}
}

func (r *reader) addOurs(s span) {
	var c columns
	s.args.members(c.set)
	queue := s.lane.queue
	if queue == nil {
		queue = &trace.Queue{Process: r.row(s.lane.process).ID}
	}
	call, status := ingest.Link(integer(c.call)), r.str(c.status)
	queuedNS, submitNS := r.b.Offset(integer(c.queued), r.baseNS), r.b.Offset(integer(c.submit), r.baseNS)
	switch category := s.category.bare(); string(category) {
	case emit.CategoryCall:
		row := r.call(s, r.str(c.api), r.str(s.name))
		row.Result, row.ResultName = integer(c.result), r.str(c.resultName)
		r.b.AddCall(&row, call, c.args.text())
	case emit.CategoryFrame:
		r.b.AddFrame(&trace.Frame{Process: queue.Process, Index: integer(c.index), StartNS: s.startNS, EndNS: s.endNS})
	case emit.CategoryTransfer:
		t := r.transfer(s, queue, r.str(c.api), r.str(c.kind))
		t.Bytes, t.Call, t.QueuedNS, t.SubmitNS, t.Status = integer(c.bytes), call, queuedNS, submitNS, status
		r.b.AddTransfer(&t)
	case emit.CategoryMarker, emit.CategoryBarrier:
		row := r.namedRange(s, r.onThread(s.lane), s.lane.queue)
		row.Call, row.QueuedNS, row.SubmitNS, row.Status = call, queuedNS, submitNS, status
		if c.tid != nil {
			row.TID = integer(c.tid)
		}
		if string(category) == emit.CategoryMarker {
			r.b.AddMarker(&row)
		} else {
			r.b.AddBarrier(&row)
		}
	default:
		d := r.kernel(s, queue, r.str(c.api))
		d.Kind, d.Index, d.Timing, d.CodeHash = r.str(s.category), integer(c.index), r.str(c.timing), r.str(c.codeHash)
		d.GlobalSize, d.LocalSize = r.str(c.globalSize), r.str(c.localSize)
		d.Call, d.QueuedNS, d.SubmitNS, d.Status = call, queuedNS, submitNS, status
		if id := r.b.AddDispatch(&d, trace.Null); c.hasCounters {
			r.ourCounters(id, s.args)
		}
	}
}

func (r *reader) ourCounters(dispatch trace.ID, args value) {
	args.members(func(key []byte, v value) {
		name, isCounter := bytes.CutPrefix(key, []byte(emit.CounterPrefix))
		if measured, err := strconv.ParseFloat(string(v), 64); isCounter && err == nil {
			r.b.AddCounter(dispatch, value(`"`+string(name)+`"`).text(), measured)
		}
	})
}
