package cli

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/internal/tabular"
	"tracedeck/internal/words"
	"tracedeck/workflows"
)

func newWorkflow() *cobra.Command {
	return listingGroup("workflow", "List, make and share workflows: what to record, when, and where to save it", newWorkflowList,
		newWorkflowShow(), newWorkflowNew(), newWorkflowEdit(), newWorkflowRename(), newWorkflowDuplicate(),
		newWorkflowDelete(), newWorkflowImport(), newWorkflowExport())
}

func newWorkflowList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the workflows", Args: namedArgs()}
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
		list, problems := a.Store.Workflows()
		warnSkipped(cmd, problems...)
		table := tabular.Table{Columns: []tabular.Column{
			{Key: "name", Title: "Workflow"},
			{Key: "id", Hidden: true},
			{Key: "built_in", Title: "Built in"},
			{Key: "modules", Title: "Modules"},
			{Key: "output", Title: "Output", Sparse: true},
			{Key: "flags", Hidden: true},
			{Key: "trigger", Title: "Trigger"},
			{Key: "file", Hidden: true},
		}}
		for _, w := range list {
			table.Add(tabular.String(w.Name), tabular.String(w.ID.String()),
				switchCell(w.BuiltIn, *format), tabular.String(strings.Join(w.Modules, ",")),
				tabular.String(w.Output), tabular.String(words.Join(w.Trigger.Flags(workflows.Trigger{})...)),
				tabular.String(w.Trigger.Sentence()), tabular.String(w.File))
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

// switchCell is "yes" or nothing for people, and 1 or 0 for programs.
func switchCell(on bool, format tabular.Format) tabular.Cell {
	switch {
	case format == tabular.Text && on:
		return tabular.String("yes")
	case format == tabular.Text:
		return tabular.Cell{}
	case on:
		return tabular.Int(1)
	}
	return tabular.Int(0)
}

func newWorkflowShow() *cobra.Command {
	return &cobra.Command{
		Use:   "show NAME",
		Short: "Print a workflow as TOML, under what it captures and its command line",
		Args:  namedArgs("NAME"),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			w, err := a.Store.Workflow(args[0])
			if err != nil {
				return err
			}
			text, err := w.TOML()
			if err == nil {
				say(cmd, "# %s\n# %s\n%s", w.Trigger.Sentence(), app.Offer.CommandLine(w), bytes.TrimSpace(text))
			}
			return err
		}),
	}
}

func newWorkflowRename() *cobra.Command {
	return &cobra.Command{
		Use:   "rename NAME NEW_NAME",
		Short: "Rename a workflow; its bindings stay",
		Args:  namedArgs("NAME", "NEW_NAME"),
		RunE: withApp(func(a *app.App, _ *cobra.Command, args []string) error {
			_, err := a.Store.EditWorkflow(args[0], func(w *workflows.Workflow) error {
				w.Name = args[1]
				return nil
			})
			return err
		}),
	}
}

func newWorkflowDuplicate() *cobra.Command {
	return &cobra.Command{
		Use:   "duplicate NAME NEW_NAME",
		Short: "Copy a workflow, built in or not",
		Args:  namedArgs("NAME", "NEW_NAME"),
		RunE: withApp(func(a *app.App, _ *cobra.Command, args []string) error {
			w, err := a.Store.Workflow(args[0])
			if err == nil {
				w.Name = args[1]
				_, err = a.Store.AddWorkflow(w)
			}
			return err
		}),
	}
}

func newWorkflowDelete() *cobra.Command {
	return addYesFlag(&cobra.Command{
		Use:   "delete NAME",
		Short: "Delete a workflow, asking first if it is bound",
		Args:  namedArgs("NAME"),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			err := a.Store.DeleteWorkflow(args[0], false)
			if _, bound := errors.AsType[*workflows.BoundError](err); !bound {
				return err
			}
			question := fmt.Sprintf("%v, which would go back to %s. Delete it?", err, workflows.Default().Name)
			if err := confirm(cmd, question); err != nil {
				return err
			}
			return a.Store.DeleteWorkflow(args[0], true)
		}),
	})
}

func newWorkflowImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Import workflows from TOML files, or from Radeon Developer Panel's settings.ini",
		Args:  leadingArgs("FILE"),
	}
	replace := cmd.Flags().Bool("replace", false, "overwrite your own version of a workflow, binding or setting")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) (failures error) {
		for _, path := range args {
			report, err := a.ImportWorkflows(path, *replace)
			fmt.Fprint(cmd.OutOrStdout(), report)
			if errors.Is(err, workflows.ErrDiffers) {
				err = fmt.Errorf("%s: %w; pass --replace to overwrite it", path, err)
			}
			failures = errors.Join(failures, err)
		}
		return failures
	})
	return cmd
}

func newWorkflowExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export NAME", Short: "Write a workflow as a TOML file to share", Args: namedArgs("NAME")}
	output := cmd.Flags().StringP("output", "o", "", "write to `FILE` and not to standard output")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		w, err := a.Store.Workflow(args[0])
		if err != nil {
			return err
		}
		if *output != "" && *output != "-" {
			return w.Export(*output)
		}
		text, err := w.TOML()
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	})
	return cmd
}
