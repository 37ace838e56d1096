package cuda_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

var scenes = testkit.Path("build/cuda/scenes")

func onGPU(t *testing.T) *testkit.User {
	t.Helper()
	if os.Getenv("TRACEDECK_TEST_GPU") == "" {
		t.Skip(`this needs an NVIDIA GPU: run "make test-gpu" on a machine with one`)
	}
	return testkit.NewUser(t)
}

// printed returns the number that a program printed after a word.
func printed(t *testing.T, output, word string) int {
	t.Helper()
	found := regexp.MustCompile(word + ` (\d+)`).FindStringSubmatch(output)
	if found == nil {
		t.Fatalf("no %q in:\n%s", word, output)
	}
	n, _ := strconv.Atoi(found[1])
	return n
}

const (
	indices  = "SELECT group_concat(idx) FROM (SELECT idx FROM dispatches WHERE status = 'done' AND end_ns > start_ns ORDER BY idx)"
	statuses = "SELECT status, count(*), count(end_ns) FROM dispatches GROUP BY 1 ORDER BY 1"
)

func TestGPUTour(t *testing.T) {
	u := onGPU(t)
	capture, outcome := u.TryRecord("--", scenes, "tour")
	if bare := u.Start(scenes, "tour").Wait(); outcome.Stdout != bare.Stdout || outcome.Status != 0 {
		t.Errorf("captured, it gave %+v; alone, %+v", outcome, bare)
	}
	expectTour(t, capture)
	tracetest.Expect(t, capture, "SELECT groups_per_unit FROM kernel_resources WHERE kernel = 'tiled'", fmt.Sprint(printed(t, outcome.Stdout, "blocks")))
	eventNS, ns := printed(t, outcome.Stderr, "event_ns"), printed(t, tracetest.Query(t, capture, "SELECT 'ns ' || (end_ns - start_ns) FROM dispatches WHERE idx = 11"), "ns")
	if t.Logf("CUDA's events gave %d ns, the capture %d ns", eventNS, ns); ns > eventNS || ns < eventNS*99/100 {
		t.Error("they should agree within 1%")
	}
}

func TestGPUTriggers(t *testing.T) {
	for flags, want := range map[string]string{
		"--dispatches 2:6":                   "2,3,4,5",
		"--dispatches 8:":                    "8,9,10,11",
		"--kernel ^first --skip 1 --count 2": "6,7",
		"--kernel scale<float>":              "0,1,2",
		"--marker scaling":                   "0,1,2",
		"--marker replays --skip 1":          "5,6,7,8,9",
	} {
		t.Run(flags, func(t *testing.T) {
			u := onGPU(t)
			tracetest.Expect(t, u.Record(append(strings.Fields(flags), "--", scenes, "tour")...), indices, want)
		})
	}
}

func TestGPUTimedTriggers(t *testing.T) {
	for _, flags := range []string{"--delay 1s --duration 500ms", "--keep-last 1s"} {
		t.Run(flags, func(t *testing.T) {
			capture := onGPU(t).Record(append(strings.Fields(flags), "--", scenes, "paced")...)
			tracetest.Expect(t, capture, "SELECT count(*) BETWEEN 1 AND 101, count(end_ns) = count(*), max(idx) - min(idx) + 1 = count(*) FROM dispatches", "1|1|1")
		})
	}
}

func TestGPUKernelsOnly(t *testing.T) {
	capture := onGPU(t).Record("--kernels-only", "--", scenes, "tour")
	tracetest.Expect(t, capture, indices, "0,1,2,3,4,5,6,7,8,9,10,11")
	tracetest.Expect(t, capture, "SELECT (SELECT count(*) FROM calls) + (SELECT count(*) FROM transfers)", "0")
}

func TestGPUEndings(t *testing.T) {
	for scene, want := range map[string]string{
		"instant":  "done|1|1",
		"reset":    "done|2|2",
		"threaded": "done|40000|40000",
		"many":     "done|200000|200000",
		"faulty":   "done|1|1\nfailed|1|0",

		"faulty_in_line": "done|1|1\nfailed|1|0\nunfinished|1|0",
	} {
		t.Run(scene, func(t *testing.T) {
			capture := onGPU(t).Record("--", scenes, scene)
			tracetest.Expect(t, capture, statuses, want)
			tracetest.Expect(t, capture, "SELECT count(DISTINCT idx) = count(*), max(idx) + 1 = count(*), count(call_id) = count(*) FROM dispatches", "1|1|1")
			tracetest.Expect(t, capture, "SELECT count(*) FROM notices", "0")
		})
	}
}

