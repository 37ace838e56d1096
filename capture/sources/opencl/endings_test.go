package opencl_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// endings lists ways in which a program can end, with the dispatches and the exit that its capture must have.
var endings = []struct{ words, dispatches, exit string }{
	{"launch finish", "done|1|1", "0|NULL"},
	{"launch", "done|1|1", "0|NULL"},
	{"launch 7 exit", "done|1|1", "7|NULL"},
	{"3 launch release-queue", "done|3|3", "0|NULL"},
	{"at-exit launch finish", "done|2|2", "0|NULL"},
	{"2 launch finish 3 _exit", "done|2|2", "3|NULL"},
	{"2 launch print abort", "done|2|2", "NULL|6"},
	{"2 launch finish segfault", "done|2|2", "NULL|11"},
	{"2 launch finish blocked 9 raise", "done|2|2\nunfinished|1|0", "NULL|9"},
	{"wait-event 9 raise", "done|1|1", "NULL|9"},
	{"wait-polling 9 raise", "done|1|1", "NULL|9"},
	{"wait-other-queue 9 raise", "done|2|2", "NULL|9"},
	{"wait-callback", "done|1|1", "NULL|9"},
	{"out-of-order 9 raise", "done|1|1\nunfinished|1|0", "NULL|9"},
	{"launch finish blocked", "done|1|1\nunfinished|1|0", "0|NULL"},
	{"invalid launch invalid launch print", "done|2|2", "0|NULL"},
	{"launch print fork-exit launch print", "done|2|2", "0|NULL"},
	{"200 on-8-threads print", "done|1600|1600", "0|NULL"},
}

func checkEndings(t *testing.T, newUser func(*testing.T) *testkit.User, program string) {
	for _, ending := range endings {
		t.Run(ending.words, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			// Bare, a program that does not wait races with the driver's compiler, so it is not compared.
			command := append([]string{program}, strings.Fields(ending.words)...)
			var capture *trace.Trace
			if strings.Contains(ending.words, "finish") || strings.Contains(ending.words, "print") {
				capture = recordAlike(t, u, "", command...)
			} else {
				capture, _ = u.TryRecord(command...)
				expectSound(t, u, capture)
			}
			tracetest.Expect(t, capture, tally, ending.dispatches)
			tracetest.Expect(t, capture, "SELECT exit_code, signal FROM processes", ending.exit)
			tracetest.Expect(t, capture, "SELECT min(idx), max(idx) + 1 - count(*) FROM dispatches", "0|0")
			tracetest.Expect(t, capture, "SELECT value FROM meta WHERE key IN ('dropped_events', 'empty_reason') ORDER BY key", "0\nNULL")
		})
	}
}

func newUser(t *testing.T) *testkit.User { return testkit.NewUser(t) }

func TestEveryEndingGivesAValidCapture(t *testing.T) {
	checkEndings(t, newUser, compile(t, "puppet"))
}

func sanitized(t *testing.T, sanitizer string) *testkit.User {
	u := testkit.NewUser(t)
	u.Sanitize(sanitizer)
	return u
}

func TestAgentUnderAddressSanitizer(t *testing.T) {
	const flag = "-fsanitize=address,undefined"
	checkEndings(t, func(t *testing.T) *testkit.User { return sanitized(t, "address") }, compile(t, "puppet", flag))
	for _, part := range []string{"transfers", "queues", "programs", "command-buffer"} {
		recordAlike(t, sanitized(t, "address"), "", compile(t, "features", flag), part)
	}
}

func TestAgentUnderThreadSanitizer(t *testing.T) {
	// The sanitizer of some compilers cannot cope with the address randomisation of newer kernels.
	command := []string{"setarch", "-R", compile(t, "puppet", "-fsanitize=thread"), "100", "on-8-threads", "200", "brief-threads", "print"}
	tracetest.Expect(t, sanitized(t, "thread").Record(command...), tally, "done|800|800")
	tracetest.Expect(t, sanitized(t, "thread").Record(append([]string{"--dispatches", "300:500"}, command...)...), tally, "done|200|200")
}

func TestLaunchWithoutWaitingOnAColdCache(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("POCL_CACHE_DIR=" + t.TempDir())
	tracetest.Expect(t, u.Record(puppet(t, "launch")...), tally, "done|1|1")
}

func TestReportNamesTheSignalAndWhatWasInFlight(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	capture := recordAlike(t, u, "", puppet(t, "launch finish blocked segfault")...)
	expectText(t, u.Run("report", capture.Path()).Stdout, "SIGSEGV", "dispatch 2 (add_ten)")
}

func TestInterrupt(t *testing.T) {
	for name, send := range map[string]func(*testkit.Process, syscall.Signal){
		"of the group": (*testkit.Process).SignalGroup, "of the recorder alone": (*testkit.Process).Signal,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := startLive(t, testkit.NewUser(t), "", "2 launch finish")
			send(l.Process, syscall.SIGINT)
			if outcome := l.Wait(); outcome.Status != 130 {
				t.Errorf("%+v", outcome)
			}
			capture := tracetest.Open(t, l.path)
			tracetest.Expect(t, capture, tally, "done|2|2")
			tracetest.Expect(t, capture, "SELECT signal FROM processes", "2")
		})
	}
}

func TestCallThatNeverReturnsIsListed(t *testing.T) {
	t.Parallel()
	l := startLive(t, testkit.NewUser(t), "", "pid blocked")
	pid, err := strconv.Atoi(strings.Fields(l.Output().Stdout)[1])
	must(t, err)
	l.Send("finish")
	testkit.Eventually(t, "the program to block in clFinish", func() bool { return blockedInFutex(pid) })
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	l.Wait()
	tracetest.Expect(t, tracetest.Open(t, l.path), "SELECT name, result FROM calls WHERE end_ns IS NULL", "clFinish|NULL")
}

func TestForkAndExec(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", puppet(t, "launch print fork-exec fork-call launch print exec")...)
	tracetest.Expect(t, capture, `SELECT pid = (SELECT pid FROM processes WHERE id = 1), exit_code,
		(SELECT group_concat(idx) FROM dispatches WHERE process_id = p.id AND end_ns IS NOT NULL) FROM processes p`,
		"1|NULL|0,1\n0|0|0,1\n0|0|NULL\n1|0|0,1")
}

func TestChildThatOutlivesTheProgramIsDisarmed(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	path := filepath.Join(u.Dir, "out.tdk")
	script := `exec 3<&0; "$0" launch print listen <&3 >child.txt & until grep -q ready child.txt 2>/dev/null; do sleep 0.01; done`
	p := u.Start(testkit.Binary(t), "record", "-o", path, "sh", "-c", script, compile(t, "puppet"))
	expectText(t, p.Wait().Stderr, "outlived the program and was disarmed")
	p.Send("5000 launch print")
	testkit.Eventually(t, "the child to go on", func() bool { return strings.Contains(read(u.Dir, "child.txt"), "counter 5001") })
	capture := tracetest.Open(t, path)
	tracetest.Expect(t, capture, tally, "done|1|1")
	expectSound(t, u, capture)
}

func TestManyBriefThreads(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", puppet(t, "10000 brief-threads launch print")...)
	tracetest.Expect(t, capture, `SELECT count(*), count(DISTINCT tid) > 9000, sum(tid = (SELECT pid FROM processes))
		FROM calls WHERE args LIKE '%CL_DEVICE_MAX_COMPUTE_UNITS%'`, "10000|1|0")
}
