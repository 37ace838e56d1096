// Package nsys reads the SQLite export of NVIDIA Nsight Systems: CUDA calls, kernels, copies and NVTX ranges. The
// file has only the tables that its run had events for.
package nsys

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// Detect reports whether a file is such an export.
func Detect(s *ingest.Source) bool {
	return s.Tables["StringIds"] || s.Tables["CUPTI_ACTIVITY_KIND_KERNEL"] || s.Tables["NVTX_EVENTS"]
}

type reader struct {
	b    *ingest.Builder
	db   *ingest.Database
	path string
	// startNS is the Unix time that the file's times count from, or 0.
	startNS   int64
	host      string
	texts     map[int64]string
	callNames map[int64]trace.Str
	gpus      map[int64]ingest.Device // by the file's number
	cudaGPUs  map[[2]int64]int64      // the file's number, by pid and CUDA's number
	processes map[int64]*trace.Process
	threads   map[int64]bool
	sawGraph  bool
}

// Import reads a file.
func Import(b *ingest.Builder, s *ingest.Source) error {
	return b.Database(s, func(db *ingest.Database) error {
		r := &reader{
			b: b, db: db, path: s.Path, texts: map[int64]string{}, callNames: map[int64]trace.Str{}, gpus: map[int64]ingest.Device{},
			cudaGPUs: map[[2]int64]int64{}, processes: map[int64]*trace.Process{}, threads: map[int64]bool{},
		}
		// Names come last, as the file has those of every process and thread of the machine.
		const cuda, onStream = "CUPTI_ACTIVITY_KIND_", "start end globalPid deviceId streamId correlationId "
		return db.Read(
			ingest.From("StringIds", "id value", func(row ingest.Row) { r.texts[row.Int(0)] = row.Text(1) }),
			ingest.From("TARGET_INFO_SESSION_START_TIME", "utcEpochNs", r.start),
			ingest.From("TARGET_INFO_SYSTEM_ENV", "name value", r.environment),
			ingest.From("TARGET_INFO_GPU", "id name busLocation uuid threadsPerWarp", r.gpu),
			ingest.From("TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId", func(row ingest.Row) {
				r.cudaGPUs[[2]int64{row.Int(0), row.Int(1)}] = row.Int(2)
			}),
			ingest.From(cuda+"RUNTIME", "start end globalTid correlationId nameId returnValue", r.call),
			ingest.From(cuda+"KERNEL", onStream+"demangledName shortName gridX gridY gridZ blockX blockY blockZ "+
				"registersPerThread staticSharedMemory localMemoryPerThread dynamicSharedMemory", r.kernel),
			ingest.From(cuda+"MEMCPY", onStream+"bytes copyKind", r.copy),
			ingest.From(cuda+"MEMSET", onStream+"bytes", func(row ingest.Row) { r.transfer(row, "Memset") }),
			ingest.From(cuda+"SYNCHRONIZATION", onStream+"syncType", r.wait),
			ingest.From(cuda+"GRAPH_TRACE", onStream+"graphId", r.graph),
			ingest.From("NVTX_EVENTS", "start end globalTid eventType text textId", r.annotation),
			ingest.From("PROCESSES", "globalPid name", r.nameProcess),
			ingest.From("ThreadNames", "globalTid nameId", r.nameThread),
		)
	})
}

func (r *reader) start(row ingest.Row) {
	if row.Int(0) > 0 {
		r.startNS = row.Int(0)
		r.b.Cover(r.startNS)
	}
}

func (r *reader) environment(row ingest.Row) {
	if row.Text(0) == "Hostname" {
		r.host = row.Text(1)
	}
}

func (r *reader) gpu(row ingest.Row) {
	device := ingest.GPU(row.Int(0), row.Text(1))
	device.ID = cmp.Or(strings.ToLower(row.Text(2)), row.Text(3), device.ID)
	device.WaveSize = row.Int(4)
	r.gpus[row.Int(0)] = device
}

// times reads the first two columns.
func (r *reader) times(row ingest.Row) (startNS, endNS int64) {
	return r.b.Offset(row.Int(0), r.startNS), r.b.Offset(row.Int(1), r.startNS)
}

// A global id ends with 24 bits of pid and 24 of tid.
const (
	idBits = 24
	idMask = 1<<idBits - 1
)

func (r *reader) process(globalID int64) *trace.Process {
	p := r.processes[globalID>>idBits]
	if p == nil {
		pid := globalID >> idBits & idMask
		if globalID == trace.Null {
			pid = trace.Null
		}
		p = r.b.Process(fmt.Sprint(r.path, globalID>>idBits), pid)
		p.Host, r.processes[globalID>>idBits] = r.host, p
	}
	return p
}

func (r *reader) thread(globalID int64) (process trace.ID, tid int64) {
	r.threads[globalID] = true
	if globalID == trace.Null || !r.b.Within(len(r.threads), "threads") {
		return r.process(globalID).ID, trace.Null
	}
	return r.process(globalID).ID, globalID & idMask
}

