// Command opencl measures what capturing costs an OpenCL program, and what the capture costs to store and query.
// Its arguments choose among the parts: calls, launches, size and scale. TRACEDECK_BENCH_CLILOADER names the launcher
// of Intel's opencl-intercept-layer, the peer; TEST_PLATFORM chooses a platform by part of its name.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"tracedeck/tools/bench/benchkit"
)

const rounds = 15

func main() { benchkit.Main(run) }

func run(dir string) error {
	b := &bench{dir: dir, peer: os.Getenv("TRACEDECK_BENCH_CLILOADER")}
	if b.peer == "" {
		fmt.Println("TRACEDECK_BENCH_CLILOADER is not set, so the peer is not measured.")
	}
	for _, part := range []struct {
		name string
		run  func()
	}{{"calls", b.calls}, {"launches", b.launches}, {"size", b.size}, {"scale", b.scale}} {
		if b.err == nil && (flag.NArg() == 0 || slices.Contains(flag.Args(), part.name)) {
			part.run()
		}
	}
	return b.err
}

// medians leaves a failure to b.err.
func medians(measurements ...func() float64) []float64 {
	middle, _ := benchkit.InTurn(rounds, measurements, func(measure func() float64) (float64, error) { return measure(), nil })
	return middle
}

// printf is silent after a failure, when the figures mean nothing.
func (b *bench) printf(format string, args ...any) {
	if b.err == nil {
		fmt.Printf(format, args...)
	}
}

func (b *bench) figure(what string, value float64, unit string) {
	b.printf("  %-52s %8.3f%s\n", what, value, unit)
}

func (b *bench) calls() {
	const count, peerCount = 1_000_000, 50_000
	for _, threads := range []int{1, 4} {
		stored := fmt.Sprintf("SELECT count(*) = %d FROM calls WHERE name = 'clSetKernelArg'", count*threads+2)
		ns := medians(
			func() float64 { return b.load(nil, "calls", count, threads).ns },
			func() float64 { return b.recorded(stored, nil, "calls", count, threads).ns },
			func() float64 {
				return b.recorded("SELECT count(*) = 0 FROM calls", []string{"--dispatches", "5:"}, "calls", count, threads).ns
			},
			func() float64 { return b.underPeer("calls", peerCount, threads) })
		bare, ours, outside, peer := ns[0], ns[1], ns[2], ns[3]
		b.printf("clSetKernelArg on %d thread(s): bare %.1f ns, recorded %.1f ns (%.2f×), outside the range %.1f ns, peer %.0f ns\n",
			threads, bare, ours, ours/bare, outside, peer)
		if b.peer != "" {
			b.figure("time added, over the peer's", (ours-bare)/(peer-bare), "×")
		}
		b.figure("outside the range, over bare", outside/bare, "×")
	}
}

func (b *bench) launches() {
	const count = 20_000
	stored := fmt.Sprintf("SELECT count(end_ns) = %d FROM dispatches", count+1)
	ns := medians(
		func() float64 { return b.load(nil, "launches", count, 1).ns },
		func() float64 { return b.underMinimalLayer(count) },
		func() float64 { return b.recorded(stored, nil, "launches", count, 1).ns },
		func() float64 { return b.underPeer("launches", count, 1) })
	bare, minimal, ours, peer := ns[0], ns[1], ns[2], ns[3]
	b.printf("Empty launch on %s: bare %.0f ns, minimal layer %.0f ns, recorded %.0f ns, peer %.0f ns\n", b.device, bare, minimal, ours, peer)
	b.figure("over bare", ours/bare, "×")
	b.figure("over the minimal layer", ours/minimal, "×")
	if b.peer != "" {
		b.figure("over the peer", ours/peer, "×")
	}
}

func (b *bench) size() {
	const count = 100_000
	b.recorded(fmt.Sprintf("SELECT count(end_ns) = %d FROM dispatches", count), nil, "varied", count, 1)
	rows := b.query(b.capture(), "SELECT (SELECT count(*) FROM calls) + (SELECT count(*) FROM dispatches) + (SELECT count(*) FROM transfers)")
	info, err := os.Stat(b.capture())
	if b.fail(err) {
		return
	}
	b.printf("20 kernels with random arguments: %.0f rows in %d bytes\n", rows, info.Size())
	b.figure("size of a row", float64(info.Size())/rows, " B")
}

func (b *bench) scale() {
	const million = 1_000_000
	b.load(nil, "calls", 1, 1) // the first build of the kernel takes far more memory than the agent
	var recorderKB, programKB float64
	perEvent := func(count int) func() float64 {
		return func() float64 {
			stored := fmt.Sprintf("SELECT (SELECT max(id) FROM calls) > %d AND value = '0' FROM meta WHERE key = 'dropped_events'", count)
			r := b.recorded(stored, nil, "calls", count, 1)
			recorderKB, programKB = max(recorderKB, r.recorderKB), max(programKB, r.programKB)
			b.fail(os.Rename(b.capture(), fmt.Sprint(b.capture(), count)))
			return r.ns
		}
	}
	ns := medians(perEvent(million), perEvent(10*million))
	perEvent(million / 10)()
	limit10 := func(count int) func() float64 {
		return func() float64 {
			start := time.Now()
			b.output(tracedeck, "query", fmt.Sprint(b.capture(), count), "SELECT * FROM calls LIMIT 10")
			return time.Since(start).Seconds() * 1e3
		}
	}
	ms := medians(limit10(million/10), limit10(10*million))
	b.printf("Ten million calls, none dropped: %.1f ns each (%.1f at one million); LIMIT 10 takes %.1f ms (%.1f on 100,000)\n",
		ns[1], ns[0], ms[1], ms[0])
	b.figure("time of an event, over that at one million", ns[1]/ns[0], "×")
	b.figure("LIMIT 10, over that on 100,000", ms[1]/ms[0], "×")
	b.figure("recorder's peak memory", recorderKB/1e3, " MB")
	b.figure("program's peak memory, less that of a bare run", (programKB-b.load(nil, "calls", 10*million, 1).programKB)/1e3, " MB")
}
