package memory_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const (
	kib, mib  = 1 << 10, 1 << 20
	counter   = 4 // the bytes of the buffer that the OpenCL program has throughout
	workflow  = "Memory Trace"
	source    = "testdata/memory/opencl.c"
	leakRules = "SELECT rule FROM findings WHERE rule LIKE '%leak%'"
	rules     = "SELECT rule, severity, count FROM findings WHERE rule LIKE 'memory%' OR rule LIKE '%allocations' ORDER BY 1, 2"
)

func opencl(t *testing.T, words string, flags ...string) []string {
	return append([]string{testkit.Compile(t, source, append(flags, "-lOpenCL")...)}, strings.Fields(words)...)
}

func record(u *testkit.User, flags string, command []string) (*trace.Trace, testkit.Outcome) {
	return u.TryRecord(slices.Concat([]string{"-w", workflow}, strings.Fields(flags), []string{"--"}, command)...)
}

func expectTotals(t *testing.T, capture *trace.Trace, peak, leaked, liveAtStop int64) {
	t.Helper()
	m, err := memory.Load(capture)
	if err != nil {
		t.Fatal(err)
	}
	if s := m.Total; s.Peak != peak || s.Leaked != leaked || s.LiveAtStop != liveAtStop {
		t.Errorf("peak %d, leaked %d, live at stop %d; want %d, %d, %d", s.Peak, s.Leaked, s.LiveAtStop, peak, leaked, liveAtStop)
	}
	tracetest.Expect(t, capture, "SELECT coalesce(sum(bytes), 0) FROM allocations WHERE parent_id IS NULL AND state = 'leaked'", fmt.Sprint(leaked))
}

func expectText(t *testing.T, outcome testkit.Outcome, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(outcome.Stdout+outcome.Stderr, part) {
			t.Errorf("%q is missing from %+v", part, outcome)
		}
	}
}

// lineOfLeak is the line that a test program marks.
func lineOfLeak(t *testing.T, path string) int {
	text, err := os.ReadFile(testkit.Path(path))
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(text), "// the leak")
	return strings.Count(before, "\n") + 1
}

func TestKnownPattern(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	capture, _ := record(u, "", opencl(t, "peak leak orphan"))
	expectTotals(t, capture, 15*mib+counter, 300*kib+mib, 0)
	tracetest.Expect(t, capture, "SELECT kind, heap, bytes, parent_id, parent_offset, used, usage FROM allocations WHERE id BETWEEN 2 AND 7 ORDER BY id",
		`buffer|device|8388608|NULL|NULL|1|read_write
sub_buffer|device|2097152|2|0|1|read_write
sub_buffer|device|2097152|2|1048576|0|read_write
buffer|device|4194304|NULL|NULL|1|read_write
image|device|1048576|NULL|NULL|0|read_only
svm|shared|2097152|NULL|NULL|1|read_write`)
	tracetest.Expect(t, capture, "SELECT allocation_id, map_offset, bytes, end_ns > start_ns FROM memory_maps", "7|4096|8192|1")
	tracetest.Expect(t, capture, rules, "memory_leak|warning|5\nmemory_unused|warning|1")
	tracetest.Expect(t, capture, "SELECT severity, message LIKE '%memory%' FROM findings WHERE rule = 'leaked_objects'", "info|0")
	line := lineOfLeak(t, source)
	expectText(t, u.Run("report", capture.Path(), "--view", "leaks"), "1.29 MiB leaked", fmt.Sprintf("opencl.c:%d\n", line))
	expectText(t, u.Run("report", capture.Path(), "--view", "leaks", "--format", "csv"), "307200,3,buffer,leak,", fmt.Sprintf("opencl.c,%d,", line))
	expectText(t, u.Run("report", capture.Path(), "--view", "memory", "--format", "csv"), "all,9,17084420,15728644,")
}

func TestKilled(t *testing.T) {
	t.Parallel()
	capture, outcome := record(testkit.NewUser(t), "", opencl(t, "peak leak keep kill"))
	if outcome.Status != 128+int(syscall.SIGKILL) {
		t.Errorf("%+v", outcome)
	}
	expectTotals(t, capture, 15*mib+counter, 0, 5*mib+300*kib+counter)
	tracetest.Expect(t, capture, leakRules, "")

	u := testkit.NewUser(t)
	capture, _ = record(u, "", append([]string{"sh", "-c", `"$@"; exit 0`, "sh"}, opencl(t, "leak keep kill")...))
	tracetest.Expect(t, capture, leakRules, "")
	expectText(t, u.Run("report", capture.Path(), "--view", "leaks"), "a signal, a crash or _exit")
}

