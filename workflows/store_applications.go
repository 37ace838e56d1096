package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"tracedeck/internal/field"
	"tracedeck/internal/tomlfile"
)

// ErrListed marks the refusal to give a program, or one script of it, a second entry.
var ErrListed = errors.New("is already listed")

func (s *Store) loadApplications() (entries []Application, problems []error) {
	entries, problems = s.loadEveryApplication()
	return slices.DeleteFunc(entries, func(a Application) bool { return !strings.EqualFold(a.Host, s.host) }), problems
}

// loadEveryApplication includes those of all hosts.
func (s *Store) loadEveryApplication() (entries []Application, problems []error) {
	fileOf := map[[3]string]string{}
	problems = s.eachFile(applicationsDir, func(source tomlfile.Source) error {
		a, err := s.offer.parseApplication(source)
		if err != nil {
			return err
		}
		if first, ok := fileOf[a.key()]; ok {
			return source.Blame(field.Errorf("program", "%s %w in %s", a.title(), ErrListed, first))
		}
		fileOf[a.key()] = a.File
		entries = append(entries, a)
		return nil
	})
	slices.SortFunc(entries, func(a, b Application) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name())),
			strings.Compare(a.Program, b.Program))
	})
	return entries, problems
}

// Applications returns the entries by name, and the files that did not load.
func (s *Store) Applications() (entries []Application, problems []error) {
	defer tomlfile.View(s.dir)()
	return s.loadApplications()
}

// Application finds an entry by its File, by the path of its program or script, or by a name that only it has.
// Arguments choose among the scripts of a program.
func (s *Store) Application(name string, args ...string) (Application, error) {
	entries, problems := s.Applications()
	return s.findApplication(entries, problems, name, args...)
}

func (s *Store) findApplication(entries []Application, problems []error, name string, args ...string) (Application, error) {
	if at := slices.IndexFunc(entries, func(a Application) bool { return a.File == name }); at >= 0 {
		return entries[at], nil
	}
	command := Application{Host: s.host, Program: name, Args: args}.normalized()
	named := entriesOf(entries, s.host, name)
	if at := slices.IndexFunc(named, func(a Application) bool { return a.runs(command.Script()) }); at >= 0 {
		return named[at], nil
	}
	if at := slices.IndexFunc(named, func(a Application) bool { return a.Script() == "" }); at >= 0 {
		return named[at], nil
	}
	for _, fits := range []func(Application) bool{
		func(a Application) bool { return a.runs(command.Program) },
		func(a Application) bool { return a.Name() == name || filepath.Base(a.Program) == name },
	} {
		if len(named) == 0 {
			named = slices.DeleteFunc(slices.Clone(entries), func(a Application) bool { return !fits(a) })
		}
	}
	switch len(named) {
	case 0:
		return Application{}, notFound(fmt.Sprintf("application %q", name), `"tracedeck app list" shows the entries`, problems)
	case 1:
		return named[0], nil
	}
	return Application{}, fmt.Errorf("%d applications are named %q; give a path, such as %s",
		len(named), name, cmp.Or(named[0].Script(), named[0].Program))
}

// Binding is how a program is captured when nothing else is asked for.
type Binding struct {
	Application Application // only Program is set unless Listed
	Listed      bool
	Workflow    Workflow
}

// Binding looks up a command, given as it would be typed in a shell. The result is always usable: a program that is
// not listed or not bound gets the default workflow. An error is a warning that a file which did not load may have
// said otherwise.
func (s *Store) Binding(program string, args ...string) (Binding, error) {
	return s.bindingOf("", program, Application{Host: s.host, Program: program, Args: args}.normalized())
}

// Process is a running program.
type Process struct {
	Path   string
	Args   []string // beginning with its own name
	Script string   // the full path of the first argument that is no flag, if that is a file
	Home   string   // what "~" stands for on its machine, if that is a host
}

