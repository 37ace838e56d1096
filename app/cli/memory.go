package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

func newMemory() *cobra.Command {
	var at, since, save string
	cmd := &cobra.Command{
		Use:   "memory FILE",
		Short: "List what was allocated at a moment, or between two",
		Long: `List the allocations of a Memory Trace that were live at a moment, the largest first.
A MOMENT is start, peak, end, a snapshot's name, or a time from the capture's start.`,
		Example: `  tracedeck memory lab.tdk --at 1.5s --save loaded
  tracedeck memory lab.tdk --since loaded --at end`,
		Args: namedArgs("FILE"),
	}
	format := addFormatFlag(cmd)
	cmd.Flags().StringVar(&at, "at", "peak", "the `MOMENT` to look at")
	cmd.Flags().StringVar(&since, "since", "", "list only what was added and removed since this `MOMENT`")
	cmd.Flags().StringVar(&save, "save", "", "store the moment in the capture as the snapshot `NAME`")
	cmd.MarkFlagsMutuallyExclusive("since", "save")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		t, err := openCapture(cmd, args[0])
		if err != nil {
			return err
		}
		defer t.Close()
		m, err := memory.Load(t)
		if err != nil {
			return err
		}
		if len(m.Items) == 0 {
			return fmt.Errorf("%s has no allocations: record with -w \"Memory Trace\"", args[0])
		}
		atNS, err := m.Moment(at)
		sinceNS := trace.Null
		if err == nil && since != "" {
			sinceNS, err = m.Moment(since)
		}
		switch {
		case err != nil:
		case !cmd.Flags().Changed("save"):
			err = report.Resources(m, sinceNS, atNS).Write(cmd.OutOrStdout(), *format)
		case t.Path() != args[0]:
			err = fmt.Errorf("%s is not a capture, so it cannot keep a snapshot; \"tracedeck import\" makes one of it", args[0])
		default:
			err = a.AddSnapshot(t.Path(), save, atNS)
			if err == nil {
				say(cmd, "saved the snapshot %q: %s in use at %s", save, units.Bytes(m.Total.At(atNS)), units.Duration(atNS))
			}
		}
		return err
	})
	return cmd
}
