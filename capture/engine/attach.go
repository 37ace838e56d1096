package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
)

// NoAgentError is the error for attaching to a process that has no agent.
type NoAgentError struct{ Process program.Running }

func (e NoAgentError) Error() string {
	return fmt.Sprintf("%s (pid %d) has no Tracedeck agent, so its GPU work cannot be captured. %s",
		e.Process.Name, e.Process.PID, NoAgentAdvice)
}

// NoAgentAdvice says what can be done about a process that has no agent.
const NoAgentAdvice = withoutAgent + `To capture GPU work next time, start it from a shell that has run ` +
	ShellSetup + `, or with "tracedeck record". The agent loads at a program's first GPU call.`

// Attach captures from a running process. It needs an agent there, unless the capture has collectors.
func Attach(config Config, target program.Running) (*Run, error) {
	beacon, err := spool.OpenBeacon(config.Runtime, target.PID)
	switch {
	case err == nil:
		defer beacon.Close()
	case !errors.Is(err, spool.ErrNoAgent):
		return nil, err
	case !target.Ours && os.Geteuid() != 0:
		return nil, fmt.Errorf("%s (pid %d) belongs to another user", target.Name, target.PID)
	case config.Collectors == nil:
		return nil, NoAgentError{target}
	}
	config.Repeat = 1
	r, err := newRun(config)
	if err != nil {
		return nil, err
	}
	r.begin = func() (*round, error) {
		current, err := r.newRound()
		if err != nil {
			return nil, err
		}
		current.adopt(target.PID, target.Name)
		err = current.openCollectors(target.PID, false)
		if err == nil && beacon != nil {
			err = beacon.Invite(current.recording, mayTakeOver)
			if err != nil {
				err = fmt.Errorf("cannot attach to %s (pid %d): %w", target.Name, target.PID, err)
			}
		}
		return current, current.abandonOn(err)
	}
	return r.start()
}

// mayTakeOver allows an agent to be taken from a recording that has ended, has lost its recorder, or is a watcher's.
// A watcher's is stopped, which has it saved.
func mayTakeOver(dir string) error {
	current := ownedRecording(dir)
	if current == nil {
		return nil
	}
	defer current.Close()
	if !current.Yields() {
		return errors.New(`it is being captured already; "tracedeck ctl stop" ends that capture`)
	}
	current.SetState(spool.Stopped)
	return nil
}

// ownedRecording opens the recording in dir if it is going on and its recorder lives.
func ownedRecording(dir string) *spool.Recording {
	if dir == "" {
		return nil
	}
	if left, err := claimFolder(filepath.Dir(dir)); left != nil || err != nil {
		if left != nil {
			left.release()
		}
		return nil
	}
	recording, err := spool.Open(dir)
	if err != nil {
		return nil
	}
	if recording.State() >= spool.Stopped {
		recording.Close()
		return nil
	}
	return recording
}
