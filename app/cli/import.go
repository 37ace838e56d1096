package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/analysis"
	"tracedeck/capture/formats"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

func newImport() *cobra.Command {
	long := "Turn other tools' files, or the files in a run's folder, into one capture. The kind of each is told from its\n" +
		"content. The other commands also take such a file as it is.\n\nKinds:"
	for _, importer := range formats.Importers {
		long += "\n  " + importer.Title
	}
	cmd := &cobra.Command{
		Use:     "import FILE... -o OUT.tdk",
		Short:   "Make a capture from other tools' files",
		Long:    long,
		Example: "  tracedeck import trace.json.gz -o step.tdk\n  tracedeck import rocprofv3-output/ -o run.tdk",
	}
	output := cmd.Flags().StringP("output", "o", "", "save the capture as `FILE`")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, inputs []string) error {
		if len(inputs) == 0 || *output == "" {
			return errors.New("name what to read and the capture to write: tracedeck " + cmd.Use)
		}
		err := runLong(cmd, "Importing", func(ctx context.Context, progress func(float64)) error {
			return a.Import(ctx, inputs, *output, progress)
		})
		if err != nil {
			return err
		}
		return describeImport(cmd, *output)
	})
	return cmd
}

// describeImport says what a new capture holds, and what was wrong with the files that it came from.
func describeImport(cmd *cobra.Command, path string) error {
	t, err := trace.Open(path)
	if err != nil {
		return err
	}
	defer t.Close()
	facts, factsErr := analysis.ReadFacts(t)
	dispatches, dispatchErr := trace.Dispatches.Count(t)
	calls, callErr := trace.Calls.Count(t)
	if err := errors.Join(factsErr, dispatchErr, callErr); err != nil {
		return err
	}
	held := units.Counted(dispatches, "dispatch", "dispatches") + ", " + units.Counted(calls, "call", "calls")
	if samples := t.MetaInt(trace.MetaCPUSamples); samples > 0 {
		held += ", " + units.Counted(samples, "sample", "samples")
	}
	note(cmd, "saved %s (%s)", path, held)
	for _, remark := range append(facts.Notices, facts.EmptyReason) {
		if remark != "" {
			note(cmd, "%s", remark)
		}
	}
	return nil
}
