package workflows

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/rogpeppe/go-internal/robustio"

	"tracedeck/internal/field"
	"tracedeck/internal/tomlfile"
)

// loadWorkflows returns the built-ins and then the user's workflows by name.
func (s *Store) loadWorkflows() (all []Workflow, problems []error) {
	all = s.offer.BuiltIns()
	fixed := len(all)
	problems = s.eachFile(workflowsDir, func(source tomlfile.Source) error {
		w, err := s.offer.Parse(source)
		if err != nil {
			return err
		}
		if err := nameIsFree(all, w.Name, uuid.Nil); err != nil {
			return source.Blame(err)
		}
		if i := indexOfWorkflow(all, w.ID.String()); i >= 0 {
			return source.Blame(field.Errorf("id", "workflow %q has the same id; remove the line to get a new one", all[i].Name))
		}
		all = append(all, w)
		return nil
	})
	slices.SortFunc(all[fixed:], func(a, b Workflow) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return all, problems
}

func indexOfWorkflow(all []Workflow, nameOrID string) int {
	nameOrID = TidyName(nameOrID)
	return slices.IndexFunc(all, func(w Workflow) bool {
		return strings.EqualFold(w.Name, nameOrID) || strings.EqualFold(w.ID.String(), nameOrID)
	})
}

func nameIsFree(all []Workflow, name string, own uuid.UUID) error {
	switch i := indexOfWorkflow(all, name); {
	case i < 0 || all[i].ID == own:
		return nil
	case all[i].BuiltIn:
		return field.Errorf("name", "%q is reserved for a built-in workflow", all[i].Name)
	default:
		return field.Errorf("name", "there is already a workflow named %q", all[i].Name)
	}
}

func freeName(all []Workflow, wanted string) string {
	name := wanted
	for n := 2; indexOfWorkflow(all, name) >= 0; n++ {
		name = fmt.Sprintf("%s %d", wanted, n)
	}
	return name
}

// Workflows returns the built-ins, then the user's own by name, and the files that did not load.
func (s *Store) Workflows() (list []Workflow, problems []error) {
	defer tomlfile.View(s.dir)()
	return s.loadWorkflows()
}

// Workflow finds a workflow by its id or by its name in any letter case.
func (s *Store) Workflow(nameOrID string) (Workflow, error) {
	defer tomlfile.View(s.dir)()
	w, _, err := s.findWorkflow(nameOrID)
	return w, err
}

func (s *Store) findWorkflow(nameOrID string) (w Workflow, all []Workflow, err error) {
	all, problems := s.loadWorkflows()
	if i := indexOfWorkflow(all, nameOrID); i >= 0 {
		return all[i], all, nil
	}
	var names []string
	for _, w := range all {
		names = append(names, w.Name)
	}
	return w, all, notFound(fmt.Sprintf("workflow %q", nameOrID), "there are: "+strings.Join(names, ", "), problems)
}

func (s *Store) findOwnWorkflow(nameOrID string) (w Workflow, all []Workflow, err error) {
	w, all, err = s.findWorkflow(nameOrID)
	if err == nil && w.BuiltIn {
		err = fmt.Errorf("%q is built in and read-only; duplicate it and change the copy", w.Name)
	}
	return w, all, err
}

// FreeName returns wanted, with a number added if a workflow has that name.
func (s *Store) FreeName(wanted string) string {
	defer tomlfile.View(s.dir)()
	all, _ := s.loadWorkflows()
	return freeName(all, wanted)
}

// save validates w and writes it, to a new file if it has none.
func (s *Store) save(w *Workflow, all []Workflow) error {
	w.Name = TidyName(w.Name)
	w.BuiltIn = false
	if err := s.offer.Check(*w); err != nil {
		return err
	}
	if err := nameIsFree(all, w.Name, w.ID); err != nil {
		return err
	}
	if w.File == "" {
		w.File = s.freePath(workflowsDir, w.Name, "")
	}
	return w.write(w.File)
}

// AddWorkflow stores w under a new id. To duplicate a workflow, built in or not, add it with another name.
func (s *Store) AddWorkflow(w Workflow) (Workflow, error) {
	w.ID = uuid.New()
	w.File = ""
	err := tomlfile.Edit(s.dir, func() error {
		all, _ := s.loadWorkflows()
		return s.save(&w, all)
	})
	return w, err
}

// EditWorkflow applies change to the stored workflow as it is now, so edits to different parts never undo each
// other. The id stays, and with it every binding. change must not call the store.
func (s *Store) EditWorkflow(nameOrID string, change func(*Workflow) error) (w Workflow, err error) {
	err = tomlfile.Edit(s.dir, func() error {
		old, all, err := s.findOwnWorkflow(nameOrID)
		if err != nil {
			return err
		}
		w = old
		if err := change(&w); err != nil {
			return err
		}
		w.ID = old.ID
		w.File = old.File
		if err := s.save(&w, all); err != nil || w.Name == old.Name {
			return err
		}
		w.File = s.freePath(workflowsDir, w.Name, old.File)
		return robustio.Rename(old.File, w.File)
	})
	return w, err
}

// BoundError refuses to delete a workflow that applications are bound to.
type BoundError struct {
	Workflow     string
	Applications []string // their names
}

func (e *BoundError) Error() string {
	return fmt.Sprintf("workflow %q is bound to %s", e.Workflow, strings.Join(e.Applications, ", "))
}

// DeleteWorkflow removes a workflow. If applications are bound to it, the error is a *BoundError unless unbind is
// set, which returns them to the default workflow.
func (s *Store) DeleteWorkflow(nameOrID string, unbind bool) error {
	return tomlfile.Edit(s.dir, func() error {
		w, _, err := s.findOwnWorkflow(nameOrID)
		if err != nil {
			return err
		}
		entries, _ := s.loadEveryApplication()
		refusal := &BoundError{Workflow: w.Name}
		for _, a := range entries {
			if a.Workflow != w.ID {
				continue
			}
			if !unbind {
				refusal.Applications = append(refusal.Applications, a.Name())
				continue
			}
			a.Workflow = uuid.Nil
			if err := tomlfile.Write(a.File, a.toFile()); err != nil {
				return err
			}
		}
		if len(refusal.Applications) > 0 {
			return refusal
		}
		return os.Remove(w.File)
	})
}

// ErrDiffers marks the refusal to import a file over the user's own, different, version of that workflow.
var ErrDiffers = errors.New("is already here with other contents")

// Import adds a workflow from elsewhere and keeps its id, so that importing it again adds nothing. A name that is
// taken gets a number. A stored version that differs is overwritten only if replace is set; otherwise it is
// returned with ErrDiffers.
func (s *Store) Import(w Workflow, replace bool) (Workflow, error) {
	if indexOfWorkflow(s.offer.BuiltIns(), w.ID.String()) >= 0 {
		w.ID = uuid.NewSHA1(w.ID, []byte("imported"))
	}
	err := tomlfile.Edit(s.dir, func() error {
		others, _ := s.loadWorkflows()
		var stored Workflow
		if i := indexOfWorkflow(others, w.ID.String()); i >= 0 {
			stored = others[i]
			others = slices.Delete(others, i, i+1)
		}
		w.Name = freeName(others, w.Name)
		w.File = stored.File
		if stored.File != "" && !replace && !w.Equal(stored) {
			w = stored
			return fmt.Errorf("workflow %q %w", stored.Name, ErrDiffers)
		}
		return s.save(&w, others)
	})
	return w, err
}
