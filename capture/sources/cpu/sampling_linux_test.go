package cpu_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/sources/cpu/cputest"
	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// programsVariable hands built programs to the copy of the tests that runs as an ordinary user.
const programsVariable = "TRACEDECK_TEST_PROGRAMS"

func TestAsOrdinaryUser(t *testing.T) {
	folder := os.Getenv(programsVariable)
	if folder == "" {
		folder = t.TempDir()
		cputest.Run(t, "cp", cputest.Build(t, "shapes.c"), cputest.Build(t, "split.c"), os.Args[0], folder)
	}
	if os.Getuid() == 0 {
		const nobody = 65534
		check(t, os.Chmod(filepath.Dir(folder), 0o755))
		check(t, os.Chmod(folder, 0o777))
		again := exec.Command(filepath.Join(folder, filepath.Base(os.Args[0])), "-test.run=^TestAsOrdinaryUser$", "-test.v")
		again.Dir, again.Env = folder, append(os.Environ(), programsVariable+"="+folder, "TMPDIR="+folder, "GOTMPDIR="+folder)
		again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if out, err := again.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestAsOrdinaryUser/attach") {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	shapes, split := filepath.Join(folder, "shapes"), filepath.Join(folder, "split")
	t.Run("200 busy threads", func(t *testing.T) {
		capture := cputest.Record(t, shapes, "threads", "200", "15")
		expectShare(t, capture, `^[^[].*;worker;leaf`, 0.95, 1)
		// On a busy machine the threads can starve the recorder. Each that is missing must then be among the losses.
		const lost = "(SELECT CAST(value AS INT) FROM meta WHERE key = 'cpu_lost_records')"
		tracetest.Expect(t, capture, "SELECT count(*) BETWEEN max(20, 200 - "+lost+") AND 200 FROM threads WHERE name = 'worker'", "1")
		tracetest.Expect(t, capture, "SELECT count(DISTINCT tid) BETWEEN max(20, 195 - "+lost+") AND 201 FROM cpu_samples", "1")
		expectBetween(t, capture, "SELECT count(*) + (SELECT value FROM meta WHERE key = 'cpu_lost_records') FROM cpu_samples", 2400, 1e5)
	})
	t.Run("20 ms", func(t *testing.T) {
		capture := cputest.Record(t, split, "20")
		expectBetween(t, capture, "SELECT total_samples FROM functions WHERE name = 'main'", 10, 1000)
	})
	t.Run("deep recursion", func(t *testing.T) {
		expectMost(t, cputest.Record(t, shapes, "recurse", "1000"), `^_start;.*;main;(recurse;){1000}leaf;`)
	})
	t.Run("vdso", func(t *testing.T) {
		expectShare(t, cputest.Record(t, shapes, "vdso"), `^_start;.*;main;ask_time`, 0.9, 1)
	})
	t.Run("attach", func(t *testing.T) {
		s := cputest.Start(t, shapes, "obey")
		s.Await()
		s.Send("a")
		s.Await()
		s.Open(cputest.Options(), false)
		s.Send("bt")
		capture := s.Finish()
		expectShare(t, capture, `phase_a`, 0, 0)
		expectShare(t, capture, `^[^[].*;obey;phase_b`, 0.25, 0.75)
		expectShare(t, capture, `^[^[].*;worker;leaf`, 0.25, 0.75)
	})
}

func TestChildrenAreFollowedThroughForkAndExec(t *testing.T) {
	capture := cputest.Record(t, cputest.Build(t, "shapes.c"), "family", cputest.Build(t, "split.c"))
	expectShare(t, capture, `^_start;.*;main;family;child_work;leaf`, 0.3, 0.7)
	tracetest.Expect(t, capture, "SELECT name FROM processes ORDER BY id", "shapes\nshapes\nsplit")
	tracetest.Expect(t, capture, "SELECT count(DISTINCT pid) FROM processes", "2")
}

func TestAnAttachTakesInTheChildrenThatRunAlready(t *testing.T) {
	s := cputest.Start(t, "sh", "-c", `"$0" obey; true`, cputest.Build(t, "shapes.c"))
	s.Await()
	s.Open(cputest.Options(), false)
	s.Send("a")
	expectMost(t, s.Finish(), `^[^[].*;obey;phase_a`)
}

func TestPauseLeavesOutSamplesButNotThreads(t *testing.T) {
	s := cputest.Launch(t, cputest.Options(), cputest.Build(t, "shapes.c"), "obey")
	check(t, s.Enable(false))
	s.Await()
	for _, phase := range "abab" {
		check(t, s.Enable(phase == 'b'))
		s.Send(string(phase))
		s.Await()
	}
	capture := s.Finish()
	expectShare(t, capture, `phase_a`, 0, 0)
	expectMost(t, capture, `^[^[].*;obey;phase_b`)
}

func TestContextSwitchesGiveTimeOffTheProcessor(t *testing.T) {
	capture := cputest.Record(t, cputest.Build(t, "shapes.c"), "sleep")
	p, err := profile.Load(capture)
	check(t, err)
	tally, err := p.Tally(t.Context(), profile.Filter{})
	check(t, err)
	threads, err := tally.Threads(t.Context())
	check(t, err)
	if len(threads) != 1 || threads[0].Name != "shapes" || threads[0].BlockedNS < 199e6 || threads[0].RunningNS < 38e6 || threads[0].Switches < 1 {
		t.Errorf("a thread that works for 40 ms and sleeps for 200 ms gave %+v", threads)
	}
	tracetest.Expect(t, capture, `SELECT count(*) FROM cpu_runs a, cpu_runs b WHERE a.start_ns < b.start_ns AND a.end_ns > b.start_ns`, "0")
	tracetest.Expect(t, capture, "SELECT ended_by FROM cpu_runs ORDER BY start_ns DESC LIMIT 1", trace.RunExited)
	tracetest.Expect(t, capture, `SELECT count(*) FROM cpu_samples
		WHERE NOT EXISTS (SELECT 1 FROM cpu_runs WHERE time_ns BETWEEN start_ns AND end_ns)`, "0")
}

func TestSeveralEvents(t *testing.T) {
	options := cputest.Options()
	options.Events = []perf.Event{perf.CacheMisses, perf.PageFaults, perf.Clock}
	capture := cputest.Launch(t, options, cputest.Build(t, "shapes.c"), "faults").Finish()
	events := tracetest.Query(t, capture, "SELECT group_concat(name) FROM cpu_events")
	lacking := tracetest.Query(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%no counter for cache-misses%'")
	if got := events + " " + lacking; got != "page-faults,clock 1" && got != "cache-misses,page-faults,clock 0" {
		t.Errorf("events and notices: %s", got)
	}
	expectBetween(t, capture, "SELECT sum(weight) FROM cpu_samples JOIN cpu_events e ON e.id = event_id WHERE name = 'page-faults'", 1000, 1e8)
	expectMost(t, capture, `main;touch_pages|^_start;_dl_|^[^;]*dl_start`)
}

func TestWholeSystem(t *testing.T) {
	options := cputest.Options()
	options.WholeSystem = true
	if _, err := options.Probe(); err != nil {
		if !strings.Contains(err.Error(), "sudo sysctl kernel.perf_event_paranoid=0") && !strings.Contains(err.Error(), "PERFMON") {
			t.Errorf("the refusal gives no remedy: %v", err)
		}
		return
	}
	s := cputest.Start(t, cputest.Build(t, "shapes.c"), "obey")
	s.Await()
	s.Open(options, false)
	s.Send("a")
	capture := s.Finish()
	expectBetween(t, capture, "SELECT total_samples FROM functions WHERE name = 'phase_a'", 10, 1e4)
	tracetest.Expect(t, capture, fmt.Sprintf("SELECT count(*) FROM processes WHERE pid IN (%d, %d)", os.Getpid(), s.Command.Process.Pid), "2")
}
