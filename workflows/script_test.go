package workflows

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachScriptHasItsOwnEntry(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	s := NewStore(filepath.Join(dir, "config"), offer)
	for _, name := range []string{"a.py", "b.py", "other/a.py", "own.py", "bin/python3", "bin/torchrun", "bin/lint"} {
		write(t, filepath.Join(dir, name), "")
	}
	// A released entry, whose script is relative to wherever it is launched.
	write(t, filepath.Join(dir, "config/applications/python3.toml"), "program = '"+dir+"/bin/python3'\nargs = ['old.py', '--fast']")
	files := map[string]string{"old": filepath.Join(dir, "config/applications/python3.toml")}
	for name, command := range map[string]string{
		"a": "bin/python3 a.py", "b": "bin/python3 -W ignore b.py", "other": "bin/python3 other/a.py", "module": "bin/python3 -m pkg.train",
		"python": "bin/python3", "own": "./own.py", "lint": "bin/lint x.py",
	} {
		words := strings.Fields(command)
		files[name] = must(s.AddApplication(Application{Program: words[0], Args: words[1:]})).File
	}
	if listed, err := s.AddApplication(Application{Program: "bin/python3", Args: []string{"./b.py", "2"}}); !errors.Is(err, ErrListed) || listed.File != files["b"] {
		t.Errorf("a second entry for b.py: %+v, %v", listed, err)
	}
	for command, want := range map[string]string{
		"bin/python3 a.py --size 2": "a", "bin/python3 -u " + dir + "/b.py": "b", "bin/python3 other/a.py": "other", "bin/python3 old.py": "old",
		"bin/python3 -m pkg.train a.py": "module", "bin/python3 c.py": "python", "bin/python3 -c a.py": "python", "bin/python3 own.py": "own",
		"./a.py": "a", "bin/torchrun --nproc 2 b.py": "b", "bin/lint a.py": "lint", "bin/torchrun c.py": "",
	} {
		words := strings.Fields(command)
		if got := must(s.Binding(words[0], words[1:]...)).Application.File; got != files[want] {
			t.Errorf("%s is bound by %q, want %s", command, got, want)
		}
	}
	for script, want := range map[string]string{dir + "/other/a.py": "other", "/any/where/old.py": "old", "/any/where/a.py": "python"} {
		running := Process{Path: dir + "/bin/python3", Args: []string{"python3", filepath.Base(script)}, Script: script}
		if got := must(s.BindingOfProcess(running)).Application.File; got != files[want] {
			t.Errorf("a running %s is bound by %q, want %s", script, got, want)
		}
	}
	for name, want := range map[string]string{"a.py": "a", "other/a.py": "other", "pkg.train": "module", "old.py": "old", "bin/python3": "python"} {
		if got := must(s.Application(name)).File; got != files[want] {
			t.Errorf("%s names %q, want %s", name, got, want)
		}
	}
}

func TestAHostsScriptMayBeUnderItsHome(t *testing.T) {
	s := NewStore(t.TempDir(), offer).On("gpu3")
	must(s.AddApplication(Application{Program: "python3", Args: []string{"a.py"}, Dir: "~/lab"}))
	for script, want := range map[string]bool{"/users/me/lab/a.py": true, "/users/me/lab/b.py": false, "/users/me/a.py": false} {
		running := Process{Path: "/usr/bin/python3", Args: []string{"python3", filepath.Base(script)}, Script: script, Home: "/users/me"}
		if got := must(s.BindingOfProcess(running)); got.Listed != want {
			t.Errorf("%s: %+v", script, got.Application)
		}
	}
}
