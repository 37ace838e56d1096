package soak

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

var runs = flag.Int("runs", 18, "how many runs to make, over all the APIs")

// subject is a program that, for each line of its input, makes some dispatches, waits for them and answers.
type subject struct {
	api          string
	command      []string
	line, answer string
	dispatches   int
	losesTimes   bool // of the last moments before a kill
}

func subjects(t *testing.T) []subject {
	all := []subject{
		{"opencl", []string{testkit.Compile(t, "testdata/opencl/puppet.c", "-lOpenCL", "-ldl"), "listen"}, "5 launch 5000 ask print", "ok\n", 5, false},
		{"vulkan", []string{testkit.Compile(t, "testdata/vulkan/compute.c", "-Ibuild/vulkan-shaders", "-lvulkan"), "prompted"}, "go", "ran\n", 3, false},
	}
	if os.Getenv("TRACEDECK_TEST_GPU") != "" {
		all = append(all, subject{"cuda", []string{testkit.Path("build/cuda/scenes"), "served"}, "go", "served\n", 4, true})
	}
	return all
}

// TestKillsAtRandomMoments kills the program, the recorder or both, from the first launch until after the save.
// The capture, or what recover makes of the spool, must have every dispatch that the program had waited for, or
// where the circumstance leaves no way to that, say why not.
func TestKillsAtRandomMoments(t *testing.T) {
	all := subjects(t)
	for seed := range *runs {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		s, c := all[seed%len(all)], circumstances[seed/len(all)%len(circumstances)]
		victims := []string{"program", "recorder", "both"}[random.IntN(3)]
		if c.killsRecorder && victims == "program" {
			victims = "both"
		}
		t.Run(fmt.Sprint(s.api, "/", c.name, "/", victims, "/", seed), func(t *testing.T) {
			t.Parallel()
			u := testkit.NewUser(t)
			run := &trial{T: t, user: u, random: random, path: filepath.Join(u.Dir, "captures", "out.tdk")}
			s.begin(run, c)
			run.kill(victims)
			run.do(c.after)
			recoverAll(t, u)
			s.expect(t, run.path, s.dispatches*strings.Count(run.recorder.Output().Stdout, s.answer), c)
			if twice, _ := filepath.Glob(filepath.Join(filepath.Dir(run.path), "*[0-9].tdk")); twice != nil {
				t.Errorf("saved twice: %v", twice)
			}
		})
	}
}

// begin returns after the program's first answer.
func (s subject) begin(t *trial, c circumstance) {
	u := t.user
	u.Setenv("XDG_RUNTIME_DIR="+u.Dir, "LP_NUM_THREADS=2", "VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json")
	t.must(os.WriteFile(filepath.Join(u.Dir, "input"), []byte(strings.Repeat(s.line+"\n", 1+t.random.IntN(200))), 0o600))
	if s.api == "cuda" {
		u.Setenv("MOUNT_PROC=--mount-proc") // the driver does not start under another namespace's /proc
	}
	workflow := []string{"Profiling", "Memory Trace"}[t.random.IntN(2)]
	launcher := "echo launched; read line; " + cmp.Or(c.launcher, plainLauncher)
	t.recorder = u.Start(testkit.Binary(t), slices.Concat(
		[]string{"record", "-w", workflow, "-o", t.path}, c.flags, []string{"--", "sh", "-c", launcher, "sh"}, s.command)...)
	t.recorder.Await("launched", 1)
	t.do(c.before)
	t.recorder.Send("")
	t.recorder.Await(s.answer, 1)
	testkit.Eventually(t, "the program's pid", func() bool {
		text, _ := os.ReadFile(filepath.Join(u.Dir, "pid"))
		t.pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return t.pid != 0
	})
	t.do(c.during)
}

func (t *trial) kill(victims string) {
	time.Sleep(time.Duration(t.random.Int64N(1 << (18 + t.random.IntN(11)))))
	if victims != "program" {
		t.recorder.Signal(syscall.SIGKILL)
	}
	if victims != "recorder" {
		_ = syscall.Kill(t.pid, syscall.SIGKILL) // it may have ended
	}
	t.recorder.Wait()
	awaitEnd(t.T, t.pid)
}

func (s subject) expect(t *testing.T, path string, waited int, c circumstance) {
	capture := tracetest.Open(t, path)
	tracetest.Expect(t, capture, "PRAGMA integrity_check", "ok")
	allowed := fmt.Sprintf("instr(message, '%s')", cmp.Or(c.notice, "no notice"))
	if c.mayLose && tracetest.Query(t, capture, "SELECT count(*) FROM notices WHERE "+allowed) != "0" {
		return
	}
	tracetest.Expect(t, capture, fmt.Sprint("SELECT count(*), count(DISTINCT idx) FROM dispatches WHERE idx < ", waited), fmt.Sprint(waited, "|", waited))
	tracetest.Expect(t, capture, `SELECT count(*) FROM dispatches d LEFT JOIN calls c ON c.id = d.call_id
		WHERE c.id IS NULL OR d.start_ns < c.start_ns OR d.end_ns < d.start_ns`, "0")
	tracetest.Expect(t, capture, "SELECT count(*) FROM calls WHERE start_ns < 0 OR end_ns < start_ns OR name IS NULL", "0")
	tracetest.Expect(t, capture, "SELECT count(*), (SELECT value FROM meta WHERE key = 'dropped_events') FROM processes WHERE name != 'sh'", "1|0")
	if !s.losesTimes {
		tracetest.Expect(t, capture, fmt.Sprint("SELECT count(end_ns) FROM dispatches WHERE idx < ", waited), fmt.Sprint(waited))
		tracetest.Expect(t, capture, "SELECT message FROM notices WHERE NOT "+allowed, "")
	}
}
