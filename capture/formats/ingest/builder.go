// Package ingest is what importers share: reading another tool's file, and building a capture from its events.
// Those come in any order and on the tool's own clock, so a Builder holds them back in temporary files until it
// knows when the capture starts, which call made which command, and the order of the dispatches.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"tracedeck/capture/trace"
)

// readShare is the part of an import's progress that reading takes.
const readShare = 0.7

// Builder gathers the events of one or more files. In the rows given to it, times are nanoseconds on the tool's
// clock, and Call holds the tool's correlation number (see Link). The first failure sticks and stops the reading.
type Builder struct {
	// Writer takes the rows that have no times.
	Writer *trace.Writer

	ctx                   context.Context
	progress              func(float64)
	totalBytes, readBytes float64
	heldBytes             int64
	err                   error
	damage                damage
	doubts                doubts

	processes    []*process
	processByKey map[processKey]*process
	queues       []*queue
	queueByKey   map[trace.Queue]*trace.Queue
	threads      map[trace.Thread]bool
	descriptions []*description
	described    map[kernelKey]*description
	meta         map[string]string
	names        map[string]trace.Str
	nameBytes    int

	clocks     clocks
	anchorNS   int64
	events     int64
	calls      spill[trace.Call]
	argValues  spill[int64]
	dispatches spill[trace.Dispatch]
	transfers  spill[trace.Transfer]
	markers    spill[trace.Range]
	barriers   spill[trace.Range]
	frames     spill[trace.Frame]
	sensors    spill[trace.Sensor]
	template   template
}

type processKey struct {
	scope string
	pid   int64
}

type process struct {
	trace.Process
	links    []link
	orders   []dispatchOrder
	launches []launch
}

type queue struct {
	trace.Queue
	ordered    bool
	executions []execution
	doubted    map[execution]execution // what is kept of each
}

// New returns a Builder that will read files of totalBytes into w. Close it when done.
func New(ctx context.Context, w *trace.Writer, totalBytes int64, progress func(share float64)) *Builder {
	b := &Builder{
		Writer: w, ctx: ctx, progress: progress, totalBytes: float64(max(totalBytes, 1)), names: map[string]trace.Str{},
		processByKey: map[processKey]*process{}, queueByKey: map[trace.Queue]*trace.Queue{},
		threads: map[trace.Thread]bool{}, described: map[kernelKey]*description{}, meta: map[string]string{},
	}
	dir := filepath.Dir(w.Path())
	b.calls.dir, b.argValues.dir, b.dispatches.dir, b.transfers.dir = dir, dir, dir, dir
	b.markers.dir, b.barriers.dir, b.frames.dir, b.sensors.dir = dir, dir, dir, dir
	return b
}

// Close removes the temporary files and returns any failure to use them.
func (b *Builder) Close() error {
	err := errors.Join(b.calls.close(), b.argValues.close(), b.dispatches.close(), b.transfers.close(),
		b.markers.close(), b.barriers.close(), b.frames.close(), b.sensors.close())
	if err != nil {
		return fmt.Errorf("cannot use a temporary file in %s: %w", b.calls.dir, err)
	}
	return nil
}

func (b *Builder) advance(bytes float64) error {
	b.readBytes += bytes
	return b.report(readShare * min(b.readBytes/b.totalBytes, 1))
}

func (b *Builder) report(share float64) error {
	b.progress(share)
	return errors.Join(b.ctx.Err(), b.err, b.Writer.Err())
}

// Str is Writer.Str within the limits on names. The text may be part of a long line, which is not kept.
func (b *Builder) Str(text string) trace.Str {
	s, known := b.names[text]
	if !known {
		text = strings.Clone(text)
		s = b.Writer.Str(text)
		b.names[text], b.nameBytes = s, b.nameBytes+len(text)
		b.Hold(nameCopies * (EntryBytes + len(text)))
		if len(b.names) > MaxNames || b.nameBytes > MaxNameBytes {
			b.err = fmt.Errorf("its distinct names pass the limit of %d names or %d GiB", MaxNames, MaxNameBytes>>30)
		}
	}
	return s
}

// SetMeta sets a value of the meta table, unless it is empty or an earlier file has set it.
func (b *Builder) SetMeta(key, value string) {
	if value != "" && b.meta[key] == "" && b.Hold(EntryBytes+len(key)+len(value)) {
		b.meta[key] = value
	}
}

// Process returns the process with a pid, which may be trace.Null, within a scope such as a file's name. The caller
// may fill in its fields until Finish.
func (b *Builder) Process(scope string, pid int64) *trace.Process {
	key := processKey{scope, pid}
	p := b.processByKey[key]
	if p == nil {
		p = &process{Process: trace.Processes.Blank()}
		p.ID, p.PID, p.Run = trace.ID(len(b.processes)+1), pid, 0
		b.processes = append(b.processes, p)
		b.processByKey[key] = p
		b.Within(len(b.processes), "processes")
		b.Hold(len(scope))
	}
	return &p.Process
}

