package capture

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"tracedeck/app"
	"tracedeck/app/apptest"
	"tracedeck/internal/testkit"
	"tracedeck/settings"
	"tracedeck/ui/uitest"
	"tracedeck/workflows"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*uitest.UI
	t    *testing.T
	app  *app.App
	page *Page
}

func open(t *testing.T) fixture {
	t.Setenv("DISPLAY", "") // the hotkey is not to be taken from a real desktop
	t.Setenv("POCL_CACHE_DIR", testkit.Path("build/test/pocl"))
	a := apptest.New(t)
	u := uitest.New(t)
	page := New(u, a, settings.Window{}, func(string) {})
	page.Apply(a.Settings())
	t.Cleanup(page.Closed)
	u.Show(page.Object)
	return fixture{u, t, a, page}
}

func (f fixture) add(command string) {
	f.t.Helper()
	f.Tap("Add a program (Ctrl+N)")
	f.Type("Command", command)
	f.Press(fyne.KeyReturn)
	f.WaitFor("the program's form", func() bool { return !f.page.loading.Busy() && f.Shows("What to launch") })
}

func (f fixture) stored(program string) application {
	f.t.Helper()
	a, err := f.app.Store.Application(program)
	check(f.t, err)
	return a
}

func script(t *testing.T, name, body string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return path
}

