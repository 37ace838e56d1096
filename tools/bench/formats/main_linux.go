// Command formats measures the import of Chrome JSON against Python's json.load of the same file. Each runs in a
// process of its own, for its time and its peak memory.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/prometheus/procfs"

	"tracedeck/capture/formats"
	"tracedeck/capture/sources"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/tools/bench/benchkit"
)

const (
	eventsPerLaunch = 5
	// pythonBytesPerEvent is a little more than json.load needs for this file.
	pythonBytesPerEvent = 1200
)

func main() {
	events := flag.Int("events", 10_000_000, "how many events the file has, if Python has the memory for them")
	only := flag.String("import", "", "only import this file")
	benchkit.Main(func(dir string) error {
		if *only != "" {
			return formats.Import(context.Background(), []string{*only}, *only+trace.Extension, nil, sources.All.Calls()...)
		}
		return run(dir, *events)
	})
}

func run(dir string, events int) error {
	launches, path := min(events, eventsThatFit())/eventsPerLaunch, filepath.Join(dir, "trace.json")
	if err := writeTrace(path, launches); err != nil {
		return err
	}
	ours, err := benchkit.Run("/proc/self/exe", "-import", path)
	if err != nil {
		return err
	}
	python, err := benchkit.Run("python3", "-c", "import json, os, sys; trace = json.load(open(sys.argv[1])); os._exit(0)", path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err := errors.Join(err, checkCapture(path+trace.Extension, launches)); err != nil {
		return err
	}
	fmt.Printf("Importing Chrome JSON: %s events, %s\n", units.Count(int64(launches*eventsPerLaunch)), units.Bytes(info.Size()))
	compare := func(what string, ours, python int64, spell func(int64) string) {
		fmt.Printf("  %-15s %.3f× json.load's (%s against %s)\n", what, float64(ours)/float64(python), spell(ours), spell(python))
	}
	compare("time", int64(ours.Wall), int64(python.Wall), units.Duration)
	compare("processor time", int64(ours.CPU), int64(python.CPU), units.Duration)
	compare("peak memory", ours.PeakBytes, python.PeakBytes, units.Bytes)
	return nil
}

func eventsThatFit() int {
	const fallback = 1_000_000
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return fallback
	}
	memory, err := proc.Meminfo()
	if err != nil || memory.MemAvailableBytes == nil {
		return fallback
	}
	return int(*memory.MemAvailableBytes * 3 / 4 / pythonBytesPerEvent)
}

// writeTrace writes what PyTorch's profiler does for each launch: an operator, a call, a kernel and both ends of a flow.
func writeTrace(path string, launches int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(1, 1))
	micros := func(ns int64) string { return fmt.Sprintf("%d.%03d", ns/1000, ns%1000) }
	fmt.Fprint(out, `{"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "NVIDIA GPU"}], "traceEvents": [`)
	ns := int64(1.7e18)
	for n := 1; n <= launches; n++ {
		kind := random.IntN(50)
		ns += 20000 + random.Int64N(5000)
		fmt.Fprintf(out, `
{"ph": "X", "cat": "cpu_op", "name": "aten::op%[2]d", "pid": 4242, "tid": 4242, "ts": %[3]s, "dur": 15.5, "args": {"External id": %[1]d, "Ev Idx": %[1]d}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 4242, "tid": 4242, "ts": %[4]s, "dur": %[6]s, "args": {"External id": %[1]d, "cbid": 211, "correlation": %[1]d}},
{"ph": "s", "id": %[1]d, "pid": 4242, "tid": 4242, "ts": %[4]s, "cat": "ac2g", "name": "ac2g"},
{"ph": "X", "cat": "kernel", "name": "void elementwise_kernel<%[2]d, float>(int, float*)", "pid": 0, "tid": 7, "ts": %[5]s, "dur": %[7]s, "args": {"device": 0, "stream": 7, "correlation": %[1]d, "registers per thread": 32, "grid": [%[2]d1, 1, 1], "block": [256, 1, 1]}},
{"ph": "f", "id": %[1]d, "pid": 0, "tid": 7, "ts": %[5]s, "cat": "ac2g", "name": "ac2g", "bp": "e"},`,
			n, kind+1, micros(ns), micros(ns+2000), micros(ns+9000+random.Int64N(900)), micros(4000+random.Int64N(2000)), micros(3000+random.Int64N(9000)))
	}
	fmt.Fprint(out, `{"ph": "M", "name": "process_name", "pid": 4242, "args": {"name": "python3"}}]}`)
	return errors.Join(out.Flush(), file.Close())
}

func checkCapture(path string, launches int) error {
	t, err := trace.Open(path)
	if err != nil {
		return err
	}
	defer t.Close()
	dispatches, err := trace.Dispatches.Count(t)
	if err == nil && dispatches != int64(launches) {
		return fmt.Errorf("the capture has %d dispatches, not %d", dispatches, launches)
	}
	return err
}
