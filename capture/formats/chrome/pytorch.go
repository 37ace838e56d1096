package chrome

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/rocm"
	"tracedeck/capture/trace"
)

// pytorch reads the events of PyTorch's profiler, Kineto. It gives each GPU a pid and each stream a tid, and tells the
// kind of an event by its category.
type pytorch struct {
	// host is the process that the GPU's events belong to: the last one that had a host event.
	host    *trace.Process
	hosts   []*trace.Process
	adopted bool // whether host has a pid of the file yet
	rank    int64
	api     trace.Str
	devices map[int64]gpuModel
	queues  map[streamKey]*trace.Queue
	// sizes holds the global and local size for each spelling of a grid and a block.
	sizes   map[string][2]trace.Str
	sizeKey []byte
}

type streamKey struct {
	process        trace.ID
	device, stream int64
}

type gpuModel struct {
	name     string
	waveSize int64
}

func newPyTorch() pytorch {
	return pytorch{
		rank: trace.Null, devices: map[int64]gpuModel{}, queues: map[streamKey]*trace.Queue{},
		sizes: map[string][2]trace.Str{},
	}
}

func (p *pytorch) describeDevices(devices value) {
	clear(p.devices)
	for device := range devices.elements() {
		name := device.member("name").text()
		p.devices[integer(device.member("id"))] = gpuModel{name, integer(device.member("warpSize"))}
		if strings.Contains(name, "AMD") || strings.Contains(name, "Radeon") {
			p.api = trace.APIHIP
		} else if strings.Contains(name, "NVIDIA") {
			p.api = trace.APICUDA
		}
	}
}

// commonModel returns the model of every GPU, if they have the same.
func (p *pytorch) commonModel() (common gpuModel) {
	for _, model := range p.devices {
		if common != (gpuModel{}) && model != common {
			return gpuModel{}
		}
		common = model
	}
	return common
}

func (p *pytorch) finish(hostName string) {
	common := p.commonModel() // on ROCm, events number the GPUs otherwise than the list of them does
	for key, queue := range p.queues {
		model := cmp.Or(p.devices[key.device], common)
		queue.Device, queue.WaveSize = ingest.GPU(key.device, model.name).Name, model.waveSize
	}
	for _, host := range p.hosts {
		host.Rank, host.Host = p.rank, hostName
	}
}

// deviceArgs are the arguments of an event on a GPU, or of the call that made it.
type deviceArgs struct{ device, stream, correlation, bytes, grid, block, registers, shared, kernel, kind value }

func (a *deviceArgs) set(key []byte, v value) {
	switch string(key) {
	case "device":
		a.device = v
	case "stream":
		a.stream = v
	case "correlation":
		a.correlation = v
	case "bytes":
		a.bytes = v
	case "grid":
		a.grid = v
	case "block":
		a.block = v
	case "registers per thread":
		a.registers = v
	case "shared memory":
		a.shared = v
	case "kernel":
		a.kernel = v
	case "kind":
		a.kind = v
	}
}

// addPyTorch reports whether the event was one of Kineto's. PyTorch 1 had shorter categories, with capitals.
func (r *reader) addPyTorch(s span) bool {
	switch category := bytes.TrimSpace(lowerCase(s.category.bare())); string(category) {
	case "kernel", "gpu_memcpy", "memcpy", "gpu_memset", "memset", "gpu_user_annotation", "cuda_sync":
		r.addOnGPU(s, category)
	case "cuda_runtime", "cuda_driver", "runtime":
		if string(category) == "runtime" && s.args.member("correlation") == nil {
			return false // other tracers use the word too
		}
		r.addRuntimeCall(s)
	case "cpu_op", "operator", "user_annotation":
		r.adoptHost(s.lane.process)
		return false
	case "python_function":
		if !r.pytorch.adopted && s.lane.process.pid != 0 { // a thread that was there before the profiler has pid 0
			r.adoptHost(s.lane.process)
		}
		return false
	case "overhead":
		if r.pytorch.host == nil || s.lane.process.pid != -1 {
			return false
		}
		r.b.AddMarker(new(r.namedRange(s, r.pytorch.host.ID, nil)))
	default:
		// The profiler brackets its recording with events under headings of its own.
		if pid := string(s.pid); r.pytorch.host == nil || pid != `"Spans"` && pid != `"Traces"` && pid != `""` {
			return false
		}
		r.b.Cover(s.startNS)
		r.b.Cover(s.endNS)
	}
	return true
}

func (r *reader) addRuntimeCall(s span) {
	r.adoptHost(s.lane.process)
	if name := s.name.bare(); bytes.HasPrefix(name, []byte("hip")) {
		r.pytorch.api = trace.APIHIP
	} else if bytes.HasPrefix(name, []byte("cu")) {
		r.pytorch.api = trace.APICUDA
	}
	var args deviceArgs
	s.args.members(args.set)
	call, correlation := r.call(s, r.pytorch.api, r.str(s.name)), ingest.Link(integer(args.correlation))
	r.b.AddCall(&call, correlation, "")
	if r.pytorch.api == trace.APIHIP {
		r.b.AddLaunch(call.Process, correlation, r.hipLaunch(r.b.Writer.Text(call.Name), &args))
	}
}

