package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/internal/field"
	"tracedeck/internal/tabular"
	"tracedeck/internal/words"
	"tracedeck/workflows"
)

func newApplication() *cobra.Command {
	group := listingGroup("app", "List programs, how they are launched, and the workflow bound to each", newApplicationList,
		newApplicationAdd(), newApplicationEdit(), newApplicationBind(), newApplicationRemove())
	group.Long = group.Short + ".\n\nEach script of an interpreter has its own entry, for which the script stands as PROGRAM."
	for _, cmd := range group.Commands() {
		addHostFlag(cmd)
	}
	return addHostFlag(group)
}

func newApplicationList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the applications", Args: namedArgs()}
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
		entries, problems := storeOf(a, cmd).Applications()
		warnSkipped(cmd, problems...)
		table := tabular.Table{Columns: []tabular.Column{
			{Key: "name", Title: "Application"},
			{Key: "workflow", Title: "Workflow"},
			{Key: "program", Title: "Program"},
			{Key: "args", Title: "Arguments", Sparse: true},
			{Key: "cwd", Title: "Folder", Sparse: true},
			{Key: "env", Title: "Environment", Sparse: true},
			{Key: "cpus", Title: "CPUs", Sparse: true},
			{Key: "apis", Title: "APIs", Sparse: true},
		}}
		for _, entry := range entries {
			w, err := a.Store.BoundWorkflow(entry)
			warnSkipped(cmd, err)
			table.Add(tabular.String(entry.Name()), tabular.String(w.Name), tabular.String(entry.Program),
				tabular.String(words.Join(entry.Args...)), tabular.String(entry.Dir), tabular.String(words.Join(entry.Env...)),
				tabular.String(entry.CPUs.String()), tabular.String(strings.Join(entry.APIs, ",")))
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

func addApplicationFlags(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringP("workflow", "w", "", "bind this `WORKFLOW`")
	flags.String("cwd", "", "launch the program in this `DIR`")
	flags.StringArray("env", nil, "add `NAME=VALUE` to the program's environment")
	flags.String("cpus", "", "run the program on this `LIST` of processors, such as 0-3,8")
	flags.StringSlice("api", nil, "capture only this `LIST` of APIs, from: "+strings.Join(app.Offer.APIs, ", "))
	return cmd
}

// applicationChange turns the flags that were given, and the arguments after the program, into an edit.
func applicationChange(a *app.App, cmd *cobra.Command, args []string) (func(*workflows.Application) error, error) {
	flags := cmd.Flags()
	var bound uuid.UUID
	if name, _ := flags.GetString("workflow"); name != "" {
		w, err := a.Store.Workflow(name)
		if err != nil {
			return nil, err
		}
		bound = w.ID
	}
	return func(entry *workflows.Application) (err error) {
		if flags.Changed("workflow") {
			entry.Workflow = bound
		}
		if len(args) > 1 || cmd.ArgsLenAtDash() == 1 {
			entry.Args = args[1:]
		}
		if flags.Changed("cwd") {
			entry.Dir, _ = flags.GetString("cwd")
		}
		if env, _ := flags.GetStringArray("env"); flags.Changed("env") {
			entry.Env = slices.DeleteFunc(env, func(variable string) bool { return variable == "" })
		}
		if apis, _ := flags.GetStringSlice("api"); flags.Changed("api") {
			entry.APIs = apis
			for _, api := range apis {
				if _, err := field.ParseChoice(api, app.Offer.APIs); err != nil {
					return fmt.Errorf("--api: %w", err)
				}
			}
		}
		if cpus, _ := flags.GetString("cpus"); flags.Changed("cpus") {
			entry.CPUs, err = workflows.ParseCPUs(cpus)
			if err != nil {
				return fmt.Errorf("--cpus: %w", err)
			}
		}
		return nil
	}, nil
}

func addApplication(a *app.App, cmd *cobra.Command, entry workflows.Application) error {
	entry, err := storeOf(a, cmd).AddApplication(entry)
	if errors.Is(err, workflows.ErrListed) {
		return fmt.Errorf("%w; \"tracedeck app edit\" changes its entry", errors.Unwrap(err))
	}
	if _, missing := os.Stat(entry.Program); err == nil && missing != nil && entry.Host == "" {
		if filepath.Base(entry.Program) == entry.Program {
			cmd.PrintErrf("tracedeck: %s is not on PATH, so its entry stands for any program of that name\n", entry.Program)
		} else {
			cmd.PrintErrf("tracedeck: warning: %s does not exist yet\n", entry.Program)
		}
	}
	return err
}

func newApplicationAdd() *cobra.Command {
	return addApplicationFlags(&cobra.Command{
		Use:     "add PROGRAM [-- ARG...]",
		Short:   "List a program",
		Args:    leadingArgs("PROGRAM"),
		Example: "  tracedeck app add ./saxpy -w \"Warm kernels\" --cpus 0-3 -- --size 1024",
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			entry := workflows.Application{Program: args[0]}
			change, err := applicationChange(a, cmd, args)
			if err == nil {
				err = change(&entry)
			}
			if err != nil {
				return err
			}
			return addApplication(a, cmd, entry)
		}),
	})
}

func newApplicationEdit() *cobra.Command {
	return addApplicationFlags(&cobra.Command{
		Use:   "edit PROGRAM [-- ARG...]",
		Short: "Change a program's entry",
		Args:  leadingArgs("PROGRAM"),
		Long: "Change a program's entry. Each flag replaces its part, " +
			"an empty value clears it, and \"--\" alone clears the arguments.",
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			change, err := applicationChange(a, cmd, args)
			if err != nil {
				return err
			}
			entry, err := storeOf(a, cmd).Application(args[0], args[1:]...)
			if err == nil {
				_, err = storeOf(a, cmd).EditApplication(entry.File, change)
			}
			return err
		}),
	})
}

func newApplicationBind() *cobra.Command {
	return &cobra.Command{
		Use:   "bind PROGRAM WORKFLOW",
		Short: "Choose the workflow for a program, listing the program if need be",
		Args:  namedArgs("PROGRAM", "WORKFLOW"),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			w, err := a.Store.Workflow(args[1])
			if err != nil {
				return err
			}
			_, err = storeOf(a, cmd).EditApplication(args[0], func(entry *workflows.Application) error {
				entry.Workflow = w.ID
				return nil
			})
			if errors.Is(err, workflows.ErrNotFound) {
				return addApplication(a, cmd, workflows.Application{Program: args[0], Workflow: w.ID})
			}
			return err
		}),
	}
}

func newApplicationRemove() *cobra.Command {
	return &cobra.Command{
		Use:   "remove PROGRAM",
		Short: "Remove a program's entry; its captures stay",
		Args:  namedArgs("PROGRAM"),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			return storeOf(a, cmd).RemoveApplication(args[0])
		}),
	}
}
