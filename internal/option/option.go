// Package option says what a workflow can choose: modules, and their options. A source declares each once, and its
// flag, its key in a workflow's file, its field in the panel and its way to the agent all follow from that.
package option

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tracedeck/internal/field"
)

// Module is one kind of data that a workflow can turn on.
type Module struct {
	Name, Label, Help string
	// Flag is the help of a switch, named after the module, that turns it on or off. Without it there is none.
	Flag string
	// Workflow names the built-in workflow that adds the module to profiling, if there is one, and Purpose describes it.
	Workflow, Purpose string
	// Distorts is set for a module that would spoil the others' times. The All workflow leaves it out.
	Distorts bool
	// Samples is set for a module that can fill a capture without an agent in the program.
	Samples bool
	// Bits are set in the agent's plan while the module is on.
	Bits uint32

	// These two are filled in from the list of sources.
	Options     []Option
	Unavailable string // why this system lacks the module, as in "unavailable on Windows: it needs..."
}

// Description is the module's help, and the reason if this system lacks it.
func (m Module) Description() string {
	if m.Unavailable != "" {
		return m.Help + ". It is " + m.Unavailable
	}
	return m.Help
}

// Option is a module's setting. It is a switch if its default is "true" or "false", one of Choices if there are
// any, a whole number from Min to Max if Max is set, a number of bytes if Size is set, and otherwise any text.
type Option struct {
	Name        string // starts with the module's name, as in "cpu.frequency"
	Label, Help string
	Default     string
	Choices     []string
	Min, Max    uint64
	Size        bool
	// Folders is set for a list of folders, written as PATH is. Its flag takes one, and can be repeated.
	Folders bool

	// Flag is the flag's name, where the end of Name would not do. Value is what the help calls its value, as in "HZ".
	Flag, Value string
	// FromFlag turns what follows the flag into the option's value. It may be nil.
	FromFlag func(text string) (string, error)
	// Implies names a switch that the flag turns on too.
	Implies string

	// Bits carry the option to the agent, in its plan. A switch sets them all. A choice puts its number there,
	// counted from 1.
	Bits uint32
}

// Values holds the options that differ from their defaults, by name.
type Values map[string]string

// Module returns the name of the option's module.
func (o Option) Module() string {
	module, _, _ := strings.Cut(o.Name, ".")
	return module
}

// FlagName returns the name of the flag that overrides the option.
func (o Option) FlagName() string {
	return cmp.Or(o.Flag, strings.TrimPrefix(o.Name, o.Module()+"."))
}

// IsSwitch reports whether the option is either "true" or "false".
func (o Option) IsSwitch() bool { return o.Default == "true" || o.Default == "false" }

// Parse checks a value and returns it as it is stored. Empty text gives the default.
func (o Option) Parse(text string) (string, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return o.Default, nil
	case o.IsSwitch():
		on, err := field.ParseSwitch(text)
		return strconv.FormatBool(on), err
	case len(o.Choices) > 0:
		return field.ParseChoice(text, o.Choices)
	case o.Size:
		if n, err := field.ParseSize(text); err != nil || n == 0 {
			return "", fmt.Errorf("%q is not a size such as 256MB or 2GB", text)
		}
		return strings.TrimSpace(text), nil
	case o.Max > 0:
		n, err := field.ParseCount(text)
		if err != nil || n < o.Min || n > o.Max {
			return "", fmt.Errorf("%q is not a whole number from %d to %d", text, o.Min, o.Max)
		}
		return strconv.FormatUint(n, 10), nil
	}
	return text, nil
}

// Text returns an option's value, or its default.
func (v Values) Text(o Option) string {
	if value, ok := v[o.Name]; ok {
		return value
	}
	return o.Default
}

// On returns the value of a switch.
func (v Values) On(o Option) bool { return v.Text(o) == "true" }

// Int returns the value of a whole number.
func (v Values) Int(o Option) int {
	n, _ := strconv.Atoi(v.Text(o)) // Parse has checked it
	return n
}

// Bytes returns the value of a size.
func (v Values) Bytes(o Option) int64 {
	n, _ := field.ParseSize(v.Text(o)) // Parse has checked it
	return n
}

// Folders returns the value of a list of folders.
func (v Values) Folders(o Option) []string { return filepath.SplitList(v.Text(o)) }

// Bits returns what an option's value sets in the agent's plan.
func (v Values) Bits(o Option) uint32 {
	if v.On(o) {
		return o.Bits
	}
	lowestBit := o.Bits & -o.Bits
	return lowestBit * uint32(slices.Index(o.Choices, v.Text(o))+1)
}
