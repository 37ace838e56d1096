package cli

import (
	"context"
	"os"
	"os/signal"
	"path"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/internal/tabular"
	"tracedeck/workflows"
)

func addHostFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("host", "", "work on the machine `HOST`: a saved host, or any destination that ssh takes")
	_ = cmd.RegisterFlagCompletionFunc("host", completeHosts) // the flag exists
	return cmd
}

func completeHosts(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	a := app.Open()
	defer a.Close()
	hosts, _ := a.Store.Hosts() // then there is nothing to offer
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// hostOf returns the value of --host, or "" for this machine.
func hostOf(cmd *cobra.Command) string {
	name, _ := cmd.Flags().GetString("host") // a command without the flag works here
	return name
}

// storeOf returns the store with the applications of the command's machine.
func storeOf(a *app.App, cmd *cobra.Command) *workflows.Store { return a.Store.On(hostOf(cmd)) }

// openMachine returns the machine that --host names. An empty name, as an unset variable gives, is not this machine.
func openMachine(a *app.App, cmd *cobra.Command) (machine.Machine, error) {
	if !cmd.Flags().Changed("host") {
		return machine.Local(a), nil
	}
	remote, err := connect(a, cmd, hostOf(cmd))
	if err != nil {
		return nil, err
	}
	return remote, nil
}

func connect(a *app.App, cmd *cobra.Command, name string) (remote *machine.Remote, err error) {
	err = runLong(cmd, "Copying", func(ctx context.Context, progress func(float64)) error {
		tasks := make(chan string, 1)
		tasks <- ""
		remote, err = machine.Connect(ctx, a, name, machine.Options{Terminal: true, Progress: func(task string, share float64) {
			if last := <-tasks; task != last && last != "" { // the first step goes without saying
				note(cmd, "%s", task)
			}
			if share >= 0 {
				progress(share)
			}
			tasks <- task
		}})
		return err
	})
	return remote, err
}

// withMachine makes the body of a command that has the flag --host.
func withMachine(
	run func(a *app.App, m machine.Machine, cmd *cobra.Command, args []string) error,
) func(*cobra.Command, []string) error {
	return withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		m, err := openMachine(a, cmd)
		if err != nil {
			return err
		}
		defer m.Close()
		return run(a, m, cmd, args)
	})
}

func newHost() *cobra.Command {
	return listingGroup("host", "List and save other machines to capture on",
		newHostList, newHostSet(), newHostRemove(), newHostBrowse())
}

func newHostList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the saved hosts", Args: namedArgs()}
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
		hosts, err := a.Store.Hosts()
		if err != nil {
			return err
		}
		table := tabular.Table{Columns: []tabular.Column{
			{Key: "name", Title: "Host"},
			{Key: "destination", Title: "Destination"},
			{Key: "prefix", Title: "Prefix", Sparse: true},
		}}
		for _, h := range hosts {
			table.Add(tabular.String(h.Name), tabular.String(h.Address()), tabular.String(h.Prefix))
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

func newHostSet() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME", Aliases: []string{"edit"}, Short: "Save a host, or change a saved one", Args: namedArgs("NAME"),
		Example: `  tracedeck host add lab --destination me@gpu3
  tracedeck host add cluster --prefix 'module load cuda && srun --ntasks 1 --gpus 1'`,
	}
	destination := cmd.Flags().String("destination", "", "give ssh `[USER@]HOST` (default: the name)")
	prefix := cmd.Flags().String("prefix", "", "put the shell `TEXT` before the recorder's command there")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		return a.Store.EditHost(args[0], func(h *workflows.Host) {
			if cmd.Flags().Changed("destination") {
				h.Destination = *destination
			}
			if cmd.Flags().Changed("prefix") {
				h.Prefix = *prefix
			}
		})
	})
	return cmd
}

func newHostRemove() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a host",
		Args:  namedArgs("NAME"), ValidArgsFunction: completeHosts,
		RunE: withApp(func(a *app.App, _ *cobra.Command, args []string) error { return a.Store.RemoveHost(args[0]) }),
	}
}

func newHostBrowse() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "browse HOST [FOLDER]",
		Short: "List a folder of a host, to find a program",
		Args:  cobra.RangeArgs(1, 2),
	}
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		remote, err := connect(a, cmd, args[0])
		if err != nil {
			return err
		}
		defer remote.Close()
		listing, err := remote.Browse(append(args, ".")[1])
		if err != nil {
			return err
		}
		table := tabular.Table{Columns: []tabular.Column{
			{Key: "path", Title: "Path"}, {Key: "kind", Title: "Kind"}, {Key: "bytes", Title: "Size", Kind: tabular.Bytes},
		}}
		for _, e := range listing.Entries {
			if listing.File == "" || listing.File == e.Name {
				table.Add(tabular.String(path.Join(listing.Folder, e.Name)), tabular.String(e.Kind()), tabular.Int(e.Bytes))
			}
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

func newProcesses() *cobra.Command {
	cmd := addHostFlag(&cobra.Command{
		Use:   "processes",
		Short: "List your processes, and which have an agent to attach to",
		Args:  namedArgs(),
	})
	format := addFormatFlag(cmd)
	cmd.RunE = withMachine(func(_ *app.App, m machine.Machine, cmd *cobra.Command, _ []string) error {
		processes, err := m.Processes()
		if err != nil {
			return err
		}
		table := tabular.Table{Columns: []tabular.Column{
			{Key: "pid", Title: "PID"},
			{Key: "name", Title: "Process"},
			{Key: "agent", Title: "Agent"},
			{Key: "command", Title: "Command"},
		}}
		for _, p := range processes {
			table.Add(tabular.Int(int64(p.PID)), tabular.String(p.Name),
				tabular.String(p.Agent.String()), tabular.String(shellquote.Join(p.Args...)))
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

func newServe() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Be the far end of --host, on standard input and output", Hidden: true, Args: namedArgs(),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
			// The end of the session must not end the captures.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return machine.Serve(ctx, a, os.Stdin, os.Stdout)
		}),
	}
}