// stream reads the columns that all events on a GPU start with.
func (r *reader) stream(row ingest.Row) (queue *trace.Queue, call trace.ID) {
	p := r.process(row.Int(2))
	gpu, renumbered := r.cudaGPUs[[2]int64{p.PID, row.Int(3)}]
	if !renumbered {
		gpu = row.Int(3)
	}
	device, known := r.gpus[gpu]
	if !known {
		device = ingest.GPU(gpu, "")
	}
	queue = r.b.Queue(device.Queue(p.ID, "cuda", ingest.Numbered("Stream", row.Int(4))))
	return r.b.Ordered(queue), ingest.Link(row.Int(5))
}

// versionSuffix is what CUPTI adds to a runtime function's name: the CUDA release that introduced it.
var versionSuffix = regexp.MustCompile(`_v\d{4,}$`)

func (r *reader) call(row ingest.Row) {
	name, known := r.callNames[row.Int(4)]
	if !known {
		name = r.b.Str(versionSuffix.ReplaceAllString(r.texts[row.Int(4)], ""))
		r.callNames[row.Int(4)] = name
	}
	call := trace.Call{API: trace.APICUDA, Name: name, Result: row.Int(5)}
	call.StartNS, call.EndNS = r.times(row)
	call.Process, call.TID = r.thread(row.Int(2))
	r.b.AddCall(&call, ingest.Link(row.Int(3)), "")
}

func (r *reader) kernel(row ingest.Row) {
	queue, call := r.stream(row)
	d := ingest.Kernel()
	d.Process, d.Queue, d.Call, d.API = queue.Process, queue.ID, call, trace.APICUDA
	d.StartNS, d.EndNS = r.times(row)
	d.Name = r.b.Str(cmp.Or(r.texts[row.Int(6)], r.texts[row.Int(7)]))
	d.GlobalSize, d.LocalSize = r.b.Size(row.Dimensions(8), row.Dimensions(11)), r.b.Size(row.Dimensions(11))
	needs := ingest.Needs{Registers: row.Int(14), ScalarRegisters: trace.Null, LocalBytes: row.Int(15), PrivateBytes: row.Int(16)}
	if needs.LocalBytes != trace.Null {
		needs.LocalBytes += max(row.Int(17), 0)
	}
	r.b.Describe(&d, needs)
	r.b.AddDispatch(&d, row.Int(5))
}

var copyNames = map[int64]string{
	1: "Memcpy HtoD", 2: "Memcpy DtoH", 3: "Memcpy HtoA", 4: "Memcpy AtoH", 5: "Memcpy AtoA", 6: "Memcpy AtoD", 7: "Memcpy DtoA",
	8: "Memcpy DtoD", 9: "Memcpy HtoH", 10: "Memcpy PtoP",
	11: "Unified Memcpy HtoD", 12: "Unified Memcpy DtoH", 13: "Unified Memcpy DtoD",
}

func (r *reader) copy(row ingest.Row) { r.transfer(row, cmp.Or(copyNames[row.Int(7)], "Memcpy")) }

func (r *reader) transfer(row ingest.Row, name string) {
	queue, call := r.stream(row)
	t := ingest.Transfer(queue, trace.APICUDA, ingest.TransferKind(name))
	t.Name, t.Call, t.Bytes = r.b.Str(name), call, row.Int(6)
	t.StartNS, t.EndNS = r.times(row)
	r.b.AddTransfer(&t)
}

func (r *reader) onStream(row ingest.Row, name string) *trace.Range {
	queue, call := r.stream(row)
	span := trace.Markers.Blank()
	span.Process, span.Queue, span.Call, span.Name, span.Status = queue.Process, queue.ID, call, r.b.Str(name), trace.StatusDone
	span.StartNS, span.EndNS = r.times(row)
	return &span
}

// wait keeps a stream's wait for an event. In the other kinds the host waits, which its call shows already.
func (r *reader) wait(row ingest.Row) {
	const streamWaitsForEvent = 2
	if row.Int(6) == streamWaitsForEvent {
		r.b.AddBarrier(r.onStream(row, "Stream Wait Event"))
	}
}

func (r *reader) graph(row ingest.Row) {
	r.b.AddMarker(r.onStream(row, ingest.Numbered("Graph", row.Int(6))))
	if !r.sawGraph {
		r.b.Writer.Notice("CUDA graphs were traced whole, so their kernels are missing. Run nsys with --cuda-graph-trace=node to get them.")
	}
	r.sawGraph = true
}

func (r *reader) annotation(row ingest.Row) {
	const mark, pushPopRange, startEndRange = 34, 59, 60
	marker := trace.Markers.Blank()
	marker.StartNS, marker.EndNS = r.times(row)
	switch row.Int(3) {
	case mark:
		marker.EndNS = marker.StartNS
	case pushPopRange, startEndRange, trace.Null:
	default:
		return
	}
	marker.Process, marker.TID = r.thread(row.Int(2))
	marker.Name = r.b.Str(cmp.Or(row.Text(4), r.texts[row.Int(5)]))
	r.b.AddMarker(&marker)
}

func (r *reader) nameProcess(row ingest.Row) {
	if p := r.processes[row.Int(0)>>idBits]; p != nil && row.Text(1) != "" {
		p.Name = path.Base(row.Text(1))
	}
}

func (r *reader) nameThread(row ingest.Row) {
	if r.threads[row.Int(0)] {
		process, tid := r.thread(row.Int(0))
		r.b.NameThread(process, tid, r.texts[row.Int(1)])
	}
}
