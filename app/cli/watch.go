package cli

import (
	"fmt"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/workflows"
)

func newWatch() *cobra.Command {
	var mode, output string
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Capture programs that are started elsewhere",
		Long: `Until interrupted, capture each program that starts in a shell or IDE which has run

    ` + engine.ShellSetup + `

from its first call, with the workflow that it is bound to. Flags override that workflow.`,
		Args: cobra.NoArgs,
		RunE: withApp(func(a *app.App, cmd *cobra.Command, _ []string) (err error) {
			var mu sync.Mutex // programs arrive side by side
			options := app.WatchOptions{Adjust: func(request *app.Request) error {
				mu.Lock()
				defer mu.Unlock()
				request.Output = output
				return applyCaptureFlags(a, cmd, request)
			}}
			if mode != "" {
				options.Mode, err = workflows.ParseWatchMode(mode)
				if err != nil {
					return fmt.Errorf("--mode: %w", err)
				}
			}
			if err := options.Adjust(&app.Request{Workflow: workflows.Default()}); err != nil {
				return err
			}
			return watch(a, cmd, options)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&mode, "mode", "",
		"capture `any` program, or only listed ones (default: as set in \"settings watch-mode\")")
	cmd.Flags().StringVarP(&output, "output", "o", "", "save as `FILE`; put {pid} or {date} in it to keep more than the last")
	addCaptureFlags(addHostFlag(cmd))
	return cmd
}

func watch(a *app.App, cmd *cobra.Command, options app.WatchOptions) error {
	m, err := openMachine(a, cmd)
	if err != nil {
		return err
	}
	defer m.Close()
	warnSkipped(cmd, a.Store.Problems()...)
	signals := catchSignals()
	var reporting sync.WaitGroup
	watcher, err := m.Watch(options, func(arrival machine.Arrival) {
		who := fmt.Sprintf("%s (pid %d)", arrival.Process.Name, arrival.Process.PID)
		switch {
		case arrival.Err != nil:
			note(cmd, "cannot capture %s: %v", who, arrival.Err)
		case arrival.Run == nil:
			note(cmd, "leaving %s alone: %s", who, arrival.Ignored)
		default:
			note(cmd, "capturing %s with %s", who, arrival.Request.Workflow.Name)
			reporting.Go(func() { printResult(cmd, arrival.Run.Result()) })
		}
	})
	if err != nil {
		return err
	}
	note(cmd, "watching for programs from shells that have run %s; Ctrl+C stops", m.Setup())
	for ended := false; !ended; {
		select {
		case s := <-signals:
			ended = s != syscall.SIGPIPE
		case <-m.Lost():
			ended = true
			err = m.Err()
		}
	}
	watcher.Close()
	reporting.Wait()
	return err
}

func newHeader() *cobra.Command {
	return &cobra.Command{
		Use:     "header",
		Short:   "Print tracedeck.h, with which a program names ranges and starts or stops its capture",
		Example: "  tracedeck header > tracedeck.h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), agent.Header)
			return err
		},
	}
}