// hipLaunch reads a call on ROCm, where the GPU's own event has none of these facts, or a copy of them.
func (r *reader) hipLaunch(function string, args *deviceArgs) ingest.Launch {
	const hostToDevice, deviceToHost = 1, 2 // hipMemcpyKind
	facts := ingest.Launch{Direction: ingest.CopyDirection(function), LocalBytes: max(integer(args.shared), 0)}
	if args.kernel != nil {
		facts.Kernel = r.str(args.kernel)
	}
	facts.GlobalSize, facts.LocalSize = r.launchSizes(args)
	if function == "hipExtModuleLaunchKernel" || function == "hipHccModuleLaunchKernel" {
		facts.GlobalSize = r.b.Size(dimensions(args.grid)) // these count work-items
	}
	if strings.HasPrefix(function, "hipMem") {
		facts.Bytes = max(integer(args.bytes), 0)
	}
	switch integer(args.kind) {
	case hostToDevice:
		facts.Direction = trace.KindUpload
	case deviceToHost:
		facts.Direction = trace.KindDownload
	}
	return facts
}

// lowerCase is bytes.ToLower without its copy of a text that has no capitals.
func lowerCase(text []byte) []byte {
	if slices.ContainsFunc(text, func(c byte) bool { return c >= 'A' && c <= 'Z' }) {
		return bytes.ToLower(text)
	}
	return text
}

// adoptHost makes a process the owner of the GPU events that follow, and of those that came before any host event.
func (r *reader) adoptHost(host *process) {
	p := &r.pytorch
	if p.host != nil && !p.adopted && host.row == nil {
		host.row, p.host.PID = p.host, host.pid
	}
	p.adopted = true
	if p.host != r.row(host) {
		p.host = host.row
		if !slices.Contains(p.hosts, p.host) {
			p.hosts = append(p.hosts, p.host)
		}
	}
}

func (r *reader) stream(s span, args *deviceArgs) *trace.Queue {
	p := &r.pytorch
	if p.host == nil {
		p.host = r.b.Process(r.path, trace.Null)
		p.hosts = append(p.hosts, p.host)
	}
	key := streamKey{p.host.ID, integer(args.device), integer(args.stream)}
	if args.stream != nil && p.api == 0 {
		p.api = trace.APICUDA
	}
	if key.device == trace.Null {
		key.device = s.lane.process.pid
	}
	if key.stream == trace.Null {
		key.stream = s.lane.tid
	}
	queue := p.queues[key]
	if queue == nil {
		description := ingest.GPU(key.device, "").Queue(key.process, r.b.Writer.Text(p.api), ingest.Numbered("Stream", key.stream))
		queue = r.b.Queue(description)
		p.queues[key] = queue
	}
	if args.stream != nil { // another tracer's thread may hold kernels that run at once
		r.b.Ordered(queue)
	}
	return queue
}

func (r *reader) addOnGPU(s span, category []byte) {
	var args deviceArgs
	s.args.members(args.set)
	if string(category) == "cuda_sync" && string(s.name) != `"Stream Wait Event"` {
		return // the host waits, which its call shows already
	}
	queue, call := r.stream(s, &args), ingest.Link(integer(args.correlation))
	switch string(category) {
	case "kernel":
		r.addKernel(s, queue, &args)
	case "gpu_user_annotation":
		r.b.AddMarker(new(r.namedRange(s, queue.Process, queue)))
	case "cuda_sync":
		r.barrier(s, queue, call)
	default:
		t := r.transfer(s, queue, r.pytorch.api, ingest.TransferKind(string(category)+s.name.text()))
		t.Call, t.Bytes = call, integer(args.bytes)
		r.b.AddTransfer(&t)
	}
}

func (r *reader) addKernel(s span, queue *trace.Queue, args *deviceArgs) {
	d := r.kernel(s, queue, r.pytorch.api)
	d.Call = ingest.Link(integer(args.correlation))
	if kind := rocm.BlitKind(r.b.Writer.Text(d.Name)); kind != 0 {
		t := r.transfer(s, queue, d.API, kind)
		t.Call = d.Call
		r.b.AddTransfer(&t)
		return
	}
	d.GlobalSize, d.LocalSize = r.launchSizes(args)
	needs := ingest.UnknownNeeds()
	needs.Registers, needs.LocalBytes = integer(args.registers), integer(args.shared)
	r.b.Describe(&d, needs)
	r.b.AddDispatch(&d, integer(args.correlation))
}

func (r *reader) launchSizes(args *deviceArgs) (global, local trace.Str) {
	p := &r.pytorch
	p.sizeKey = append(append(append(p.sizeKey[:0], args.grid...), 0), args.block...)
	sizes, ok := p.sizes[string(p.sizeKey)]
	if !ok {
		grid, block := dimensions(args.grid), dimensions(args.block)
		sizes = [2]trace.Str{r.b.Size(grid, block), r.b.Size(block)}
		p.sizes[string(p.sizeKey)] = sizes
		r.b.Hold(ingest.EntryBytes + len(p.sizeKey))
	}
	return sizes[0], sizes[1]
}

func dimensions(array value) [3]int64 {
	var sizes []int64
	for size := range array.elements() {
		sizes = append(sizes, integer(size))
		if len(sizes) == 3 {
			break
		}
	}
	return ingest.Dimensions(sizes...)
}
