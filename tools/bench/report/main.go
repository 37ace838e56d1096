// Command report measures the summary of a huge capture against that of a small one, and what the analysis behind
// it costs when the capture is saved.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/report"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/tools/bench/benchkit"
)

const (
	fewEvents = 100_000
	rounds    = 31
)

var events = flag.Int("events", 10_000_000, "the `number` of events in the large capture")

func main() { benchkit.Main(run) }

func run(folder string) error {
	paths := []string{filepath.Join(folder, "small.tdk"), filepath.Join(folder, "large.tdk")}
	err := errors.Join(
		analysistest.Save(paths[0], func(p *analysistest.Program) { play(p, fewEvents) }),
		analysistest.Save(paths[1], measureAnalysis))
	if err != nil {
		return err
	}
	ns, err := benchkit.InTurn(rounds, paths, func(path string) (int64, error) {
		began := time.Now()
		err := summarize(path)
		return int64(time.Since(began)), err
	})
	if err != nil {
		return err
	}
	small, large := ns[0], ns[1]
	fmt.Printf("summary: %s on %s events, %s on %s: %.2f×\n",
		units.Duration(large), units.Count(int64(*events)), units.Duration(small), units.Count(fewEvents), float64(large)/float64(small))
	return nil
}

// play launches 20 kernels, with the arguments, events, transfers and waits of a real program around them.
func play(p *analysistest.Program, events int) {
	const perStep, perRead = 5, 100
	random := rand.New(rand.NewPCG(1, 1))
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("kernel_", i))
	}
	for step := range int64(events / perStep) {
		p.Call("clSetKernelArg", 40+random.Int64N(200), 0, "kernel=%x index=%u size=%u", 0x1000+step%20, step%3, 8)
		p.Call("clRetainEvent", 40+random.Int64N(200), 0, "event=%x", 0x2000+step%64)
		p.Call("clReleaseEvent", 40+random.Int64N(200), 0, "event=%x", 0x2000+step%64)
		if step%perRead == 0 {
			p.Transfer(trace.KindDownload, 1<<16, 9000+random.Int64N(1000))
		} else {
			p.Launch(names[step%20], 20_000+random.Int64N(400_000))
		}
	}
	p.Finish()
}

func measureAnalysis(p *analysistest.Program) {
	began := time.Now()
	play(p, *events)
	writing := time.Since(began)

	debug.FreeOSMemory()
	before := residentBytes()
	peak, done := before, make(chan error)
	began = time.Now()
	go func() { done <- analysis.Annotate(p.W, opencl.Calls) }()
	for {
		select {
		case <-time.After(5 * time.Millisecond):
			peak = max(peak, residentBytes())
		case err := <-done:
			if took := time.Since(began); err == nil { // Save meets the same error again
				fmt.Printf("analysis: %d ns an event, %.2f× the time to write them, in %s more memory\n",
					int(took)/(*events), float64(took)/float64(writing), units.Bytes(peak-before))
			}
			return
		}
	}
}

// residentBytes is what the Go runtime holds of the system's memory.
func residentBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

func summarize(path string) error {
	t, err := trace.Open(path)
	if err != nil {
		return err
	}
	defer t.Close()
	return report.Summary(io.Discard, t)
}