// BindingOfProcess is Binding for a running program.
func (s *Store) BindingOfProcess(p Process) (Binding, error) {
	command := Application{Host: s.host, Program: p.Path, Args: p.Args[min(1, len(p.Args)):]}
	if filepath.Base(p.Script) == command.Name() {
		command = command.withScript(p.Script)
	}
	if p.Script == "" || command.Script() != "" {
		return s.bindingOf(p.Home, p.Path, command)
	}
	// The program may be an interpreter that is not known as one.
	return s.bindingOf(p.Home, p.Path, Application{Host: s.host, Program: p.Script}, command)
}

// bindingOf takes the first of the commands that has an entry.
func (s *Store) bindingOf(home, program string, commands ...Application) (Binding, error) {
	stored, problems := s.Applications()
	entries := make([]Application, len(stored))
	for i, a := range stored {
		entries[i] = a.atHome(cmp.Or(home, "~"))
	}
	for _, command := range commands {
		if found, ok := entryFor(entries, command); ok {
			entry, _ := s.findApplication(stored, nil, found.File) // it is there
			w, err := s.BoundWorkflow(entry)
			return Binding{entry, true, w}, err
		}
	}
	return Binding{Application: Application{Host: s.host, Program: program}, Workflow: Default()}, errors.Join(problems...)
}

// BoundWorkflow returns an entry's workflow. If that is gone or damaged, it returns the default with a warning.
func (s *Store) BoundWorkflow(a Application) (Workflow, error) {
	if a.Workflow == uuid.Nil {
		return Default(), nil
	}
	w, err := s.Workflow(a.Workflow.String())
	if err != nil {
		return Default(), fmt.Errorf("using %s, because the workflow bound to %s is unavailable: %w",
			Default().Name, a.Name(), err)
	}
	return w, nil
}

// saveApplication validates an entry that was old before, and writes it.
func (s *Store) saveApplication(a *Application, old Application, entries []Application) error {
	typed := *a
	a.Host = s.host
	*a = a.normalized()
	if typed.Program == old.Program {
		a.Program = typed.Program // a bare name stays bare, whatever is on PATH today
	}
	if typed.Script() == old.Script() {
		a.Args = typed.Args // and likewise a script, whatever is in the current folder
	}
	if err := s.offer.CheckApplication(*a); err != nil {
		return err
	}
	if info, err := os.Stat(a.Program); err == nil && a.Host == "" && info.IsDir() && !isBareName(a.Program) {
		return field.Errorf("program", "%s is a folder", a.Program)
	}
	for _, other := range entries {
		if other.File != old.File && other.key() == a.key() {
			a.File = cmp.Or(old.File, other.File)
			return field.Errorf("program", "%s %w", other.title(), ErrListed)
		}
	}
	if a.Workflow != uuid.Nil && a.Workflow != old.Workflow {
		if _, _, err := s.findWorkflow(a.Workflow.String()); err != nil {
			return &field.Error{Name: "workflow", Err: err}
		}
	}
	a.File = cmp.Or(old.File, s.freePath(applicationsDir, a.Name(), ""))
	return tomlfile.Write(a.File, a.toFile())
}

// AddApplication stores a new entry and returns it with absolute paths. The error is ErrListed if the program has
// an entry for that script, by whatever paths; the result then has that entry's File.
func (s *Store) AddApplication(a Application) (Application, error) {
	err := tomlfile.Edit(s.dir, func() error {
		entries, _ := s.loadApplications()
		return s.saveApplication(&a, Application{}, entries)
	})
	return a, err
}

// EditApplication applies change to the entry that Application finds, as it is now. change must not call the store.
func (s *Store) EditApplication(name string, change func(*Application) error) (a Application, err error) {
	err = tomlfile.Edit(s.dir, func() error {
		entries, problems := s.loadApplications()
		old, err := s.findApplication(entries, problems, name)
		if err != nil {
			return err
		}
		a = old
		if err := change(&a); err != nil {
			return err
		}
		return s.saveApplication(&a, old, entries)
	})
	return a, err
}

// RemoveApplication deletes the entry that Application finds.
func (s *Store) RemoveApplication(name string) error {
	return tomlfile.Edit(s.dir, func() error {
		entries, problems := s.loadApplications()
		a, err := s.findApplication(entries, problems, name)
		if err != nil {
			return err
		}
		return os.Remove(a.File)
	})
}
