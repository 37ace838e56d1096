// Package analysistest writes captures of made-up programs whose times are exactly known, for tests of what reads
// and shows them.
package analysistest

import (
	"path/filepath"
	"testing"

	"tracedeck/capture/analysis"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/capture/trace/tracetest"
)

// Durations, in nanoseconds.
const (
	US        = 1000
	MS        = 1000 * US
	CallNS    = 2 * US // of every call that does not wait
	LatencyNS = 5 * US // from a call to the start of its work on an idle device
)

// Program plays a program with one device and an in-order queue. Its fields apply to the events that follow.
type Program struct {
	W                       *trace.Writer
	API, Timing             trace.Str
	Global, Local, Hash     string
	Process, Queue          trace.ID
	TID, Index, NowNS, runs int64
	deviceFreeNS            int64
	functions               Functions
	known                   []api.Calls
}

// Save writes the capture of a program that play acts out.
func Save(path string, play func(*Program)) error {
	w, err := trace.Create(path)
	if err != nil {
		return err
	}
	defer w.Discard()
	p := &Program{W: w, Timing: trace.TimingMeasured, Global: "4096x1x1", Local: "64x1x1"}
	p.Use(opencl.Calls, Functions{"clEnqueueNDRangeKernel", "clEnqueueWriteBuffer", "clEnqueueReadBuffer", "clFinish"})
	w.SetMeta(trace.MetaApplication, "lab")
	w.SetMeta(trace.MetaCommand, "./lab --size 4096")
	w.SetMeta(trace.MetaWorkflow, "Profiling")
	w.SetMeta(trace.MetaEnding, "The program exited with status 0.")
	w.SetMeta(trace.MetaWholeRun, "1")
	p.NextRun()
	play(p)
	w.SetMetaInt(trace.MetaDurationNS, max(p.NowNS, p.deviceFreeNS))
	if err := analysis.Annotate(w, p.known...); err != nil {
		return err
	}
	_, err = w.Publish(path, true)
	return err
}

// Build saves a program's capture in a temporary folder and opens it.
func Build(t testing.TB, play func(*Program)) *trace.Trace {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lab.tdk")
	if err := Save(path, play); err != nil {
		t.Fatal(err)
	}
	return tracetest.Open(t, path)
}

// NextRun starts the program again, as a new process.
func (p *Program) NextRun() {
	process := trace.Processes.Blank()
	process.PID = 100 + p.runs
	process.Name = "lab"
	process.ExitCode = 0
	process.Run = p.runs
	p.Process = trace.Processes.Put(p.W, process)
	p.TID = process.PID
	p.Index = 0
	p.Queue = trace.Queues.Put(p.W, trace.Queue{Process: p.Process, API: p.known[len(p.known)-1].API, Device: "Test device"})
	p.runs++
}

// Call makes a call that takes a given time and has a given result. A time of trace.Null never ends.
func (p *Program) Call(name string, ns, result int64, format string, args ...int64) trace.ID {
	call := trace.Call{
		Process: p.Process, TID: p.TID, API: p.API, Name: p.W.Str(name), ArgFormat: p.W.Str(format),
		StartNS: p.NowNS, EndNS: trace.Null, Result: trace.Null,
	}
	if ns != trace.Null {
		p.NowNS += ns
		call.EndNS, call.Result = p.NowNS, result
	}
	return p.W.AddCall(&call, args...)
}

// Functions names the calls that Launch, Transfer and Finish make.
type Functions struct{ Launch, Upload, Download, Wait string }

// Use makes the events that follow those of an API. A program starts with OpenCL.
func (p *Program) Use(calls api.Calls, functions Functions) {
	p.API = p.W.Str(calls.API)
	p.functions = functions
	p.known = append(p.known, calls)
}

// occupy gives the device work. A time of trace.Null never starts.
func (p *Program) occupy(ns int64) (startNS, endNS int64, status trace.Str) {
	if ns == trace.Null {
		return trace.Null, trace.Null, trace.StatusUnfinished
	}
	startNS = max(p.deviceFreeNS, p.NowNS+LatencyNS)
	p.deviceFreeNS = startNS + ns
	return startNS, p.deviceFreeNS, trace.StatusDone
}

// Launch queues a kernel once for each of the given times.
func (p *Program) Launch(name string, times ...int64) {
	for _, ns := range times {
		d := trace.Dispatches.Blank()
		d.Process = p.Process
		d.Index = p.Index
		d.API = p.API
		d.Queue = p.Queue
		d.Kind = trace.KindKernel
		d.Name = p.W.Str(name)
		d.Timing = p.Timing
		d.GlobalSize = p.W.Str(p.Global)
		d.LocalSize = p.W.Str(p.Local)
		d.CodeHash = p.W.Str(p.Hash)
		d.QueuedNS = p.NowNS
		d.Call = p.Call(p.functions.Launch, CallNS, 0, "queue=%x event=%x", int64(p.Queue), 0)
		d.StartNS, d.EndNS, d.Status = p.occupy(ns)
		trace.Dispatches.Add(p.W, &d)
		p.Index++
	}
}

// Transfer queues an upload or a download.
func (p *Program) Transfer(kind trace.Str, bytes, ns int64) {
	x := trace.Transfers.Blank()
	x.Process = p.Process
	x.API = p.API
	x.Queue = p.Queue
	x.Kind = kind
	x.Bytes = bytes
	x.QueuedNS = p.NowNS
	name := p.functions.Upload
	if kind == trace.KindDownload {
		name = p.functions.Download
	}
	x.Call = p.Call(name, CallNS, 0, "")
	x.StartNS, x.EndNS, x.Status = p.occupy(ns)
	trace.Transfers.Add(p.W, &x)
}

// Finish waits for the device.
func (p *Program) Finish() {
	p.Call(p.functions.Wait, max(0, p.deviceFreeNS-p.NowNS)+CallNS, 0, "")
}

// Code makes the launches that follow run a source.
func (p *Program) Code(hash, options, source string) {
	p.Hash = hash
	trace.Codes.Put(p.W, trace.Code{Hash: hash, Language: "opencl-c", Options: options, Source: source})
}
