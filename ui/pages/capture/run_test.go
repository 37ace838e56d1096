package capture

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"fyne.io/fyne/v2"

	engine "tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/settings"
	"tracedeck/ui/theme"
	"tracedeck/workflows"
)

func steady(t *testing.T) string { return testkit.Compile(t, "testdata/panel/steady.c", "-lOpenCL") }

// launch presses the button, and ends the program with the test.
func (f fixture) launch() *session {
	f.t.Helper()
	before := f.page.current
	f.Tap("Launch and capture")
	s := f.awaitSessionAfter(before)
	f.t.Cleanup(func() { s.run.Signal(syscall.SIGKILL) })
	return s
}

func (f fixture) awaitSessionAfter(before *session) *session {
	f.t.Helper()
	f.WaitFor("a new capture", func() bool { return f.page.current != before || f.Failures != nil })
	if f.Failures != nil {
		f.t.Fatal(f.Failures)
	}
	return f.page.current
}

func (f fixture) awaitDispatches(s *session, least int64) {
	f.t.Helper()
	f.WaitFor("dispatches", func() bool { return s.status.Dispatches >= least })
}

// expect waits for the session's capture, and checks a query of it.
func (f fixture) expect(s *session, query, want string) {
	f.t.Helper()
	f.WaitFor("the capture to be saved", func() bool { return s.result != nil })
	check(f.t, s.result.Err)
	tracetest.Expect(f.t, tracetest.Open(f.t, s.result.Path), query, want)
}

// startElsewhere runs a program as a shell prepared by "tracedeck env" would, and returns its pid.
func (f fixture) startElsewhere(path string, args ...string) int {
	f.t.Helper()
	prepared, err := f.app.ShellEnvironment(os.Environ())
	check(f.t, err)
	command := exec.Command(path, args...)
	command.Env = append(os.Environ(), prepared...)
	process := testkit.NewUser(f.t).StartCommand(command)
	process.Await("running", 1)
	return process.PID
}

func TestALaunchShowsCountsAndOutputAndOpensItsCapture(t *testing.T) {
	f := open(t)
	f.add(steady(t) + " 7")
	f.Type("Runs", "2")
	s := f.launch()
	f.expect(s, "select count(*), count(distinct process_id) from dispatches where status = 'done'", "14|2")
	f.WaitForText("The program exited with status 0.")
	f.WaitFor("the output of both runs", func() bool { return f.page.monitor.console.Text() == "running\ndone\nrunning\ndone\n" })
	f.WaitForText("14 dispatches · Profiling")
	if !slices.Equal(f.Opened, []string{s.result.Path}) {
		t.Errorf("opened %v", f.Opened)
	}
}

func TestTheFormReachesTheProgram(t *testing.T) {
	f := open(t)
	dir := t.TempDir()
	f.add(script(t, "tell", `echo "$1|$WHO|$PWD|$(grep Cpus_allowed_list /proc/self/status | cut -f2)"`))
	f.Type("Arguments", `'a $b; c'`)
	f.Type("Environment", `WHO="két szó"`)
	f.Type("CPUs", "0")
	f.Type("Folder", dir) // and is not left: launching stores it
	f.launch()
	f.WaitFor("the output", func() bool { return f.page.monitor.console.Text() == "a $b; c|két szó|"+dir+"|0\n" })
}

func TestAnEmptyCaptureStaysOnThePageWithItsReason(t *testing.T) {
	f := open(t)
	f.add(steady(t) + " 3")
	f.Choose("Trigger", "Dispatch range")
	f.Type("the end", "200")
	f.Type("first", "100")
	s := f.launch()
	f.expect(s, "select count(*) from dispatches", "0")
	f.WaitForText(s.result.EmptyReason)
	if !strings.Contains(s.result.EmptyReason, "3 dispatches") || !f.Shows("0 of 100") || f.Opened != nil {
		t.Errorf("opened %v, showing:\n%s", f.Opened, f.Text())
	}
}

