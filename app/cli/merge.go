package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/analysis/merge"
	"tracedeck/capture/trace"
	"tracedeck/internal/field"
)

func newMerge() *cobra.Command {
	var job merge.Job
	cmd := &cobra.Command{
		Use:   "merge FILE... -o OUT.tdk",
		Short: "Join the captures of several ranks or machines into one",
		Long: `Join captures into one, on one time axis, with lanes by host and rank. Captures from one
machine line up exactly. Others are lined up by the time of day, and merge says how well.`,
		Example: `  mpirun -n 4 tracedeck record -o 'run.{rank}.tdk' -- ./solver
  tracedeck merge run.*.tdk -o job.tdk`,
	}
	cmd.Flags().StringVarP(&job.Output, "output", "o", "", "save the capture as `FILE`")
	align := cmd.Flags().String("align", "clock", "line the captures up by `WHAT`: clock, or start to begin each at time 0")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, inputs []string) error {
		if len(inputs) == 0 || job.Output == "" {
			return errors.New("name the captures to join and the one to write: tracedeck " + cmd.Use)
		}
		by, err := field.ParseChoice(*align, []string{"clock", "start"})
		if err != nil {
			return fmt.Errorf("--align: %w", err)
		}
		err = runLong(cmd, "Merging", func(ctx context.Context, progress func(float64)) error {
			job.Inputs = inputs
			job.FromStart = by == "start"
			job.Progress = progress
			return a.Merge(ctx, job)
		})
		if err == nil {
			err = describeImport(cmd, job.Output)
		}
		if err != nil {
			return err
		}
		t, err := trace.Open(job.Output)
		if err != nil {
			return err
		}
		note(cmd, "%s", t.Meta(trace.MetaAlignment))
		return t.Close()
	})
	return cmd
}
