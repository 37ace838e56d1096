// Package rocm turns the records of AMD's ROCm profilers into events, the same way whether they were stored in a
// rocpd database or in CSV files.
package rocm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// Agent is what ROCm says of a GPU. Its numbers are trace.Null where the file has none.
type Agent struct {
	Number                     int64 // among the GPUs
	Model                      string
	Domain, Location, WaveSize int64
}

// Device describes the agent.
func (a Agent) Device() ingest.Device {
	device := ingest.GPU(a.Number, a.Model)
	device.ID = cmp.Or(ingest.PCIAddress(a.Domain, a.Location), device.ID)
	device.WaveSize = a.WaveSize
	return device
}

// UnknownAgent describes an agent that the file only numbers.
func UnknownAgent(number int64) ingest.Device {
	device := ingest.GPU(number, "")
	device.Name = ingest.Numbered("Agent", number)
	return device
}

// Queue returns a device's HIP stream or, in a file that names none, its hardware queue.
func Queue(b *ingest.Builder, process trace.ID, device ingest.Device, stream, queue int64) *trace.Queue {
	return namedQueue(b, process, device, stream, ingest.Numbered("Queue", queue))
}

// namedQueue goes by name for stream 0, which stands both for HIP's null stream and for "not traced". Only a stream
// is ordered: several may share a hardware queue.
func namedQueue(b *ingest.Builder, process trace.ID, device ingest.Device, stream int64, name string) *trace.Queue {
	if stream > 0 {
		return b.Ordered(b.Queue(device.Queue(process, "hip", ingest.Numbered("Stream", stream))))
	}
	return b.Queue(device.Queue(process, "hip", name))
}

// Kernel is a dispatch record. Its numbers are trace.Null where the file has none.
type Kernel struct {
	Queue                    *trace.Queue
	Name                     string
	Number, Correlation      int64
	QueuedNS, StartNS, EndNS int64
	Grid, Group              [3]int64 // both in work-items
	ingest.Needs
}

// kernelName spells a code object's symbol as the source does.
func kernelName(symbol string) string {
	const longestDemangled = 16   // as a power of two
	const longestSymbol = 1 << 14 // which bounds how deep the demangler calls itself
	for _, descriptor := range []string{".kd", " [clone .kd]", " (.kd)"} {
		symbol = strings.TrimSuffix(symbol, descriptor)
	}
	if !strings.HasPrefix(symbol, "_Z") || len(symbol) > longestSymbol {
		return symbol
	}
	return demangle.Filter(symbol, demangle.MaxLength(longestDemangled))
}

// BlitKind returns the kind of transfer that one of the runtime's own kernels carries out, or NULL for any other.
func BlitKind(kernel string) trace.Str {
	switch {
	case strings.HasPrefix(kernel, "__amd_rocclr_copy"):
		return trace.KindCopy
	case strings.HasPrefix(kernel, "__amd_rocclr_fill"):
		return trace.KindFill
	}
	return 0
}

// AddKernel adds a dispatch and returns its id. A kernel with which the runtime copies or fills memory is not the
// program's: in a run with calls it is the transfer that one asked for, and has no id. A table of dispatches alone
// lacks the other transfers, so there it stays a dispatch, of that kind.
func AddKernel(b *ingest.Builder, k *Kernel) trace.ID {
	d := ingest.Kernel()
	d.Process, d.Queue, d.API, d.Call = k.Queue.Process, k.Queue.ID, trace.APIHIP, ingest.Link(k.Correlation)
	d.Name, d.GlobalSize, d.LocalSize = b.Str(kernelName(k.Name)), b.Size(k.Grid), b.Size(k.Group)
	// The tools write zeros for the times that they were not asked to take.
	if k.StartNS != 0 {
		d.StartNS, d.EndNS = k.StartNS, k.EndNS
	}
	if k.QueuedNS != 0 {
		d.QueuedNS = k.QueuedNS
	}
	blit := BlitKind(k.Name)
	if blit != 0 && b.HasCalls(d.Process) {
		t := ingest.Transfer(k.Queue, d.API, blit)
		t.Name, t.Call, t.QueuedNS, t.StartNS, t.EndNS = d.Name, d.Call, d.QueuedNS, d.StartNS, d.EndNS
		b.AddTransfer(&t)
		return 0
	}
	d.Kind = cmp.Or(blit, d.Kind)
	b.Describe(&d, k.Needs)
	return b.AddDispatch(&d, k.Number)
}

