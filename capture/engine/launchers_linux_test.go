package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestLauncherThatKeepsTheAgentOutIsNamed(t *testing.T) {
	const slowInput = "(sleep 2; echo) | "
	for launcher, cause := range map[string]string{
		`OPENCL_LAYERS= OCL_ICD_FILENAMES= "$@"`:     "puppet uses OpenCL but was not captured: it was started with OPENCL_LAYERS",
		`env -i POCL_CACHE_DIR=$POCL_CACHE_DIR "$@"`: "puppet uses OpenCL but was not captured: it was started with a cleared environment",
		`VK_LAYER_PATH=$PWD "$@"`:                    "compute uses Vulkan but was not captured: it was started with VK_LAYER_PATH set",
		`VK_INSTANCE_LAYERS= "$@"`:                   "compute uses Vulkan but was not captured: it was started with VK_INSTANCE_LAYERS set",
	} {
		t.Run(launcher, func(t *testing.T) {
			u, command := newUser(t), puppet(t, "launch finish listen")
			if launcher[0] == 'V' {
				command = vulkanScene(t, "prompted")
			}
			expectText(t, u.Record(script(slowInput+launcher, command)...).Meta(trace.MetaEmptyReason), cause)
		})
	}
}

func TestSandboxWithoutTheSpoolIsNamed(t *testing.T) {
	u := newUser(t)
	u.Unshared("--mount", "true").Wait()
	sandboxed := script(`mount -t tmpfs none "$TRACEDECK_SPOOL_DIR" && exec "$@"`, puppet(t, "launch finish 2000 sleep"))
	capture := u.Record(append([]string{"unshare", "--map-root-user", "--mount"}, sandboxed...)...)
	expectText(t, capture.Meta(trace.MetaEmptyReason), "sandbox that lacks the spool folder")
}

func TestCaptureThatLacksOneChildSaysSo(t *testing.T) {
	const launcher = `"$@" launch finish; env -i POCL_CACHE_DIR=$POCL_CACHE_DIR "$@" launch finish 3000 sleep`
	capture := newUser(t).Record(script(launcher, puppet(t, ""))...)
	tracetest.Expect(t, capture, "SELECT count(*) FROM dispatches", "1")
	expectText(t, tracetest.Query(t, capture, notices), "puppet uses OpenCL but was not captured")
}

func TestLauncherThatAddsToTheVariablesIsNotBlamed(t *testing.T) {
	const launcher = `(sleep 1; echo go) | VK_ADD_LAYER_PATH=$PWD:$VK_ADD_LAYER_PATH OPENCL_LAYERS= "$@"`
	tracetest.Expect(t, newUser(t).Record(script(launcher, vulkanScene(t, "prompted"))...), notices, "")
}

func TestChildInTheBackgroundIsNamed(t *testing.T) {
	u := newUser(t)
	const daemon = "(sleep 60 &)"
	expectText(t, u.Record("sh", "-c", daemon).Meta(trace.MetaEmptyReason), "left sleep (pid ", "in the background")
	capture := u.Record(script(`"$@"; `+daemon, puppet(t, "launch finish"))...)
	expectText(t, tracetest.Query(t, capture, notices), "left sleep (pid ")
}

var inOwnPIDSpace = []string{"unshare", "--map-root-user", "--pid", "--fork", "--mount", "--mount-proc"}

// innermost returns the descendant that runs marks.
func innermost(t *testing.T, pid int) int {
	for _, member := range program.Family(pid) {
		if running, _ := program.Describe(member); running.Name == "marks" {
			return member
		}
	}
	t.Fatal("the program is not running")
	return 0
}

func TestPIDsAreTheRecordersOwn(t *testing.T) {
	u := newUser(t)
	u.Unshared("--pid", "true").Wait()
	p := startRecord(t, u, "", append(inOwnPIDSpace, marks(t, "mark worker")...))
	p.Await("ready", 1)
	pid := innermost(t, p.PID)
	expectStatus(t, u.Run("ctl", "stop"), 0)
	capture := open(t, u, "out.tdk")
	tracetest.Expect(t, capture, "SELECT pid FROM processes WHERE name = 'marks'", strconv.Itoa(pid))
	tracetest.Expect(t, capture, "SELECT tid FROM markers WHERE name = 'mark'", strconv.Itoa(pid))
	worker := tracetest.Query(t, capture, "SELECT tid FROM markers WHERE name = 'worker'")
	if _, err := os.Stat(fmt.Sprintf("/proc/%d/task/%s", pid, worker)); err != nil {
		t.Error(err)
	}
}

// Both programs have pid 1 in their own namespaces.
func TestAttachAcrossPIDNamespaces(t *testing.T) {
	u := newUser(t)
	u.Unshared("--pid", "true").Wait()
	var programs []*testkit.Process
	for _, words := range []string{"mark wait 2 mark", "mark wait 3 mark"} {
		p := start(u, withAgent(t, append(inOwnPIDSpace, marks(t, words)...)))
		p.Await("ready", 1)
		programs = append(programs, p)
	}
	for i, p := range programs {
		pid := innermost(t, p.PID)
		if states, err := engine.Agents(u.Runtime); err != nil || states[pid] != engine.Dormant {
			t.Errorf("%d is not among %v: %v", pid, states, err)
		}
		recorder := startRecord(t, u, fmt.Sprint("--pid ", pid), nil)
		recorder.Await("attached to marks", 1)
		p.Send("")
		expectStatus(t, recorder.Wait(), 0)
		tracetest.Expect(t, open(t, u, "out.tdk"), "SELECT pid, (SELECT count(*) FROM markers) FROM processes", fmt.Sprint(pid, "|", 2+i))
	}
}

func TestLateWatcherSaysWhatItMissed(t *testing.T) {
	u := newUser(t)
	watcher := u.Start(testkit.Binary(t), "watch", "-o", "out.tdk")
	watcher.Await("watching for programs", 1)
	watcher.Signal(syscall.SIGSTOP)
	p := start(u, withAgent(t, puppet(t, "3 launch finish listen")))
	p.Await("ready", 1)
	watcher.Signal(syscall.SIGCONT)
	watcher.Await("capturing puppet", 1)
	p.Send("launch finish 0 exit")
	watcher.Await("tracedeck: saved", 1)
	capture := open(t, u, "out.tdk")
	tracetest.Expect(t, capture, "SELECT idx FROM dispatches", "3")
	expectText(t, tracetest.Query(t, capture, notices), "The watcher took over 3 s", "before index 3")
}

func TestLastOutput(t *testing.T) {
	file, err := os.OpenFile(filepath.Join(t.TempDir(), "output"), os.O_CREATE|os.O_WRONLY, 0o600)
	must(t, err)
	defer file.Close()
	var want string
	for line := range 3000 {
		fmt.Fprintf(file, "line %d\r\n", line)
		if line >= 2980 {
			want += fmt.Sprintf("line %d\n", line)
		}
	}
	if got := engine.LastOutput(file); got+"\n" != want || engine.LastOutput(nil) != "" {
		t.Errorf("got %q", got)
	}
}
