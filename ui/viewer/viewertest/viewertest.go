// Package viewertest opens views in tests, and has a small made-up capture whose every figure is known.
package viewertest

import (
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
)

// LongName is that of the sample's last kernel.
var LongName = "void reduce<" + strings.Repeat("std::tuple<float, int>, ", 200) + "4>(float*)"

// Source is that of the sample's program.
const Source = "// sample\n__kernel void fill(__global int *a) {}\n\n__kernel void saxpy(__global float *y) {}\n"

// Sample writes ten launches, a millisecond apart from 1 ms on. The nth is dispatch n, comes from call n 50 µs
// earlier and takes n times 10 µs; odd ones are "fill", even ones "saxpy" and the tenth LongName. Then call 11
// uploads 4 MB in 1 ms, and call 12 fails.
func Sample(w *trace.Writer) {
	const ms, us = 1_000_000, 1000
	process := trace.Processes.Put(w, trace.Process{PID: 42, Name: "sample", Rank: trace.Null, Signal: trace.Null})
	queue := trace.Queues.Put(w, trace.Queue{Process: process, API: "opencl", Device: "chip"})
	trace.Codes.Put(w, trace.Code{Hash: "unused", Language: "opencl-c", Source: "int unused;", Log: "error: no kernel"})
	trace.Codes.Put(w, trace.Code{Hash: "used", Language: "opencl-c", Source: Source, Options: "-DN=4"})
	call := func(name string, startNS, result int64, resultName string) trace.ID {
		return w.AddCall(&trace.Call{
			Process: process, TID: 42, API: trace.APIOpenCL, Name: w.Str(name), ArgFormat: w.Str("queue=%x"),
			StartNS: startNS, EndNS: startNS + 20*us, Result: result, ResultName: w.Str(resultName),
		}, 0xbeef)
	}
	for n := int64(1); n <= 10; n++ {
		name := []string{"saxpy", "fill"}[n%2]
		if n == 10 {
			name = LongName
		}
		trace.Dispatches.Add(w, &trace.Dispatch{
			Process: process, Index: n - 1, API: trace.APIOpenCL, Queue: queue, Kind: trace.KindKernel, Name: w.Str(name),
			Call: call("clEnqueueNDRangeKernel", n*ms-50*us, 0, "CL_SUCCESS"), QueuedNS: n*ms - 40*us, SubmitNS: n*ms - 30*us,
			StartNS: n * ms, EndNS: n*ms + n*10*us, Status: trace.StatusDone, Timing: trace.TimingMeasured,
			GlobalSize: w.Str(trace.Size(uint64(n*100), 1, 1)), CodeHash: w.Str("used"),
		})
	}
	trace.Transfers.Add(w, &trace.Transfer{
		Process: process, API: trace.APIOpenCL, Queue: queue, Kind: trace.KindUpload, Bytes: 4_000_000, Status: trace.StatusDone,
		Call:     call("clEnqueueWriteBuffer", 11*ms, 0, "CL_SUCCESS"),
		QueuedNS: 11 * ms, SubmitNS: 11 * ms, StartNS: 12 * ms, EndNS: 13 * ms,
	})
	call("clSetKernelArg", 14*ms, -49, "CL_INVALID_ARG_INDEX")
}

// Open shows views of the capture that fill writes, and returns once the first of them has been built.
func Open(t *testing.T, fill func(*trace.Writer), views ...viewer.View) (u *uitest.UI, c *viewer.Capture) {
	t.Helper()
	u = uitest.New(t)
	spied := make([]viewer.View, len(views))
	for i, view := range views {
		spied[i] = view
		spied[i].Open = func(opened *viewer.Capture) viewer.Pane {
			c = opened
			return view.Open(c)
		}
	}
	content := viewer.New(u, tracetest.Build(t, fill), spied...)
	t.Cleanup(content.Closed)
	u.Show(content.Object)
	u.WaitFor("the first view", func() bool { return c != nil })
	return u, c
}
