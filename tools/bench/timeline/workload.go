package main

import (
	"fmt"
	"math/rand/v2"

	"tracedeck/capture/analysis"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/trace"
)

// workers is the number of threads, each with a queue of its own.
const workers = 4

// generate writes a synthetic capture. Its times and names are random, so that they compress no better than real
// ones. Threads take turns, markers nest and are written when they end, and one call in fifty waits for the device.
func generate(path string, events int) error {
	w, err := trace.Create(path)
	if err != nil {
		return err
	}
	defer w.Discard()
	g := generator{Writer: w, random: rand.New(rand.NewPCG(1, 2))}
	g.process = trace.Processes.Put(w, trace.Process{PID: 1000, Name: "synthetic", Rank: trace.Null, Signal: trace.Null})
	for i := range 24 {
		g.kernels = append(g.kernels, w.Str(fmt.Sprintf("kernel_%02d", i)))
	}
	var all [workers]worker
	for i := range all {
		all[i] = worker{tid: int64(1000 + i), queue: trace.Queues.Put(w, trace.Queue{Process: g.process, API: "opencl", Device: "synthetic"})}
	}
	for turn := 0; g.events < events; turn++ {
		g.step(&all[turn%workers])
	}
	if err := analysis.Annotate(w, opencl.Calls); err != nil {
		return err
	}
	_, err = w.Publish(path, true)
	return err
}

type generator struct {
	*trace.Writer
	random     *rand.Rand
	process    trace.ID
	kernels    []trace.Str
	events     int
	dispatches int64
}

type worker struct {
	tid              int64
	queue            trace.ID
	hostNS, deviceNS int64
}

func (g *generator) call(w *worker, name string, untilNS int64) trace.Call {
	c := trace.Call{Process: g.process, TID: w.tid, API: trace.APIOpenCL, Name: g.Str(name), StartNS: w.hostNS + g.random.Int64N(3000)}
	c.EndNS = max(c.StartNS, untilNS) + 1000 + g.random.Int64N(5000)
	c.ID, w.hostNS = g.AddCall(&c), c.EndNS
	g.events++
	return c
}

// run returns when a command that was queued at a time runs.
func (g *generator) run(w *worker, queuedNS, lengthNS int64) (startNS, endNS int64) {
	startNS = max(queuedNS, w.deviceNS) + 500 + g.random.Int64N(2000)
	w.deviceNS = startNS + lengthNS + g.random.Int64N(lengthNS/2)
	g.events++
	return startNS, w.deviceNS
}

func (g *generator) marker(w *worker, name string, startNS int64) {
	m := trace.Markers.Blank()
	m.Process, m.TID, m.Name, m.StartNS, m.EndNS = g.process, w.tid, g.Str(name), startNS, w.hostNS
	trace.Markers.Add(g.Writer, &m)
	g.events++
}

func (g *generator) step(w *worker) {
	stepNS := w.hostNS
	for _, phase := range []string{"forward", "backward", "update"} {
		phaseNS, c := w.hostNS, g.call(w, "clEnqueueWriteBuffer", 0)
		x := trace.Transfer{
			Process: g.process, API: trace.APIOpenCL, Queue: w.queue, Kind: trace.KindUpload, Bytes: 1 << 18, Call: c.ID,
			Status: trace.StatusDone, Name: c.Name, QueuedNS: c.StartNS, SubmitNS: c.EndNS,
		}
		x.StartNS, x.EndNS = g.run(w, c.EndNS, 20_000)
		trace.Transfers.Add(g.Writer, &x)
		for range 15 {
			c, kernel := g.call(w, "clEnqueueNDRangeKernel", 0), g.random.IntN(len(g.kernels))
			d := trace.Dispatch{
				Process: g.process, Index: g.dispatches, API: trace.APIOpenCL, Queue: w.queue, Kind: trace.KindKernel, Name: g.kernels[kernel],
				Call: c.ID, QueuedNS: c.StartNS, SubmitNS: c.EndNS, Status: trace.StatusDone, Timing: trace.TimingMeasured,
			}
			d.StartNS, d.EndNS = g.run(w, c.EndNS, int64(kernel+1)*1000)
			trace.Dispatches.Add(g.Writer, &d)
			g.dispatches++
		}
		g.marker(w, phase, phaseNS)
	}
	g.call(w, "clFinish", w.deviceNS)
	g.marker(w, "step", stepNS)
}
