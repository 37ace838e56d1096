package cli

import (
	"github.com/spf13/cobra"

	"tracedeck/app"
)

func newOpen() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open FILE",
		Short: "Open a capture in the panel, or in the external viewer for its type",
		Long: "Open a capture in the panel, or in the external viewer that the settings give its type.\n" +
			"AMD's .rgp, .rmv, .rra and .rgd files go to their viewers. " +
			"FILE is a path, or the file name of a capture in the library.",
		Args: namedArgs("FILE"),
	}
	inPanel := cmd.Flags().Bool("panel", false, "use the panel even if an external viewer is set")
	cmd.RunE = withCapture(func(a *app.App, _ *cobra.Command, path string, _ []string) error {
		if *inPanel {
			return a.ViewInPanel(path)
		}
		return a.View(path)
	})
	return cmd
}
