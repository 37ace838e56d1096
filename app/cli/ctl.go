package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/capture/engine/control"
	"tracedeck/capture/trace"
	"tracedeck/internal/field"
)

func newCtl() *cobra.Command {
	var pid int
	var name string
	verbs := []string{app.VerbStart, app.VerbStop, app.VerbPause, app.VerbResume, app.VerbSnapshot}
	cmd := &cobra.Command{
		Use:   "ctl " + strings.Join(verbs, "|"),
		Short: "Start, stop or pause captures from another terminal or a hotkey",
		Long: `Control your captures, whether record, watch or the panel is making them.

  start     start those that wait; if there are none, capture the process with a dormant agent
  stop      stop and save; the program runs on
  pause     leave out what follows, until resume
  resume    go on recording
  snapshot  mark this moment in a Memory Trace; with --keep-last and no --name, save the capture as it is now`,
		Args: namedArgs("COMMAND"), ValidArgs: verbs,
		RunE: withMachine(func(_ *app.App, m machine.Machine, cmd *cobra.Command, args []string) error {
			verb, err := field.ParseChoice(args[0], verbs)
			if err != nil {
				return err
			}
			if name != "" && verb != app.VerbSnapshot {
				return errors.New("only a snapshot takes --name")
			}
			if err := trace.CheckSnapshotName(name); name != "" && err != nil {
				return err
			}
			replies, idle, err := m.Control(control.Request{Verb: verb, PID: pid, Name: name})
			if errors.Is(err, app.ErrNoCapture) && verb == app.VerbStart && m.Name() == "" {
				return recordInBackground(cmd, idle)
			}
			for _, reply := range replies {
				if reply.Failed {
					err = errors.Join(err, errors.New(reply.Message))
				} else {
					say(cmd, "%s", reply.Message)
				}
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&pid, "pid", 0, "only the capture of the process `PID`")
	cmd.Flags().StringVar(&name, "name", "", "call the memory snapshot `NAME`")
	return addHostFlag(cmd)
}

// recordInBackground leaves a recorder attached to the process, for a later "ctl stop" to end. Its first line says
// whether it got in.
func recordInBackground(cmd *cobra.Command, pid int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	recorder := exec.Command(self, "record", "--paused=false", "--pid", strconv.Itoa(pid))
	recorder.SysProcAttr = app.Detached()
	output, err := recorder.StderrPipe()
	if err == nil {
		err = recorder.Start()
	}
	if err != nil {
		return err
	}
	line, _ := bufio.NewReader(output).ReadString('\n') // an empty line is dealt with below
	line = strings.TrimSpace(strings.TrimPrefix(line, "tracedeck:"))
	if rest, ok := strings.CutPrefix(line, attachedPrefix); ok {
		who, _, _ := strings.Cut(rest, "; ")
		say(cmd, "%s: recording", who)
		return nil
	}
	if err := recorder.Wait(); line == "" {
		return fmt.Errorf("the recorder did not start: %w", err)
	}
	return errors.New(line)
}
