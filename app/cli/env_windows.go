package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"tracedeck/app"
)

func newEnv() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env [PROGRAM [ARG...]]",
		Short: "Start a shell or an IDE whose programs have a dormant agent",
		Long: `Start a command prompt, or the program named, with a dormant agent in it and in all that it
starts, so that "watch", "record --pid" and the panel can capture them. It exits with the
program's status.`,
		Example: `  tracedeck env
  tracedeck env powershell
  tracedeck env devenv lab.sln`,
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = []string{cmp.Or(os.Getenv("ComSpec"), "cmd")}
				note(cmd, `programs started from this prompt have a dormant agent; "exit" leaves it`)
			}
			catchSignals() // Ctrl+C is for the program
			process, err := a.StartDormant(args)
			if err != nil {
				return recordFailure(err)
			}
			<-process.Done
			if process.Exit.Status() != 0 {
				return exitError{status: process.Exit.Status()}
			}
			return nil
		}),
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}
