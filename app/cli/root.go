// Package cli holds the commands, one file each. A command parses its flags, calls the code that the panel calls,
// and prints the result.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tracedeck/app"
)

// exitFailure is the status of any command but record that could not do its job.
const exitFailure = 2

// exitError ends the process with a status of the command's choosing, after printing err unless it is nil.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// Root returns the tree of all commands.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "tracedeck",
		Short: "Profile GPU and CPU programs",
		Long: "Tracedeck profiles GPU and CPU programs. " +
			"Start with \"tracedeck sample\" or \"tracedeck record -- PROGRAM\".",
		Version:       app.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newAnalyze(),
		newApplication(),
		newBuffers(),
		newCaptures(),
		newCompare(),
		newCounters(),
		newCtl(),
		newDebug(),
		newDoctor(),
		newEnv(),
		newExport(),
		newFetch(),
		newHeader(),
		newHost(),
		newImport(),
		newManual(),
		newMemory(),
		newMerge(),
		newOpen(),
		newProcesses(),
		newQuery(),
		newRecord(),
		newRecover(),
		newReplay(),
		newReport(),
		newSample(),
		newSensors(),
		newServe(),
		newSettings(),
		newWatch(),
		newWorkflow(),
	)
	return root
}

// Main runs the command that the process's arguments name and returns its exit status.
func Main() int {
	err := Root().Execute()
	if err == nil {
		return 0
	}
	exit := exitError{exitFailure, err}
	errors.As(err, &exit)
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "tracedeck:", exit.err)
	}
	return exit.status
}
