package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/ui/uitest/xvfb"
)

// newDesk gives a test folders and a display of its own, so that it can run beside the others.
func newDesk(t *testing.T) (*testkit.User, *xvfb.Display) {
	t.Parallel()
	return testkit.NewUser(t), xvfb.Start(t, 1280, 720)
}

func steady(t *testing.T) string { return testkit.Compile(t, "testdata/panel/steady.c", "-lOpenCL") }

func (p *panel) addProgram(command string) {
	p.t.Helper()
	p.click("Add a program (Ctrl+N)")
	p.fill("Command", command)
	p.press("Return")
	p.awaitText("What to launch")
}

// launchEndless starts to record a program that runs until the test ends, and returns its pid.
func (p *panel) launchEndless() int {
	p.t.Helper()
	p.addProgram(steady(p.t))
	p.click("Launch and capture")
	p.awaitText("\nrunning")
	pid := program.Family(p.process.Pid)[1]
	p.t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	return pid
}

func capturesOf(user *testkit.User) []string {
	paths, _ := filepath.Glob(filepath.Join(user.Dir, ".local/share/tracedeck/captures/[^.]*.tdk"))
	return paths
}

func onlyCapture(t *testing.T, user *testkit.User) *trace.Trace {
	t.Helper()
	paths := capturesOf(user)
	if len(paths) != 1 {
		t.Fatalf("captures: %v", paths)
	}
	return tracetest.Open(t, paths[0])
}

func TestABoundWorkflowsCaptureIsInTheLibraryAfterARestart(t *testing.T) {
	user, display := newDesk(t)
	user.Setenv("LANG=hu_HU.UTF-8")
	p := startPanel(t, user, display)
	p.addProgram(steady(t) + " 30")

	p.click("Workflows")
	p.click("New workflow")
	p.fill("Name", "Warm range")
	p.click("Create")
	p.choose("Trigger", "Dispatch range")
	p.fill("the end", "25")
	p.fill("first", "5")
	p.awaitText("dispatches 5 to 24: 20 in all")

	p.press("ctrl+1")
	p.choose("Workflow", "Warm range")
	p.awaitText("dispatches 5 to 24: 20 in all")
	p.click("Launch and capture")
	p.awaitTitle("steady-")
	p.press("ctrl+w")
	p.awaitText("20 of 20")
	p.close()
	tracetest.Expect(t, onlyCapture(t, user), "select min(idx), max(idx), (select value from meta where key = 'workflow') from dispatches", "5|24|Warm range")

	p = startPanel(t, user, display)
	p.awaitText("tracedeck record -w 'Warm range'")
	p.click("Captures")
	p.fill("Search captures", "warm steady")
	p.click("Open")
	p.awaitTitle("steady-")
	p.click("Kernels")
	p.awaitText("20 launches")
	p.awaitText("tick")
	p.press("ctrl+q")
	p.awaitExit()
}

func TestEveryWayOfClosingSavesTheCapture(t *testing.T) {
	for name, end := range map[string]func(*panel){
		"button":  (*panel).close,
		"SIGTERM": func(p *panel) { check(p.t, p.process.Signal(syscall.SIGTERM)); p.awaitExit() },
		"SIGINT":  func(p *panel) { check(p.t, p.process.Signal(syscall.SIGINT)); p.awaitExit() },
		"SIGHUP":  func(p *panel) { check(p.t, p.process.Signal(syscall.SIGHUP)); p.awaitExit() },
	} {
		t.Run(name, func(t *testing.T) {
			user, display := newDesk(t)
			p := startPanel(t, user, display)
			pid := p.launchEndless()
			end(p)
			tracetest.Expect(t, onlyCapture(t, user), "select count(*) > 0, (select pid from processes) from dispatches", "1|"+strconv.Itoa(pid))
			if _, err := program.Describe(pid); err != nil {
				t.Errorf("the program did not run on: %v", err)
			}
		})
	}
}

func TestAKilledPanelsCaptureIsOfferedAtTheNextStart(t *testing.T) {
	user, display := newDesk(t)
	p := startPanel(t, user, display)
	p.launchEndless()
	check(t, p.process.Kill())
	<-p.exited

	p = startPanel(t, user, display)
	p.awaitText("1 capture was interrupted")
	p.click("Recover")
	p.awaitTitle("steady-")
	p.awaitText("recovered")
	tracetest.Expect(t, onlyCapture(t, user), "select count(*) > 0 from dispatches", "1")
}

func TestTheHotkeyAndCtlReachThePanelsCaptures(t *testing.T) {
	user, display := newDesk(t)
	for _, setting := range [][]string{{"auto-open", "false"}, {"hotkeys.capture", "Ctrl+Shift+F9"}} {
		if outcome := user.Run(append([]string{"settings", "set"}, setting...)...); outcome.Status != 0 {
			t.Fatal(outcome.Stderr)
		}
	}
	p := startPanel(t, user, display)
	p.launchEndless()
	p.press("ctrl+shift+F9")
	p.awaitText("Capture again")
	p.press("ctrl+shift+F9")
	p.await("a second capture", "", func(s sight) bool { return strings.Contains(s.Text, "State\nRecording") })
	if outcome := user.Run("ctl", "stop"); outcome.Status != 0 {
		t.Fatal(outcome.Stderr)
	}
	p.awaitText("State\nSaved")
	if paths := capturesOf(user); len(paths) != 2 {
		t.Errorf("captures: %v", paths)
	}
}

func TestWithoutADisplayThePanelPointsToTheCommand(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	for display, want := range map[string]string{"": "DISPLAY is not set", "no display": `cannot open the display "no display"`} {
		user := testkit.NewUser(t)
		user.Setenv(asPanel+"=alone", "DISPLAY="+display)
		if outcome := user.Start(self).Wait(); outcome.Status != 2 || !strings.Contains(outcome.Stderr, want) || strings.Contains(outcome.Stderr, "panic") {
			t.Errorf("DISPLAY=%s: %+v", display, outcome)
		}
	}
}
