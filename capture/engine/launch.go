package engine

import (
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
	r.begin = func() (*round, error) {
		current, err := r.newRound()
		if err != nil {
			return nil, err
		}
		current.survey = newSurvey(&r.config, p.Path, launch)
		env := launch.Env
		env.Set(spool.RecordingVariable, current.recording.Dir)
		p.Env = env
		p.Agent = library
		return current, current.abandonOn(current.launch(p))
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

func (r *round) launch(p program.Program) (err error) {
	name := filepath.Base(p.Path)
	if err := r.wrap(&p); err != nil {
		return err
	}
	var before func(pid int) error
	if r.collectors != nil {
		before = func(pid int) error {
			r.Process(pid, name)
			return r.openCollectors(pid, true)
		}
	}
	r.process, err = p.Start(before)
	if err == nil {
		r.adopt(r.process.PID, name)
	}
	return err
}

// wrap lets collectors change how the program is launched. One may replace its drivers, so the agent is offered to the
// loaders again.
func (r *round) wrap(p *program.Program) error {
	path := p.Path
	for _, c := range r.collectors {
		wrapper, ok := c.(source.Wrapper)
		if !ok {
			continue
		}
		if err := wrapper.Wrap(p); err != nil {
			return err
		}
		launch, err := r.run.config.Prepare(p.Env, path, p.Agent)
		if err != nil {
			return err
		}
		p.Env = launch.Env
	}
	return nil
}
