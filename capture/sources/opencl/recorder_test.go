package opencl_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const asked = "SELECT count(*) FROM calls WHERE name = 'clGetDeviceInfo'"

func TestStoppedRecorderHoldsNothingUp(t *testing.T) {
	t.Parallel()
	l := startLive(t, testkit.NewUser(t), "", "launch finish")
	l.Signal(syscall.SIGSTOP)
	l.do("200000 ask 100 launch print")
	l.Signal(syscall.SIGCONT)
	capture := l.end()
	tracetest.Expect(t, capture, tally, "done|101|101")
	tracetest.Expect(t, capture, asked, "200000")
	expectSound(t, l.user, capture)
}

func TestKilledRecorderLeavesASpoolToRecover(t *testing.T) {
	for name, recoverIt := range map[string]func(*testing.T, *live) string{
		"in place": func(t *testing.T, l *live) string {
			expectText(t, l.user.Run("recover").Stdout, l.path)
			return l.path
		},
		"elsewhere": func(t *testing.T, l *live) string {
			path := filepath.Join(t.TempDir(), "moved.tdk")
			expectText(t, l.user.Run("recover", "-o", path).Stdout, path)
			return path
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := testkit.NewUser(t)
			l := startLive(t, u, "", "push-whole 2 launch finish 2500000 ask")
			testkit.Eventually(t, "a checkpoint to free the first chunk", func() bool {
				first, _ := filepath.Glob(filepath.Join(u.Spool, "*/0/0.1.0"))
				return first == nil
			})
			if outcome := u.Run("recover"); !strings.Contains(outcome.Stderr, "nothing to recover") {
				t.Errorf("a live recorder's spool was taken: %+v", outcome)
			}
			l.Signal(syscall.SIGKILL)
			l.Wait()
			l.do("100 ask 3 launch finish pop")
			expectText(t, u.Run("recover", "--list").Stdout, "puppet")
			path := recoverIt(t, l)
			l.do("launch print")

			capture := tracetest.Open(t, path)
			tracetest.Expect(t, capture, indices, "0,1,2,3,4")
			tracetest.Expect(t, capture, asked, "2500100")
			tracetest.Expect(t, capture, "SELECT name, status FROM markers", "whole|done")
			tracetest.Expect(t, capture, "SELECT count(*) FROM processes", "1")
			expectText(t, capture.Meta("ending"), "recovered")
			expectSound(t, u, capture)
			if partial, _ := filepath.Glob(filepath.Join(u.Dir, ".tracedeck-*")); partial != nil {
				t.Errorf("left behind: %v", partial)
			}
		})
	}
}

// TestCallsSurviveAKillAtAnyMoment kills a program in the middle of a run of calls, which are packed as they return.
func TestCallsSurviveAKillAtAnyMoment(t *testing.T) {
	for i := range 6 {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			u := testkit.NewUser(t)
			capture, _ := u.TryRecord(puppet(t, strconv.Itoa(500+137*i)+" alarm 1000000000 ask")...)
			tracetest.Expect(t, capture, `SELECT count(DISTINCT args) <= 1, count(*) - count(end_ns) <= 1, coalesce(max(result), 0)
				FROM calls WHERE name = 'clGetDeviceInfo'`, "1|1|0")
			tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%missing%'", "0")
			tracetest.Expect(t, capture, "SELECT signal FROM processes", "14")
			expectSound(t, u, capture)
		})
	}
}

func TestCaptureThatCannotTakeItsNameIsSavedBesideIt(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l := startLive(t, u, "", "2 launch finish 2500000 ask")
	must(t, os.Mkdir(l.path, 0o700))
	l.Send("4 exit")
	if outcome := l.Wait(); outcome.Status != 4 || !strings.Contains(outcome.Stderr, "was kept, because it is not a capture") {
		t.Errorf("%+v", outcome)
	}
	capture := tracetest.Open(t, strings.TrimSuffix(l.path, ".tdk")+"-2.tdk")
	tracetest.Expect(t, capture, "SELECT max(id) > 2500000, (SELECT exit_code FROM processes) FROM calls WHERE id > 2500000", "1|4")
	tracetest.Expect(t, capture, indices, "0,1")
}

func TestRecoveryWithoutThePartialCapture(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l := startLive(t, u, "", "2 launch finish")
	l.SignalGroup(syscall.SIGKILL)
	l.Wait()
	partial, _ := filepath.Glob(filepath.Join(u.Dir, ".tracedeck-*"))
	for _, path := range partial {
		must(t, os.Remove(path))
	}
	u.Run("recover")
	tracetest.Expect(t, tracetest.Open(t, l.path), indices, "0,1")
}

func expectEveryCallStoredOrCounted(t *testing.T, l *live) {
	t.Helper()
	l.Signal(syscall.SIGSTOP)
	l.do("600000 ask")
	l.Signal(syscall.SIGCONT)
	capture := l.end()
	stored, err := strconv.ParseInt(tracetest.Query(t, capture, asked), 10, 64)
	must(t, err)
	if dropped := capture.MetaInt("dropped_events"); dropped <= 0 || stored+dropped != 600000 {
		t.Errorf("%d calls stored and %d dropped", stored, dropped)
	}
	expectText(t, l.Output().Stderr, "Events were dropped")
}

