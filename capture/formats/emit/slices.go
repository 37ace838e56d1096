package emit

import (
	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
)

// The categories of slices other than dispatches, whose category is their kind.
const (
	CategoryCall     = "call"
	CategoryTransfer = "transfer"
	CategoryMarker   = "marker"
	CategoryBarrier  = "barrier"
	CategoryFrame    = "frame"
)

// CounterPrefix starts the name of an argument that is a dispatch's counter.
const CounterPrefix = "counter:"

// Slice is an event as a timeline format shows it. Its times are those of the capture, and may be trace.Null.
type Slice struct {
	Track          *Track
	Category, Name string
	StartNS, EndNS int64
	// Args holds the event's other columns that are not NULL.
	Args []Arg
	// FlowOut starts an arrow at a call, and the same number in FlowIn ends it at the call's first command.
	FlowOut, FlowIn trace.ID

	lane lane
	call trace.ID
}

// Arg is a named value of a slice.
type Arg struct {
	Name string
	trace.Value
}

// slicer turns the rows of each table into slices, always in the same order.
type slicer struct {
	job      *Job
	detailed bool // whether names and arguments are wanted
	counters *analysis.DispatchCounters
	slice    Slice
	visit    func(*Slice)
}

func (s *slicer) run() error {
	rangesOf := func(category string) func(*trace.Range) {
		return func(r *trace.Range) { s.namedRange(category, r) }
	}
	// Enclosing slices come first, which lets one that starts at the same instant nest within them.
	for _, read := range []func() error{
		func() error { return Each(s.job, trace.Frames, s.frame) },
		func() error { return Each(s.job, trace.Markers, rangesOf(CategoryMarker)) },
		func() error { return eachBlock(s.job, trace.Calls, s.calls, s.columns("tid")...) },
		func() error { return Each(s.job, trace.Dispatches, s.dispatch, s.columns("queue_id", "call_id")...) },
		func() error { return Each(s.job, trace.Transfers, s.transfer, s.columns("queue_id", "call_id")...) },
		func() error { return Each(s.job, trace.Barriers, rangesOf(CategoryBarrier)) },
	} {
		if err := read(); err != nil {
			return err
		}
	}
	return nil
}

func (s *slicer) columns(placing ...string) []string {
	if s.detailed {
		return nil
	}
	return append(placing, "process_id", "start_ns", "end_ns")
}

func (s *slicer) begin(on lane, category string, name trace.Str, startNS, endNS int64) {
	s.slice = Slice{lane: on, Category: category, Name: s.job.Trace.Text(name), StartNS: startNS, EndNS: endNS, Args: s.slice.Args[:0]}
}

func (s *slicer) number(name string, n int64) {
	if n != trace.Null && s.detailed {
		s.slice.Args = append(s.slice.Args, Arg{name, trace.Value{Type: trace.IntValue, Int: n}})
	}
}

func (s *slicer) text(name, text string) {
	if text != "" && s.detailed {
		s.slice.Args = append(s.slice.Args, Arg{name, trace.Value{Type: trace.TextValue, Text: text}})
	}
}

func (s *slicer) str(name string, text trace.Str) { s.text(name, s.job.Trace.Text(text)) }

// command ends a slice with what all commands have.
func (s *slicer) command(call trace.ID, queuedNS, submitNS int64, status trace.Str) {
	s.slice.call = call
	if call != 0 {
		s.number("call_id", int64(call))
	}
	s.number("queued_ns", queuedNS)
	s.number("submit_ns", submitNS)
	s.str("status", status)
	s.visit(&s.slice)
}

func (s *slicer) frame(f *trace.Frame) {
	s.begin(lane{process: f.Process, kind: frameLane}, CategoryFrame, 0, f.StartNS, f.EndNS)
	s.slice.Name = "Frame"
	s.number("idx", f.Index)
	s.visit(&s.slice)
}

func (s *slicer) namedRange(category string, r *trace.Range) {
	on := lane{r.Process, threadLane, r.TID}
	if r.Queue != 0 {
		on = lane{r.Process, queueLane, int64(r.Queue)}
	}
	s.begin(on, category, r.Name, r.StartNS, r.EndNS)
	if r.Queue != 0 {
		s.number("tid", r.TID)
	}
	s.command(r.Call, r.QueuedNS, r.SubmitNS, r.Status)
}

func (s *slicer) calls(b trace.Block[trace.Call]) error {
	for i := range b.Rows {
		call := &b.Rows[i]
		s.begin(lane{call.Process, threadLane, call.TID}, CategoryCall, call.Name, call.StartNS, call.EndNS)
		s.slice.FlowOut = call.ID
		s.number("call_id", int64(call.ID))
		s.str("api", call.API)
		if call.ArgFormat != 0 {
			args, err := b.Args(i)
			if err != nil {
				return err
			}
			s.text("args", args.String())
		}
		s.number("result", call.Result)
		s.str("result_name", call.ResultName)
		s.visit(&s.slice)
	}
	return nil
}

func (s *slicer) dispatch(d *trace.Dispatch) {
	s.begin(lane{d.Process, queueLane, int64(d.Queue)}, s.job.Trace.Text(max(d.Kind, trace.KindKernel)), d.Name, d.StartNS, d.EndNS)
	s.number("id", int64(d.ID))
	s.number("idx", d.Index)
	s.str("api", d.API)
	s.str("global_size", d.GlobalSize)
	s.str("local_size", d.LocalSize)
	s.str("timing", d.Timing)
	s.str("code_hash", d.CodeHash)
	for _, counter := range s.counters.Of(d.ID) {
		if Finite(counter.Value) {
			name := CounterPrefix + s.job.Trace.Text(counter.Name)
			s.slice.Args = append(s.slice.Args, Arg{name, trace.Value{Type: trace.FloatValue, Float: counter.Value}})
		}
	}
	s.command(d.Call, d.QueuedNS, d.SubmitNS, d.Status)
}

func (s *slicer) transfer(t *trace.Transfer) {
	name := t.Name
	if name == 0 {
		name = t.Kind
	}
	s.begin(lane{t.Process, queueLane, int64(t.Queue)}, CategoryTransfer, name, t.StartNS, t.EndNS)
	s.str("api", t.API)
	s.str("kind", t.Kind)
	s.number("bytes", t.Bytes)
	s.command(t.Call, t.QueuedNS, t.SubmitNS, t.Status)
}
