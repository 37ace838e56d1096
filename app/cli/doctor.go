package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/capture/sources/source"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check drivers, devices, permissions and disks, and take a test capture",
		Args:  namedArgs(),
	}
	format := addFormatFlag(cmd)
	bugReport := cmd.Flags().Bool("bug-report", false, "print Markdown to paste into a bug report, with the end of the log")
	strict := cmd.Flags().Bool("strict", false, "exit with status 2 if a check fails")
	cmd.MarkFlagsMutuallyExclusive("format", "bug-report")
	cmd.RunE = withMachine(func(a *app.App, m machine.Machine, cmd *cobra.Command, _ []string) error {
		report, err := m.Doctor(cmd.Context(), nil)
		if err != nil {
			return err
		}
		if *bugReport {
			_, err = fmt.Fprint(cmd.OutOrStdout(), report.BugReport(a))
		} else {
			err = report.Write(cmd.OutOrStdout(), *format)
		}
		if err == nil && *strict && report.Count(source.Failed) > 0 {
			return errors.New(report.Verdict())
		}
		return err
	})
	return addHostFlag(cmd)
}