// A library with a framework's name stands in for the framework. It holds the whole program.
func TestAFrameworksPoolIsNoLeak(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	library, program := filepath.Join(u.Dir, "libc10_cuda.so"), filepath.Join(u.Dir, "train")
	for _, args := range [][]string{{"-shared", "-fPIC", "-w", "-o", library, testkit.Path(source), "-lOpenCL"}, {"-o", program, library}} {
		if out, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	capture, _ := record(u, "", []string{program, "leak"})
	tracetest.Expect(t, capture, "SELECT state, sum(bytes) FROM allocations WHERE state != 'freed' GROUP BY 1", fmt.Sprint("in_pool|", 300*kib))
	tracetest.Expect(t, capture, "SELECT count(*) FROM findings WHERE rule = 'memory_leak'", "0")
	expectText(t, u.Run("report", capture.Path(), "--view", "leaks"), "A framework kept 300 KiB")
}

func TestFindings(t *testing.T) {
	t.Parallel()
	for words, want := range map[string]string{"keep drop": "", "churn": "memory_churn|warning|500", "small": "small_allocations|warning|301"} {
		capture, _ := record(testkit.NewUser(t), "", opencl(t, words))
		tracetest.Expect(t, capture, rules, want)
	}
}

func TestTriggersAndRepeatsChangeNoTotal(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	capture, _ := record(u, "--dispatches 1:", opencl(t, "peak leak launch launch"))
	expectTotals(t, capture, 15*mib+counter, 300*kib, 0)
	capture, _ = record(u, "--repeat 2", opencl(t, "peak leak"))
	expectTotals(t, capture, 15*mib+counter, 600*kib, 0)
	expectText(t, u.Run("report", capture.Path(), "--view", "leaks", "--format", "csv"), "614400,6,buffer,leak,")
	tracetest.Expect(t, u.Record(opencl(t, "peak leak")...), "SELECT count(*) FROM allocations", "0")
}

// live is a program that waits for more words.
type live struct {
	*testkit.Process
	prompts int
}

func startLive(u *testkit.User, command ...string) *live {
	l := &live{Process: u.Start(command[0], command[1:]...), prompts: 1}
	l.Await("ready\n", 1)
	return l
}

func (l *live) do(word string) {
	l.Send(word)
	l.prompts++
	l.Await("ready\n", l.prompts)
}

func recordLive(t *testing.T, u *testkit.User, workflow, words string) (*live, string) {
	path := filepath.Join(u.Dir, "live.tdk")
	return startLive(u, append([]string{testkit.Binary(t), "record", "-w", workflow, "-o", path, "--"}, opencl(t, words+" listen")...)...), path
}

func TestSnapshots(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l, path := recordLive(t, u, workflow, "keep")
	expectText(t, u.Run("ctl", "snapshot", "--name", "it's loaded"), `"it's loaded"`)
	l.do("drop")
	l.do("leak")
	expectText(t, u.Run("ctl", "snapshot"), "Snapshot 2")
	expectText(t, u.Run("ctl", "stop"), "saved")
	l.Send("exit")
	l.Wait()
	expectTotals(t, tracetest.Open(t, path), 5*mib+counter, 0, 300*kib+counter)
	expectText(t, u.Run("memory", path, "--since", "IT'S LOADED", "--at", "snapshot 2", "--format", "csv"), "added,5,buffer,,102400,", "removed,2,buffer,,5242880,")
	expectText(t, u.Run("memory", path, "--at", "peak", "--save", "top"), "5.00 MiB")
	expectText(t, u.Run("memory", path, "--at", "top"), "5.00 MiB")
	expectText(t, u.Run("memory", path, "--at", "nowhere"), `"nowhere" is neither`, `"top"`)
	expectText(t, u.Run("report", path, "--view", "leaks"), "live when the capture stopped")
}

func TestRecoveryKeepsLiveObjectsAndSnapshots(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l, path := recordLive(t, u, workflow, "keep leak")
	u.Run("ctl", "snapshot") // which is also a checkpoint
	l.Signal(syscall.SIGSTOP)
	l.do("drop")
	l.do("peak")
	l.SignalGroup(syscall.SIGKILL)
	l.Wait()
	expectText(t, u.Run("recover"), path)
	capture := tracetest.Open(t, path)
	tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT id), sum(bytes * (state != 'freed')) FROM allocations", fmt.Sprint("11|11|", 300*kib+counter))
	tracetest.Expect(t, capture, "SELECT name FROM memory_snapshots", "Snapshot 1")
	tracetest.Expect(t, capture, "SELECT function FROM allocation_frames WHERE stack_id = 3 AND depth = 0", "leak")
}