func TestAFailedProgramShowsItsLastOutputAndNoSuccess(t *testing.T) {
	const failure = "echo 'cannot read input.dat' >&2; echo; exit 3"
	for name, c := range map[string]struct {
		workflow, body string
		opened         int
	}{
		"before any work": {"Profiling", failure, 0},
		"with samples":    {"CPU", "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; " + failure, 0},
		"after GPU work":  {"Profiling", steady(t) + " 2; " + failure, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			f.add(script(t, "lab", c.body))
			f.Choose("Workflow", c.workflow)
			s := f.launch()
			const want = "The program exited with status 3. Its last output: cannot read input.dat"
			f.WaitForText(want)
			if _, tone := s.outcome(); tone != theme.Bad || !f.Shows("Program failed") || len(f.Opened) != c.opened {
				t.Errorf("opened %v, showing:\n%s", f.Opened, f.Text())
			}
			if !strings.Contains(f.Notices[len(f.Notices)-1], want) {
				t.Errorf("notices: %q", f.Notices)
			}
		})
	}
}

func TestAFailureAfterTheCaptureShowsToo(t *testing.T) {
	f := open(t)
	gate := filepath.Join(t.TempDir(), "gate")
	f.add(script(t, "lab", steady(t)+" 2; until [ -e "+gate+" ]; do sleep 0.05; done; echo wrong sum; exit 4"))
	f.awaitDispatches(f.launch(), 2)
	f.Tap("Stop")
	f.WaitForText("The program ran on.")
	check(t, os.WriteFile(gate, nil, 0o600))
	f.WaitForText("It has since exited with status 4. Its last output: wrong sum")
}

func TestABadFormLaunchesNothing(t *testing.T) {
	f := open(t)
	f.add(steady(t))
	f.Type("Runs", "0")
	f.Type("Arguments", `"open`)
	f.Tap("Launch and capture")
	if len(f.Failures) != 1 || !strings.Contains(f.Failures[0].Error(), "not closed") || !strings.Contains(f.Failures[0].Error(), "from 1 to") || f.page.starting {
		t.Errorf("failures: %v", f.Failures)
	}
}

func TestOneProgramIsCapturedManyTimesByHand(t *testing.T) {
	f := open(t)
	f.add(steady(t))
	f.Choose("Trigger", "Manual")
	first := f.launch()
	f.WaitFor("dispatches that are not recorded", func() bool { return first.status.Seen >= 3 })
	f.Tap("Start")
	f.awaitDispatches(first, 3)
	f.Tap("Pause")
	f.WaitForText("Nothing is recorded until")
	f.Tap("Stop")
	f.expect(first, "select min(idx) >= 3, count(*) >= 3 from dispatches", "1|1")

	f.Tap("Capture again")
	second := f.awaitSessionAfter(first)
	f.awaitDispatches(second, 1)
	f.page.hotkeyPressed()
	f.expect(second, "select min(idx) >= 6 from dispatches", "1")

	f.page.current = first
	f.page.monitor.update()
	f.Tap("End program")
	if f.WaitForText("It has since been ended by SIGTERM"); f.Shows("Program failed") {
		t.Error("an end that the user asked for is shown as a failure")
	}
}

func TestARangeIsCapturedAgainFromNow(t *testing.T) {
	f := open(t)
	f.add(steady(t))
	f.Choose("Trigger", "Dispatch range")
	first := f.launch()
	f.expect(first, "select min(idx), max(idx) from dispatches", "0|9")
	f.page.hotkeyPressed()
	f.expect(f.awaitSessionAfter(first), "select count(*), min(idx) >= 10 from dispatches", "10|1")
}

func TestStopCanEndTheProgramToo(t *testing.T) {
	f := open(t)
	f.add(steady(t))
	f.Tap("Stop also ends the program")
	s := f.launch()
	f.awaitDispatches(s, 1)
	f.Tap("Stop")
	f.WaitForText("ended by SIGTERM")
	f.expect(s, "select count(*) > 0 from dispatches", "1")
}

