// Command cpu measures CPU sampling at 1 kHz beside perf with DWARF call graphs: what it costs the program, what it
// costs to get a report, the size of the file, and memory. Run it from the root of the repository, after make cli.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tracedeck/internal/units"
	"tracedeck/tools/bench/benchkit"
)

var (
	rounds = flag.Int("rounds", 5, "the `number` of times that each measurement is made")
	only   = flag.String("only", "", "measure only `PART`: split, xz, python or memory")
	python = flag.String("python", "/usr/bin/python3", "the `interpreter` to sample")
)

const tracedeck = "bin/tracedeck"

// bench holds the scratch folder, which is also the home of the commands that it runs.
type bench struct{ folder string }

func (b bench) path(name string) string { return filepath.Join(b.folder, name) }

func main() {
	benchkit.Main(func(folder string) error { return bench{folder}.measure() })
}

func (b bench) measure() error {
	for _, variable := range []string{"XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "TRACEDECK_SPOOL_DIR"} {
		os.Setenv(variable, b.folder)
	}
	for _, name := range []string{"split", "timed"} {
		if _, err := benchkit.Run("gcc", "-O2", "-g", "-fomit-frame-pointer", "-o", b.path(name), "testdata/cpu/"+name+".c"); err != nil {
			return err
		}
	}
	if _, err := benchkit.Run("sh", "-c", `head -c 12000000 "$0" > "$1"`, tracedeck, b.path("input")); err != nil {
		return err
	}
	for _, part := range []struct {
		name    string
		measure func() error
	}{
		{"split", func() error { return b.compare(b.path("split"), "rounds", "1200") }},
		{"xz", func() error { return b.compare("xz", "-T1", "-c", b.path("input")) }},
		{"python", func() error { return b.compare(*python, "testdata/cpu/work.py", "500") }},
		{"memory", b.memory},
	} {
		if *only == "" || *only == part.name {
			fmt.Println("CPU sampling:", part.name)
			if err := part.measure(); err != nil {
				return err
			}
		}
	}
	return nil
}

// profiler is a way to run a program: the words before it, and the command that reports on the file.
type profiler struct {
	record, report []string
	file           string
}

// outcome is the least of each figure over the rounds, since disturbance only ever adds time.
type outcome struct {
	wall, cpu, own time.Duration
	bytes          int64
}

func (b bench) once(p profiler, program []string) (o outcome, err error) {
	used, err := benchkit.Run(slices.Concat(p.record, []string{b.path("timed"), b.path("times")}, program)...)
	if err != nil {
		return o, err
	}
	times, err := os.ReadFile(b.path("times"))
	if err != nil {
		return o, err
	}
	if _, err := fmt.Sscan(string(times), &o.wall, &o.cpu); err != nil || p.report == nil {
		return o, err
	}
	reporting, err := benchkit.Run(p.report...)
	info, err2 := os.Stat(p.file)
	err = cmp.Or(err, err2)
	if err != nil {
		return o, err
	}
	o.own, o.bytes = used.CPU-o.cpu+reporting.CPU, info.Size()
	return o, os.Remove(p.file)
}

func (b bench) compare(program ...string) error {
	ours, theirs := b.path("a.tdk"), b.path("perf.data")
	profilers := []profiler{
		{},
		{[]string{tracedeck, "record", "-w", "cpu", "-o", ours, "--"}, []string{tracedeck, "report", ours, "--view", "functions"}, ours},
		{
			[]string{"perf", "record", "-N", "-F", "1000", "--call-graph", "dwarf", "-o", theirs, "--"},
			[]string{"perf", "report", "--stdio", "-i", theirs}, theirs,
		},
	}
	best := make([]outcome, len(profilers))
	for round := range *rounds {
		for i, p := range profilers {
			o, err := b.once(p, program)
			if err != nil {
				return err
			}
			if so := best[i]; round > 0 {
				o = outcome{min(o.wall, so.wall), min(o.cpu, so.cpu), min(o.own, so.own), min(o.bytes, so.bytes)}
			}
			best[i] = o
		}
	}
	bare, our, perf := best[0], best[1], best[2]
	ratio := func(a, b time.Duration) float64 { return float64(a) / float64(b) }
	fmt.Printf("  the program's CPU time: %.3f× bare (%s); under perf %.3f×\n",
		ratio(our.cpu, bare.cpu), units.Duration(int64(bare.cpu)), ratio(perf.cpu, bare.cpu))
	fmt.Printf("  its wall time:          %.3f× bare (%s); under perf %.3f×\n",
		ratio(our.wall, bare.wall), units.Duration(int64(bare.wall)), ratio(perf.wall, bare.wall))
	fmt.Printf("  own time to a report:   %.2f× perf's (%s and %s)\n",
		ratio(our.own, perf.own), units.Duration(int64(our.own)), units.Duration(int64(perf.own)))
	fmt.Printf("  file:                   1/%d of perf's (%s and %s)\n",
		perf.bytes/our.bytes, units.Bytes(our.bytes), units.Bytes(perf.bytes))
	return nil
}
