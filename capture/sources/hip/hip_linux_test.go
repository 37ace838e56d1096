package hip_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const testdata = "capture/sources/hip/testdata"

// setUp returns a user who has the stand-in for rocprofv3, and a program that links the stand-in for the runtime.
func setUp(t *testing.T) (u *testkit.User, program string) {
	t.Parallel()
	runtime := testkit.Compile(t, testdata+"/runtime.c", "-shared", "-fPIC", "-Wl,-soname,libamdhip64.so.6")
	folder := t.TempDir()
	if err := os.Symlink(runtime, filepath.Join(folder, "libamdhip64.so.6")); err != nil {
		t.Fatal(err)
	}
	u = testkit.NewUser(t)
	u.Setenv("PATH="+testkit.Path(testdata)+":/usr/bin:/bin", "ROCM_PATH="+folder)
	return u, testkit.Compile(t, testdata+"/launches.c", runtime, "-Wl,-rpath,"+folder)
}

func write(t *testing.T, u *testkit.User, name, text string) {
	if err := os.WriteFile(filepath.Join(u.Dir, name), []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func expectReason(t *testing.T, capture *trace.Trace, want string) {
	t.Helper()
	if reason := capture.Meta(trace.MetaEmptyReason); !strings.Contains(reason, want) {
		t.Errorf("the capture is empty because %q, want %q", reason, want)
	}
}

func TestWholeRun(t *testing.T) {
	u, program := setUp(t)
	capture, outcome := u.TryRecord("--", program, "3")
	if outcome.Status != 3 || outcome.Stdout != "launched\n" || !strings.Contains(outcome.Stderr, "7 dispatches, 7 calls") {
		t.Errorf("record gave %+v", outcome)
	}
	tracetest.Expect(t, capture, `SELECT count(*), sum(d.end_ns - d.start_ns), min(d.api), min(device), min(global_size)
		FROM dispatches d JOIN calls c ON c.id = call_id JOIN queues q ON q.id = queue_id
		WHERE d.start_ns = c.start_ns + 10 AND c.start_ns > 0
		AND d.end_ns < (SELECT value + 0 FROM meta WHERE key = 'duration_ns')`, "7|91|hip|GPU 0: Stand-in|1024x1x1")
	tracetest.Expect(t, capture, "SELECT name, exit_code FROM processes", "launches|3")
	tracetest.Expect(t, capture, "SELECT message FROM notices", "")
	if command := capture.Meta(trace.MetaCommand); command != program+" 3" {
		t.Errorf("the command is %q", command)
	}
	if left, _ := os.ReadDir(filepath.Join(u.Spool, "rocprofv3")); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
	if _, err := os.Stat(filepath.Join(u.Dir, ".rocprofv3")); err == nil {
		t.Error("scratch files were left in the program's folder")
	}
}

func TestTriggersAndCounters(t *testing.T) {
	u, program := setUp(t)
	write(t, u, "list", "\ufeffSQ_WAVES\r\n\r\nGRBM_COUNT # cycles\r\nSQ_WAVES\r\n")
	tracetest.Expect(t, u.Record("--kernel", "-|^reduce", "--counters", "@list", "--skip", "1", "--", program),
		"SELECT idx, c.name, value FROM dispatches d JOIN counters c ON dispatch_id = d.id ORDER BY 1, 2",
		"4|GRBM_COUNT|104\n4|SQ_WAVES|104\n6|GRBM_COUNT|106\n6|SQ_WAVES|106")
	tracetest.Expect(t, u.Record("--dispatches", "2:6", "--count", "3", "--repeat", "2", "--", program),
		"SELECT run, group_concat(idx) FROM dispatches JOIN processes p ON p.id = process_id GROUP BY run", "0|2,3,4\n1|2,3,4")
	expectReason(t, u.Record("--kernel", "gemm", "--", program), "the program made 7 dispatches")

	if outcome := u.Run("record", "--duration", "1s", "--", program); outcome.Status != 125 || !strings.Contains(outcome.Stderr, "Remove --duration") {
		t.Errorf("record gave %+v", outcome)
	}
}

func TestTriggersMeanTheSameLiveAndImported(t *testing.T) {
	u, imported := setUp(t)
	// Both programs launch one kernel, and then two others by turns. The last of each round is reduce, or add_ten.
	live := []string{testkit.Compile(t, "testdata/opencl/puppet.c", "-lOpenCL", "-ldl")}
	live = append(live, strings.Fields("launch launch ten launch ten launch ten finish")...)
	for flags, indexes := range map[string]string{
		"--dispatches 2:5":                                     "2,3,4",
		"--dispatches 5:":                                      "5,6",
		"--dispatches 7:9":                                     "NULL",
		"--skip 5":                                             "5,6",
		"--skip 1 --count 2":                                   "1,2",
		"--dispatches 2:6 --skip 3 --count 2":                  "5",
		"--kernel ^reduce|_ten$":                               "2,4,6",
		"--kernel REDUCE|TEN":                                  "NULL",
		"--kernel duc|[[:punct:]]t --count 2":                  "2,4",
		"--kernel duc|ten --dispatches 3:7 --skip 1":           "6",
		"--kernel duc|ten --dispatches 0:6 --skip 1 --count 9": "4",
	} {
		for _, command := range [][]string{live, {imported}} {
			capture := u.Record(slices.Concat(strings.Fields(flags), []string{"--"}, command)...)
			tracetest.Expect(t, capture, "SELECT '"+flags+"', group_concat(idx) FROM (SELECT idx FROM dispatches ORDER BY idx)", flags+"|"+indexes)
		}
	}
}

func TestAPauseLeavesDispatchesOut(t *testing.T) {
	u, program := setUp(t)
	// The sleep lets the recorder see the change.
	write(t, u, "thrice", "#!/bin/sh\n'"+program+"'\nfor i in 1 2; do read line; sleep 1; '"+program+"'; done\n")
	recording := u.Start(testkit.Binary(t), "record", "--hip", "on", "-o", "paused.tdk", "--", "./thrice")
	for i, command := range []string{"pause", "resume"} {
		recording.Await("launched", i+1)
		testkit.Eventually(t, command, func() bool { return u.Run("ctl", command).Status == 0 })
		recording.Send("")
	}
	recording.Wait()
	capture := tracetest.Open(t, filepath.Join(u.Dir, "paused.tdk"))
	tracetest.Expect(t, capture, "SELECT count(*) FROM dispatches", "14")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE 'Pausing left out 7 HIP dispatches.%'", "1")
}

func TestCountersThatSayNothing(t *testing.T) {
	u, program := setUp(t)
	tracetest.Expect(t, u.Record("--counters", "NO_SUCH,SQ_WAVES,GL2C_HIT", "--kernel", "[]f]ill", "--", program),
		"SELECT (SELECT count(*) FROM counters), substr(message, 1, 37) FROM notices WHERE message LIKE '% value%' ORDER BY 2",
		"2|Every value of GL2C_HIT is 0. On Rade\n2|rocprofv3 gave no values for NO_SUCH.")
	u.Setenv("STAND_IN_FLAGS=")
	if outcome := u.Run("record", "--counters", "SQ_WAVES", "--", program); outcome.Status != 125 || !strings.Contains(outcome.Stderr, "too old") {
		t.Errorf("record gave %+v", outcome)
	}
}

func TestAPythonWithItsOwnROCm(t *testing.T) {
	u, program := setUp(t)
	const packages = "env/lib/python3.12/site-packages/"
	for name, script := range map[string]string{
		"env/bin/python":                          "exec '" + program + "'",
		packages + "torch/lib/libtorch_hip.so":    "",
		packages + "_rocm_sdk_core/bin/rocprofv3": `echo own tool; exec rocprofv3 "$@"`,
		"mpirun": `shift 2; exec "$@"`,
	} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(u.Dir, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		write(t, u, name, "#!/bin/sh\n"+script+"\n")
	}
	capture, outcome := u.TryRecord("--", "./mpirun", "-H", "a,b", "env/bin/python")
	if outcome.Stdout != "own tool\nlaunched\n" {
		t.Errorf("record gave %+v", outcome)
	}
	tracetest.Expect(t, capture, "SELECT count(*) FROM dispatches", "7")
	tracetest.Expect(t, capture, "SELECT message LIKE '%only the ranks on this machine%' FROM notices", "1")
}

func TestFilesThatCannotBeReadAreKept(t *testing.T) {
	u, program := setUp(t)
	write(t, u, "foreign", "#!/bin/sh\necho text > \"$ROCPROF_OUTPUT_PATH/results\"\n")
	expectReason(t, u.Record("--hip", "on", "--", "./foreign"), "are kept in")
	expectReason(t, u.Record("--hip", "on", "--", "true"), "rocprofv3 wrote no results")
	write(t, u, "cut", "#!/bin/sh\n'"+program+"'\necho KERNEL >> \"$(ls \"$ROCPROF_OUTPUT_PATH\"/*/*kernel_trace.csv)\"\n")
	capture := u.Record("--hip", "on", "--", "./cut")
	tracetest.Expect(t, capture, "SELECT count(*), (SELECT value FROM meta WHERE key = 'dropped_events') FROM dispatches", "7|1")
	if kept, _ := os.ReadDir(filepath.Join(u.Spool, "rocprofv3")); len(kept) != 2 {
		t.Errorf("%v was kept", kept)
	}
}

func TestWhichProgramsRunUnderTheTool(t *testing.T) {
	u, program := setUp(t)
	const count = "SELECT count(*), count(DISTINCT process_id) FROM dispatches"
	write(t, u, "twice", "#!/bin/sh\n'"+program+"'\n'"+program+"'\n")
	tracetest.Expect(t, u.Record("--", "env", "A=1", program), count, "7|1")
	tracetest.Expect(t, u.Record("--hip", "on", "--", "./twice"), count, "14|2")
	tracetest.Expect(t, u.Record("--", "./twice"), count, "0|0")
	expectReason(t, u.Record("--hip", "off", "--", program), "--hip on")
	tracetest.Expect(t, u.Record("--counters", "SQ_WAVES", "--", "true"), "SELECT message LIKE 'Counters are unavailable%' FROM notices", "1")
}

func TestWithoutTheTool(t *testing.T) {
	u, program := setUp(t)
	u.Setenv("PATH=" + t.TempDir())
	capture, outcome := u.TryRecord("--", program, "5")
	expectReason(t, capture, "Install the rocprofiler-sdk package")
	if outcome.Status != 5 {
		t.Errorf("record gave %+v", outcome)
	}
	if outcome := u.Run("record", "--hip", "on", "--", program); outcome.Status != 125 || !strings.Contains(outcome.Stderr, "rocprofiler-sdk") {
		t.Errorf("record gave %+v", outcome)
	}
}

func TestStoppingEarlyLosesNothing(t *testing.T) {
	u, program := setUp(t)
	recording := u.Start(testkit.Binary(t), "record", "-o", "stopped.tdk", "--", program, "0", "wait")
	recording.Await("launched", 1)
	testkit.Eventually(t, "the stop", func() bool { return u.Run("ctl", "stop").Status == 0 })
	recording.Await("reads them", 1)
	recording.Send("")
	folder := regexp.MustCompile(`tracedeck import (\S+)`).FindStringSubmatch(recording.Wait().Stderr)[1]
	if outcome := u.Run("import", folder, "-o", "later.tdk"); !strings.Contains(outcome.Stderr, "7 dispatches") {
		t.Errorf("import gave %+v", outcome)
	}
}
