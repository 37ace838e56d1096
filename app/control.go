package app

import (
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"tracedeck/capture/engine"
	"tracedeck/capture/engine/control"
	"tracedeck/workflows"
)

// The verbs of "tracedeck ctl".
const (
	VerbStart    = "start"
	VerbStop     = "stop"
	VerbPause    = "pause"
	VerbResume   = "resume"
	VerbSnapshot = "snapshot"

	// verbAttach asks a watcher to capture from a process that nobody captures.
	verbAttach = "attach"
)

// ErrNoCapture is the error for a command that no capture was there to obey.
var ErrNoCapture = errors.New("no capture is in progress")

func (a *App) serveControl(run *Run, trigger workflows.Trigger) {
	dir, err := a.Paths.RuntimeDir()
	var server *control.Server
	if err == nil {
		server, err = control.Serve(dir, func(request control.Request) []control.Reply {
			if request.Verb == verbAttach || run.Status().Phase >= engine.Saving || request.PID != 0 && !run.Has(request.PID) {
				return nil
			}
			message, err := obey(run, trigger, request)
			return []control.Reply{reply(run.Status().Name, run.Status().PID, message, err)}
		})
	}
	if err != nil {
		a.Log.Warn(`"tracedeck ctl" cannot reach this capture`, zap.Error(err))
		return
	}
	a.answering.Go(func() {
		<-run.Saved()
		server.Close()
	})
}

func reply(name string, pid int, message string, err error) control.Reply {
	if err != nil {
		message = err.Error()
	}
	return control.Reply{Message: fmt.Sprintf("%s (pid %d): %s", name, pid, message), Failed: err != nil}
}

func obey(run *Run, trigger workflows.Trigger, request control.Request) (string, error) {
	switch request.Verb {
	case VerbStart, VerbResume:
		return "recording", run.Resume()
	case VerbPause:
		return "paused", run.Pause()
	case VerbSnapshot:
		if request.Name != "" || trigger.KeepLast == 0 {
			name, err := run.Snapshot(request.Name)
			return fmt.Sprintf("took the memory snapshot %q", name), err
		}
	case VerbStop:
	default:
		return "", fmt.Errorf("this recorder does not know %q", request.Verb)
	}
	run.Stop()
	result := run.Result()
	return strings.TrimSpace(fmt.Sprintf("saved %s %s", result.Path, result.EmptyReason)), result.Err
}

// Control gives a verb to the capture of a process, or for pid 0 to every capture, whichever process of this user
// records it. A start that finds no capture goes to a watcher, for the process or for the only dormant one. If there
// is no watcher either, the error is ErrNoCapture, and idle is the process that a start would be for.
func (a *App) Control(request control.Request) (replies []control.Reply, idle int, err error) {
	verb := request.Verb
	pid := request.PID
	dir, err := a.Paths.RuntimeDir()
	if err != nil {
		return nil, 0, err
	}
	replies, err = control.Broadcast(dir, request)
	if replies == nil && err == nil && verb == VerbStart {
		if pid == 0 {
			pid, err = a.onlyDormant()
		}
		if err == nil {
			replies, err = control.Broadcast(dir, control.Request{Verb: verbAttach, PID: pid})
		}
	}
	if replies == nil && err == nil {
		err = ErrNoCapture
	}
	return replies, pid, err
}

func (a *App) onlyDormant() (pid int, err error) {
	processes, err := a.Processes()
	var names []string
	for _, p := range processes {
		if p.Agent == engine.Dormant {
			pid = p.PID
			names = append(names, fmt.Sprintf("%s (pid %d)", p.Name, p.PID))
		}
	}
	switch {
	case err != nil || len(names) == 1:
		return pid, err
	case len(names) == 0:
		return 0, errors.New("no capture is waiting, and no process has a dormant agent: " +
			"start one from a shell that has run " + engine.ShellSetup)
	}
	return 0, fmt.Errorf("choose one with --pid: %s", strings.Join(names, ", "))
}
