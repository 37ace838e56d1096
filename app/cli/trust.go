package cli

import (
	"github.com/spf13/cobra"
)

// accept asks whether to go on in spite of a caution from app.Caution, if there is one.
func accept(cmd *cobra.Command, caution, question string) error {
	if caution == "" {
		return nil
	}
	return confirm(cmd, caution+" "+question)
}