func TestGPUExitFromASignalHandler(t *testing.T) {
	for range 8 {
		tracetest.Expect(t, onGPU(t).Record("--", scenes, "alarmed"), "SELECT count(end_ns) > count(*) / 4 FROM dispatches", "1")
	}
}

func TestGPUKillLosesUnder100ms(t *testing.T) {
	const kernelMS = 5
	capture, outcome := onGPU(t).TryRecord("--", scenes, "killed")
	timed := printed(t, tracetest.Query(t, capture, "SELECT 'timed ' || count(end_ns) FROM dispatches"), "timed")
	lostMS := kernelMS * (printed(t, outcome.Stdout, "ended") - timed)
	if t.Logf("lost the times of %d ms", lostMS); lostMS >= 100 {
		t.Error("that is too much")
	}
	tracetest.Expect(t, capture, "SELECT count(*), count(call_id), max(end_ns - start_ns) < 5100000 FROM dispatches WHERE name = 'spin'", "400|400|1")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%last 100 ms%'", "1")
}

func TestGPUProfilerStartAndStop(t *testing.T) {
	capture := onGPU(t).Record("--paused", "--", scenes, "switched")
	tracetest.Expect(t, capture, indices, "3,4,5,6,7,8,15,16,17,18,19,20,27,28,29,30,31,32")
	tracetest.Expect(t, capture, "SELECT kind, count(end_ns) FROM transfers GROUP BY 1 ORDER BY 1", "copy|6\nfill|6")
}

// serve starts the program with a dormant agent.
func serve(u *testkit.User, t *testing.T) *testkit.Process {
	t.Helper()
	program := u.Start("sh", "-c", `eval "$("$0" env)" && exec "$1" served`, testkit.Binary(t), scenes)
	program.Await("ready", 1)
	return program
}

const servedOnce = "empty()|1x1x1\nfirst()|32x1x1\nsecond()|64x1x1\nfirst()|96x1x1"

func TestGPUAttachThreeTimes(t *testing.T) {
	u := onGPU(t)
	program := serve(u, t)
	for round := range 3 {
		path := filepath.Join(u.Dir, fmt.Sprint(round, ".tdk"))
		recorder := u.Start(testkit.Binary(t), "record", "--pid", fmt.Sprint(program.PID), "-o", path)
		testkit.Eventually(t, "the capture to begin", func() bool { return u.Run("ctl", "resume").Status == 0 })
		program.Send("go")
		program.Await("served", 2*round+1)
		u.Run("ctl", "stop")
		if outcome := recorder.Wait(); outcome.Status != 0 {
			t.Fatalf("%+v", outcome)
		}
		tracetest.Expect(t, tracetest.Open(t, path), "SELECT name, global_size FROM dispatches WHERE end_ns > start_ns ORDER BY idx", servedOnce)
		program.Send("go")
		program.Await("served", 2*round+2)
	}
	if program.Send("quit"); program.Wait().Status != 0 {
		t.Errorf("%+v", program.Output())
	}
}

func TestGPUWatch(t *testing.T) {
	u := onGPU(t)
	u.Run("app", "add", scenes)
	watcher := u.Start(testkit.Binary(t), "watch")
	watcher.Await("atching", 1)
	program := serve(u, t)
	program.Send("go")
	program.Send("quit")
	program.Wait()
	watcher.Await(".tdk", 1)
	said := watcher.Output()
	path := strings.Replace(regexp.MustCompile(`\S+\.tdk`).FindString(said.Stdout+said.Stderr), "~", u.Dir, 1)
	tracetest.Expect(t, tracetest.Open(t, path), "SELECT name, global_size FROM dispatches WHERE call_id IS NOT NULL ORDER BY idx", servedOnce)
}

func TestGPUWithoutCUPTI(t *testing.T) {
	capture, outcome := onGPU(t).TryRecord("--env", "TRACEDECK_CUPTI=/nowhere/libcupti.so", "--", scenes, "instant")
	if reason := capture.Meta(trace.MetaEmptyReason); outcome.Status != 0 || !strings.Contains(reason, "/nowhere/libcupti.so") {
		t.Errorf("status %d, reason %q", outcome.Status, reason)
	}
}

func python(t *testing.T, modules string) string {
	t.Helper()
	if exec.Command("python3", "-c", "import importlib.util as u; assert all(map(u.find_spec, '"+modules+"'.split()))").Run() != nil {
		t.Skipf("python3 lacks one of: %s", modules)
	}
	return "python3"
}

