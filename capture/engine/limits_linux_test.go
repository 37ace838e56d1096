package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// The program marks enough to have the agent's second thread too, and its worker outlasts several of the agent's looks.
func TestProcessEndsWithItsOwnLastThread(t *testing.T) {
	for _, way := range []string{"recorded", "dormant"} {
		t.Run(way, func(t *testing.T) {
			u, command := newUser(t), marks(t, "200000 mark leave")
			var p *testkit.Process
			if way == "recorded" {
				p = startRecord(t, u, "", command)
			} else {
				p = start(u, withAgent(t, command))
			}
			p.Await("ready", 1)
			time.Sleep(600 * time.Millisecond)
			p.Send("")
			if outcome := p.Wait(); outcome.Status != 0 || outcome.Stdout != "ready\ngoodbye\n" {
				t.Errorf("%+v", outcome)
			}
			if way == "recorded" {
				tracetest.Expect(t, open(t, u, "out.tdk"), markers, "mark|200000\nworker|1")
			}
		})
	}
}

func TestLimitsAreNamed(t *testing.T) {
	for _, c := range []struct {
		words, markers string
		said           []string
	}{
		{"mark 5000 limit-files 20000 mark", "mark|20001", nil},
		{"mark 1000 limit-files 20000 mark", "", []string{"Events were dropped", "ulimit -f"}},
		{"mark 0 limit-files 2 children", "mark|1", []string{"2 processes could not be recorded", "ulimit -f"}},
		{"mark no-descriptors 20000 mark", "", []string{"Events were dropped", "ulimit -n"}},
		{"mark no-descriptors children", "mark|1", []string{"1 process could not be recorded", "ulimit -n"}},
		{"64 nest", "nested|64", nil},
		{"70 nest mark", "mark|1\nnested|64", []string{"more than 64 deep"}},
		{"2000 long-name", strings.Repeat("線", 1365) + "|1", []string{"longer than 4,096 bytes"}},
	} {
		t.Run(c.words, func(t *testing.T) {
			capture := newUser(t).Record(marks(t, c.words)...)
			if c.markers != "" {
				tracetest.Expect(t, capture, markers, c.markers)
			}
			said := tracetest.Query(t, capture, notices) + capture.Meta(trace.MetaEmptyReason)
			if expectText(t, said, c.said...); c.said == nil && said != "" || strings.Contains(said, "disk") {
				t.Errorf("it says: %s", said)
			}
		})
	}
}

func TestChildrenThatHaveEndedHoldNothing(t *testing.T) {
	const children = 2200
	for _, flags := range []string{"", "--keep-last 1h"} {
		t.Run(flags, func(t *testing.T) {
			u := newUser(t)
			p := startRecord(t, u, flags, marks(t, fmt.Sprint(children, " children wait")))
			p.Await("ready", 1)
			testkit.Eventually(t, "the recorder to let go", func() bool {
				maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.PID))
				chunks, _ := filepath.Glob(filepath.Join(u.Spool, "2*/0/*.1.0"))
				beacons, _ := os.ReadDir(filepath.Join(u.Runtime, "agents"))
				return strings.Count(string(maps), u.Spool) < 10 && len(beacons) < children && (flags != "" || len(chunks) < children)
			})
			p.Send("")
			expectStatus(t, p.Wait(), 0)
			capture := open(t, u, "out.tdk")
			tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT process_id) FROM markers", fmt.Sprint(children, "|", children))
			tracetest.Expect(t, capture, notices, "")
		})
	}
}

func TestKeepLastJudgesWorkByItsEnd(t *testing.T) {
	const kept = "SELECT d.name, status, c.name FROM dispatches d LEFT JOIN calls c ON c.id = call_id"
	for way, status := range map[string]string{"long": "done", "hung": "unfinished"} {
		t.Run(way, func(t *testing.T) {
			u := newUser(t)
			p := startRecord(t, u, "--keep-last 4s", []string{testkit.Compile(t, "testdata/engine/gated.c", "-lOpenCL")})
			p.Await("ready", 1)
			time.Sleep(4200 * time.Millisecond)
			if way == "hung" {
				expectStatus(t, u.Run("ctl", "stop"), 0)
			}
			p.Send("")
			expectStatus(t, p.Wait(), 0)
			tracetest.Expect(t, open(t, u, "out.tdk"), kept, "add_ten|"+status+"|clEnqueueNDRangeKernel")
		})
	}
}

// The program's work hangs, and so does the program, as it writes to a pipe that is full.
func TestKeepLastKeepsAHungSubmit(t *testing.T) {
	u := newUser(t)
	const launcher = `mkfifo full; exec 3<>full; head -c 65536 /dev/zero >&3; echo $$; exec "$@" >&3`
	p := startRecord(t, u, "--keep-last 500ms", script(launcher, vulkanScene(t, "hung")))
	p.Await("\n", 1)
	testkit.Eventually(t, "the program to write", func() bool {
		call, _ := os.ReadFile(filepath.Join("/proc", strings.TrimSpace(p.Output().Stdout), "syscall"))
		return strings.HasPrefix(string(call), "1 0x1 ")
	})
	time.Sleep(700 * time.Millisecond)
	expectStatus(t, u.Run("ctl", "stop"), 0)
	tracetest.Expect(t, open(t, u, "out.tdk"),
		"SELECT c.name, count(*) FROM dispatches JOIN calls c ON c.id = call_id WHERE status = 'unfinished'", "vkQueueSubmit|5")
}
