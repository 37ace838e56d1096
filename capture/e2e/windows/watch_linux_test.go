package windows

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// puppet answers each line of input.
type puppet struct {
	*testkit.Process
	pid   string
	lines int
}

// startPuppet runs tracedeck with arguments that end in a puppet.
func (u user) startPuppet(args ...string) *puppet {
	p := &puppet{Process: u.start(append(args, "pid", "listen")...)}
	p.Await("ready", 1)
	p.pid = strings.Fields(p.Output().Stdout)[1]
	return p
}

func (p *puppet) do(words string) {
	p.lines++
	p.Send(words)
	p.Await("ok\r\n", p.lines)
}

func TestWatchAndAttach(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	watcher := u.start("watch", "-o", "watched.tdk")
	watcher.Await("watching", 1)
	p := u.startPuppet("env", "cmd", "/c", loads)
	p.do("2 launch finish")
	watcher.Await("capturing loads.exe", 1)

	attached := u.start("record", "-o", "attached.tdk", "--pid", p.pid)
	attached.Await("attached to loads.exe", 1)
	watcher.Await("saved", 1)
	tracetest.Expect(t, u.open("watched.tdk"), dispatches, "0:add_one 1:add_one")
	p.do("ten finish")
	u.run("ctl", "pause")
	p.do("launch finish")
	u.run("ctl", "resume", "--pid", p.pid)
	p.do("ten finish")
	p.Send("300 exit-process")
	attached.Wait()
	capture := u.open("attached.tdk")
	tracetest.Expect(t, capture, dispatches, "2:add_ten 4:add_ten")
	expectText(t, capture.Meta(trace.MetaEnding), "status 300")
	expectText(t, capture.Meta(trace.MetaCommand), "pid listen")

	watcher.Signal(syscall.SIGINT) // Wine makes Ctrl+C of it
	if outcome := watcher.Wait(); outcome.Status != 0 {
		t.Errorf("%+v", outcome)
	}
}

func TestControlPipe(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// A recorder that has an agent itself must not give its program two.
	p := u.startPuppet("env", tracedeck, "record", "--paused", "-o", "paused.tdk", linked)
	p.Await("waiting for", 1)
	files, _ := filepath.Glob(filepath.Join(u.Runtime, "*.ctl")) // the pattern is valid
	pipe, err := os.ReadFile(strings.Join(files, " "))
	check(t, err)
	p.do("launch finish rights-" + string(pipe))
	expectText(t, p.Output().Stdout, "ready\r\nthis user\r\nok")
	u.run("ctl", "start")
	p.do("ten")
	expectText(t, u.run("ctl", "stop"), "paused.tdk")
	tracetest.Expect(t, u.open("paused.tdk"), dispatches, "1:add_ten")
	p.do("print")
	expectText(t, p.Output().Stdout, "counter 11")
}

func TestProgramOutlivesItsRecorder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	p := u.startPuppet("env", linked)
	p.do("launch finish")
	recorder := u.start("record", "-o", "lost.tdk", "--pid", p.pid)
	recorder.Await("attached to", 1)
	recorder.Signal(syscall.SIGKILL)
	recorder.Wait()
	p.do("2 ten finish")
	testkit.Eventually(t, "Wine to release the recorder's lock", func() bool { return strings.Contains(u.run("recover"), "lost.tdk") })
	tracetest.Expect(t, u.open("lost.tdk"), dispatches, "1:add_ten 2:add_ten")
}
