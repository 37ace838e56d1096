package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
)

// Launch starts a program and captures it. p.Env holds only what is added to this process's environment.
func Launch(config Config, p program.Program) (*Run, error) {
	library, err := config.Unpack(agent.Library)
	if err != nil {
		return nil, err
	}
	env := source.Env(os.Environ())
	if p.Dir != "" {
		env.Set("PWD", p.Dir)
	}
	launch, err := config.Prepare(append(env, p.Env...), p.Path, library)
	if err != nil {
		return nil, err
	}
	r, err := newRun(config)
	if err != nil {
		return nil, err
	}
	r.stderr = p.Stderr
	r.begin = func() (*take, error) {
		t, err := r.newTake()
		if err != nil {
			return nil, err
		}
		t.survey = newSurvey(&r.config, p.Path, launch)
		env := launch.Env
		env.Set(spool.RecordingVariable, t.recording.Dir)
		p.Env, p.Agent = env, library
		return t, t.abandonOn(t.launch(p))
	}
	return r.start()
}

// Unpack returns the path of one of the agent's files. The spool folder stands in for a cache that is read-only, or
// whose path cannot be put in a colon-separated list.
func (folders Folders) Unpack(name string) (string, error) {
	if !strings.ContainsRune(folders.Cache, os.PathListSeparator) {
		if path, err := agent.Unpack(folders.Cache, name); err == nil {
			return path, nil
		}
	}
	return agent.Unpack(folders.Spool, name)
}

// Prepare works out the environment in which the program at path, or any program for "", loads the agent.
func (c *Config) Prepare(env source.Env, path, library string) (*source.Launch, error) {
	launch := &source.Launch{
		Env: env, Agent: library, CacheDir: filepath.Dir(library),
		FindLibrary: program.Inspect(path, env.Get("LD_LIBRARY_PATH")).FindLibrary,
	}
	launch.Env.Set(agent.Variable, library)
	launch.Env.Set(spool.RuntimeVariable, c.Runtime)
	for _, s := range c.Sources.Agents() {
		if err := s.Agent.Prepare(launch); err != nil {
			return nil, fmt.Errorf("cannot prepare for %s: %w", s.Title, err)
		}
	}
	return launch, nil
}

func (t *take) launch(p program.Program) (err error) {
	name := filepath.Base(p.Path)
	if err := t.wrap(&p); err != nil {
		return err
	}
	var before func(pid int) error
	if t.collectors != nil {
		before = func(pid int) error {
			t.Process(pid, name)
			return t.openCollectors(pid, true)
		}
	}
	t.process, err = p.Start(before)
	if err == nil {
		t.adopt(t.process.PID, name)
	}
	return err
}

// wrap lets collectors change how the program is launched. One may replace its drivers, so the agent is offered to the
// loaders again.
func (t *take) wrap(p *program.Program) error {
	path := p.Path
	for _, c := range t.collectors {
		wrapper, ok := c.(source.Wrapper)
		if !ok {
			continue
		}
		if err := wrapper.Wrap(p); err != nil {
			return err
		}
		launch, err := t.run.config.Prepare(p.Env, path, p.Agent)
		if err != nil {
			return err
		}
		p.Env = launch.Env
	}
	return nil
}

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
	r.begin = func() (*take, error) {
		t, err := r.newTake()
		if err != nil {
			return nil, err
		}
		t.adopt(target.PID, target.Name)
		if err = t.openCollectors(target.PID, false); err == nil && beacon != nil {
			if err = beacon.Invite(t.recording, mayTakeOver); err != nil {
				err = fmt.Errorf("cannot attach to %s (pid %d): %w", target.Name, target.PID, err)
			}
		}
		return t, t.abandonOn(err)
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

// AgentState says whether a process can be attached to.
type AgentState int

// The states of a process's agent.
const (
	NoAgent AgentState = iota
	Dormant
	Watched  // a watcher captures it, and gives way to an attach
	Captured // by a recorder that does not give way
)

func (s AgentState) String() string { return [...]string{"none", "dormant", "watched", "captured"}[s] }

// Agents returns the state of every process that has an agent.
func Agents(runtimeDir string) (map[int]AgentState, error) {
	pids, err := spool.PrepareRuntime(runtimeDir)
	states := map[int]AgentState{}
	for _, pid := range pids {
		beacon, err := spool.OpenBeacon(runtimeDir, pid)
		if err != nil {
			continue
		}
		states[pid] = Dormant
		if current := ownedRecording(beacon.Recording()); current != nil {
			if states[pid] = Captured; current.Yields() {
				states[pid] = Watched
			}
			current.Close()
		}
		beacon.Close()
	}
	return states, err
}