// Region is a span on a host thread: an API call, or a ROCTx range or mark.
type Region struct {
	Process            trace.ID
	TID, Correlation   int64
	Domain, Name, Args string
	StartNS, EndNS     int64
}

// IsMarker reports whether a domain's regions are named by the program.
func IsMarker(domain string) bool { return strings.HasPrefix(strings.ToUpper(domain), "MARKER_CORE") }

// AddRegion adds a call or a marker.
func AddRegion(b *ingest.Builder, r Region) {
	if IsMarker(r.Domain) {
		marker := trace.Markers.Blank()
		marker.Process, marker.TID, marker.Name, marker.StartNS, marker.EndNS = r.Process, r.TID, b.Str(r.Name), r.StartNS, r.EndNS
		b.AddMarker(&marker)
		return
	}
	api, _, _ := strings.Cut(strings.ToLower(r.Domain), "_")
	if api == "marker" {
		api = "roctx"
	}
	b.AddCall(&trace.Call{
		Process: r.Process, TID: r.TID, API: b.Str(api), Name: b.Str(r.Name), StartNS: r.StartNS, EndNS: r.EndNS, Result: trace.Null,
	}, ingest.Link(r.Correlation), r.Args)
	b.AddLaunch(r.Process, ingest.Link(r.Correlation), ingest.Launch{Direction: ingest.CopyDirection(r.Name)})
}

// Copy is a record of a memory copy between two agents.
type Copy struct {
	Process                    trace.ID
	Direction                  string
	From, To                   ingest.Device
	Stream, Correlation, Bytes int64
	StartNS, EndNS             int64
}

// AddCopy adds a transfer, on the side that is a GPU.
func AddCopy(b *ingest.Builder, c Copy) {
	kind, device := cmp.Or(ingest.TransferKind(c.Direction), trace.KindCopy), c.From
	if kind == trace.KindUpload {
		device = c.To
	}
	t := ingest.Transfer(namedQueue(b, c.Process, device, c.Stream, "Copies"), trace.APIHIP, kind)
	t.Name, t.Call, t.Bytes, t.StartNS, t.EndNS = b.Str(c.Direction), ingest.Link(c.Correlation), c.Bytes, c.StartNS, c.EndNS
	b.AddTransfer(&t)
}

// Sums adds up a counter's instances, one for each hardware block, as rocprofv3 itself does for its CSV files.
type Sums struct {
	values  []trace.Counter
	compact int // how many of the values were left by the last merge
}

// Add counts one instance.
func (s *Sums) Add(b *ingest.Builder, dispatch trace.ID, name string, value float64) {
	s.values = append(s.values, trace.Counter{Dispatch: dispatch, Name: b.Str(name), Value: value})
	if before := s.compact; len(s.values) > 2*before+1<<16 {
		s.merge()
		b.Hold((s.compact - before) * ingest.EntryBytes)
	}
}

func (s *Sums) merge() {
	slices.SortStableFunc(s.values, func(x, y trace.Counter) int {
		return cmp.Or(cmp.Compare(x.Dispatch, y.Dispatch), cmp.Compare(x.Name, y.Name))
	})
	merged := s.values[:0]
	for _, c := range s.values {
		if last := len(merged) - 1; last >= 0 && merged[last].Dispatch == c.Dispatch && merged[last].Name == c.Name {
			merged[last].Value += c.Value
		} else {
			merged = append(merged, c)
		}
	}
	s.values, s.compact = merged, len(merged)
}

// Flush writes the sums.
func (s *Sums) Flush(b *ingest.Builder) {
	s.merge()
	for i := range s.values {
		trace.Counters.Add(b.Writer, &s.values[i])
	}
	*s = Sums{}
}