func TestClosingSavesTheCaptureAndLeavesTheProgramRunning(t *testing.T) {
	f := open(t)
	f.add(steady(t))
	s := f.launch()
	f.awaitDispatches(s, 2)
	finished := false
	f.page.Finish(func() { finished = true })
	f.WaitFor("the page to finish", func() bool { return finished })
	tracetest.Expect(t, tracetest.Open(t, s.run.Result().Path), "select count(*) >= 2 from dispatches", "1")
	if _, err := program.Describe(s.status.PID); err != nil {
		t.Error(err)
	}
}

func TestTheSampleNeedsNoSetUp(t *testing.T) {
	f := open(t)
	f.Tap("Capture the sample")
	f.expect(f.awaitSessionAfter(nil), "select count(distinct name) >= 2 from dispatches", "1")
	f.WaitForText("To launch a program of your own")
}

func TestWatchCapturesSeveralProgramsAndSaysWhichItLeft(t *testing.T) {
	f := open(t)
	f.Tap("Watch for programs")
	f.WaitForText(watchSetup)
	pids := []int{f.startElsewhere(steady(t)), f.startElsewhere(steady(t))}
	f.WaitFor("both programs", func() bool { return len(f.page.sessions) == 2 })

	_, err := f.app.Store.EditWatch(func(w *workflows.Watch) error { w.Blocklist = []string{"stea*"}; return nil })
	check(t, err)
	f.startElsewhere(steady(t))
	f.WaitFor("word of the blocked one", func() bool { return strings.Contains(strings.Join(f.Notices, "\n"), "stea*") })

	state := settings.Window{Shown: map[string]bool{}}
	if f.page.Remember(&state); !state.Shown[watchName] {
		t.Error("Watch is not remembered")
	}
	f.Tap("Watch for programs")
	for i, s := range f.page.sessions {
		f.expect(s, "select min(idx), (select pid from processes) from dispatches", "0|"+strconv.Itoa(pids[i]))
	}
}

func TestAttachOffersADormantProgramAndExplainsOneWithoutAnAgent(t *testing.T) {
	f := open(t)
	const search = "Search by name, pid or arguments"
	marker := strconv.Itoa(1_000_000 + os.Getpid())
	testkit.NewUser(t).Start("sleep", marker)
	pid := f.startElsewhere(steady(t), marker)

	f.Tap("Attach…")
	f.Type(search, "sleep "+marker)
	f.WaitForText("sleep has no agent")
	f.Press(fyne.KeyReturn)
	f.Type(search, "steady "+marker)
	f.WaitForText("steady can be captured")
	f.Choose("Trigger", "Duration")
	f.Tap("Attach and capture")
	s := f.awaitSessionAfter(nil)
	f.awaitDispatches(s, 1)
	f.Tap("Stop")
	f.expect(s, "select pid from processes", strconv.Itoa(pid))
}

func TestTheHotkeyFindsTheOnlyDormantProgram(t *testing.T) {
	f := open(t)
	pid := f.startElsewhere(steady(t))
	f.page.hotkeyPressed()
	s := f.awaitSessionAfter(nil)
	f.WaitFor("recording", func() bool { return s.status.Phase == engine.Recording && s.status.Dispatches > 0 })
	f.page.hotkeyPressed()
	f.expect(s, "select pid from processes", strconv.Itoa(pid))
}

func TestAProgramWithoutAnAgentIsSampled(t *testing.T) {
	f := open(t)
	marker := strconv.Itoa(2_000_000 + os.Getpid())
	testkit.NewUser(t).Start("sh", "-c", "while :; do :; done", marker)
	f.Tap("Attach…")
	f.Type("Search by name, pid or arguments", marker)
	f.WaitForText("sh has no agent")
	f.Tap("Use the CPU workflow")
	f.Tap("Attach and capture")
	s := f.awaitSessionAfter(nil)
	f.WaitFor("samples", func() bool { return s.status.Collected > 0 && f.Shows("CPU samples") })
	f.Tap("Stop")
	f.expect(s, "select sum(self_samples) > 0 from functions", "1")
}
