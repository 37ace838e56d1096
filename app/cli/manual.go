package cli

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"tracedeck/app"
)

func newManual() *cobra.Command {
	return &cobra.Command{
		Use:   "manual DIR",
		Short: "Write a man page for each command", Hidden: true, Args: namedArgs("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			cmd.Root().DisableAutoGenTag = true
			return doc.GenManTree(cmd.Root(),
				&doc.GenManHeader{Section: "1", Source: "Tracedeck " + app.Version, Manual: "Tracedeck manual"}, args[0])
		},
	}
}
