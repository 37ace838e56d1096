package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/trace"
)

type program = analysistest.Program

const us = analysistest.US

func read(t *testing.T, play func(*program)) *Capture {
	t.Helper()
	c, err := Read(t.Context(), analysistest.Build(t, play))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func compared(t *testing.T, base, next func(*program), pairs ...Pair) *Comparison {
	t.Helper()
	c, err := Compare(read(t, base), read(t, next), pairs...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expect(t *testing.T, rows []Row, want ...string) {
	t.Helper()
	var got []string
	for _, r := range rows {
		got = append(got, strings.TrimSpace(r.Title(40)+" "+r.Size())+": "+r.Outcome())
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func steady(n int, ns int64) func(*program) {
	return func(p *program) { p.Launch("k", analysistest.Steady(n, ns)...) }
}

func TestVerdicts(t *testing.T) {
	simulated := func(p *program) { p.Timing = trace.TimingSimulated; steady(20, 900*us)(p) }
	for name, c := range map[string]struct {
		base, next func(*program)
		want       string
		regressed  bool
		judged     bool
	}{
		"unchanged":          {steady(20, 100*us), steady(20, 100*us), "no clear change", false, true},
		"identical times":    {steady(20, 1), steady(20, 1), "no clear change", false, true},
		"a run's drift":      {steady(5000, 100*us), steady(5000, 102*us), "no clear change", false, true},
		"under the limit":    {steady(20, 100*us), steady(20, 104*us), "slower", false, true},
		"over the limit":     {steady(4, 100*us), steady(4, 120*us), "slower", true, true},
		"much faster":        {steady(20, 300*us), steady(20, 100*us), "3.0× faster", false, true},
		"nanoseconds slower": {steady(20, 400), steady(20, 700), "no clear change", false, true},
		"disturbed":          {steady(40, 100*us), func(p *program) { steady(3, 100*us)(p); steady(37, 190*us)(p) }, "noisy", false, true},
		"three launches":     {steady(3, 100*us), steady(20, 200*us), "too few samples", false, false},
		"simulated":          {steady(20, 100*us), simulated, "not comparable", false, false},
		"both simulated":     {simulated, simulated, "no clear change (simulated)", false, true},
		"also simulated":     {steady(20, 100*us), func(p *program) { steady(9, 100*us)(p); simulated(p) }, "no clear change", false, true},
		"never finished":     {steady(20, 100*us), func(p *program) { p.Launch("k", trace.Null) }, "not comparable", false, false},
		"no time":            {steady(20, 0), steady(20, 100*us), "not comparable", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			result := compared(t, c.base, c.next)
			expect(t, result.Kernels, "k: "+c.want)
			if over, err := result.regressions(0.05), result.comparable(); (len(over) > 0) != c.regressed || (err == nil) != c.judged {
				t.Errorf("%d regressions, %v", len(over), err)
			}
		})
	}
}

// noisySeries draws runs that each have a speed of their own, and a share of launches that something delayed.
func noisySeries(random *rand.Rand, runs int, ns float64) series {
	s := series{name: "k", launches: runs * 200}
	for run := range int32(runs) {
		speed, disturbed := 1+0.01*random.NormFloat64(), 0.6*random.Float64()
		for range 200 {
			factor := speed * (1 + 0.01*math.Abs(random.NormFloat64()))
			if random.Float64() < disturbed {
				factor *= 1 + 0.2*random.ExpFloat64()
			}
			s.timed = append(s.timed, launch{ns: int64(ns * factor), run: run})
		}
	}
	return s
}

func TestGateTellsSlowdownFromNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, runs := range []int{1, 2, 5} {
		for range 100 {
			base := noisySeries(random, runs, 100*us)
			same, slower := judge(base, noisySeries(random, runs, 100*us), measured), judge(base, noisySeries(random, runs, 120*us), measured)
			if same.regressed(0.05) || !slower.regressed(0.05) || slower.ByRuns != (runs == 5) {
				t.Fatalf("with %d runs:\nunchanged %+v\nslower %+v", runs, same, slower)
			}
			if slower.Low > slower.Change || slower.High < slower.Change {
				t.Fatalf("the change lies outside its range: %+v", slower)
			}
		}
	}
}

func TestRunsAreTheSamples(t *testing.T) {
	runs := func(times ...int64) func(*program) {
		return func(p *program) {
			for _, ns := range times {
				steady(100, ns*us)(p)
				p.NextRun()
			}
		}
	}
	// As 500 launches each these would differ clearly; as five runs each they do not.
	result := compared(t, runs(100, 104, 108, 112, 130), runs(106, 110, 116, 118, 120))
	expect(t, result.Kernels, "k: no clear change")
	if got := result.Kernels[0].Samples(); got != "5 + 5 runs" || len(result.Notes) != 1 {
		t.Errorf("got %s, %q", got, result.Notes)
	}
	// One disturbed run neither hides a change nor makes one.
	disturbed := runs(100, 102, 190, 101, 103)
	expect(t, compared(t, disturbed, runs(120, 123, 121, 122, 124)).Kernels, "k: slower")
	expect(t, compared(t, disturbed, runs(101, 104, 99, 102, 103)).Kernels, "k: no clear change")
}

func TestSizes(t *testing.T) {
	passes := func(largeNS int64, local, extra string) func(*program) {
		return func(p *program) {
			for _, pass := range []struct {
				global, local string
				ns            int64
			}{{"65536x1x1", local, largeNS}, {"256x1x1", "64x1x1", 40 * us}, {extra, "", 30 * us}} {
				p.Global, p.Local = pass.global, pass.local
				steady(10, pass.ns)(p)
			}
		}
	}
	result := compared(t, passes(1000*us, "64x1x1", "8x1x1"), passes(1200*us, "128x1x1", "4x1x1"))
	expect(t, result.Kernels[0].Sizes, "k 65536x1x1 in 64x1x1 → 128x1x1: slower", "k 256x1x1 in 64x1x1: no clear change", "k 8x1x1: removed", "k 4x1x1: added")
	expect(t, result.regressions(0.05), "k 65536x1x1 in 64x1x1 → 128x1x1: slower")
}

func TestPairs(t *testing.T) {
	result := compared(t, analysistest.Lab, analysistest.EditedLab, Pair{"check", "verify"})
	expect(t, result.Kernels, "check → verify: too few samples", "reduce_naive: no clear change", "reduce_tuned: slower", "clear: too few samples")

	operators := read(t, func(p *program) { p.Launch("a::operator=", us); p.Launch("b=c", us) })
	if pair, err := ParsePair("a::operator==b=c", operators, operators); err != nil || pair != (Pair{"a::operator=", "b=c"}) {
		t.Errorf("got %q, %v", pair, err)
	}
}

func TestAnEditInAnIncludedFileShows(t *testing.T) {
	including := func(hash, text string) func(*program) {
		return func(p *program) {
			p.Code(hash, "", `#include "k.cl"`)
			trace.CodeIncludes.Put(p.W, trace.CodeInclude{CodeHash: hash, Name: "k.cl", Source: text})
			steady(4, us)(p)
		}
	}
	change := compared(t, including("1", "int a;\n"), including("2", "int b;\n")).Kernels[0].Code
	if change == nil || !strings.Contains(change.Diff, " // k.cl\n-int a;\n+int b;\n") {
		t.Errorf("got %+v", change)
	}
}

func TestDefinition(t *testing.T) {
	const source = "// k() {\nvoid k(int);\nvoid kk() { k(1); }\n__kernel void k (int x) {\n\tif (x) { puts(\"}\"); } /* } */\n}\nint z;"
	for name, want := range map[string]string{
		"k": "__kernel void k (int x) {\n\tif (x) { puts(\"}\"); } /* } */\n}", "kk": "void kk() { k(1); }", "puts": "", "": "",
	} {
		if got := definition(source, name); got != want {
			t.Errorf("%q: got %q", name, got)
		}
	}
}