func TestFullSpoolCountsDrops(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("TRACEDECK_SPOOL_CAP=3MB")
	expectEveryCallStoredOrCounted(t, startLive(t, u, "", "launch finish"))
}

func TestFullDiskCountsDrops(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	must(t, os.Mkdir(u.Spool, 0o700))
	l := &live{t: t, user: u, path: filepath.Join(u.Dir, "live.tdk")}
	// The small disk is mounted in a namespace that ends with the test.
	l.Process = u.Unshared("--mount", append([]string{
		"sh", "-c", `mount -t tmpfs -o size=4m,mode=700 none "$TRACEDECK_SPOOL_DIR" && exec "$@"`, "sh",
		testkit.Binary(t), "record", "-o", l.path,
	}, puppet(t, "launch finish listen")...)...)
	l.Await("ready\n", 1)
	expectEveryCallStoredOrCounted(t, l)
}

func TestFileSizeLimitRaisesNoSignal(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", puppet(t, "launch print 1000 limit-files 100000 ask")...)
	if capture.MetaInt("dropped_events") <= 0 {
		t.Error("nothing was dropped")
	}
}

func TestRecordFailsBeforeLaunchWithItsOwnStatus(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	write(t, filepath.Join(u.Dir, "plain"), "text", 0o644)
	write(t, filepath.Join(u.Dir, "crlf"), "#!/bin/sh\r\n", 0o755)
	for args, want := range map[string]testkit.Outcome{
		"-o plain/out.tdk touch ran":   {Status: 125, Stderr: "cannot write"},
		"-o /proc/out.tdk touch ran":   {Status: 125, Stderr: "cannot write /proc/out.tdk"},
		"-o . touch ran":               {Status: 125, Stderr: "a folder or a device"},
		"-o {nope}.tdk touch ran":      {Status: 125, Stderr: "not a macro"},
		"--dispatches 5:5 touch ran":   {Status: 125, Stderr: "5:5 is empty"},
		"--kernel ( touch ran":         {Status: 125, Stderr: "POSIX"},
		"--no-such-flag touch ran":     {Status: 125, Stderr: "unknown flag"},
		"-w nothing touch ran":         {Status: 125, Stderr: "nothing"},
		"--cwd missing touch ran":      {Status: 125, Stderr: "working folder"},
		"--cpus 1000 touch ran":        {Status: 125, Stderr: "1000"},
		"--pid 1 touch ran":            {Status: 125, Stderr: "not both"},
		"--repeat 2":                   {Status: 125, Stderr: "name a program"},
		"./plain":                      {Status: 126, Stderr: "not executable"},
		"./crlf":                       {Status: 127, Stderr: "CRLF"},
		"no-such-program-of-this-name": {Status: 127, Stderr: "not found on PATH"},
		"plain":                        {Status: 127, Stderr: "write ./plain"},
	} {
		got := u.Run(append([]string{"record"}, strings.Fields(args)...)...)
		if got.Status != want.Status || !strings.Contains(got.Stderr, want.Stderr) {
			t.Errorf("record %s: %+v", args, got)
		}
	}
	for _, pattern := range []string{"ran", "spool/2*", ".tracedeck-*", ".local/share/tracedeck/captures/.*"} {
		if left, _ := filepath.Glob(filepath.Join(u.Dir, pattern)); left != nil {
			t.Errorf("left behind: %v", left)
		}
	}
}

func TestProgramGetsItsSurroundingsUnchanged(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	const look = `cat; echo "$0|$1"; ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n; umask; nice`
	around := func(prefix ...string) string {
		args := append([]string{"-c", `trap "" HUP QUIT; ulimit -S -n 512; echo input | "$@" 7</dev/null`, "sh"}, prefix...)
		return u.Start("sh", append(args, "sh", "-c", look, "--count", `a "b" $(c)`)...).Wait().Stdout
	}
	if bare, recorded := around(), around(testkit.Binary(t), "record"); bare != recorded {
		t.Errorf("bare:\n%s\nrecorded:\n%s", bare, recorded)
	}

	capture, outcome := u.TryRecord("--cwd", "/usr", "--env", "A=b c", "--cpus", "0", "sh", "-c", `echo "$PWD $A $(nproc)"`)
	expectText(t, outcome.Stdout, "/usr b c 1")
	tracetest.Expect(t, capture, "SELECT value FROM meta WHERE key IN ('environment', 'workflow') ORDER BY key", "A=REDACTED\nProfiling")
}

func TestDefaultOutputNeverReplacesAFile(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Run("workflow", "new", "Fixed", "--output", filepath.Join(u.Dir, "same.tdk"))
	for range 2 {
		u.Run("record", "-w", "fixed", "true")
	}
	u.Run("record", "-o", "by-{app}/{pid}/x.tdk", "true")
	for _, pattern := range []string{"same.tdk", "same-2.tdk", "by-true/[1-9]*/x.tdk"} {
		if found, _ := filepath.Glob(filepath.Join(u.Dir, pattern)); len(found) != 1 {
			t.Errorf("%s: %v", pattern, found)
		}
	}
}
