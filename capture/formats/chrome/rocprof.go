package chrome

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/rocm"
	"tracedeck/capture/trace"
)

// rocprof's results.json has a pid for each kind of record. An event's arguments hold its true process and thread, and
// its times in nanoseconds.

var rocprofCalls = regexp.MustCompile(`"name"\s*:\s*"CPU (HIP|HSA) API"`)

// HasRocprofCalls reports whether a file is rocprof's trace of a run with API calls, which its CSV file lacks.
func HasRocprofCalls(s *ingest.Source) bool { return rocprofCalls.Match(s.Head()) }

var rocprofDomains = map[string]string{"CPU HIP API": "HIP", "CPU HSA API": "HSA", "Markers and Ranges": "MARKER_CORE"}

// rocprofArgs are the arguments of an event, by name.
type rocprofArgs map[string]value

func (a rocprofArgs) number(names ...string) int64 {
	for _, name := range names {
		if v, ok := a[name]; ok {
			return integer(v)
		}
	}
	return trace.Null
}

// addRocprof reports whether the event was one of rocprof's.
func (r *reader) addRocprof(s span) bool {
	section := s.lane.process.name
	domain := rocprofDomains[section]
	known := domain != "" || section == "COPY" || strings.HasPrefix(section, "GPU")
	if s.category != nil || !known || !bytes.Contains(s.args, []byte(`"BeginNs"`)) {
		return false
	}
	const mostArgs = 64 // counters come after those that are read
	args := rocprofArgs{}
	s.args.members(func(key []byte, v value) {
		if len(args) < mostArgs {
			args[string(key)] = v
		}
	})
	s.startNS, s.endNS = integer(s.args.member("BeginNs")), integer(s.args.member("EndNs"))
	process := r.b.Process(r.path, args.number("pid"))
	name := cmp.Or(args["Name"].text(), s.name.text())
	if domain != "" {
		rocm.AddRegion(r.b, rocm.Region{
			Process: process.ID, TID: args.number("tid"), Domain: domain, Name: name,
			Args: strings.TrimSuffix(strings.TrimLeft(args["args"].text(), "( "), ")"), StartNS: s.startNS, EndNS: s.endNS,
		})
	} else {
		r.addRocprofCommand(s, process.ID, name, args)
	}
	return true
}

func (r *reader) addRocprofCommand(s span, process trace.ID, name string, args rocprofArgs) {
	device := ingest.GPU(args.number("dev-id", "gpu-id"), "")
	device.WaveSize = args.number("wave_size")
	if s.lane.process.name == "COPY" {
		rocm.AddCopy(r.b, rocm.Copy{
			Process: process, Direction: name, From: device, To: device, Stream: args.number("stream-id"), Bytes: trace.Null,
			StartNS: s.startNS, EndNS: s.endNS,
		})
		return
	}
	if args["KernelName"] != nil && r.tracedHIP {
		return // HIP's own record of the kernel follows
	}
	queue := rocm.Queue(r.b, process, device, args.number("stream-id"), args.number("queue-id"))
	if strings.HasPrefix(s.lane.process.name, "GPU Barriers") {
		r.barrier(s, queue, 0)
		return
	}
	r.dispatched = true
	rocm.AddKernel(r.b, &rocm.Kernel{
		Queue: queue, Name: name, Number: trace.Null, QueuedNS: args.number("DispatchNs"), StartNS: s.startNS, EndNS: s.endNS,
		Grid: ingest.Dimensions(args.number("grd")), Group: ingest.Dimensions(args.number("wgr")),
		Needs: ingest.Needs{
			Registers: args.number("arch_vgpr", "vgpr"), ScalarRegisters: args.number("sgpr"),
			LocalBytes: args.number("lds"), PrivateBytes: args.number("scr"),
		},
	})
}
