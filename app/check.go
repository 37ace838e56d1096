package app

import (
	"errors"
	"path/filepath"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/sources/check"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/field"
	"tracedeck/workflows"
)

// The workflow's options for saving the buffers of dispatches.
const (
	OptionSaveBuffers = "profiling.save-buffers"
	OptionSaveCap     = "profiling.save-cap"
)

// saveBytes is the cap on saved buffers, or 0 if none are wanted.
func saveBytes(w workflows.Workflow) int64 {
	if w.Option(OptionSaveBuffers) != "true" {
		return 0
	}
	bytes, _ := field.ParseSize(w.Option(OptionSaveCap)) // SetOption has checked it
	return bytes
}

func init() { collectorMakers = append(collectorMakers, checkCollectorFor) }

func checkCollectorFor(a *App, request Request) (func() engine.Collector, error) {
	if !request.Workflow.Has(workflows.ModuleCheck) {
		return nil, nil
	}
	if request.PID != 0 || request.watched {
		return nil, errors.New(`a program can be checked only from its start, since it must run on Oclgrind: launch it, as with "tracedeck record -w Check -- PROGRAM"`)
	}
	if _, err := check.FindDriver(); err != nil {
		return nil, err
	}
	config, err := a.engine()
	return func() engine.Collector { return &checkCollector{folders: config.Folders} }, err
}

type checkCollector struct {
	atClose
	folders engine.Folders
	session *check.Session
}

var _ engine.Wrapper = (*checkCollector)(nil)

// Wrap replaces the drivers, so the agent has to be offered to the loader again.
func (c *checkCollector) Wrap(p *program.Program) (err error) {
	env := source.Env(p.Env)
	library := env.Get(agent.Variable)
	if c.session, err = check.Begin(&env, filepath.Dir(library)); err != nil {
		return err
	}
	launch, err := engine.Prepare(c.folders, env, p.Path, library)
	if err != nil {
		return err
	}
	p.Env = launch.Env
	return nil
}

func (c *checkCollector) Close(out engine.Output, progress func(what string, done, total int)) error {
	progress("Reading Oclgrind's reports", 0, 0)
	return c.session.Collect(out.Writer())
}

func (c *checkCollector) Imported() (engine.Status, string) { return engine.Status{}, "" }
