package workflows

import (
	"os"
	"path/filepath"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/app/apptest"
	"tracedeck/ui/host"
	"tracedeck/ui/uitest"
	"tracedeck/workflows"
)

func open(t *testing.T) (*uitest.UI, *app.App, host.Content) {
	u, a := uitest.New(t), apptest.New(t)
	content := New(u, a)
	t.Cleanup(content.Closed)
	u.Show(content.Object)
	return u, a, content
}

// createLab makes the workflow "Lab" with a button that asks for a name.
func createLab(u *uitest.UI, button string) {
	u.Tap(button)
	u.Type("Name", "Lab")
	u.Tap("Create")
	u.Control("Delete") // which only the user's own workflows have
}

func choosePath(u *uitest.UI, path string) {
	u.Type("Name", path)
	u.Press(fyne.KeyReturn)
}

func waitForStored(u *uitest.UI, a *app.App, name string, holds func(workflow) bool) (w workflow) {
	u.WaitFor(name+" to be stored", func() bool {
		w, _ = a.Store.Workflow(name)
		return w.Name == name && holds(w)
	})
	return w
}

func TestDuplicateEditAndDelete(t *testing.T) {
	u, a, _ := open(t)
	u.WaitForText("built-in workflow is read-only")
	if uitest.Named(u.Window().Content(), "Name") != nil {
		t.Error("a built-in workflow can be edited")
	}
	createLab(u, "Duplicate")
	u.Choose("Trigger", "Dispatch range")
	u.Type("the end", "100")
	u.Type("first", "10")
	u.Type("Output", "/runs/{ap}")
	u.WaitForText("{ap} is not a macro")
	u.Type("Name", "all")
	u.WaitForText("reserved for a built-in")
	u.Type("Name", "Óra")
	u.WaitForText("tracedeck record -w Profiling --dispatches 10:100 -- PROGRAM")
	w := waitForStored(u, a, "Óra", func(w workflow) bool { return w.Trigger.Dispatches.String() == "10:100" && w.Output == "" })

	if _, err := a.Store.AddApplication(workflows.Application{Program: "/lab/saxpy", Workflow: w.ID}); err != nil {
		t.Fatal(err)
	}
	u.WaitForText("saxpy-")
	if !u.Shows("{ap} is not a macro") {
		t.Error("reloading threw away what was being typed")
	}
	u.Tap("Delete")
	u.WaitForText("It is bound to saxpy")
	u.Tap("Delete workflow")
	u.WaitForText("built-in workflow is read-only")
	if _, err := a.Store.Workflow("Óra"); err == nil || len(u.Failures) > 0 {
		t.Errorf("after deleting: %v, %v", err, u.Failures)
	}
}

func TestClosingSavesAndKeepsACommandsEdit(t *testing.T) {
	u, a, content := open(t)
	createLab(u, "New workflow")
	u.Type("Description", "typed in the panel")
	if _, err := a.Store.EditWorkflow("Lab", func(w *workflow) error { w.Trigger.Count = 7; return nil }); err != nil {
		t.Fatal(err)
	}
	content.Closed()
	if w, _ := a.Store.Workflow("Lab"); w.Description != "typed in the panel" || w.Trigger.Count != 7 {
		t.Errorf("stored: %+v", w)
	}
}

func TestTheLastModuleStaysOn(t *testing.T) {
	u, _, _ := open(t)
	createLab(u, "New workflow")
	uitest.All[*widget.Check](u.Window().Content())[0].SetChecked(false)
	u.WaitForText("turn at least one module on")
}

func TestAModulesOptionsAreStored(t *testing.T) {
	u, a, _ := open(t)
	createLab(u, "New workflow")
	u.Choose("HIP", "off")
	u.Type("Counters", "SQ_WAVES")
	waitForStored(u, a, "Lab", func(w workflow) bool {
		return w.Options["profiling.hip"] == "off" && w.Options["profiling.counters"] == "SQ_WAVES"
	})
}

func TestImportExportAndDamagedFiles(t *testing.T) {
	u, a, _ := open(t)
	u.Tap("Import…")
	choosePath(u, must(filepath.Abs("../../../workflows/rdp/testdata/settings.ini")))
	u.WaitForText("No equivalent")
	u.WaitForText("DeviceClocks")
	u.Tap("Close")
	u.WaitForText("Captures dispatches 20 to 49: 30 in all.")

	exported := filepath.Join(t.TempDir(), "shared.toml")
	u.Tap("Export…")
	choosePath(u, exported)
	u.WaitFor("the export", func() bool { return len(u.Notices) == 1 })
	u.Type("the end", "21")
	u.Tap("Import…")
	choosePath(u, exported)
	u.Tap("Replace")
	waitForStored(u, a, "Profiling (RDP)", func(w workflow) bool { return w.Trigger.Dispatches.End == 50 })

	if err := os.WriteFile(filepath.Join(a.Paths.Config, "workflows", "bad.toml"), []byte("\nname = oops"), 0o600); err != nil {
		t.Fatal(err)
	}
	u.WaitForText("bad.toml:2:")
}

func must(path string, err error) string {
	if err != nil {
		panic(err)
	}
	return path
}
