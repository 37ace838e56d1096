package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestASignalArrivesOnce(t *testing.T) {
	for name, c := range map[string]struct {
		send func(*testkit.Process, syscall.Signal)
		args []string
	}{
		"sent to record":                {(*testkit.Process).Signal, nil},
		"sent to the group":             {(*testkit.Process).SignalGroup, nil},
		"sent to a group that was left": {(*testkit.Process).SignalGroup, []string{"leave"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := append([]string{"record", "-o", "a.tdk", testkit.Compile(t, "testdata/signals.c")}, c.args...)
			p := testkit.NewUser(t).Start(testkit.Binary(t), args...)
			want := "ready\n"
			for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1} {
				p.Await(want, 1)
				c.send(p, s)
				want += fmt.Sprintf("got %d\n", s)
			}
			p.Await(want, 1)
			p.Signal(syscall.SIGUSR2)
			if outcome := p.Wait(); outcome.Stdout != want || outcome.Status != 0 {
				t.Errorf("got %+v, want %q", outcome, want)
			}
		})
	}
}

// inBackground starts tracedeck with the signals ignored that a script's background job has ignored.
func inBackground(t *testing.T, u *testkit.User, args ...string) *testkit.Process {
	return u.Start("sh", append([]string{"-c", `trap "" INT QUIT; exec "$@"`, "sh", testkit.Binary(t)}, args...)...)
}

func TestBackgroundRecordStopsOnInterrupt(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	p := inBackground(t, u, "record", "-o", "a.tdk", "sh", "-c", "grep SigIgn /proc/self/status; exec cat")
	p.Await("SigIgn", 1)
	p.Signal(syscall.SIGINT)
	if outcome := p.Wait(); !strings.HasSuffix(outcome.Stdout, "6\n") || outcome.Status != 128+int(syscall.SIGTERM) {
		t.Errorf("the program must inherit both ignored signals, and be ended: %+v", outcome)
	}
	tracetest.Expect(t, tracetest.Open(t, filepath.Join(u.Dir, "a.tdk")), "PRAGMA integrity_check", "ok")
}

func TestInterruptOfAScriptSparesItsBackgroundProgram(t *testing.T) {
	t.Parallel()
	p := inBackground(t, testkit.NewUser(t), "record", "-o", "a.tdk", "sh", "-c", "echo ready; read word; exit $word")
	p.Await("ready", 1)
	p.SignalGroup(syscall.SIGINT)
	p.Await("saved", 1)
	p.Send("7")
	if outcome := p.Wait(); outcome.Status != 7 {
		t.Errorf("%+v", outcome)
	}
}

func TestBackgroundAttachAndWatchStopOnInterrupt(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	target := u.Start("cat")
	for said, args := range map[string][]string{
		"watching for": {"watch"},
		attachedPrefix: {"record", "-w", "All", "-o", "a.tdk", "--pid", fmt.Sprint(target.PID)},
	} {
		p := inBackground(t, u, args...)
		p.Await(said, 1)
		p.Signal(syscall.SIGINT)
		if outcome := p.Wait(); outcome.Status != 0 {
			t.Errorf("%v: %+v", args, outcome)
		}
	}
}
