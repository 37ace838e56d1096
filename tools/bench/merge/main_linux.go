// Command merge measures "tracedeck merge" on 256 captures against 32 of the same size: processor time for each event,
// and peak memory. All the captures overlap in time, as the ranks of a job do.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/tools/bench/benchkit"
)

const (
	few, many   = 32, 256
	rowsPerStep = 3
)

var steps = flag.Int("steps", 20_000, "the `number` of launches in each capture")

func main() { benchkit.Main(run) }

func run(folder string) error {
	var paths []string
	for rank := range int64(many) {
		paths = append(paths, filepath.Join(folder, fmt.Sprint(rank, trace.Extension)))
		if err := save(paths[rank], rank); err != nil {
			return err
		}
	}
	var nsPerEvent, peaks []float64
	for _, n := range []int{few, many} {
		used, err := benchkit.Run(append([]string{flag.Arg(0), "merge", "-o", filepath.Join(folder, "merged.tdk")}, paths[:n]...)...)
		if err != nil {
			return err
		}
		events, spent, peak := int64(n**steps*rowsPerStep), used.CPU, used.PeakBytes
		nsPerEvent, peaks = append(nsPerEvent, float64(spent)/float64(events)), append(peaks, float64(peak))
		fmt.Printf("%d captures, %s events: %s of processor time, %s at the peak\n", n, units.Count(events), units.Duration(int64(spent)), units.Bytes(peak))
	}
	fmt.Printf("for %d times the events: %.2f× the time for each, %.2f× the memory\n", many/few, nsPerEvent[1]/nsPerEvent[0], peaks[1]/peaks[0])
	return nil
}

// save writes a rank that sets an argument and launches a kernel, again and again.
func save(path string, rank int64) error {
	w, err := trace.Create(path)
	if err != nil {
		return err
	}
	defer w.Discard()
	host, random := fmt.Sprint("node", rank/8), rand.New(rand.NewPCG(1, uint64(rank)))
	w.SetMeta(trace.MetaHost, host)
	w.SetMetaInt(trace.MetaStartUnixNS, 1e18+random.Int64N(1e6))
	process := trace.Processes.Put(w, trace.Process{PID: 100 + rank, Name: "solver", Host: host, Rank: rank, Signal: trace.Null})
	d := trace.Dispatch{
		Process: process, Queue: trace.Queues.Put(w, trace.Queue{Process: process, Device: "GPU"}), API: trace.APIOpenCL,
		Kind: trace.KindKernel, Name: w.Str("relax"), Status: trace.StatusDone, Timing: trace.TimingMeasured,
	}
	call := func(name string, atNS int64) trace.ID {
		return w.AddCall(&trace.Call{
			Process: process, TID: 1, API: d.API, Name: w.Str(name), ArgFormat: w.Str("kernel=%s value=%x"), StartNS: atNS, EndNS: atNS + random.Int64N(900),
		}, int64(d.Name), d.Index)
	}
	for d.Index = range int64(*steps) {
		call("clSetKernelArg", d.EndNS)
		d.QueuedNS = d.EndNS + 1000
		d.Call, d.SubmitNS, d.StartNS = call("clEnqueueNDRangeKernel", d.QueuedNS), d.QueuedNS+500, d.QueuedNS+4000+random.Int64N(1000)
		d.EndNS = d.StartNS + 50_000 + random.Int64N(5000)
		trace.Dispatches.Add(w, &d)
	}
	_, err = w.Publish(path, true)
	return err
}
