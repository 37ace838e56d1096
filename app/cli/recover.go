package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/engine"
	"tracedeck/internal/tabular"
	"tracedeck/settings"
)

func newRecover() *cobra.Command {
	var output string
	var list, discard bool
	cmd := &cobra.Command{
		Use:   "recover [SPOOL...]",
		Short: "Save the captures whose recorder was interrupted",
		Long: `Turn the spools that killed recorders left behind into captures, each saved where it
was meant to be. Without arguments, all are. A program that still runs is disarmed.`,
	}
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		leftovers, err := chooseLeftovers(a, cmd, args)
		switch {
		case err != nil:
			return err
		case list:
			return leftoversTable(leftovers).Write(cmd.OutOrStdout(), *format)
		case len(leftovers) == 0:
			note(cmd, "there is nothing to recover")
		case output != "" && len(leftovers) > 1:
			return fmt.Errorf("-o names one file, and there are %d spools: choose one from \"tracedeck recover --list\"",
				len(leftovers))
		case output != "":
			output = settings.Absolute(output)
		}
		for _, left := range leftovers {
			if discard {
				err = errors.Join(err, left.Discard())
			} else if result := a.Recover(left, output); result.Err != nil {
				err = errors.Join(err, result.Err)
			} else {
				defer a.Hold(result.Path)()
				printResult(cmd, result)
				fmt.Fprintln(cmd.OutOrStdout(), result.Path)
			}
		}
		return err
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", "save as `FILE`")
	cmd.Flags().BoolVar(&list, "list", false, "only list the spools")
	cmd.Flags().BoolVar(&discard, "discard", false, "delete the spools without saving them")
	cmd.MarkFlagsMutuallyExclusive("output", "list", "discard")
	return cmd
}

func chooseLeftovers(a *app.App, cmd *cobra.Command, names []string) ([]engine.Leftover, error) {
	all, err := a.Leftovers()
	if err != nil && all == nil {
		return nil, err
	} else if err != nil {
		note(cmd, "%v", err)
	}
	if len(names) == 0 {
		return all, nil
	}
	var chosen []engine.Leftover
	for _, name := range names {
		at := slices.IndexFunc(all, func(l engine.Leftover) bool { return filepath.Base(l.Dir) == filepath.Base(name) })
		if at < 0 {
			return nil, fmt.Errorf("%s is not a spool that was left behind; \"tracedeck recover --list\" shows those", name)
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

func leftoversTable(leftovers []engine.Leftover) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "spool", Title: "Spool"}, {Key: "application", Title: "Application"}, {Key: "started", Title: "Started"},
		{Key: "bytes", Title: "Size", Kind: tabular.Bytes}, {Key: "output", Title: "To be saved as"},
	}}
	for _, l := range leftovers {
		table.Add(tabular.String(filepath.Base(l.Dir)), tabular.String(l.Name), tabular.String(l.Started.Format(time.RFC3339)),
			tabular.Int(l.Bytes), tabular.String(l.Output))
	}
	return table
}