func TestRecoveryEndsALeakWithItsProcess(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	path := filepath.Join(u.Dir, "twice.tdk")
	command := []string{testkit.Binary(t), "record", "-w", workflow, "-o", path, "--", "sh", "-c",
		`echo ready; read line; "$@"; "$@"; echo ready; read line`, "sh"}
	l := startLive(u, append(command, opencl(t, "leak")...)...)
	l.Signal(syscall.SIGSTOP)
	l.do("")
	l.SignalGroup(syscall.SIGKILL)
	l.Wait()
	expectText(t, u.Run("recover"), path)
	tracetest.Expect(t, tracetest.Open(t, path), `SELECT min(first.reclaimed_ns < second.created_ns)
		FROM allocations first JOIN allocations second ON first.process_id < second.process_id`, "1")
}

// attach records the rest of a live program, which drops what it kept.
func attach(t *testing.T, u *testkit.User, l *live, pid int) (*trace.Trace, testkit.Outcome) {
	path := filepath.Join(u.Dir, "attached.tdk")
	recorder := u.Start(testkit.Binary(t), "record", "-w", workflow, "-o", path, "--pid", strconv.Itoa(pid))
	testkit.Eventually(t, "the recorder", func() bool { return u.Run("ctl", "resume").Status == 0 })
	l.do("drop")
	l.do("orphan")
	l.Send("exit")
	l.Wait()
	outcome := recorder.Wait()
	return tracetest.Open(t, path), outcome
}

func TestAttachStartsWithWhatIsLive(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l := startLive(u, append([]string{"sh", "-c", `eval "$("$0" env)" && exec "$@"`, testkit.Binary(t)}, opencl(t, "peak keep orphan listen")...)...)
	capture, outcome := attach(t, u, l, l.PID)
	expectTotals(t, capture, 6*mib+counter, 2*mib, 0)
	tracetest.Expect(t, capture, "SELECT count(*), count(parent_id), count(stack_id) FROM allocations WHERE created_ns IS NULL", "4|1|0")
	expectText(t, outcome, "has no call stack")
}

func TestAttachSaysWhatAnEarlierWorkflowMissed(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l, path := recordLive(t, u, "Profiling", "keep")
	expectText(t, u.Run("ctl", "snapshot", "--name", "x"), "needs the Memory Trace workflow")
	u.Run("ctl", "stop")
	pid, _ := strconv.Atoi(tracetest.Query(t, tracetest.Open(t, path), "SELECT pid FROM processes"))
	capture, outcome := attach(t, u, l, pid)
	expectTotals(t, capture, mib, mib, 0)
	expectText(t, outcome, "before this capture is missing")
}

func sanitized(t *testing.T, sanitizer string) *testkit.User {
	u := testkit.NewUser(t)
	u.Sanitize(sanitizer)
	return u
}

func TestUnderSanitizers(t *testing.T) {
	t.Parallel()
	capture, _ := record(sanitized(t, "address"), "", opencl(t, "peak threads leak orphan kill", "-fsanitize=address,undefined"))
	expectTotals(t, capture, 15*mib+counter, 0, 300*kib+mib+counter)
	// The sanitizer of some compilers cannot cope with the address randomisation of newer kernels.
	capture, outcome := record(sanitized(t, "thread"), "", append([]string{"setarch", "-R"}, opencl(t, "threads", "-fsanitize=thread")...))
	if outcome.Status != 0 {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, capture, "SELECT state, count(*) FROM allocations GROUP BY 1", "freed|2001")
}

func TestKeepLastKeepsWhatIsStillLive(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	path := filepath.Join(u.Dir, "last.tdk")
	l := startLive(u, append([]string{testkit.Binary(t), "record", "-w", workflow, "--keep-last", "1s", "-o", path, "--"}, opencl(t, "peak leak listen")...)...)
	time.Sleep(2 * time.Second)
	l.Send("exit")
	expectText(t, l.Wait(), "freed before the kept stretch")
	tracetest.Expect(t, tracetest.Open(t, path), "SELECT sum(bytes * (state = 'leaked')), max(bytes) FROM allocations", fmt.Sprint(300*kib, "|", 100*kib))
}
