package workflows

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"tracedeck/internal/field"
	"tracedeck/settings"
)

// Application is a program with the way to launch it and the workflow bound to it. A program has one entry at most,
// and one more for each script that it runs.
type Application struct {
	Host     string // the machine that it is on, or "" for this one. A host's paths are stored as they were typed.
	Program  string // an absolute path, or a bare name that stands for any program of that name
	Args     []string
	Dir      string    // the working folder; empty for the current one
	Env      []string  // NAME=VALUE, added to the environment
	CPUs     CPUList   // affinity
	APIs     []string  // those to capture; empty for all
	Workflow uuid.UUID // uuid.Nil for the default
	File     string    // where the store keeps it, which also names the entry to the store
}

// Name returns the file name of the script, or else of the program.
func (a Application) Name() string { return filepath.Base(cmp.Or(a.Script(), a.Program)) }

// Captures reports whether the API filter lets an API through.
func (a Application) Captures(api string) bool {
	return len(a.APIs) == 0 || slices.Contains(a.APIs, strings.ToLower(api))
}

// Validate returns a *field.Error for the first part of the entry that cannot be stored.
func (a Application) Validate() error {
	if strings.TrimSpace(a.Program) == "" {
		return field.Errorf("program", "name the program to capture")
	}
	for _, variable := range a.Env {
		if name, _, ok := strings.Cut(variable, "="); !ok || name == "" {
			return field.Errorf("env", "%q is not of the form NAME=VALUE", variable)
		}
	}
	return nil
}

// normalized returns the entry with paths that mean the same from any folder.
func (a Application) normalized() Application {
	if a.Host == "" {
		a.Program = locate(a.Program)
	}
	if a.Host == "" && a.Dir != "" {
		a.Dir = settings.Absolute(a.Dir)
	}
	if _, err := os.Stat(a.Script()); err == nil && a.Host == "" && a.Dir == "" {
		a = a.withScript(settings.Absolute(a.Script()))
	}
	apis := a.APIs
	a.APIs = nil
	for _, api := range apis {
		api = strings.ToLower(strings.TrimSpace(api))
		if !slices.Contains(a.APIs, api) {
			a.APIs = append(a.APIs, api)
		}
	}
	return a
}

func isBareName(program string) bool { return filepath.Base(program) == program }

// locate returns a program's absolute path. A bare name that is neither on PATH nor a file here stays bare.
func locate(program string) string {
	if program == "" {
		return ""
	}
	if isBareName(program) {
		if found, err := exec.LookPath(program); err == nil {
			program = found
		} else if info, err := os.Stat(program); err != nil || info.IsDir() {
			return program
		}
	}
	return settings.Absolute(program)
}

// identity is the same for every path that leads to one program.
func identity(host, program string) string {
	if isBareName(program) {
		return plainName(program)
	}
	return Application{Host: host}.target(program)
}

// target follows the links in an absolute path of this machine.
func (a Application) target(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil && a.Host == "" && filepath.IsAbs(path) {
		return target
	}
	return path
}

// key is the same for two entries that would stand for one application.
func (a Application) key() [3]string {
	return [3]string{strings.ToLower(a.Host), identity(a.Host, a.Program), a.target(a.Script())}
}

// title names the entry in a message.
func (a Application) title() string { return strings.TrimSpace(a.Program + " " + a.Script()) }

// plainName drops the folder and ".exe", so that an entry made on Windows matches the same program elsewhere.
func plainName(program string) string {
	return strings.TrimSuffix(foldName(filepath.Base(program)), ".exe")
}

// entriesOf returns the entries for this very program, and then those that have only its name.
func entriesOf(entries []Application, host, program string) (found []Application) {
	path := Application{Host: host, Program: program}.normalized().Program
	for _, wanted := range slices.Compact([]string{identity(host, path), plainName(program)}) {
		for _, a := range entries {
			if identity(host, a.Program) == wanted {
				found = append(found, a)
			}
		}
	}
	return found
}

// entryFor finds the entry that applies to a command, whose script must be normalized. The closest wins: one for
// the program with that script, then for the script however it is run, then for the program with no script.
func entryFor(entries []Application, command Application) (Application, bool) {
	script := command.Script()
	own := entriesOf(entries, command.Host, command.Program)
	where := func(among []Application, fits func(Application) bool) []Application {
		return slices.DeleteFunc(slices.Clone(among), func(a Application) bool { return !fits(a) })
	}
	hasNoScript := func(a Application) bool { return a.Script() == "" }
	found := where(own, func(a Application) bool { return script != "" && a.target(a.Script()) == a.target(script) })
	found = append(found, where(own, func(a Application) bool { return a.runs(script) })...)
	if !command.interprets() { // what looks like a script may be mere input
		found = slices.Concat(found, where(own, hasNoScript), own)
	}
	if script != "" && !command.runsModule() {
		found = append(found, where(entriesOf(entries, command.Host, script), hasNoScript)...)
	}
	found = append(found, where(entries, func(a Application) bool { return a.runs(cmp.Or(script, command.Program)) })...)
	found = append(found, where(own, hasNoScript)...)
	if len(found) == 0 {
		return Application{}, false
	}
	return found[0], true
}
