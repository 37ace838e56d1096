package cpu_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"tracedeck/capture/sources/cpu/cputest"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestSplitIsThreeToOne(t *testing.T) {
	capture := cputest.Record(t, cputest.Build(t, "split.c"), "3000")
	expectShare(t, capture, `;main;heavy`, 0.72, 0.78)
	expectShare(t, capture, `;main;light`, 0.22, 0.28)
	expectShare(t, capture, `^_start;.*;main(;|$)`, 0.99, 1)
	tracetest.Expect(t, capture, "SELECT name, module FROM functions ORDER BY folded_samples DESC LIMIT 2", "heavy|split\nlight|split")
	tracetest.Expect(t, capture, "SELECT name FROM functions ORDER BY self_samples DESC LIMIT 1", "spin")
	tracetest.Expect(t, capture, "SELECT name, unit FROM cpu_events", "clock|nanoseconds")
	tracetest.Expect(t, capture, "SELECT name FROM processes", "split")
	// Now and then a sample falls on the function's entry or return, which have lines of their own.
	tracetest.Expect(t, capture, `SELECT line FROM cpu_samples JOIN cpu_stacks s ON s.id = stack_id JOIN cpu_frames USING (location_id)
		WHERE function = 'heavy' AND file LIKE '/%/testdata/cpu/split.c' GROUP BY line ORDER BY count(*) DESC LIMIT 1`, "10")
}

func TestStacksAreWhole(t *testing.T) {
	shapes, plugin := cputest.Build(t, "shapes.c"), cputest.Build(t, "plugin.c", "-shared", "-fPIC")
	for _, c := range []struct {
		args    []string
		pattern string
	}{
		{[]string{"signal"}, `^_start;.*;main;signalled;.*;on_signal;leaf;`},
		{[]string{"realigned"}, `^_start;.*;main;realigned;leaf;`},
		{[]string{"sparse"}, `^_start;.*;main;sparse;leaf;`},
		{[]string{"plugin", plugin}, `^_start;.*;main;load_plugin;plugin_work;`},
		{[]string{"recurse", "1000"}, `^_start;.*;main;(recurse;){1000}leaf;`},
		{[]string{"threads", "1", "100"}, `^[^[].*;worker;leaf;`},
	} {
		t.Run(c.args[0], func(t *testing.T) {
			expectMost(t, cputest.Record(t, append([]string{shapes}, c.args...)...), c.pattern)
		})
	}
	t.Run("vdso", func(t *testing.T) {
		capture := cputest.Record(t, shapes, "vdso")
		expectShare(t, capture, `^_start;.*;main;ask_time`, 0.9, 1)
		expectBetween(t, capture, "SELECT sum(self_samples) FROM functions WHERE module = '[vdso]'", 10, 1000)
	})
	t.Run("jit", func(t *testing.T) {
		s := cputest.Launch(t, cputest.Options(), shapes, "jit")
		defer os.Remove(fmt.Sprintf("/tmp/perf-%d.map", s.Command.Process.Pid))
		expectMost(t, s.Finish(), `^_start;.*;main;generated;count down`)
	})
}

func TestOtherWaysToLink(t *testing.T) {
	for _, flags := range []string{"-static", "-no-pie", "-fno-asynchronous-unwind-tables", "-O0 -gdwarf-4", "-flto -gz"} {
		t.Run(flags, func(t *testing.T) {
			capture := cputest.Record(t, cputest.Build(t, "split.c", strings.Fields(flags)...), "100")
			expectMost(t, capture, `^_start;.*;main;(heavy|light);spin`)
		})
	}
}

func TestTooDeepAStackIsMarkedAndCounted(t *testing.T) {
	capture := cputest.Record(t, cputest.Build(t, "shapes.c"), "recurse", "20000")
	expectMost(t, capture, `^\[truncated\];(recurse;)+leaf;`)
	tracetest.Expect(t, capture, `SELECT total_samples = (SELECT value + 0 FROM meta WHERE key = 'cpu_truncated_stacks')
		FROM functions WHERE name = '[truncated]'`, "1")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%deeper than the 32 KiB%cpu.stack-kb%'", "1")
	tracetest.Expect(t, capture, "SELECT total_samples <= (SELECT count(*) FROM cpu_samples) FROM functions WHERE name = 'recurse'", "1")
}

func TestFramePointersReachBeyondTheCopy(t *testing.T) {
	expectMost(t, cputest.Record(t, cputest.Build(t, "shapes.c", "-fno-omit-frame-pointer"), "vast"), `;main;vast;leaf;`)
	expectMost(t, cputest.Record(t, cputest.Build(t, "shapes.c"), "vast"), `^\[truncated\];vast;leaf;`)
}

func TestStacksAreWholeAfterTheFirstThreadHasEnded(t *testing.T) {
	s := cputest.Start(t, cputest.Build(t, "shapes.c"), "obey", "alone")
	s.Await()
	testkit.Eventually(t, "the first thread to end", func() bool {
		maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", s.Command.Process.Pid))
		return err == nil && len(maps) == 0
	})
	s.Open(cputest.Options(), false)
	s.Send("a")
	expectMost(t, s.Finish(), `^[^[].*;obey;phase_a`)
}

func TestLanguages(t *testing.T) {
	for _, c := range []struct {
		name, source string
		flags        []string
		pattern      string
	}{
		{"C++", "names.cpp", nil, `;main;geometry::solve<int>\(geometry::Grid const&, int\);geometry::Grid::relax\(long\) const;burn`},
		{"Rust", "names.rs", nil, `^_start;.*;names::main;names::geometry::Grid::relax`},
		{"Go", "names.go", nil, `^runtime.goexit;runtime.main;main.main;main.solve;main.\(\*grid\).relax`},
		{"stripped Go", "names.go", []string{"-ldflags=-s -w"}, `^runtime.goexit;runtime.main;main.main;main.solve;main.\(\*grid\).relax`},
		{"stripped cgo", "names.go", []string{"-ldflags=-s -w -linkmode=external"}, `^runtime.goexit;.*;main.solve;main.\(\*grid\).relax`},
	} {
		t.Run(c.name, func(t *testing.T) {
			capture := cputest.Record(t, cputest.Build(t, c.source, c.flags...))
			expectMost(t, capture, c.pattern)
			expectBetween(t, capture, "SELECT count(*) FROM cpu_frames WHERE line > 0 AND file LIKE '%/"+c.source+"'", 2, 1e6)
			if c.name == "Rust" || c.name == "Go" {
				expectShare(t, capture, `relax;(names::geometry::|main\.)mix`, 0.2, 1)
			}
		})
	}
}
