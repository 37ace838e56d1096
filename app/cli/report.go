package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tracedeck/capture/analysis"
	"tracedeck/capture/report"
	"tracedeck/internal/units"
)

func newReport() *cobra.Command {
	long := "Print a capture's summary, or one of its views in full.\n\nViews:"
	for _, view := range report.Views() {
		long += fmt.Sprintf("\n  %-12s%s", view.Name, view.About)
	}
	cmd := &cobra.Command{
		Use:     "report FILE",
		Short:   "Print a capture's summary, statistics or findings",
		Long:    long,
		Example: "  tracedeck report saxpy.tdk\n  tracedeck report saxpy.tdk --view kernels --format csv",
		Args:    namedArgs("FILE"),
	}
	name := cmd.Flags().String("view", "summary", "the `VIEW` to print")
	from := cmd.Flags().Duration("from", 0, "report on the range that starts at `TIME`")
	to := cmd.Flags().Duration("to", 0, "report on the range that ends at `TIME`")
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		view, err := report.Find(*name)
		if err != nil {
			return err
		}
		t, err := openCapture(cmd, args[0])
		if err != nil {
			return err
		}
		defer t.Close()
		if !cmd.Flags().Changed("from") && !cmd.Flags().Changed("to") {
			return view.Write(cmd.OutOrStdout(), t, *format)
		}
		whole, err := analysis.Summarize(t)
		if err != nil {
			return err
		}
		endNS := max(whole.WallNS, whole.LastNS, 0)
		if cmd.Flags().Changed("to") {
			endNS = min(endNS, int64(*to))
		}
		if *from < 0 || endNS <= int64(*from) {
			return fmt.Errorf("--from must be earlier than --to, and within the capture's %s", units.Duration(whole.WallNS))
		}
		return view.WriteBetween(cmd.Context(), cmd.OutOrStdout(), t, int64(*from), endNS, *format)
	}
	return cmd
}

// namedArgs requires exactly the named arguments, and says which is missing.
func namedArgs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing; usage: %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("%q is one argument too many; usage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}
