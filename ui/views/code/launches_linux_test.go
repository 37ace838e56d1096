package code

import (
	"os"
	"path/filepath"
	"testing"

	"fyne.io/fyne/v2"

	"tracedeck/app"
	"tracedeck/app/apptest"
	"tracedeck/capture/kernel/kerneltest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
	"tracedeck/ui/views/summary"
	"tracedeck/ui/widgets"
)

type launchingHost struct {
	*uitest.UI
	app *app.App
}

func (h launchingHost) App() *app.App { return h.app }

func openRecorded(t *testing.T, args []string, views ...viewer.View) *uitest.UI {
	user, a := testkit.NewUser(t), apptest.New(t)
	a.Paths.State = filepath.Join(user.Dir, ".local", "state", "tracedeck") // which makes the capture the panel's own
	t.Setenv("POCL_CACHE_DIR", testkit.Path("build/test/pocl"))
	u, closeTab := openTab(t, a, user.Record(args...), views...)
	t.Cleanup(closeTab)
	return u
}

func openTab(t *testing.T, a *app.App, capture *trace.Trace, views ...viewer.View) (u *uitest.UI, closeTab func()) {
	u = uitest.New(t)
	content := viewer.New(launchingHost{u, a}, capture, views...)
	u.Show(content.Object)
	return u, content.Closed
}

func editorOf(u *uitest.UI) *editor {
	u.Control("Replay")
	return uitest.All[*editor](u.Window().Content())[0]
}

func submit(u *uitest.UI, name, text string) {
	u.Type(name, text)
	u.Control(name).(fyne.Focusable).TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
}

func TestAFindingLeadsToItsLineAndIntoTheDebugger(t *testing.T) {
	u := openRecorded(t, kerneltest.Sum(t, "sum", "-w", "Check", "--count", "1"), summary.View, View)
	u.Tap("Show the line")
	u.WaitForText("at line 8. Work-item (2,0,0) shows it.")
	u.Tap("Debug")
	u.Tap("Run")
	u.WaitForText("Work-item (2,0,0) is in sum at line 8.")
	u.WaitForText("me\n2\nspan\n2")
	submit(u, "Work-item x,y,z", "68")
	u.WaitForText("Work-item (68,0,0) is in sum at line 2.")
	u.Tap("Continue")
	u.WaitForText("me\n4\nspan\n2")
	submit(u, "A command, such as print a[3] or help", "print part[5]")
	u.WaitForText("part[5] = 69")
	u.Tap("Breakpoint")
	u.Tap("Continue")
	u.WaitForText("The dispatch has ended.")
	u.Tap("Back to the programs")
	u.WaitForText("Build log")
}

func TestAnEditIsReplayedBesideTheOriginal(t *testing.T) {
	u := openRecorded(t, kerneltest.Sum(t, "fixed", "--save-buffers", "--skip", "1", "--count", "1"), View)
	u.Tap("Edit and replay")
	u.WaitForText("identical")
	source := editorOf(u)
	source.SetText("\n\n__kernel void sum(")
	u.Tap("Replay")
	u.WaitForText("does not build")
	u.WaitForText("Line 3")
	tuned, err := os.ReadFile(kerneltest.Kernel("tuned"))
	if err != nil {
		t.Fatal(err)
	}
	source.SetText(string(tuned))
	u.Tap("Replay")
	u.WaitFor("a gain", func() bool { return u.Shows("identical") && u.Shows("%)") })
	submit(u, "Such as 64 or 16x16", "128")
	u.WaitForText("sums differs in")
}

func TestAnEditOutlivesItsTabUntilItIsDiscarded(t *testing.T) {
	const group, earlier = "Such as 64 or 16x16", "This is your earlier edit"
	path := testkit.NewUser(t).Record(kerneltest.Sum(t, "fixed", "--save-buffers", "--count", "1")...).Path()
	t.Setenv("POCL_CACHE_DIR", testkit.Path("build/test/pocl"))
	a := apptest.New(t)
	reopen := func() (*uitest.UI, func()) {
		u, closeTab := openTab(t, a, tracetest.Open(t, path), View)
		u.Tap("Edit and replay")
		u.Tap("Trust it and replay")
		return u, closeTab
	}
	typed := func(u *uitest.UI, name string) string { return u.Control(name).(*widgets.Entry).Text }

	u, closeTab := reopen()
	recorded := editorOf(u).Text
	if u.Shows(earlier) {
		t.Error("the recorded source is called an edit")
	}
	edited := "// két szó\n" + recorded
	editorOf(u).SetText(edited)
	u.Type("Options", "-DN=2")
	u.Type(group, "32")
	closeTab() // before typing has paused

	u, closeTab = reopen()
	u.WaitForText(earlier)
	if got := editorOf(u).Text; got != edited || typed(u, "Options") != "-DN=2" || typed(u, group) != "32" {
		t.Errorf("the editor has %q, %q and %q", got, typed(u, "Options"), typed(u, group))
	}
	u.Tap("Discard…")
	u.Tap("Discard changes")
	u.WaitForText("identical")
	if editorOf(u).Text != recorded || typed(u, "Options") != "" || typed(u, group) != "64x1x1" || u.Shows(earlier) {
		t.Errorf("after discarding, the window shows:\n%s", u.Text())
	}
	closeTab()
	if left, _ := filepath.Glob(filepath.Join(a.Paths.Data, "edits", "*")); left != nil {
		t.Errorf("%v remain", left)
	}
}

func TestACaptureFromElsewhereRunsOnlyOnceItIsTrusted(t *testing.T) {
	capture := testkit.NewUser(t).Record(kerneltest.Sum(t, "fixed", "--save-buffers", "--count", "1")...)
	t.Setenv("POCL_CACHE_DIR", testkit.Path("build/test/pocl"))
	u, closeTab := openTab(t, apptest.New(t), capture, View)
	t.Cleanup(closeTab)
	for _, button := range []string{"Debug", "Edit and replay"} {
		u.Tap(button)
		u.WaitForText("only if you trust its author")
		u.Tap("Cancel")
		u.WaitForText("Build log")
	}
	u.Tap("Edit and replay")
	u.Tap("Trust it and replay")
	u.WaitForText("identical")
	u.Tap("Back to the programs")
	u.Tap("Debug")
	u.WaitForText("is in sum at line")
}
