package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/kernel/debug"
	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/report"
	"tracedeck/capture/sources/check"
	"tracedeck/capture/trace"
	"tracedeck/internal/textfile"
	"tracedeck/internal/units"
	"tracedeck/workflows"
)

type debugFlags struct {
	dispatch     int64
	kernel, item string
	skip         uint64
	lines        []int
	rerun        bool
}

func newDebug() *cobra.Command {
	var flags debugFlags
	cmd := &cobra.Command{
		Use:   "debug {FILE --dispatch ID | --kernel NAME -- PROGRAM [ARG...]}",
		Short: "Step through an OpenCL kernel on Oclgrind",
		Long: `Stop in an OpenCL kernel under Oclgrind's debugger: in a dispatch of a capture, or in a
program, which is run as far as that kernel. Commands are read from standard input:

` + debug.Help,
		Example: `  tracedeck debug --kernel sum --break 8 --work-item 2 -- ./sum sum.cl
  tracedeck debug sum.tdk --dispatch 3`,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.Int64Var(&flags.dispatch, "dispatch", 0, "the capture's dispatch with the id `ID`")
	f.BoolVar(&flags.rerun, "rerun", false, "if its buffers were not saved, run the capture's program again to get them")
	f.StringVar(&flags.kernel, "kernel", "", "the program's kernel `NAME`")
	f.Uint64Var(&flags.skip, "skip", 0, "pass over its first `N` launches")
	f.IntSliceVar(&flags.lines, "break", nil, "set a breakpoint at `LINE` and run to it (repeatable)")
	f.StringVar(&flags.item, "work-item", "", "stop only for the work-item `X,Y,Z`")
	edit := addEditFlags(cmd)
	addYesFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		if _, err := check.FindDriver(); err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		d, release, err := flags.find(ctx, a, cmd, args)
		if err != nil {
			return err
		}
		defer release()
		variant, err := edit(d)
		if err != nil {
			return err
		}
		s, err := debug.Start(ctx, d, variant, a.Paths.Cache)
		if err != nil {
			return err
		}
		defer s.Close()
		return flags.converse(ctx, cmd, s)
	})
	return cmd
}

func (f *debugFlags) find(ctx context.Context, a *app.App, cmd *cobra.Command, args []string) (*saved.Dispatch, func(), error) {
	request := app.Request{Stdout: os.Stderr, Stderr: os.Stderr}
	switch isProgram := cmd.ArgsLenAtDash() == 0 && len(args) > 0; {
	case isProgram && f.kernel != "":
		request.Application = workflows.Application{Program: args[0], Args: args[1:]}
		return a.Fetch(ctx, request, f.kernel, f.skip)
	case isProgram || len(args) != 1 || f.kernel != "":
		return nil, nil, fmt.Errorf("name a capture, or a kernel and a program; usage: %s", cmd.UseLine())
	}
	t, err := openCapture(cmd, args[0])
	if err != nil {
		return nil, nil, err
	}
	d, err := chooseSaved(cmd, t, f.dispatch)
	if err == nil {
		err = accept(cmd, a.Caution(t), "Debug its kernel?")
	}
	if err == nil {
		return d, func() { t.Close() }, nil
	}
	defer t.Close()
	if !errors.Is(err, saved.ErrNotSaved) {
		return nil, nil, err
	}
	command := units.Printable(strings.TrimSpace(t.Meta(trace.MetaEnvironment) + " " + t.Meta(trace.MetaCommand)))
	if !f.rerun {
		return nil, nil, fmt.Errorf("%w With --rerun, this is run again to get them: %s", err, command)
	}
	question := fmt.Sprintf("Run %s in %s?", command, units.Printable(t.Meta(trace.MetaDirectory)))
	if err := accept(cmd, a.Caution(t), question); err != nil {
		return nil, nil, err
	}
	return a.FetchAgain(ctx, request, t, trace.ID(f.dispatch))
}

func (f *debugFlags) converse(ctx context.Context, cmd *cobra.Command, s *debug.Session) error {
	var queued []string
	if f.item != "" {
		queued = append(queued, "workitem "+f.item)
	}
	for _, line := range f.lines {
		queued = append(queued, "break "+strconv.Itoa(line))
	}
	if f.lines != nil {
		queued = append(queued, "continue")
	}
	typed := make(chan string)
	go func() {
		defer close(typed)
		for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
			typed <- textfile.Decode(lines.Bytes())
		}
	}()
	for shown := (debug.State{}); !s.Ended; {
		command := ""
		more := true
		if len(queued) > 0 {
			command, queued = queued[0], queued[1:]
		} else {
			if shown == (debug.State{}) || s.Item != shown.Item || s.Function != shown.Function {
				say(cmd, "%s", s.Where())
			}
			shown = s.State
			if isTerminal(os.Stdin) {
				fmt.Fprint(cmd.OutOrStdout(), "(debug) ")
			}
			select {
			case command, more = <-typed:
			case <-ctx.Done():
				more = false
			}
		}
		if !more || slices.Contains([]string{"quit", "q"}, strings.TrimSpace(command)) {
			return nil
		}
		said, err := s.Do(command)
		for line := range strings.Lines(said) {
			say(cmd, "%s", report.DiffLine(line))
		}
		if err != nil {
			return err
		}
	}
	say(cmd, "%s", s.Where())
	return nil
}
