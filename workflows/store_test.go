package workflows

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"tracedeck/internal/option"
	"tracedeck/internal/tomlfile"
)

var (
	depth = option.Option{Name: "profiling.depth", Default: "8", Max: 64}
	offer = Offer{APIs: []string{"opencl", "vulkan"}, Modules: []option.Module{
		{Name: ModuleProfiling, Options: []option.Option{depth}},
		{Name: "memory", Workflow: "Memory Trace"},
		{Name: "slow", Label: "Slow", Workflow: "Slow", Distorts: true},
		{Name: "absent", Label: "Absent", Unavailable: "unavailable here"},
	}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func named(name string) Workflow {
	w := Default()
	w.Name = name
	return w
}

func TestAnyWorkflowSurvivesItsFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := named(rapid.StringMatching(`[!-~őß中]( ?[!-~]){0,9}`).Draw(t, "name"))
		w.BuiltIn, w.Description, w.Trigger = false, rapid.String().Draw(t, "description"), triggers().Draw(t, "trigger")
		got, err := offer.Parse(tomlfile.Source{Text: string(must(w.TOML()))})
		if diff := cmp.Diff(w, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestOptionsSurviveTheirFile(t *testing.T) {
	w := named("deep")
	if err := offer.SetOption(&w, "Profiling.Depth", "32"); err != nil {
		t.Fatal(err)
	}
	text := string(must(w.TOML()))
	if got := must(offer.Parse(tomlfile.Source{Text: text})); got.Options.Int(depth) != 32 || !strings.Contains(text, "[options.profiling]\ndepth = 32") {
		t.Errorf("got %+v from\n%s", got, text)
	}
}

func TestBindingSurvivesRenameAndGuardsDelete(t *testing.T) {
	s := NewStore(t.TempDir(), offer)
	program := write(t, filepath.Join(t.TempDir(), `az "én" programom`), "")
	w := must(s.AddWorkflow(named("Lab")))
	must(s.AddApplication(Application{Program: program, Workflow: w.ID}))
	renamed := must(s.EditWorkflow("LAB", func(w *Workflow) error { w.Name = "Óra 2"; return nil }))
	if got := must(s.Binding(program)); got.Workflow.Name != "Óra 2" || !got.Listed || filepath.Base(renamed.File) != "óra-2.toml" {
		t.Errorf("after the rename: %+v in %s", got, renamed.File)
	}
	if _, bound := errors.AsType[*BoundError](s.DeleteWorkflow("óra 2", false)); !bound {
		t.Error("deleted a bound workflow without asking")
	}
	if err := s.DeleteWorkflow("óra 2", true); err != nil {
		t.Fatal(err)
	}
	if got := must(s.Binding(program)); got.Workflow.ID != Default().ID {
		t.Errorf("after the deletion: %+v", got)
	}
}

func TestBuiltInsAreReadOnlyAndFollowFromTheOffer(t *testing.T) {
	s := NewStore(t.TempDir(), offer)
	_, editErr := s.EditWorkflow("profiling", func(*Workflow) error { return nil })
	_, addErr := s.AddWorkflow(named("memory TRACE"))
	for want, err := range map[string]error{
		"read-only": editErr, "built in": s.DeleteWorkflow("All", true), "reserved": addErr,
		"Absent module is unavailable here": offer.Available(Workflow{Modules: []string{"absent"}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	list, _ := s.Workflows()
	var got []string
	for _, w := range list {
		got = append(got, fmt.Sprint(w.Name, w.Modules, offer.Available(w)))
	}
	want := []string{
		"Profiling[profiling] <nil>", "Memory Trace[profiling memory] <nil>", "Slow[profiling slow] <nil>",
		"All[profiling memory absent] <nil>",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOneEntryForAProgramByAnyPath(t *testing.T) {
	s, dir := NewStore(t.TempDir(), offer), t.TempDir()
	program := write(t, filepath.Join(dir, "bin", "saxpy"), "")
	if err := os.Symlink(program, filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("PATH", filepath.Dir(program))
	must(s.AddApplication(Application{Program: "bin/saxpy"}))
	for _, alias := range []string{program, "./bin/../bin//saxpy", "./link", "link", "saxpy"} {
		if _, err := s.AddApplication(Application{Program: alias}); !errors.Is(err, ErrListed) {
			t.Errorf("adding %s gives %v", alias, err)
		}
		if got := must(s.Binding(alias)); got.Application.Program != program {
			t.Errorf("%s is bound as %+v", alias, got)
		}
	}
	if must(s.Binding(write(t, filepath.Join(dir, "other", "saxpy"), ""))).Listed {
		t.Error("another program of the same name took the entry")
	}
	must(s.AddApplication(Application{Program: "gemm.exe"}))
	if !must(s.Binding("/anywhere/gemm")).Listed {
		t.Error("an entry that is only a name did not match")
	}
	if _, err := s.EditApplication("gemm.exe", func(a *Application) error { a.Program = "link"; return nil }); !errors.Is(err, ErrListed) {
		t.Errorf("editing into a duplicate gives %v", err)
	}
}

func TestDamagedFilesAreNamedKeptAndSkipped(t *testing.T) {
	for text, want := range map[string]string{
		"name = \"x\"\nmodules = [\"profiling\"\n":             ":2: ",
		"name = \"x\"\n\nouptut = \"a\"\n":                     ":3: ouptut: unknown key",
		"[trigger]\ncount = 1\ndispaches = \"1:2\"\n":          ":3: trigger.dispaches: unknown key",
		"# note\n[Trigger]\nKeep_Last = 10\ncount = 3\n":       ":3: trigger.keep-last: \"10\" is not a time",
		"name = \"x\"\ntrigger = { skip = -1 }\n":              ":2: trigger.skip:",
		"name = \"x\"\ntrigger = \"all\"\n":                    ":2: expected a table",
		"\nname = 5\n":                                         ":2: name: incompatible types",
		"name = \"x\"\r\nmodules = [\"profilng\"]\r\n":         ":2: modules: \"profilng\" is not a module",
		"\n\nname = \"good\"\n":                                ":3: name: there is already a workflow",
		"version = 2\nfuture = true\n":                         ":1: version: format 2 is from a newer Tracedeck",
		"name = \"x\"\n[options.cpu]\nnonsense = 1\n":          ":3: options.cpu.nonsense: no module has this option",
		"name = \"x\"\nid = \"" + idOf("Good").String() + "\"": ":2: id: workflow \"Good\" has the same id",
		"": ": the file is empty",
	} {
		s := NewStore(t.TempDir(), offer)
		write(t, filepath.Join(s.dir, workflowsDir, "a.toml"), "\ufeffNAME = 'Good'\r\n[trigger]\r\ncount = '5'\r\n")
		bad := write(t, filepath.Join(s.dir, workflowsDir, "bad.toml"), text)
		if problems := s.Problems(); len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), bad+want) {
			t.Errorf("%q gives %v, want %s", text, problems, want)
		}
		must(s.AddWorkflow(named("bad")))
		if must(s.Workflow("good")).Trigger.Count != 5 || string(must(os.ReadFile(bad))) != text {
			t.Errorf("%q spoiled another workflow or was overwritten", text)
		}
	}
}

func TestCommentsSurviveAnEdit(t *testing.T) {
	s := NewStore(t.TempDir(), offer)
	write(t, filepath.Join(s.dir, workflowsDir, "lab.toml"), `# For week 3
Name = "Lab #3" # as on the handout
[trigger]
# the warm-up
skip = 5
kernel = 'a#b"'
keep_last = "2s" # gone soon
# the end`)
	w := must(s.EditWorkflow("lab\u00a0 #3", func(w *Workflow) error { w.Trigger.Skip, w.Trigger.KeepLast = 6, 0; return nil }))
	want := `version = 1
id = "` + w.ID.String() + `"
# For week 3
# as on the handout
name = "Lab #3"
modules = ["profiling"]

[trigger]
kernel = "a#b\""
# the warm-up
skip = 6
# gone soon
# the end
`
	if diff := cmp.Diff(want, string(must(os.ReadFile(w.File)))); diff != "" {
		t.Error(diff)
	}
}

func TestConcurrentEditsAreAllKept(t *testing.T) {
	dir := t.TempDir()
	w := must(NewStore(dir, offer).AddWorkflow(named("shared")))
	var editors sync.WaitGroup
	for i := range 12 {
		editors.Go(func() {
			s := NewStore(dir, offer)
			must(s.EditWorkflow(w.ID.String(), func(w *Workflow) error { w.Trigger.Count++; w.Name = fmt.Sprint("name ", i); return nil }))
			must(s.EditWatch(func(w *Watch) error { w.Blocklist = append(w.Blocklist, fmt.Sprint(i)); return nil }))
			_, _ = s.AddApplication(Application{Program: "/bin/one"}) // all but one are refused
		})
	}
	editors.Wait()
	s := NewStore(dir, offer)
	entries, _ := s.Applications()
	count, added := must(s.Workflow(w.ID.String())).Trigger.Count, len(must(s.Watch()).Blocklist)-len(DefaultBlocklist())
	if count != 12 || added != 12 || len(entries) != 1 || len(s.Problems()) != 0 {
		t.Errorf("count %d, patterns %d, entries %d, problems %v", count, added, len(entries), s.Problems())
	}
}

func TestTextThatCannotBeStoredIsRefused(t *testing.T) {
	s := NewStore(t.TempDir(), offer)
	if _, err := s.AddApplication(Application{Program: "/bin/\xff"}); err == nil || len(s.Problems()) > 0 {
		t.Errorf("got %v and %v", err, s.Problems())
	}
}
