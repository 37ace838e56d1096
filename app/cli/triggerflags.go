package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tracedeck/workflows"
)

// addTriggerFlags gives a command one flag for each part of a trigger.
func addTriggerFlags(cmd *cobra.Command) {
	for _, f := range workflows.TriggerFields {
		if f.Switch {
			cmd.Flags().Bool(f.Name, false, f.Help)
		} else {
			cmd.Flags().String(f.Name, "", f.Help)
		}
	}
}

// applyTriggerFlags overrides the parts of a trigger whose flags were given. An empty value clears its part.
func applyTriggerFlags(cmd *cobra.Command, trigger *workflows.Trigger) error {
	for _, f := range workflows.TriggerFields {
		if flag := cmd.Flags().Lookup(f.Name); flag.Changed {
			if err := f.Set(trigger, flag.Value.String()); err != nil {
				return fmt.Errorf("--%w", err)
			}
		}
	}
	if err := trigger.Validate(); err != nil {
		return fmt.Errorf("--%w", err)
	}
	return nil
}
