package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracedeck/app"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/field"
	"tracedeck/internal/option"
	"tracedeck/internal/units"
	"tracedeck/workflows"
)

// addCaptureFlags gives a command the flags that choose a workflow and override it.
func addCaptureFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringP("workflow", "w", "", "use the workflow `NAME` (default: the program's binding, or Profiling)")
	addTriggerFlags(cmd)
	for _, module := range app.Offer.Modules {
		if module.Flag != "" {
			flags.Bool(module.Name, false, module.Flag)
		}
		for _, o := range module.Options {
			addOptionFlag(flags, o)
		}
	}
}

func addOptionFlag(flags *pflag.FlagSet, o option.Option) {
	help := strings.ToLower(o.Help[:1]) + o.Help[1:]
	value := "`" + cmp.Or(o.Value, "VALUE") + "`"
	switch {
	case o.IsSwitch():
		flags.Bool(o.FlagName(), o.Default == "true", help)
	case o.Folders:
		flags.StringArray(o.FlagName(), nil, help+"; "+value+" can be repeated")
	case o.Choices != nil:
		flags.String(o.FlagName(), o.Default, help+"; "+value+" is "+units.Either(o.Choices))
	case o.Max > 0:
		flags.String(o.FlagName(), o.Default, fmt.Sprintf("%s; %s is from %d to %d", help, value, o.Min, o.Max))
	default:
		flags.String(o.FlagName(), o.Default, value+": "+help)
	}
}

func applyCaptureFlags(a *app.App, cmd *cobra.Command, request *app.Request) (err error) {
	flags := cmd.Flags()
	w := &request.Workflow
	if name := flags.Lookup("workflow"); name.Changed {
		*w, err = a.Store.Workflow(name.Value.String())
		if err != nil {
			return err
		}
	}
	for _, module := range app.Offer.Modules {
		if err := applyModuleFlags(flags, module, w); err != nil {
			return err
		}
	}
	if counters := source.CountersOption.FlagName(); flags.Changed(counters) && hostOf(cmd) == "" {
		if err := a.CheckCounters(cmd.Context(), *w); err != nil {
			return fmt.Errorf("--%s: %w", counters, err)
		}
	}
	return applyTriggerFlags(cmd, &w.Trigger)
}

func applyModuleFlags(flags *pflag.FlagSet, module option.Module, w *workflows.Workflow) error {
	given := slices.DeleteFunc(slices.Clone(module.Options), func(o option.Option) bool { return !flags.Changed(o.FlagName()) })
	for _, o := range given {
		if o.Implies != "" {
			_ = app.Offer.SetOption(w, o.Implies, "true") // it is a switch, whose own flag comes next
		}
	}
	for _, o := range given {
		text, err := flagText(flags, o)
		if err == nil {
			err = field.Cause(app.Offer.SetOption(w, o.Name, text))
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", o.FlagName(), err)
		}
		if asksFor(module, text) {
			app.Offer.Turn(w, module.Name, true)
		}
	}
	if module.Flag != "" && flags.Changed(module.Name) {
		on, _ := flags.GetBool(module.Name) // it is a switch
		app.Offer.Turn(w, module.Name, on)
	}
	return nil
}

// asksFor reports whether giving one of a module's options this value turns the module on. Profiling's options hold
// under every workflow, so they need not.
func asksFor(module option.Module, value string) bool {
	if module.Name == workflows.ModuleProfiling {
		return false
	}
	hasOwnSwitch := module.Flag != ""
	return !hasOwnSwitch || value != "false"
}

// flagText returns the value that an option's flag gives it.
func flagText(flags *pflag.FlagSet, o option.Option) (string, error) {
	if o.Folders {
		folders, err := flags.GetStringArray(o.FlagName())
		return strings.Join(folders, string(filepath.ListSeparator)), err
	}
	text := flags.Lookup(o.FlagName()).Value.String()
	if o.FromFlag != nil {
		return o.FromFlag(text)
	}
	return text, nil
}
