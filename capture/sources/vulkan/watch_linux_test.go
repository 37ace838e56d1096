package vulkan_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestWatchCapturesByBinding(t *testing.T) {
	u := newUser(t, validation)
	u.Run("workflow", "new", "Middle", "--dispatches", "4:8")
	u.Run("app", "add", "-w", "Middle", program(t, "compute"))
	watcher := u.Start(testkit.Binary(t), "watch")
	watcher.Await("watching for programs", 1)
	target := u.Start("sh", "-c", `eval "$("$0" env)" && exec "$1" reused`, testkit.Binary(t), program(t, "compute"))
	if outcome := target.Wait(); outcome.Status != 0 || strings.Contains(outcome.Stdout, "Validation") {
		t.Errorf("%+v", outcome)
	}
	watcher.Await(".tdk", 1)
	path := regexp.MustCompile(`saved (\S+\.tdk)`).FindStringSubmatch(watcher.Output().Stderr)[1]
	tracetest.Expect(t, tracetest.Open(t, path), "SELECT group_concat(idx) FROM dispatches WHERE end_ns IS NOT NULL", "4,5,6,7")
}

func TestTriggersOfTimeAndHand(t *testing.T) {
	for flags, between := range map[string]func(*testkit.User){
		"--paused":       func(u *testkit.User) { u.Run("ctl", "start") },
		"--keep-last 5s": func(*testkit.User) { time.Sleep(6 * time.Second) },
	} {
		t.Run(flags, func(t *testing.T) {
			u := newUser(t, validation)
			path := filepath.Join(u.Dir, "out.tdk")
			recorder := u.Start(testkit.Binary(t), append(strings.Fields("record "+flags), "-o", path, "--", program(t, "compute"), "prompted")...)
			recorder.Send("")
			recorder.Await("ran\n", 1)
			between(u)
			recorder.Send("\nq")
			recorder.Wait()
			tracetest.Expect(t, tracetest.Open(t, path), "SELECT group_concat(idx), count(end_ns), count(call_id) FROM dispatches", "3,4,5|3|3")
		})
	}
}
