package opencl_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// tally is how many dispatches there are of each status, and how many of those have times.
const tally = "SELECT status, count(*), count(end_ns) FROM dispatches GROUP BY 1 ORDER BY 1"

func compile(t *testing.T, name string, flags ...string) string {
	t.Helper()
	return testkit.Compile(t, "testdata/opencl/"+name+".c", append(flags, "-lOpenCL", "-ldl")...)
}

// puppet returns the command line on which the test program obeys the words.
func puppet(t *testing.T, words string) []string {
	t.Helper()
	return append([]string{compile(t, "puppet")}, strings.Fields(words)...)
}

// recordAlike runs a command bare and under record, and requires the same output and status of both.
func recordAlike(t *testing.T, u *testkit.User, flags string, command ...string) *trace.Trace {
	t.Helper()
	bare := u.Start(command[0], command[1:]...).Wait()
	capture, recorded := u.TryRecord(append(append(strings.Fields(flags), "--"), command...)...)
	if recorded.Stdout != bare.Stdout || recorded.Status != bare.Status || bare.Status == 99 {
		t.Errorf("the program could tell:\n    bare: %+v\nrecorded: %+v", bare, recorded)
	}
	expectSound(t, u, capture)
	return capture
}

// expectSound checks what holds of every capture.
func expectSound(t *testing.T, u *testkit.User, capture *trace.Trace) {
	t.Helper()
	tracetest.Expect(t, capture, "PRAGMA integrity_check", "ok")
	tracetest.Expect(t, capture, `SELECT count(*) FROM dispatches d LEFT JOIN calls c ON c.id = d.call_id
		WHERE c.id IS NULL OR c.name NOT LIKE 'clEnqueue%' OR c.process_id != d.process_id
		OR d.queued_ns < c.start_ns OR d.submit_ns < d.queued_ns OR d.start_ns < d.submit_ns OR d.end_ns < d.start_ns`, "0")
	tracetest.Expect(t, capture, "SELECT count(*) FROM calls WHERE start_ns < 0 OR end_ns < start_ns OR name IS NULL", "0")
	if left, _ := filepath.Glob(filepath.Join(u.Spool, "2*")); left != nil {
		t.Errorf("spools left behind: %v", left)
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string, mode os.FileMode) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), mode))
	return path
}

// live is a recorder whose puppet waits for more words.
type live struct {
	*testkit.Process
	t       *testing.T
	user    *testkit.User
	path    string
	answers int
}

func startLive(t *testing.T, u *testkit.User, flags, words string) *live {
	t.Helper()
	l := &live{t: t, user: u, path: filepath.Join(u.Dir, "live.tdk")}
	args := append(append([]string{"record", "-o", l.path}, strings.Fields(flags)...), puppet(t, words+" listen")...)
	l.Process = u.Start(testkit.Binary(t), args...)
	l.Await("ready\n", 1)
	return l
}

// do returns once the puppet has obeyed.
func (l *live) do(words string) {
	l.t.Helper()
	l.Send(words)
	l.answers++
	l.Await("ok\n", l.answers)
}

// end has the puppet exit, and opens the capture.
func (l *live) end() *trace.Trace {
	l.t.Helper()
	l.Send("0 exit")
	if outcome := l.Wait(); outcome.Status != 0 {
		l.t.Fatalf("%+v", outcome)
	}
	return tracetest.Open(l.t, l.path)
}

// read returns a file's text, or "" while there is none.
func read(elements ...string) string {
	content, _ := os.ReadFile(filepath.Join(elements...))
	return string(content)
}

func blockedInFutex(pid int) bool {
	return strings.HasPrefix(read("/proc", strconv.Itoa(pid), "syscall"), strconv.Itoa(syscall.SYS_FUTEX)+" ")
}