func TestACommandIsReadAsAShellWouldReadIt(t *testing.T) {
	odd := script(t, `it's "árvíz" 程序`, "")
	for text, want := range map[string]application{
		odd:                          {Program: odd},
		`  sh -c 'echo "$HOME"; *' `: {Program: "sh", Args: []string{"-c", `echo "$HOME"; *`}},
		`A=1 B="x y" sh C=2`:         {Program: "sh", Env: []string{"A=1", "B=x y"}, Args: []string{"C=2"}},
	} {
		got, err := parseCommand("", text)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func TestApplicationsOfOneNameAreToldApart(t *testing.T) {
	all := []application{
		{File: "1", Program: "/usr/bin/python3", Args: []string{"/lab/week1/a.py"}},
		{File: "2", Program: "/usr/bin/python3", Args: []string{"/lab/week2/a.py"}},
		{File: "3", Program: "/usr/bin/python3", Args: []string{"/lab/b.py"}},
		{File: "4", Program: "/lab/venv/bin/python3", Args: []string{"/lab/b.py"}},
		{File: "5", Program: "/lab/saxpy"},
	}
	for i, want := range []string{"lab/week1", "lab/week2", "usr/bin", "venv/bin", ""} {
		if got := placeAmong(all, all[i]); got != want {
			t.Errorf("%+v is told by %q, want %q", all[i], got, want)
		}
	}
}

func TestAddingSaysWhatIsWrong(t *testing.T) {
	f := open(t)
	plain := filepath.Join(t.TempDir(), "plain")
	check(t, os.WriteFile(plain, nil, 0o600))
	f.Tap("Add a program")
	for command, want := range map[string]string{
		"": "name the program", "/no/such/program": "not found", plain: "chmod +x", `sh "open`: "not closed", t.TempDir(): "it is a folder",
	} {
		f.Type("Command", command)
		f.Tap("Add")
		f.WaitForText(want)
	}
}

func TestAProgramIsListedOnce(t *testing.T) {
	f := open(t)
	program := script(t, "saxpy", "")
	f.add(program + " 1")
	f.add(program + " 2")
	if listed, _ := f.app.Store.Applications(); len(listed) != 1 || !slices.Equal(listed[0].Args, []string{"2"}) {
		t.Errorf("listed: %+v", listed)
	}
	f.Tap("Remove the selected program from the list")
	f.Tap("Remove")
	f.WaitForText("Capture your first program")
}

func TestAFieldIsStoredWhenLeftUnlessItIsBad(t *testing.T) {
	f := open(t)
	program := script(t, "saxpy", "")
	f.add(program)
	f.Type("Arguments", `1024 "two words"`)
	f.Type("Environment", "LOST")
	f.WaitForText(`"LOST" is not of the form NAME=VALUE`)
	f.Type("Folder", "/no/such/folder")
	f.WaitForText("there is no folder /no/such/folder")
	f.Type("CPUs", "0")
	f.Press(fyne.KeyReturn)
	if got := f.stored(program); !slices.Equal(got.Args, []string{"1024", "two words"}) || got.Env != nil || got.Dir != "" || got.CPUs.String() != "0" {
		t.Errorf("stored %+v", got)
	}
	f.WaitForText("tracedeck record -w Profiling --cpus 0 -- " + program + " 1024 'two words'")
}

func TestACommandsEditShowsAndSurvivesThePanels(t *testing.T) {
	f := open(t)
	program := script(t, "saxpy", "")
	f.add(program)
	f.Type("Arguments", "half typed")
	_, err := f.app.Store.EditApplication(program, func(a *application) error { a.Env = []string{"FROM=command"}; return nil })
	check(t, err)
	f.WaitForText("--env FROM=command")
	f.Press(fyne.KeyReturn)
	if got := f.stored(program); !slices.Equal(got.Args, []string{"half", "typed"}) || !slices.Equal(got.Env, []string{"FROM=command"}) {
		t.Errorf("stored %+v", got)
	}
}

func TestAChangedTriggerBelongsToItsProgramUntilItIsSaved(t *testing.T) {
	f := open(t)
	first, second := script(t, "first", ""), script(t, "second", "")
	f.add(first)
	f.Choose("Trigger", "Dispatch range")
	f.Type("Runs", "3")
	f.add(second)
	f.WaitForText("tracedeck record -w Profiling -- " + second)
	f.Tap("first")
	f.WaitForText("tracedeck record --repeat 3 -w Profiling --dispatches 0:10 -- " + first)

	f.Tap("Save this trigger as a new workflow")
	f.Type("Name", "Ten")
	f.Tap("Save")
	f.WaitForText("tracedeck record --repeat 3 -w Ten -- " + first)
	if binding, err := f.app.Store.Binding(first); err != nil || binding.Workflow.Trigger.Dispatches != (workflows.Range{End: 10}) {
		t.Errorf("bound to %+v, %v", binding.Workflow, err)
	}
}

func TestADamagedFileIsNamedAndTheRestLoads(t *testing.T) {
	f := open(t)
	program := script(t, "saxpy", "")
	f.add(program)
	check(t, os.WriteFile(filepath.Join(filepath.Dir(f.stored(program).File), "broken.toml"), []byte("\nprogram = "), 0o600))
	f.WaitForText("broken.toml")
	f.WaitForText("-- " + program)
}

func TestWatchRulesAreEditedAndRestored(t *testing.T) {
	f := open(t)
	f.page.editWatchRules()
	f.Tap("Listed programs only")
	f.Type("Never capture", "blender*\n\n/opt/*")
	f.Tap("Save")
	rules, err := f.app.Store.Watch()
	if want := (workflows.Watch{Mode: workflows.WatchListed, Blocklist: []string{"blender*", "/opt/*"}}); err != nil || !cmp.Equal(rules, want) {
		t.Errorf("rules %+v, %v", rules, err)
	}
	f.page.editWatchRules()
	f.Tap("Restore the default list")
	f.Tap("Save")
	if rules, _ := f.app.Store.Watch(); !slices.Equal(rules.Blocklist, workflows.DefaultBlocklist()) {
		t.Errorf("restored %v", rules.Blocklist)
	}
}

func TestTwoScriptsOfOneInterpreterAreTwoApplications(t *testing.T) {
	f := open(t)
	first, second := script(t, "a.sh", ""), script(t, "b.sh", "")
	f.add("sh " + first)
	f.Type("Runs", "3")
	f.add("sh " + second)
	f.WaitForText("sh " + second)
	f.Choose("Workflow", "CPU")
	f.WaitForText("record -w CPU -- ")
	if a, b := f.stored(first), f.stored(second); a.Workflow == b.Workflow || !f.Shows("a.sh") || f.Shows("--repeat 3") {
		t.Errorf("stored %+v and %+v, showing:\n%s", a, b, f.Text())
	}
	f.Tap("Remove the selected program from the list")
	f.Tap("Remove")
	f.WaitForText("--repeat 3")
	if listed, _ := f.app.Store.Applications(); len(listed) != 1 || listed[0].Name() != "a.sh" {
		t.Errorf("listed: %+v", listed)
	}
}
