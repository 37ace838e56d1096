package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
)

// withApp makes the body of a command that works on the user's stored data.
func withApp(run func(a *app.App, cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a := app.Open()
		defer a.Close()
		a.OnNotice(func(text string) { note(cmd, "%s", text) })
		return run(a, cmd, args)
	}
}

// listingGroup returns a command that holds others and, on its own, does what its "list" does.
func listingGroup(use, short string, newList func() *cobra.Command, others ...*cobra.Command) *cobra.Command {
	group := newList()
	group.Use = use
	group.Short = short
	group.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%q is not a command; \"%s --help\" lists them", args[0], cmd.CommandPath())
		}
		return nil
	}
	group.AddCommand(append(others, newList())...)
	return group
}

// leadingArgs requires the named arguments and allows more.
func leadingArgs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return namedArgs(names...)(cmd, args[:min(len(args), len(names))])
	}
}

// warnSkipped names the stored files that did not load, which never stop a command.
func warnSkipped(cmd *cobra.Command, problems ...error) {
	for _, problem := range problems {
		if problem != nil {
			cmd.PrintErrln("tracedeck: warning:", problem)
		}
	}
}

// addYesFlag gives a command the means to skip confirm's question.
func addYesFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolP("yes", "y", false, "go ahead without asking")
	return cmd
}

// confirm asks before something that cannot be undone. Without a terminal it reads nothing, so that it never takes
// a script's input, and only --yes goes ahead.
func confirm(cmd *cobra.Command, question string) error {
	if yes, _ := cmd.Flags().GetBool("yes"); yes {
		return nil
	}
	if !isTerminal(os.Stdin) {
		return fmt.Errorf("%s Pass --yes to go ahead", question)
	}
	cmd.PrintErr(question, " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return fmt.Errorf("nothing was done")
	}
	return nil
}

// say prints a line of a command's result.
func say(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.OutOrStdout(), format+"\n", args...)
}
