package chrome

import (
	"regexp"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// Intel's OpenCL intercept layer uses no categories. It names a thread "QUEUE.1" for each queue, and puts a command
// there, or on a thread that has the command's name, or in three stages on a thread "COUNT.QUEUE".
var (
	// The parts are the queue's order and address, the device's number, name and types and, on Intel's GPUs, an engine.
	interceptedQueueName = regexp.MustCompile(
		`^(IOQ|OOQ) ([^\s.]+\.?(\S*)) (.*?)(?: \([^()]*CL_DEVICE_TYPE_(CPU|GPU|ACCELERATOR|CUSTOM)[^()]*\))?(?: \(F:\d+ I:\d+\))?$`)
	// Its options add these to a command's name.
	interceptedSize  = regexp.MustCompile(` (GWS|S?LWS)\[ ([\d x]+) ]`)
	interceptedBytes = regexp.MustCompile(`(\d+) bytes`)
	// A copy of unified memory goes between the device's (D), shared (S), and the host's, from the driver (H) or malloc (M).
	interceptedUpload   = regexp.MustCompile(`\( [HM]toD\b`)
	interceptedDownload = regexp.MustCompile(`\( Dto[HM]\b`)
)

type intercept struct {
	// wrote is set once the file has shown that it is the layer's.
	wrote  bool
	queues map[string]*trace.Queue // by number
	// anyQueue describes the queue of a command whose own is not given: what all the queues have in common.
	anyQueue trace.Queue
	// The stages of a command come one after another.
	staged             trace.ID
	queuedNS, submitNS int64
}

func (r *reader) interceptedQueue(l *lane) {
	parts := interceptedQueueName.FindStringSubmatch(l.name)
	if parts == nil {
		return
	}
	in := &r.intercept
	description := trace.Queue{
		Process: r.row(l.process).ID, API: "opencl", Name: parts[1] + " " + parts[2],
		Device: parts[4], DeviceType: strings.ToLower(parts[5]),
	}
	if parts[3] != "" {
		description.DeviceID = "#" + parts[3]
	}
	l.queue = r.b.Queue(description)
	if parts[1] == "IOQ" {
		r.b.Ordered(l.queue)
	}
	switch {
	case len(in.queues) == 0:
		in.anyQueue = description
	case in.anyQueue.DeviceID == description.DeviceID && in.anyQueue.Device == description.Device:
		in.anyQueue.Name = "Any queue"
	default:
		in.anyQueue = trace.Queue{}
	}
	number, _, _ := strings.Cut(l.key, ".")
	in.wrote, in.queues[number] = true, l.queue
}

func isOpenCLFunction(name string) bool {
	return len(name) > 2 && name[:2] == "cl" && name[2] >= 'A' && name[2] <= 'Z'
}

// cutStage splits a name such as "saxpy (Queued)".
func cutStage(name string) (command, stage string) {
	for _, stage := range []string{" (Queued)", " (Submitted)", " (Execution)"} {
		if command, ok := strings.CutSuffix(name, stage); ok {
			return command, strings.Trim(stage, " ()")
		}
	}
	return name, ""
}

// commandQueue returns the queue of a command, or nil for an event that is none.
func (r *reader) commandQueue(l *lane, command, stage string) *trace.Queue {
	in := &r.intercept
	_, number, _ := strings.Cut(l.key, ".")
	switch {
	case stage != "" && in.queues[number] != nil:
		return in.queues[number]
	case stage == "" && l.queue != nil:
		return l.queue
	case !in.wrote || stage == "" && l.name != command:
		return nil
	case in.anyQueue.Name == "":
		return r.b.Queue(trace.Queue{Process: r.row(l.process).ID, API: "opencl", Name: "Any queue"})
	}
	return r.b.Queue(in.anyQueue)
}

// addIntercepted reports whether the event was an OpenCL call or command.
func (r *reader) addIntercepted(s span) bool {
	if s.category != nil {
		return false
	}
	name, stage := cutStage(r.b.Writer.Text(r.str(s.name)))
	queue := r.commandQueue(s.lane, name, stage)
	if queue == nil && !isOpenCLFunction(name) {
		return false
	}
	// A command has the number of the call that enqueued it, counted from 0.
	number := ingest.Link(integer(s.args.member("id")) + 1)
	in := &r.intercept
	if in.staged != number || stage == "" {
		in.staged, in.queuedNS, in.submitNS = number, trace.Null, trace.Null
	}
	switch {
	case queue == nil:
		function, details, _ := strings.Cut(name, "(")
		if !strings.HasPrefix(function, "clEnqueue") {
			number = 0
		}
		r.b.AddCall(new(r.call(s, trace.APIOpenCL, r.b.Str(function))), number, strings.Trim(details, " )"))
	case stage == "Queued":
		in.queuedNS = s.startNS
	case stage == "Submitted":
		in.submitNS = s.startNS
	default:
		r.addInterceptedCommand(s, queue, name, number)
	}
	return true
}

// interceptedKind is ingest.TransferKind that also reads the direction among a name's details.
func interceptedKind(function, name string) trace.Str {
	switch {
	case interceptedUpload.MatchString(name):
		return trace.KindUpload
	case interceptedDownload.MatchString(name):
		return trace.KindDownload
	}
	return ingest.TransferKind(function)
}

func (r *reader) addInterceptedCommand(s span, queue *trace.Queue, name string, call trace.ID) {
	in := &r.intercept
	function, _, _ := strings.Cut(name, "(")
	switch kind := interceptedKind(function, name); {
	case !strings.HasPrefix(function, "clEnqueue"):
		d := r.kernel(s, queue, trace.APIOpenCL)
		kernel, _, _ := strings.Cut(name, " ")
		d.Name, d.Call, d.QueuedNS, d.SubmitNS = r.b.Str(kernel), call, in.queuedNS, in.submitNS
		for _, parts := range interceptedSize.FindAllStringSubmatch(name, 2) {
			size := r.b.Size(dimensions(value("[" + strings.ReplaceAll(parts[2], "x", ",") + "]")))
			if parts[1] == "GWS" {
				d.GlobalSize = size
			} else {
				d.LocalSize = size
			}
		}
		r.b.AddDispatch(&d, int64(call))
	case kind != 0:
		t := r.transfer(s, queue, trace.APIOpenCL, kind)
		t.Name, t.Call, t.QueuedNS, t.SubmitNS = r.b.Str(function), call, in.queuedNS, in.submitNS
		if parts := interceptedBytes.FindStringSubmatch(name); parts != nil {
			t.Bytes = integer(value(parts[1]))
		}
		r.b.AddTransfer(&t)
	default:
		s.name = value(function)
		r.barrier(s, queue, call)
	}
}
