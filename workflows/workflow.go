// Package workflows holds what to capture and from which program: workflows with their triggers, applications with
// their bindings, and the rules for watching. They are plain data with validation, stored as one TOML file each.
package workflows

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"tracedeck/internal/field"
	"tracedeck/internal/option"
)

// ModuleProfiling is the module that every built-in workflow has.
const ModuleProfiling = "profiling"

const (
	maxNameLength = 100
	allName       = "All"
)

// Workflow says what a capture records, when, and where it is saved.
type Workflow struct {
	ID          uuid.UUID
	Name        string
	Description string
	Modules     []string // those that are on
	Options     option.Values
	Trigger     Trigger
	Output      string // a path with macros; see OutputPath
	BuiltIn     bool
	File        string // where the store keeps it; empty for a built-in

	source string // the text that it was read from, for its comments
}

// idOf gives a built-in, or a hand-written file without an id, the same id on every machine.
func idOf(name string) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("tracedeck:workflow:"+strings.ToLower(name)))
}

func builtIn(name, description string, modules ...string) Workflow {
	return Workflow{ID: idOf(name), Name: name, Description: description, Modules: modules, BuiltIn: true}
}

// Default returns Profiling, the workflow of a program that has no binding.
func Default() Workflow {
	return builtIn("Profiling", "Times every call, dispatch and transfer.", ModuleProfiling)
}

// IsAll reports whether this is the built-in All, which goes on without the modules that cannot be had.
func (w Workflow) IsAll() bool { return w.ID == idOf(allName) }

// Has reports whether the module is on.
func (w Workflow) Has(module string) bool { return slices.Contains(w.Modules, module) }

// Validate returns a *field.Error for the first part of the workflow that cannot be stored, whatever is on offer.
func (w Workflow) Validate() error {
	if err := CheckName(w.Name); err != nil {
		return &field.Error{Name: "name", Err: err}
	}
	if len(w.Modules) == 0 {
		return field.Errorf("modules", "turn at least one module on")
	}
	if _, err := ExpandOutput(w.Output, Macros{}); err != nil {
		return &field.Error{Name: "output", Err: err}
	}
	return field.Within("trigger", w.Trigger.Validate())
}

// TidyName returns a name as it is stored: with one plain space between its words.
func TidyName(name string) string { return strings.Join(strings.Fields(name), " ") }

// CheckName says why a workflow cannot have this name, whatever other workflows there are.
func CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return fmt.Errorf("a workflow needs a name")
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Errorf("a name has at most %d characters", maxNameLength)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("a name cannot hold line breaks or control characters")
	}
	return nil
}

// CapturesLike reports whether two workflows record the same and save it in the same place.
func (w Workflow) CapturesLike(other Workflow) bool {
	return slices.Equal(w.Modules, other.Modules) && maps.Equal(w.Options, other.Options) &&
		w.Trigger == other.Trigger && w.Output == other.Output
}

// Equal reports whether two workflows have the same contents, wherever they are stored.
func (w Workflow) Equal(other Workflow) bool {
	return w.ID == other.ID && w.Name == other.Name && w.Description == other.Description && w.CapturesLike(other)
}
