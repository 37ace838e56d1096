package cpu_test

import (
	"database/sql"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/sources/cpu/cputest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func expectOutcome(t *testing.T, got testkit.Outcome, status int, pattern string) {
	t.Helper()
	if got.Status != status || !regexp.MustCompile(pattern).MatchString(got.Stdout+got.Stderr) {
		t.Errorf("want status %d and %s, got %+v", status, pattern, got)
	}
}

func TestRecordThroughAShell(t *testing.T) {
	u, split := testkit.NewUser(t), cputest.Build(t, "split.c")
	capture, outcome := u.TryRecord("-w", "cpu", "--cpus", "0", "--frequency", "500", "--event", "clock", "--", "sh", "-c", `"$0" 400; exit 3`, split)
	expectOutcome(t, outcome, 3, `^done\n.* samples`)
	tracetest.Expect(t, capture, `SELECT name, cpu, weight FROM cpu_samples JOIN processes p ON p.id = process_id
		GROUP BY 1, 2, 3 ORDER BY count(*) DESC LIMIT 1`, "split|0|2000000")
	tracetest.Expect(t, capture, "SELECT count(*) FROM cpu_modules WHERE name LIKE 'tracedeck%'", "0")
	tracetest.Expect(t, capture, "SELECT value FROM meta WHERE key = 'empty_reason'", "NULL")
	expectOutcome(t, u.Run("report", capture.Path()), 0, `samples of the software clock at 500 Hz[^$]*\nspin +split`)
	expectOutcome(t, u.Run("report", capture.Path(), "--view", "functions", "--format", "csv"), 0,
		`^name,module,self_samples,total_samples,self_weight,self_share,total_weight,total_share,unit\nspin,split,\d+`)
	expectOutcome(t, u.Run("report", capture.Path(), "--view", "symbols"), 0, `^Function.*\nheavy +split`)
	expectOutcome(t, u.Run("report", capture.Path(), "--view", "modules"), 0, `^Module.*\nsplit `)
	expectOutcome(t, u.Run("report", capture.Path(), "--view", "threads"), 0, `^Thread.*Blocked.*\nsplit +\d+ +split`)
}

func TestRepeatedRunsShareOneCapture(t *testing.T) {
	capture := testkit.NewUser(t).Record("-w", "cpu", "--repeat", "3", "--", cputest.Build(t, "split.c"), "100")
	expectMost(t, capture, named)
	tracetest.Expect(t, capture, "SELECT DISTINCT run FROM cpu_samples JOIN processes p ON p.id = process_id ORDER BY 1", "0\n1\n2")
	tracetest.Expect(t, capture, "SELECT count(*) FROM functions WHERE name = 'heavy'", "1")
}

func TestTriggersBoundTheSamples(t *testing.T) {
	u, split := testkit.NewUser(t), cputest.Build(t, "split.c")
	capture := u.Record("-w", "cpu", "--delay", "300ms", "--duration", "300ms", "--", split, "1000")
	expectBetween(t, capture, "SELECT min(time_ns) FROM cpu_samples", 300e6, math.Inf(1))
	expectBetween(t, capture, "SELECT sum(samples) FROM cpu_samples", 1, 700)

	capture = u.Record("-w", "cpu", "--keep-last", "300ms", "--", split, "1000")
	expectBetween(t, capture, "SELECT max(time_ns) - min(time_ns) FROM cpu_samples", 0, 300e6)
	expectShare(t, capture, `^_start`, 0.5, 1)
}

func TestAttachPauseAndStop(t *testing.T) {
	u := testkit.NewUser(t)
	target := u.Start(cputest.Build(t, "shapes.c"), "obey")
	target.Await(".", 1)
	pid, output := strconv.Itoa(target.PID), filepath.Join(u.Dir, "attached.tdk")
	recorder := u.Start(testkit.Binary(t), "record", "-w", "cpu", "--paused", "--pid", pid, "-o", output)
	recorder.Await("ctl start", 1)
	for i, step := range [][2]string{{"", "a"}, {"start", "b"}, {"pause", "a"}, {"resume", "b"}} {
		if step[0] != "" {
			expectOutcome(t, u.Run("ctl", step[0], "--pid", pid), 0, "")
		}
		target.Send(step[1])
		target.Await(".", 3+2*i) // the end of the line is answered too
	}
	recorder.Signal(syscall.SIGINT)
	expectOutcome(t, recorder.Wait(), 0, "saved")
	capture := tracetest.Open(t, output)
	expectShare(t, capture, `phase_a`, 0, 0)
	expectBetween(t, capture, "SELECT total_samples FROM functions WHERE name = 'phase_b'", 100, 1000)
	target.Send("a")
	target.Await(".", 11)
}

func TestARefusalEndsCPUButNotAll(t *testing.T) {
	u, refuse := testkit.NewUser(t), cputest.Build(t, "refuse.c")
	record := func(workflow string, errno syscall.Errno) testkit.Outcome {
		return u.Start(refuse, strconv.Itoa(int(errno)), testkit.Binary(t), "record", "-w", workflow, "-o", "a.tdk", "--", "echo", "it ran").Wait()
	}
	for _, errno := range []syscall.Errno{syscall.EPERM, syscall.EACCES, syscall.ENOSYS} {
		expectOutcome(t, record("cpu", errno), 125, `^tracedeck: .*seccomp.*perf_event_open.*--cap-add PERFMON\n$`)
	}
	expectOutcome(t, record("all", syscall.EPERM), 0, `^it ran\n[^$]*no CPU samples: .*--cap-add PERFMON`)
	expectOutcome(t, u.Start(refuse, "1", testkit.Binary(t), "doctor").Wait(), 0, `CPU sampling\n.*warn.*perf_event_open`)
}

func TestBadFlagsAndEmptyCaptures(t *testing.T) {
	u := testkit.NewUser(t)
	for flag, pattern := range map[string]string{
		"--frequency=0": `--frequency: "0" is not a whole number from 1`, "--event=heat": `--event: .*cycles`,
		"--stack-kb=64": `--stack-kb: .* to 63`, "--symbols=/no/such": `/no/such, which is to hold debug files, is no folder`,
	} {
		expectOutcome(t, u.Run("record", flag, "--", "true"), 125, pattern)
	}
	capture := u.Record("--frequency", "1", "--event", "clock", "--", "true")
	if reason := capture.Meta(trace.MetaEmptyReason); !strings.HasPrefix(reason, "No CPU sample was taken") {
		t.Errorf("the reason is %q", reason)
	}
	expectOutcome(t, u.Run("export", capture.Path(), "--format", "pprof", "-o", "a.pprof"), 2, "has no CPU samples")
}

func TestSamplesAndGPUWorkShareProcessAndClock(t *testing.T) {
	capture := testkit.NewUser(t).Record("-w", "all", "--", testkit.Compile(t, "assets/samples/reduction.c", "-ldl"))
	tracetest.Expect(t, capture, "SELECT count(*) > 0 FROM cpu_samples WHERE (process_id, tid) IN (SELECT process_id, tid FROM calls)", "1")
	// Every sample that has a call of the API on its stack lies within that call.
	const inCall = `WITH RECURSIVE building(id) AS (
			SELECT id FROM stacks WHERE location_id IN (SELECT location_id FROM cpu_frames WHERE function = 'wrap_clBuildProgram')
			UNION SELECT stacks.id FROM stacks JOIN building ON parent_id = building.id),
		stacks AS MATERIALIZED (SELECT * FROM cpu_stacks),
		call AS MATERIALIZED (SELECT start_ns, end_ns FROM calls WHERE name = 'clBuildProgram')
		SELECT avg(time_ns BETWEEN start_ns AND end_ns + 2e6) FROM cpu_samples, call WHERE stack_id IN building`
	expectBetween(t, capture, inCall, 0.9, 1)
}

func TestExportsAndImport(t *testing.T) {
	u := testkit.NewUser(t)
	capture := u.Record("-w", "cpu", "--event", "clock", "--", cputest.Build(t, "names.cpp"))
	expectOutcome(t, u.Run("export", capture.Path(), "--format", "pprof", "-o", "a.pprof"), 0, "")
	top := cputest.Run(t, "go", "tool", "pprof", "-top", "-sample_index=samples", filepath.Join(u.Dir, "a.pprof"))
	spin := tracetest.Query(t, capture, "SELECT self_samples FROM functions WHERE name LIKE 'spin%'")
	if !regexp.MustCompile(`File: names\n[^$]*\n +` + spin + ` .* spin.* \(inline\)`).MatchString(top) {
		t.Errorf("spin has %s samples, but pprof says:\n%s", spin, top)
	}

	expectOutcome(t, u.Run("import", "a.pprof", "-o", "again.tdk"), 0, ` samples\)`)
	again := tracetest.Open(t, filepath.Join(u.Dir, "again.tdk"))
	for _, query := range []string{"SELECT * FROM functions ORDER BY 1, 2", "SELECT tid, name FROM threads", "SELECT pid, name FROM processes"} {
		tracetest.Expect(t, again, query, tracetest.Query(t, capture, query))
	}

	folded, want := u.Run("export", capture.Path(), "--format", "folded", "-o", "-").Stdout, stacks(t, capture)
	delete(want, "")
	for stack, n := range want {
		if !strings.Contains("\n"+folded, fmt.Sprintf("\n%s %d\n", stack, n)) || strings.Count(folded, "\n") != len(want) {
			t.Fatalf("%s has %d samples, but the export is:\n%s", stack, n, folded)
		}
	}
}

// Both profilers watch the same run, so that they differ only by the chance of sampling.
func TestTopFunctionsAgreeWithPerf(t *testing.T) {
	u := testkit.NewUser(t)
	capture := u.Record("-w", "cpu", "--event", "clock", "--frequency", "2000", "--",
		"perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "1999", "-o", "perf.data", "--", "/usr/bin/python3", cputest.Source("work.py"), "100")
	report, err := u.Command("perf", "report", "-i", "perf.data", "--stdio", "-q", "-n", "--sort", "dso,sym").Output()
	check(t, err)
	python, _ := filepath.EvalSymlinks("/usr/bin/python3")
	theirs, total := map[string]float64{}, 0.0
	for _, match := range regexp.MustCompile(`(?m)^ +\S+% +(\d+) +(\S+) +\[\.\] (\S+)`).FindAllStringSubmatch(string(report), -1) {
		if n, _ := strconv.ParseFloat(match[1], 64); match[2] == filepath.Base(python) {
			if total += n; !strings.HasPrefix(match[3], "0x") {
				theirs[match[3]] += n
			}
		}
	}
	inPython := fmt.Sprintf(" FROM functions WHERE module = '%s'", filepath.Base(python))
	ourTotal := number(t, capture, "SELECT sum(folded_samples)"+inPython)
	for name, n := range theirs {
		ours := number(t, capture, "SELECT total(folded_samples)"+inPython+" AND name = '"+name+"'") / ourTotal
		if t.Logf("%-30s %5.1f%% %5.1f%%", name, 100*ours, 100*n/total); math.Abs(ours-n/total) > 0.05 {
			t.Errorf("%s has %.1f%% of the samples, and %.1f%% in perf", name, 100*ours, 100*n/total)
		}
	}
	if len(theirs) < 5 {
		t.Errorf("perf names %d functions:\n%.2000s", len(theirs), report)
	}
}

func TestCompareFindsTheFunctionThatGrew(t *testing.T) {
	u, shapes := testkit.NewUser(t), cputest.Build(t, "shapes.c")
	for name, phases := range map[string]string{"base.tdk": "aabb", "new.tdk": "aabbbbbbbb"} {
		expectOutcome(t, u.Run("record", "--event", "clock", "-o", name, "--", "sh", "-c", `echo $1 | "$0" obey`, shapes, phases), 0, "saved")
	}
	expectOutcome(t, u.Run("compare", "base.tdk", "new.tdk", "--fail-over", "10%"), 1, `^Function.*\nphase_b .*× slower\nphase_a .*no clear change[^$]*10%: phase_b`)
	expectOutcome(t, u.Run("compare", "new.tdk", "base.tdk", "--fail-over", "10%"), 0, `phase_b .*× faster`)
	expectOutcome(t, u.Run("compare", "new.tdk", "--pair", "phase_a=phase_b", "--format", "json"), 0, `"verdict": ?"slower"[^$]*"kind": ?"function"`)
	expectOutcome(t, u.Run("compare", "new.tdk", "--pair", "phase_a=nothing"), 2, "nor two functions")
}

// killRecorder records a program that does 240 ms of work and then waits, and kills the recorder once it has stored that.
func killRecorder(t *testing.T, u *testkit.User, shapes string, flags ...string) {
	t.Helper()
	recorder := u.Start(testkit.Binary(t), slices.Concat([]string{"record", "-w", "cpu", "--event", "clock", "-o", "a.tdk"}, flags, []string{"--", shapes, "obey"})...)
	recorder.Send("aaab")
	recorder.Await(".", 6)
	// Of the checkpoints from now on, the second has begun after the work.
	for seen, last := -1, 0.0; seen < 2; seen++ {
		testkit.Eventually(t, "a checkpoint", func() bool {
			partial, _ := filepath.Glob(filepath.Join(u.Dir, ".*.partial"))
			db, err := sql.Open("sqlite3", "file:"+partial[0]+"?mode=ro")
			check(t, err)
			defer db.Close()
			before := last
			return db.QueryRow("SELECT value + 0 FROM meta WHERE key = 'duration_ns'").Scan(&last) == nil && last > before
		})
	}
	recorder.SignalGroup(syscall.SIGKILL)
	recorder.Wait()
}

func TestSamplesOutliveAKilledRecorder(t *testing.T) {
	for _, flags := range [][]string{{"--sensors"}, {"--sensors", "--keep-last", "1h"}} {
		u := testkit.NewUser(t)
		killRecorder(t, u, cputest.Build(t, "shapes.c"), flags...)
		recovery := u.Run("recover")
		expectOutcome(t, recovery, 0, "last moment")
		capture := tracetest.Open(t, filepath.Join(u.Dir, "a.tdk"))
		expectOutcome(t, recovery, 0, " "+tracetest.Query(t, capture, "SELECT printf('%,d', count(*)) FROM cpu_samples")+" samples")
		expectBetween(t, capture, "SELECT total_samples FROM functions WHERE name = 'phase_a'", 150, 1000)
		expectBetween(t, capture, "SELECT total_samples FROM functions WHERE name = 'phase_b'", 45, 1000)
		tracetest.Expect(t, capture, `SELECT count(*) = count(DISTINCT time_ns), max(time_ns) <= (SELECT value + 0 FROM meta WHERE key = 'duration_ns'),
			EXISTS (SELECT 1 FROM sensors), EXISTS (SELECT 1 FROM cpu_lines) FROM cpu_samples`, "1|1|1|1")
	}
}

func TestARecoveryTakesNoNamesFromARebuiltProgram(t *testing.T) {
	for _, flag := range []string{"-Wl,--build-id", "-Wl,--build-id=none"} {
		u, shapes := testkit.NewUser(t), cputest.Build(t, "shapes.c", flag)
		killRecorder(t, u, shapes)
		cputest.Run(t, "mv", cputest.Build(t, "shapes.c", flag, "-O0"), shapes)
		expectOutcome(t, u.Run("recover"), 0, "shapes has changed or gone")
		expectOutcome(t, u.Run("report", "a.tdk", "--view", "functions"), 0, `\nshapes\+0x`)
	}
}
