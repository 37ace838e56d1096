package codexl

import (
	"regexp"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
	"tracedeck/internal/clresult"
)

var (
	// After an enqueue call's own times come the command's type, its four times, the queue and the context.
	commandLine = regexp.MustCompile(`^\d+\s+(\S+\s+|\S*\D)(\d+)\s+(\d+)\s+(\d+)\s+(\d+)\s+(\d+)\s+\S+\s+\d+\s+\S+\s*(.*)$`)
	// Then come the device and, for a kernel, its handle, name and sizes or, for a transfer, its size.
	kernelTail = regexp.MustCompile(`^(\S*?)\s*0x[[:xdigit:]]+\s+(.+?)\s*(\{[^{}]*})\s*(\{[^{}]*})$`)
	// An HSA dispatch has its name, handle, times, agent's name and handle, queue, and last the fields of its packet.
	hsaKernelLine = regexp.MustCompile(`^(.+?)\s+0x[[:xdigit:]]+\s+(\d+)\s+(\d+)\s+(\S+)\s+\S+\s+(\d+)[^{]*(.*)$`)
)

func (r *atp) queue(device, number string) *trace.Queue {
	return r.b.Queue(trace.Queue{
		Process: r.process.ID, API: r.b.Writer.Text(r.api), Device: strings.Clone(device), Name: "Queue " + number,
	})
}

// command reads what follows the times of an OpenCL call that enqueued something.
func (r *atp) command(function, text string) error {
	parts := commandLine.FindStringSubmatch(text)
	if parts == nil {
		return errLine
	}
	queuedNS, submitNS, startNS, endNS := instant(parts[2]), instant(parts[3]), instant(parts[4]), instant(parts[5])
	call := ingest.Link(r.calls)
	status := trace.StatusDone
	tail := append(strings.Fields(parts[7]), "", "")
	if endNS == trace.Null {
		status = trace.StatusUnfinished
	}
	switch kind := ingest.TransferKind(function); {
	case function == "clEnqueueNDRangeKernel", function == "clEnqueueTask":
		kernel := kernelTail.FindStringSubmatch(parts[7])
		if kernel == nil {
			return errLine
		}
		d := ingest.Kernel()
		d.Process, d.API, d.Queue, d.Name = r.process.ID, r.api, r.queue(kernel[1], parts[6]).ID, r.b.Str(unescape(kernel[2]))
		d.Call, d.Status, d.QueuedNS, d.SubmitNS, d.StartNS, d.EndNS = call, status, queuedNS, submitNS, startNS, endNS
		d.GlobalSize, _ = parseSize(r.b, kernel[3]) // a size that cannot be read is unknown
		d.LocalSize, _ = parseSize(r.b, kernel[4])
		r.b.AddDispatch(&d, queuedNS)
	case kind != 0:
		t := ingest.Transfer(r.queue(tail[0], parts[6]), r.api, kind)
		t.Name, t.Bytes = r.b.Str(function), number(tail[1])
		t.Call, t.Status, t.QueuedNS, t.SubmitNS, t.StartNS, t.EndNS = call, status, queuedNS, submitNS, startNS, endNS
		r.b.AddTransfer(&t)
	default:
		span := trace.Range{
			Process: r.process.ID, TID: r.tid, Queue: r.queue(tail[0], parts[6]).ID, Name: r.b.Str(function),
			Call: call, Status: status, QueuedNS: queuedNS, SubmitNS: submitNS, StartNS: startNS, EndNS: endNS,
		}
		if strings.Contains(function, "Marker") || strings.Contains(function, "Barrier") {
			r.b.AddBarrier(&span)
		} else {
			r.b.AddMarker(&span)
		}
	}
	return nil
}

func (r *atp) hsaKernel(line string) error {
	if strings.Contains(line, "HSA_PACKET_TYPE_") && !strings.Contains(line, "HSA_PACKET_TYPE_KERNEL_DISPATCH") {
		return nil // barrier packets have no times
	}
	parts := hsaKernelLine.FindStringSubmatch(line)
	if parts == nil {
		return errLine
	}
	d := ingest.Kernel()
	d.Process, d.API, d.Queue, d.Name = r.process.ID, r.api, r.queue(parts[4], parts[5]).ID, r.b.Str(unescape(parts[1]))
	d.StartNS, d.EndNS = instant(parts[2]), instant(parts[3])
	const groupField, gridField = 2, 6
	if fields := strings.Split(parts[6], ","); len(fields) > gridField+2 {
		d.LocalSize, _ = parseSize(r.b, strings.Join(fields[groupField:groupField+3], " "))
		d.GlobalSize, _ = parseSize(r.b, strings.Join(fields[gridField:gridField+3], " "))
	}
	r.b.AddDispatch(&d, trace.Null)
	return nil
}

func (r *atp) hsaCopy(times []string) {
	if len(times) < 2 {
		return
	}
	t := ingest.Transfer(r.b.Queue(trace.Queue{Process: r.process.ID, API: "hsa", Name: "Copies"}), r.api, trace.KindCopy)
	t.Call, t.StartNS, t.EndNS = ingest.Link(r.calls), instant(times[len(times)-2]), instant(times[len(times)-1])
	r.b.AddTransfer(&t)
}

// resultOf finds a call's result, which is the last argument of a function that returns an object.
func resultOf(returned, args string) (code int64, name string) {
	for _, name := range []string{returned, strings.Trim(args[strings.LastIndexByte(args, ';')+1:], "[]")} {
		if code, known := clresult.Code(name); known {
			return code, name
		}
	}
	if returned == "HSA_STATUS_SUCCESS" {
		return 0, returned
	}
	if strings.HasPrefix(returned, "HSA_STATUS_") {
		return trace.Null, returned
	}
	return trace.Null, ""
}
