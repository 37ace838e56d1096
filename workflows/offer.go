package workflows

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tracedeck/internal/field"
	"tracedeck/internal/option"
)

// Offer is what workflows and applications can choose from. The sources declare it.
type Offer struct {
	Modules []option.Module
	// APIs holds the names that an application's filter may have.
	APIs []string
}

// ModuleNames returns the modules' names, as workflow files spell them.
func (o Offer) ModuleNames() (names []string) {
	for _, m := range o.Modules {
		names = append(names, m.Name)
	}
	return names
}

// Options returns those of all modules.
func (o Offer) Options() (all []option.Option) {
	for _, m := range o.Modules {
		all = append(all, m.Options...)
	}
	return all
}

// ModulesOf returns those that are on in a workflow.
func (o Offer) ModulesOf(w Workflow) []option.Module {
	return slices.DeleteFunc(slices.Clone(o.Modules), func(m option.Module) bool { return !w.Has(m.Name) })
}

// SetModules turns a workflow's named modules on, and all others off.
func (o Offer) SetModules(w *Workflow, names []string) error {
	on := map[string]bool{}
	for _, name := range names {
		known, err := field.ParseChoice(name, o.ModuleNames())
		if err != nil {
			return field.Errorf("modules", "%q is not a module; choose from %s", name, strings.Join(o.ModuleNames(), ", "))
		}
		on[known] = true
	}
	w.Modules = slices.DeleteFunc(o.ModuleNames(), func(name string) bool { return !on[name] })
	return nil
}

// Turn turns one of the offered modules on or off.
func (o Offer) Turn(w *Workflow, module string, on bool) {
	w.Modules = slices.DeleteFunc(o.ModuleNames(), func(name string) bool {
		if name == module {
			return !on
		}
		return !w.Has(name)
	})
}

// SetOption checks and stores an option's value. Copies of the workflow keep theirs.
func (o Offer) SetOption(w *Workflow, name, text string) error {
	all := o.Options()
	at := slices.IndexFunc(all, func(known option.Option) bool {
		return strings.EqualFold(known.Name, strings.ReplaceAll(name, "_", "-"))
	})
	if at < 0 {
		return field.Errorf(name, "no module has this option")
	}
	known := all[at]
	value, err := known.Parse(text)
	if err != nil {
		return &field.Error{Name: known.Name, Err: err}
	}
	options := option.Values{}
	maps.Copy(options, w.Options)
	if value == known.Default {
		delete(options, known.Name)
	} else {
		options[known.Name] = value
	}
	w.Options = options
	return nil
}

// Check returns a *field.Error for the first part of a workflow that is not offered, or cannot be stored.
func (o Offer) Check(w Workflow) error {
	if err := o.SetModules(&w, w.Modules); err != nil {
		return err
	}
	for name, value := range w.Options {
		if err := o.SetOption(&w, name, value); err != nil {
			return field.Within("options", err)
		}
	}
	return w.Validate()
}

// CheckApplication is Check for an application.
func (o Offer) CheckApplication(a Application) error {
	for _, api := range a.APIs {
		if !slices.Contains(o.APIs, api) {
			return field.Errorf("apis", "%q is not one of %s", api, strings.Join(o.APIs, ", "))
		}
	}
	return a.Validate()
}

// Available says why this system cannot capture with a workflow, or returns nil.
func (o Offer) Available(w Workflow) error {
	for _, m := range o.ModulesOf(w) {
		if m.Unavailable != "" && !w.IsAll() {
			return fmt.Errorf("%s module is %s", m.Label, m.Unavailable)
		}
	}
	return nil
}

// BuiltIns returns the read-only workflows, the default first.
func (o Offer) BuiltIns() []Workflow {
	list := []Workflow{Default()}
	var measuring []string
	for _, m := range o.Modules {
		if m.Workflow != "" {
			list = append(list, builtIn(m.Workflow, m.Purpose, ModuleProfiling, m.Name))
		}
		if !m.Distorts {
			measuring = append(measuring, m.Name)
		}
	}
	return append(list, builtIn(allName, "Records with every module that measures.", measuring...))
}

// Reserved reports whether a built-in workflow has this name.
func (o Offer) Reserved(name string) bool { return indexOfWorkflow(o.BuiltIns(), name) >= 0 }
