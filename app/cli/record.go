package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/capture/engine/program"
	"tracedeck/workflows"
)

// The statuses with which record reports a failure that is not the program's, as env and timeout do.
const (
	exitRecordFailed  = 125
	exitNotExecutable = 126
	exitNotFound      = 127
)

const attachedPrefix = "attached to "

type recordFlags struct {
	pid, repeat       int
	output, dir, cpus string
	env               []string
	requireData, open bool
}

func newRecord() *cobra.Command {
	var flags recordFlags
	cmd := &cobra.Command{
		Use:   "record [flags] -- PROGRAM [ARG...]",
		Short: "Capture a program",
		Long: `Launch a program, or attach to one with --pid, and save what it does as a capture.

The program keeps the terminal, and record exits with its status. 125 means that
record itself failed, 126 that the program cannot be run, 127 that it was not found.`,
		Example: `  tracedeck record -- ./saxpy 1024
  tracedeck record --dispatches 10:100 -o warm.tdk -- python3 train.py
  tracedeck record --pid 4242 --duration 5s
  tracedeck record --host gpu3 -- lab/saxpy 1024`,
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			request, err := flags.request(a, cmd, args)
			if err != nil {
				return recordFailure(err)
			}
			m, err := openMachine(a, cmd)
			if err != nil {
				return recordFailure(err)
			}
			defer m.Close()
			if err := bindProcess(a, m, cmd, &request); err != nil {
				return recordFailure(err)
			}
			return flags.record(a, m, cmd, request)
		}),
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return recordFailure(err) })
	f := cmd.Flags()
	f.SetInterspersed(false)
	f.SortFlags = false
	f.StringVarP(&flags.output, "output", "o", "", "save as `FILE`, in which "+workflows.MacroHelp+" are expanded")
	f.IntVar(&flags.pid, "pid", 0, "attach to the running process `PID`")
	addHostFlag(cmd)
	addCaptureFlags(cmd)
	f.IntVar(&flags.repeat, "repeat", 1, "run the program `N` times, into one capture")
	f.StringVar(&flags.dir, "cwd", "", "run the program in the folder `DIR`")
	f.StringArrayVar(&flags.env, "env", nil, "add `NAME=VALUE` to the program's environment (repeatable)")
	f.StringVar(&flags.cpus, "cpus", "", "run the program on the processors in `LIST`, such as 0-3,8")
	f.BoolVar(&flags.requireData, "require-data", false, "exit with 125 if the capture is empty")
	f.BoolVar(&flags.open, "open", false, "open the capture in the viewer")
	return cmd
}

func recordFailure(err error) error {
	switch {
	case errors.Is(err, program.ErrNotFound):
		return exitError{exitNotFound, err}
	case errors.Is(err, program.ErrNotExecutable):
		return exitError{exitNotExecutable, err}
	}
	return exitError{exitRecordFailed, err}
}

func (f *recordFlags) request(a *app.App, cmd *cobra.Command, args []string) (request app.Request, err error) {
	request = app.Request{PID: f.pid, Repeat: f.repeat, Output: f.output, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	switch {
	case f.repeat < 1:
		return request, errors.New("--repeat must be at least 1")
	case cmd.Flags().Changed("pid"):
		return request, f.checkAttach(cmd, args)
	case len(args) == 0:
		return request, errors.New("name a program, as in: tracedeck record -- ./program ARG..., or a process with --pid")
	default:
		err = f.launchAs(a, cmd, args, &request)
	}
	if err != nil {
		return request, err
	}
	return request, applyCaptureFlags(a, cmd, &request)
}

func (f *recordFlags) checkAttach(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New("give either --pid or a program, not both")
	}
	for _, name := range []string{"repeat", "cwd", "env", "cpus"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is for a program that record launches, not for --pid", name)
		}
	}
	return nil
}

// bindProcess completes a request to attach, which takes the machine that the process is on.
func bindProcess(a *app.App, m machine.Machine, cmd *cobra.Command, request *app.Request) error {
	if !cmd.Flags().Changed("pid") {
		return nil
	}
	target, err := m.Describe(request.PID)
	if err != nil {
		return err
	}
	binding := m.BindingOf(target)
	request.Application = binding.Application
	request.Workflow = binding.Workflow
	return applyCaptureFlags(a, cmd, request)
}

// launchAs takes the workflow and the API filter from the program's entry. How the program runs is the command line's
// business alone, as it would be in a shell.
func (f *recordFlags) launchAs(a *app.App, cmd *cobra.Command, args []string, request *app.Request) error {
	binding, warning := storeOf(a, cmd).Binding(args[0])
	warnSkipped(cmd, warning)
	cpus, err := workflows.ParseCPUs(f.cpus)
	if err != nil {
		return fmt.Errorf("--cpus: %w", err)
	}
	request.Workflow = binding.Workflow
	request.Application = workflows.Application{
		Program: args[0], Args: args[1:], Dir: f.dir, Env: f.env, CPUs: cpus, APIs: binding.Application.APIs,
	}
	return nil
}

func (f *recordFlags) record(a *app.App, m machine.Machine, cmd *cobra.Command, request app.Request) error {
	signals := catchSignals(program.Notifications...)
	run, err := m.Start(request)
	if err != nil {
		return recordFailure(err)
	}
	go relaySignals(signals, run, request.PID == 0)
	if request.PID != 0 {
		note(cmd, attachedPrefix+"%s (pid %d); Ctrl+C stops and saves", run.Status().Name, request.PID)
	}
	if request.Workflow.Trigger.Paused {
		start := "tracedeck ctl start"
		if m.Name() != "" {
			start += " --host " + m.Name()
		}
		note(cmd, `waiting for "%s"`, start)
	}
	result := awaitResult(cmd, run)
	printResult(cmd, result)
	if f.open && result.Err == nil {
		if err := a.View(result.Path); err != nil {
			note(cmd, "%v", err)
		}
	}
	outcome := run.Wait()
	if outcome.Err != nil && result.Err == nil {
		note(cmd, "%v", outcome.Err)
	}
	status := outcome.Exit.Status()
	if outcome.Err != nil || f.requireData && result.EmptyReason != "" || result.Withheld && status == 0 {
		status = exitRecordFailed
	}
	if status == 0 {
		return nil
	}
	return exitError{status: status}
}
