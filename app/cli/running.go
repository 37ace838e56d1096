package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/internal/units"
)

// note prints one of our own lines among a program's output.
func note(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), "tracedeck:", units.Printable(fmt.Sprintf(format, args...)))
}

// heeded leaves out the signals that are being ignored, as under nohup, but never SIGINT: a script's background jobs
// start with that ignored, and the script stops them with it.
func heeded(signals ...os.Signal) []os.Signal {
	return append(slices.DeleteFunc(signals, signal.Ignored), os.Interrupt)
}

// interruptible returns a context that ends when this process is asked to.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), heeded(syscall.SIGTERM, syscall.SIGHUP)...)
}

// catchSignals keeps the signals that would end this process from doing so before it has saved, and takes any others.
func catchSignals(others ...os.Signal) chan os.Signal {
	signals := make(chan os.Signal, 16)
	ending := []os.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE}
	signal.Notify(signals, heeded(append(ending, others...)...)...)
	return signals
}

// relaySignals stops a capture that was attached, and passes signals on to a program that was launched.
func relaySignals(signals <-chan os.Signal, run machine.Run, launched bool) {
	_, here := run.(*app.Run)
	for s := range signals {
		switch {
		case s == syscall.SIGPIPE:
			continue
		case slices.Contains(program.Notifications, s):
		case !launched, s == syscall.SIGINT && here && program.Uninterruptible(run.Status().PID):
			run.LastRun()
			run.Stop()
		default:
			run.LastRun()
		}
		if launched && (!here || !program.SharesSignals) {
			run.Signal(s.(syscall.Signal))
		}
	}
}

// awaitResult waits for the capture to be saved. On a terminal it shows what saving is busy with, if that takes long.
func awaitResult(cmd *cobra.Command, run machine.Run) engine.Result {
	const clearLine = "\r\x1b[K"
	for saving, shown, told := 0, false, false; ; {
		select {
		case <-run.Saved():
			if shown {
				fmt.Fprint(os.Stderr, clearLine)
			}
			return run.Result()
		case <-time.After(250 * time.Millisecond):
		}
		status := run.Status()
		if status.Problem != "" && !told {
			told = true
			note(cmd, `%s; the recording goes on, for "tracedeck recover"`, status.Problem)
		}
		if status.Task == "" || status.Phase != engine.Saving {
			continue
		}
		saving++
		if saving > 2 && isTerminal(os.Stderr) {
			shown = true
			fmt.Fprint(os.Stderr, clearLine, "tracedeck: ", status.Task)
			if status.Total > 0 {
				fmt.Fprint(os.Stderr, " ", units.Percent(float64(status.Done)/float64(status.Total)))
			}
		}
	}
}

func printResult(cmd *cobra.Command, result engine.Result) {
	if result.Err != nil {
		note(cmd, "%v", result.Err)
		return
	}
	s := result.Status
	parts := []string{units.Counted(s.Dispatches, "dispatch", "dispatches"), units.Counted(s.Calls, "call", "calls")}
	if s.Transfers > 0 {
		parts = append(parts, units.Counted(s.Transfers, "transfer", "transfers"))
	}
	if s.Collected > 0 {
		parts = append(parts, units.Counted(s.Collected, "sample", "samples"))
	}
	if s.Dropped > 0 {
		parts = append(parts, units.Count(s.Dropped)+" dropped")
	}
	note(cmd, "saved %s (%s; %s)", result.Path, strings.Join(parts, ", "), units.Bytes(s.Bytes))
	if result.EmptyReason != "" {
		note(cmd, "the capture is empty. %s", result.EmptyReason)
	}
	if result.Unusual {
		note(cmd, "%s", result.Ending)
	}
	for _, notice := range result.Notices {
		note(cmd, "%s", notice)
	}
}