func TestGPUPyTorchCountsTheSame(t *testing.T) {
	u, script := onGPU(t), testkit.Path("capture/sources/cuda/testdata/train.py")
	kernels := printed(t, u.Start(python(t, "torch"), script, "count").Wait().Stdout, "kernels")
	t.Logf("torch.profiler counts %d kernels", kernels)
	capture := u.Record("--marker", "step", "--", "python3", script, "marked")
	tracetest.Expect(t, capture, statuses, fmt.Sprintf("done|%d|%[1]d", kernels))
	tracetest.Expect(t, capture, "SELECT count(*) FROM dispatches WHERE name LIKE '\\_Z%' ESCAPE '\\' OR call_id IS NULL", "0")
	tracetest.Expect(t, capture, "SELECT message FROM notices", "")
}

func TestGPUTritonAndCuPy(t *testing.T) {
	capture, outcome := onGPU(t).TryRecord("--kernel", "^(triton|cupy)_", "--", python(t, "torch triton cupy"), testkit.Path("capture/sources/cuda/testdata/compiled.py"))
	if printed(t, outcome.Stdout+outcome.Stderr, "value") != 10 {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, capture, "SELECT name, global_size, local_size, count(end_ns) FROM dispatches GROUP BY 1 ORDER BY 1",
		"cupy_increment|64x1x1|64x1x1|2\ntriton_double|512x1x1|128x1x1|3")
}

func TestGPUCounters(t *testing.T) {
	u := onGPU(t)
	capture, outcome := u.TryRecord("--counters", "basic,sm__cycles_elapsed.max", "--skip", "1", "--", scenes, "copied")
	if outcome.Stdout != "value 6\n" {
		t.Errorf("replaying changed the program's result: %+v", outcome)
	}
	const value = "SELECT 'value ' || CAST(value AS INT) FROM counters c JOIN dispatches d ON d.id = dispatch_id WHERE idx = 1 AND c.name = "
	read, instructions := printed(t, tracetest.Query(t, capture, value+"'bytes_read'")+outcome.Stderr, "value"), printed(t, tracetest.Query(t, capture, value+"'instructions'"), "value")
	if t.Logf("the copy of %d bytes read %d, in %d instructions", 256<<20, read, instructions); read < 256<<20*98/100 || read > 256<<20*102/100 {
		t.Error("they should agree within 2%")
	}
	tracetest.Expect(t, capture, "SELECT idx, timing, end_ns > start_ns, (SELECT count(*) FROM counters WHERE dispatch_id = d.id) FROM dispatches d", "1|replayed|1|8\n2|replayed|1|8")
	tracetest.Expect(t, capture, "SELECT message FROM findings WHERE rule = 'bound_by' ORDER BY 1", "copy is bound by memory.\nvoid scale<float>(float*, float) is bound by latency.")
	if _, err := exec.LookPath("ncu"); err != nil {
		t.Skip("Nsight Compute is not installed")
	}
	said := u.Start("ncu", "--clock-control", "none", "--csv", "--metrics", "smsp__inst_executed.sum", "-k", "copy", "-c", "1", scenes, "copied").Wait()
	theirs := printed(t, strings.NewReplacer(",", "", `"inst"`, "count", `"`, " ").Replace(said.Stdout), "count")
	if t.Logf("Nsight Compute counts %d", theirs); instructions < theirs*98/100 || instructions > theirs*102/100 {
		t.Error("they should agree within 2%")
	}
}

func TestGPUCountersLeaveGraphsAlone(t *testing.T) {
	capture := onGPU(t).Record("--counters", "instructions", "--", scenes, "tour")
	tracetest.Expect(t, capture, "SELECT group_concat(idx) FROM dispatches WHERE timing = 'replayed'", "0,1,2,3,10,11")
	tracetest.Expect(t, capture, "SELECT count(*), (SELECT count(*) FROM notices WHERE message LIKE '%graphs%') FROM dispatches", "12|1")
}

func TestGPUCounterNames(t *testing.T) {
	u := onGPU(t)
	for want, args := range map[string][]string{
		"dram__bytes_read.sum ":             {"counters", "DRAM", "bytes"},
		"did you mean dram__bytes_read.sum": {"record", "--counters", "dram__byte_read.sum", "--", "true"},
		"did you mean instructions":         {"record", "--counters", "instrucions", "--", "true"},
		"unless a program brings its own":   {"doctor"},
	} {
		if outcome := u.Run(args...); !strings.Contains(strings.Join(strings.Fields(outcome.Stdout+outcome.Stderr), " "), want) {
			t.Errorf("%q: no %q in %.2000s", args, want, outcome.Stdout+outcome.Stderr)
		}
	}
}
