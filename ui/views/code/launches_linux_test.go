package code

import (
	"os"
	"testing"

	"fyne.io/fyne/v2"

	"tracedeck/app"
	"tracedeck/app/apptest"
	"tracedeck/capture/kernel/kerneltest"
	"tracedeck/internal/testkit"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
	"tracedeck/ui/views/summary"
)

type launchingHost struct {
	*uitest.UI
	app *app.App
}

func (h launchingHost) App() *app.App { return h.app }

func openRecorded(t *testing.T, args []string, views ...viewer.View) *uitest.UI {
	capture := testkit.NewUser(t).Record(args...)
	t.Setenv("POCL_CACHE_DIR", testkit.Path("build/test/pocl"))
	u := uitest.New(t)
	content := viewer.New(launchingHost{u, apptest.New(t)}, capture, views...)
	t.Cleanup(content.Closed)
	u.Show(content.Object)
	return u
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
	source := uitest.All[*editor](u.Window().Content())[0]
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
