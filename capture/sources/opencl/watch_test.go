package opencl_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// startElsewhere starts a puppet from a shell that has a dormant agent set up.
func startElsewhere(t *testing.T, u *testkit.User, words string) *live {
	t.Helper()
	args := append([]string{"-c", `eval "$("$0" env)"; exec "$@"`, testkit.Binary(t)}, puppet(t, words+" listen")...)
	l := &live{t: t, user: u, Process: u.Start("sh", args...)}
	l.Await("ready\n", 1)
	return l
}

func startWatch(t *testing.T, u *testkit.User, flags ...string) *testkit.Process {
	t.Helper()
	watcher := u.Start(testkit.Binary(t), append([]string{"watch"}, flags...)...)
	watcher.Await("watching for programs", 1)
	return watcher
}

// saved opens the captures that a text says were saved.
func saved(t *testing.T, text string, want int) (captures []*trace.Trace) {
	t.Helper()
	for _, match := range regexp.MustCompile(`saved (\S+\.tdk)`).FindAllStringSubmatch(text, -1) {
		captures = append(captures, tracetest.Open(t, match[1]))
	}
	if len(captures) != want {
		t.Fatalf("want %d captures from:\n%s", want, text)
	}
	return captures
}

func TestWatchCapturesByBindingFromTheFirstCall(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Run("workflow", "new", "Two", "--count", "2")
	u.Run("app", "add", "-w", "Two", compile(t, "puppet"))
	watcher := startWatch(t, u)
	expectText(t, u.Run("watch").Stderr, "watching already")
	first, second := startElsewhere(t, u, "launch"), startElsewhere(t, u, "launch")
	first.do("5 launch")
	watcher.Await("tracedeck: saved", 1)
	second.do("finish")
	watcher.Signal(syscall.SIGINT)
	captures := saved(t, watcher.Wait().Stderr, 2)
	tracetest.Expect(t, captures[0], indices, "0,1")
	tracetest.Expect(t, captures[1], indices, "0")
	tracetest.Expect(t, captures[0], "SELECT name FROM calls LIMIT 1", "clGetPlatformIDs")
	tracetest.Expect(t, captures[0], "SELECT value FROM meta WHERE key = 'workflow'", "Two")
	second.do("launch print")
}

func TestWatchLeavesBlockedAndUnlistedProgramsAlone(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	watcher := startWatch(t, u, "--mode", "listed")
	startElsewhere(t, u, "launch print")
	watcher.Await("not a listed application", 1)
	u.Run("app", "add", compile(t, "puppet"))
	u.Run("settings", "blocklist", "add", "PUP*")
	startElsewhere(t, u, "launch print")
	watcher.Await(`matches "PUP*" in the blocklist`, 1)
	watcher.Signal(syscall.SIGTERM)
	saved(t, watcher.Wait().Stderr, 0)
}

func TestAttachManyTimes(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l := startElsewhere(t, u, "3 launch finish")
	pid := strconv.Itoa(l.PID)

	recorder := u.Start(testkit.Binary(t), "record", "--pid", pid, "--count", "2")
	recorder.Await("attached to puppet", 1)
	expectText(t, u.Run("record", "--pid", pid).Stderr, "being captured already")
	l.do("3 launch")
	capture := saved(t, recorder.Wait().Stderr, 1)[0]
	tracetest.Expect(t, capture, indices, "3,4")
	tracetest.Expect(t, capture, "SELECT DISTINCT options FROM code JOIN dispatches ON code_hash = hash", "-DTEST=1")

	expectText(t, u.Run("ctl", "start").Stdout, "recording")
	l.do("launch")
	u.Run("ctl", "pause", "--pid", pid)
	l.do("launch")
	u.Run("ctl", "resume")
	l.do("launch")
	capture = saved(t, u.Run("ctl", "stop").Stdout, 1)[0]
	tracetest.Expect(t, capture, indices, "6,8")
	expectSound(t, u, capture)

	recorder = u.Start(testkit.Binary(t), "record", "--pid", pid)
	recorder.Await("attached to puppet", 1)
	l.Send("launch print 3 exit")
	outcome := recorder.Wait()
	tracetest.Expect(t, saved(t, outcome.Stderr, 1)[0], "SELECT idx, exit_code FROM dispatches, processes", "9|3")
	if expectText(t, l.Wait().Stdout, "counter 10"); outcome.Status != 0 {
		t.Errorf("%+v", outcome)
	}
	expectText(t, u.Run("ctl", "stop").Stderr, "no capture is in progress")
}

func TestRecordBeatsWatch(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	watcher := startWatch(t, u)
	tracetest.Expect(t, u.Record(puppet(t, "launch")...), tally, "done|1|1")
	l := startElsewhere(t, u, "launch finish")
	recorder := u.Start(testkit.Binary(t), "record", "--pid", strconv.Itoa(l.PID))
	recorder.Await("attached to puppet", 1)
	l.do("launch finish")
	recorder.Signal(syscall.SIGINT)
	tracetest.Expect(t, saved(t, recorder.Wait().Stderr, 1)[0], indices, "1")

	expectText(t, u.Run("ctl", "start").Stdout, "recording") // now the watcher's to serve
	l.do("launch finish")
	watcher.Await("tracedeck: saved", 1)
	watcher.Signal(syscall.SIGINT)
	captures := saved(t, watcher.Wait().Stderr, 2)
	tracetest.Expect(t, captures[0], indices, "0")
	tracetest.Expect(t, captures[1], indices, "2")
}

func TestStoppedWatcherDelaysButDoesNotHang(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	startWatch(t, u).Signal(syscall.SIGSTOP)
	expectText(t, startElsewhere(t, u, "launch print").Output().Stdout, "counter 1")
}

func TestAttachWithoutAnAgentSaysWhatToDo(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	outcome := u.Run("record", "--pid", strconv.Itoa(u.Start("sleep", "600").PID))
	if expectText(t, outcome.Stderr, "has no Tracedeck agent", "tracedeck env"); outcome.Status != 125 {
		t.Errorf("%+v", outcome)
	}
}

// TestAnotherUserIsRefused opens the folder and the socket to everyone, so that only the credentials stand in the way.
func TestAnotherUserIsRefused(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l := startLive(t, u, "", "launch finish")
	sockets, _ := filepath.Glob(filepath.Join(u.Runtime, "*.ctl"))
	if len(sockets) != 1 {
		t.Fatalf("sockets: %v", sockets)
	}
	ask := func(credential *syscall.Credential) string {
		cmd := u.Command("/usr/bin/python3", "-c", `import socket, sys
s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print("connected", flush=True)
s.sendall(b'{"Verb": "pause"}'); print(s.makefile().read())`, sockets[0])
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
		return u.StartCommand(cmd).Wait().Stdout
	}
	if os.Geteuid() == 0 {
		for _, path := range []string{u.Dir, u.Runtime, sockets[0]} {
			must(t, os.Chmod(path, 0o777))
		}
		if said := ask(&syscall.Credential{Uid: 65534, Gid: 65534}); strings.TrimSpace(said) != "connected" {
			t.Errorf("another user got %q", said)
		}
	} else {
		t.Log("only root can act as another user")
	}
	l.do("launch finish")
	expectText(t, ask(nil), "paused")
	l.do("launch finish")
	tracetest.Expect(t, l.end(), indices, "0,1")
}
