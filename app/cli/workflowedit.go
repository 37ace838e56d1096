package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/internal/tomlfile"
	"tracedeck/workflows"
)

func addWorkflowFlags(cmd *cobra.Command) {
	var options []string
	for _, o := range app.Offer.Options() {
		options = append(options, fmt.Sprintf("\n  %s=%s  %s", o.Name, o.Default, o.Help))
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.String("description", "", "`TEXT` that says what the workflow is for")
	flags.StringSlice("modules", nil, "the `LIST` of modules that are on, from: "+strings.Join(app.Offer.ModuleNames(), ", "))
	flags.StringArray("option", nil, "set a module's option, as `NAME=VALUE`"+strings.Join(options, ""))
	flags.StringP("output", "o", "", "the `PATH` of a folder or a .tdk file, with "+workflows.MacroHelp)
	addTriggerFlags(cmd)
}

// applyWorkflowFlags changes only the parts whose flags were given.
func applyWorkflowFlags(cmd *cobra.Command, w *workflows.Workflow) error {
	flags := cmd.Flags()
	for name, part := range map[string]*string{"name": &w.Name, "description": &w.Description, "output": &w.Output} {
		if flags.Changed(name) {
			*part = flags.Lookup(name).Value.String()
		}
	}
	if modules, _ := flags.GetStringSlice("modules"); flags.Changed("modules") {
		if err := app.Offer.SetModules(w, modules); err != nil {
			return fmt.Errorf("--%w", err)
		}
	}
	options, _ := flags.GetStringArray("option")
	for _, option := range options {
		name, value, ok := strings.Cut(option, "=")
		if !ok {
			return fmt.Errorf("--option: %q is not of the form NAME=VALUE", option)
		}
		if err := app.Offer.SetOption(w, name, value); err != nil {
			return fmt.Errorf("--option %w", err)
		}
	}
	return applyTriggerFlags(cmd, &w.Trigger)
}

func newWorkflowNew() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new NAME",
		Short:   "Make a workflow",
		Args:    namedArgs("NAME"),
		Example: "  tracedeck workflow new \"Warm kernels\" --dispatches 10:100 -o '~/lab/{app}'",
	}
	from := cmd.Flags().String("from", "", "start from a copy of this `WORKFLOW`")
	addWorkflowFlags(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) (err error) {
		w := workflows.Workflow{Modules: workflows.Default().Modules}
		if *from != "" {
			w, err = a.Store.Workflow(*from)
			if err != nil {
				return err
			}
		}
		w.Name = args[0]
		if err := applyWorkflowFlags(cmd, &w); err != nil {
			return err
		}
		w, err = a.Store.AddWorkflow(w)
		if err == nil {
			say(cmd, "%s: %s", w.Name, w.Trigger.Sentence())
		}
		return err
	})
	return cmd
}

func newWorkflowEdit() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit NAME",
		Short:   "Change a workflow by flags or, without any, in your text editor",
		Args:    namedArgs("NAME"),
		Example: "  tracedeck workflow edit lab --kernel '^gemm' --dispatches=    # an empty value clears a part",
	}
	cmd.Flags().String("name", "", "rename the workflow to `NEW_NAME`")
	addWorkflowFlags(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) (err error) {
		var w workflows.Workflow
		if cmd.Flags().NFlag() == 0 {
			w, err = editAsText(a, args[0])
		} else {
			w, err = a.Store.EditWorkflow(args[0], func(w *workflows.Workflow) error { return applyWorkflowFlags(cmd, w) })
		}
		if err == nil {
			say(cmd, "%s: %s", w.Name, w.Trigger.Sentence())
		}
		return err
	})
	return cmd
}

// editAsText lets the user's editor change a draft, so that the stored file is never half edited. A draft that
// cannot be stored is kept.
func editAsText(a *app.App, name string) (workflows.Workflow, error) {
	before, err := a.Store.Workflow(name)
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	switch {
	case err != nil:
		return before, err
	case before.BuiltIn:
		return a.Store.EditWorkflow(name, nil) // for its refusal
	case strings.TrimSpace(editor) == "":
		return before, fmt.Errorf("give the changes as flags, set EDITOR, or edit %s", before.File)
	}
	dir, err := os.MkdirTemp("", "tracedeck-draft-")
	if err != nil {
		return before, err
	}
	draft := filepath.Join(dir, filepath.Base(before.File))
	w, err := editDraft(editor, draft, before)
	if err == nil {
		w, err = a.Store.EditWorkflow(before.ID.String(), func(stored *workflows.Workflow) error {
			if !stored.Equal(before) {
				return errors.New("the workflow was changed elsewhere meanwhile")
			}
			*stored = w
			return nil
		})
	}
	if err != nil {
		return w, fmt.Errorf("%w\nnothing was changed; your text is in %s", err, draft)
	}
	os.RemoveAll(dir) // the edit is stored, even if the editor still holds its draft
	return w, nil
}

func editDraft(editor, draft string, w workflows.Workflow) (workflows.Workflow, error) {
	if err := w.Export(draft); err != nil {
		return w, err
	}
	run, err := editorCommand(editor, draft)
	if err != nil {
		return w, fmt.Errorf("%s: %w", editor, err)
	}
	run.Stdin, run.Stdout, run.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := run.Run(); err != nil {
		return w, fmt.Errorf("%s: %w", editor, err)
	}
	source, err := tomlfile.Read(draft)
	if err != nil {
		return w, err
	}
	return app.Offer.Parse(source)
}
