package chrome

import (
	"cmp"
	"regexp"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// XLA's profiler, which JAX and TensorFlow use, gives each GPU a pid and each stream a tid, and tells them by their
// names. A GPU's other threads repeat its kernels under the names of operators, so they stay markers.
var (
	xlaDevice = regexp.MustCompile(`^(?:(\S+) )?/device:GPU:(\d+)`)
	xlaHost   = regexp.MustCompile(`^(?:(\S+) )?/host:CPU`)
	xlaStream = regexp.MustCompile(`^Stream #(\d+)`)
)

// xlaProcess returns the one process of the host that a name of the file starts with, if it does.
func (r *reader) xlaProcess(host string) *trace.Process {
	p := r.b.Process(r.path+"\x00xla "+host, trace.Null)
	p.Host = host
	return p
}

func (r *reader) nameXLAProcess(p *process) {
	if parts := xlaHost.FindStringSubmatch(p.name); parts != nil && p.row == nil {
		p.row, p.xla = r.xlaProcess(parts[1]), true
	}
}

// xlaQueue returns the stream that a lane is, or nil.
func (r *reader) xlaQueue(l *lane) *trace.Queue {
	if l.queue != nil || !strings.HasPrefix(l.name, "Stream #") {
		return l.queue
	}
	device, stream := xlaDevice.FindStringSubmatch(l.process.name), xlaStream.FindStringSubmatch(l.name)
	if device != nil && stream != nil {
		gpu := ingest.GPU(integer(value(device[2])), "")
		l.queue = r.b.Ordered(r.b.Queue(gpu.Queue(r.xlaProcess(device[1]).ID, "", "Stream "+stream[1])))
		l.process.xla = true
	}
	return l.queue
}

// addXLA reports whether the event was a command on one of XLA's streams, or the call that made one.
func (r *reader) addXLA(s span) bool {
	queue := r.xlaQueue(s.lane)
	if !s.lane.process.xla {
		return false
	}
	correlation := integer(s.args.member("correlation_id"))
	if queue == nil {
		if correlation == trace.Null || !xlaHost.MatchString(s.lane.process.name) {
			return false
		}
		r.b.AddCall(new(r.call(s, 0, r.str(s.name))), ingest.Link(correlation), "")
		return true
	}
	name := s.name.text()
	text := func(key string) string { return s.args.member(key).text() }
	details := cmp.Or(text("kernel_details"), text("memcpy_details"), text("memset_details"))
	if strings.HasPrefix(name, "Memcpy") || strings.HasPrefix(name, "Memset") {
		t := r.transfer(s, queue, 0, ingest.TransferKind(name))
		t.Call, t.Bytes = ingest.Link(correlation), integer(value(cmp.Or(detail(details, "size"), detail(details, "num_bytes"))))
		r.b.AddTransfer(&t)
		return true
	}
	d := r.kernel(s, queue, 0)
	grid, block := dimensions(value("["+detail(details, "grid")+"]")), dimensions(value("["+detail(details, "block")+"]"))
	d.Call, d.GlobalSize, d.LocalSize = ingest.Link(correlation), r.b.Size(grid, block), r.b.Size(block)
	needs := ingest.UnknownNeeds()
	needs.Registers, needs.LocalBytes = integer(value(detail(details, "regs"))), integer(value(detail(details, "static_shared")))
	if needs.LocalBytes != trace.Null {
		needs.LocalBytes += max(integer(value(detail(details, "dynamic_shared"))), 0)
	}
	r.b.Describe(&d, needs)
	r.b.AddDispatch(&d, correlation)
	return true
}

// detail returns a field of a text such as "regs:16 grid:8,1,1".
func detail(details, name string) string {
	for field := range strings.FieldsSeq(details) {
		if key, text, _ := strings.Cut(field, ":"); key == name {
			return text
		}
	}
	return ""
}
