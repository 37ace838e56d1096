package check

import (
	"errors"
	"path/filepath"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/option"
)

// Source is Check.
var Source = source.Source{
	Title:   "Check",
	Systems: source.LinuxOnly,
	Needs:   "it needs Oclgrind as a driver of Linux's OpenCL loader",
	Modules: []option.Module{Module},
	Plan:    plan,
	Examine: examine,
}

// Module runs kernels in the simulator.
var Module = option.Module{
	Name: "check", Label: "Check", Help: "Races and out-of-bounds accesses in kernels", Distorts: true,
	Workflow: "Check", Purpose: "Looks for races and out-of-bounds accesses in kernels.",
}

func plan(request *source.Request) (func() source.Collector, error) {
	if !request.Has(Module) {
		return nil, nil
	}
	if request.Program == nil {
		return nil, errors.New("a program can be checked only from its start, since it must run on Oclgrind: " +
			`launch it, as with "tracedeck record -w Check -- PROGRAM"`)
	}
	_, err := FindDriver()
	return func() source.Collector { return &collector{} }, err
}

type collector struct {
	source.Idle
	session *Session
}

var _ source.Wrapper = (*collector)(nil)

func (c *collector) Wrap(p *program.Program) (err error) {
	env := source.Env(p.Env)
	c.session, err = Begin(&env, filepath.Dir(p.Agent))
	p.Env = env
	return err
}

func (c *collector) Close(out source.Output, progress source.Progress) error {
	progress("Reading Oclgrind's reports", 0, 0)
	return c.session.Collect(out.Writer())
}

func examine(e *source.Exam) {
	driver, err := FindDriver()
	if err != nil {
		e.Warn("Oclgrind", "not found, so OpenCL kernels cannot be checked or debugged", InstallAdvice)
		return
	}
	if _, err := opencl.DriverProbe.Run(e.Context, driver); err != nil {
		e.Warn("Oclgrind", driver+" does not load: "+err.Error(), InstallAdvice)
		return
	}
	e.OK("Oclgrind", driver)
}