// Queue returns the queue that is so described. An id in the description only tells queues apart. The caller may
// change the other fields until Finish.
func (b *Builder) Queue(description trace.Queue) *trace.Queue {
	q := b.queueByKey[description]
	if q == nil {
		added := &queue{Queue: description, doubted: map[execution]execution{}}
		q = &added.Queue
		q.ID = trace.ID(len(b.queues) + 1)
		b.queues = append(b.queues, added)
		b.queueByKey[description] = q
		b.Within(len(b.queues), "queues")
		b.Hold(len(q.Name) + len(q.Device) + len(q.DeviceID) + len(q.DeviceType) + len(q.API))
	}
	return q
}

// NameThread names a host thread.
func (b *Builder) NameThread(process trace.ID, tid int64, name string) {
	thread := trace.Thread{Process: process, TID: tid, Name: name}
	if name != "" && tid != trace.Null && !b.threads[thread] && b.Within(len(b.threads), "threads") && b.Hold(len(name)) {
		b.threads[thread] = true
		trace.Threads.Put(b.Writer, thread)
	}
}

// Link orders a tool's correlation number into what a row's Call holds. Zero and trace.Null link to nothing.
func Link(correlation int64) trace.ID { return trace.ID(max(correlation, 0)) }

// Kernel returns a finished, measured kernel dispatch with every other field NULL.
func Kernel() trace.Dispatch {
	d := trace.Dispatches.Blank()
	d.Kind, d.Status, d.Timing = trace.KindKernel, trace.StatusDone, trace.TimingMeasured
	return d
}

// Transfer returns a finished transfer on a queue with every other field NULL.
func Transfer(queue *trace.Queue, api, kind trace.Str) trace.Transfer {
	t := trace.Transfers.Blank()
	t.Process, t.Queue, t.API, t.Kind, t.Status = queue.Process, queue.ID, api, kind, trace.StatusDone
	return t
}

// AddCall adds a call with its arguments as text. Commands of its process refer to it by correlation.
func (b *Builder) AddCall(call *trace.Call, correlation trace.ID, args string) {
	b.span(&call.StartNS, &call.EndNS)
	call.ID, call.ArgFormat = trace.Calls.NextID(b.Writer), 0
	if args != "" {
		b.template.parse(args)
		call.ArgFormat = b.Str(string(b.template.format))
		b.argValues.add(new(int64(len(b.template.values))))
		for i := range b.template.values {
			b.argValues.add(&b.template.values[i])
		}
	}
	if correlation != 0 {
		p := b.processes[call.Process-1]
		p.links = append(p.links, link{correlation, call.ID})
	}
	b.calls.add(call)
}

// AddDispatch adds a dispatch and returns its id. Unless it has an Index, it is numbered within its process by
// order, which is any number that rises with submission or trace.Null, and then by start.
func (b *Builder) AddDispatch(d *trace.Dispatch, order int64) trace.ID {
	b.command(d.Queue, d.Call, &d.StartNS, &d.EndNS, &d.QueuedNS, &d.SubmitNS)
	d.ID = trace.Dispatches.NextID(b.Writer)
	if d.StartNS == trace.Null && d.EndNS == trace.Null && d.Timing == trace.TimingMeasured && d.Index == trace.Null {
		d.Timing = 0
	}
	if d.Index == trace.Null {
		p := b.processes[d.Process-1]
		p.orders = append(p.orders, dispatchOrder{order, d.StartNS, d.ID})
	}
	b.dispatches.add(d)
	return d.ID
}

// AddCounter adds a measurement of a dispatch.
func (b *Builder) AddCounter(dispatch trace.ID, name string, value float64) {
	b.Hold(counterBytes)
	trace.Counters.Add(b.Writer, &trace.Counter{Dispatch: dispatch, Name: b.Str(name), Value: value})
}

// AddTransfer adds a transfer.
func (b *Builder) AddTransfer(t *trace.Transfer) {
	b.command(t.Queue, t.Call, &t.StartNS, &t.EndNS, &t.QueuedNS, &t.SubmitNS)
	b.transfers.add(t)
}

// AddMarker adds a marker.
func (b *Builder) AddMarker(r *trace.Range) {
	b.span(&r.StartNS, &r.EndNS, &r.QueuedNS, &r.SubmitNS)
	b.markers.add(r)
}

// AddBarrier adds a barrier.
func (b *Builder) AddBarrier(r *trace.Range) {
	b.span(&r.StartNS, &r.EndNS, &r.QueuedNS, &r.SubmitNS)
	b.barriers.add(r)
}

// AddFrame adds a frame.
func (b *Builder) AddFrame(f *trace.Frame) {
	b.span(&f.StartNS, &f.EndNS)
	b.frames.add(f)
}

// AddSensor adds a reading.
func (b *Builder) AddSensor(s *trace.Sensor) {
	b.span(&s.TimeNS, new(trace.Null))
	if s.TimeNS != trace.Null {
		b.sensors.add(s)
	}
}
