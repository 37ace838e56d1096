package compare

import (
	"math/rand/v2"
	"strings"
	"testing"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/trace"
)

// gated is "passes", or what the gate names, or why it cannot judge.
func gated(c *Comparison) string {
	slower, err := c.Gate(0.05)
	if err != nil {
		return err.Error()
	}
	if slower != nil {
		return strings.Join(slower, ", ")
	}
	return "passes"
}

func both(first, second func(*program)) func(*program) {
	return func(p *program) { first(p); second(p) }
}

func once(name string, ns int64) func(*program) { return func(p *program) { p.Launch(name, ns) } }

// some makes a number of launches in each ten slow.
func some(slow int, slowNS int64) func(*program) {
	return func(p *program) {
		for i, ns := range analysistest.Steady(100, 1000*us) {
			if i%10 < slow {
				ns = slowNS
			}
			p.Launch("k", ns)
		}
	}
}

func repeated(n int, play func(*program)) func(*program) {
	return func(p *program) {
		for range n {
			play(p)
			p.NextRun()
		}
	}
}

func TestGate(t *testing.T) {
	const total = "the total device time"
	usual, small := steady(100, 1000*us), steady(20, 10*us)
	onCPU := func(p *program) {
		trace.Queues.Put(p.W, trace.Queue{ID: p.Queue, Process: p.Process, Device: "pthread", DeviceType: "cpu"})
	}
	meta := func(key, value string) func(*program) { return func(p *program) { p.W.SetMeta(key, value) } }
	tiny := func(ns int64) func(*program) { return steady(10_000, ns) }
	fast := func(ns int64) func(*program) {
		return func(p *program) { p.Launch("other", analysistest.Steady(100, ns)...) }
	}
	upload := func(mebibytes int64) func(*program) {
		return func(p *program) { p.Transfer(trace.KindUpload, mebibytes<<20, mebibytes*1000*us) }
	}
	killed := func(p *program) { trace.Processes.Put(p.W, trace.Process{ID: p.Process, Signal: 9}) }
	for name, c := range map[string]struct {
		base, next func(*program)
		want       string
	}{
		"unchanged":                {both(usual, once("init", 9*us)), both(usual, once("init", 14*us)), "passes"},
		"unchanged, more runs":     {usual, repeated(5, usual), "passes"},
		"one stray launch":         {usual, both(steady(99, 1000*us), once("k", 12_000*us)), "passes"},
		"a renamed kernel":         {both(small, once("a", 900*us)), both(small, once("b", 900*us)), "passes"},
		"a single launch":          {both(small, once("main", 90_000*us)), both(small, once("main", 270_000*us)), total},
		"a single launch, a bit":   {both(small, once("main", 90_000*us)), both(small, once("main", 99_000*us)), "cannot judge"},
		"most launches":            {usual, some(9, 3000*us), total},
		"some launches":            {usual, some(4, 3000*us), total},
		"some launches, a bit":     {usual, some(4, 1300*us), "cannot judge"},
		"more launches":            {usual, steady(110, 1000*us), total},
		"an added kernel":          {usual, both(usual, once("extra", 9000*us)), total},
		"added transfers":          {usual, both(usual, func(p *program) { p.Transfer(trace.KindUpload, 1<<30, 90_000*us) }), total},
		"hidden by a faster one":   {both(usual, once("main", 50_000*us)), both(steady(100, 500*us), once("main", 100_000*us)), "cannot judge: main"},
		"a disturbed CPU":          {both(onCPU, usual), both(onCPU, some(2, 2500*us)), "passes"},
		"some launches on a CPU":   {both(onCPU, usual), both(onCPU, some(4, 3000*us)), "cannot judge"},
		"an added kernel on a CPU": {both(onCPU, usual), both(onCPU, both(usual, once("extra", 9000*us))), total},
		"beside many tiny ones":    {both(tiny(2000), once("main", 5000*us)), both(tiny(2000), once("main", 14_000*us)), total},
		"more tiny launches":       {steady(100, 800), steady(190, 800), total},
		"tiny ones, nearly twice":  {steady(100, 1000), steady(100, 1900), total},
		"tiny ones jitter":         {tiny(2000), tiny(2600), "passes"},
		"all but the fastest":      {both(usual, fast(1000*us)), both(both(steady(90, 2000*us), steady(10, 1040*us)), fast(us)), "cannot judge: k"},
		"more bytes on a CPU":      {both(onCPU, both(usual, upload(1))), both(onCPU, both(usual, upload(30))), total},
		"never finished":           {both(usual, once("main", 9*us)), both(usual, once("main", trace.Null)), "cannot judge: main has no times"},
		"dropped":                  {usual, both(usual, meta(trace.MetaDropped, "3")), "cannot judge: events were dropped"},
		"filtered":                 {usual, both(usual, meta(trace.MetaTrigger, "Only k.")), "cannot judge: the captures have different triggers"},
		"killed before any launch": {usual, killed, "nothing is comparable: the program failed"},
		"no launch":                {usual, func(*program) {}, "nothing is comparable: the new capture has no dispatches"},
		"killed early":             {usual, both(steady(10, 1000*us), killed), "cannot judge: the program failed"},
	} {
		if got := gated(compared(t, c.base, c.next)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestGatePassesUnchangedProgramsInNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	noisy := func(runs int) *Capture {
		s := noisySeries(random, runs, 100*us)
		k := &kernel{name: s.name, launches: s.launches, timed: map[string][]launch{measured: s.timed}, sizes: []size{{}}}
		return &Capture{kernels: map[string]*kernel{k.name: k}, onCPU: true}
	}
	for _, runs := range []int{1, 2, 5} {
		for range 100 {
			c, err := Compare(noisy(runs), noisy(runs))
			if err != nil {
				t.Fatal(err)
			}
			if got := gated(c); got != "passes" {
				t.Fatalf("with %d runs: %s", runs, got)
			}
		}
	}
}
