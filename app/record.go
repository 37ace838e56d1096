package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/cpu"
	"tracedeck/capture/trace"
	"tracedeck/internal/field"
	"tracedeck/settings"
	"tracedeck/workflows"
)

// Run is a capture in progress.
type Run = engine.Run

// Request says what to capture.
type Request struct {
	// Application is launched, unless PID names a process to attach to. Its API filter holds either way.
	Application workflows.Application
	PID         int
	Workflow    workflows.Workflow // with the trigger to use
	Repeat      int
	// Output is a path with macros, which may replace a capture. Without it the workflow says where.
	Output string
	// The program's standard files; a nil one is the null device.
	Stdin, Stdout, Stderr *os.File
	// Detached keeps the program away from our terminal, so that it can outlive us.
	Detached bool
	// Unlisted keeps the capture out of the library.
	Unlisted bool

	watched bool
}

// collectorMakers holds, for each host-side source, a function that returns nil or the maker of its collector for a
// request. A source's file adds its own.
var collectorMakers []func(*App, Request) (func() engine.Collector, error)

// Start launches the program or attaches to it. "tracedeck ctl" reaches the capture until it is saved.
func (a *App) Start(request Request) (*Run, error) {
	if err := errors.Join(request.Workflow.Runnable(), request.Workflow.Trigger.Validate()); err != nil {
		return nil, err
	}
	start := a.launch
	if request.PID != 0 {
		start = a.attach
	}
	run, err := start(request)
	if err == nil {
		a.serveControl(run, request.Workflow.Trigger)
	}
	return run, err
}

func (a *App) launch(request Request) (*Run, error) {
	entry := request.Application
	if err := entry.Validate(); err != nil {
		return nil, err
	}
	p := program.Program{
		Args: append([]string{entry.Program}, entry.Args...), Env: entry.Env, CPUs: entry.CPUs,
		Stdin: request.Stdin, Stdout: request.Stdout, Stderr: request.Stderr, Detached: request.Detached,
	}
	if entry.Dir != "" {
		p.Dir = settings.Absolute(entry.Dir)
	}
	var err error
	if p.Path, err = program.Find(settings.ExpandHome(entry.Program), p.Dir); err != nil {
		return nil, err
	}
	if agent.IsSample(p.Path) {
		p.Args[0] = filepath.Base(p.Path)
	}
	config, err := a.configure(request, filepath.Base(p.Path), p.Args)
	if err != nil {
		return nil, err
	}
	config.Meta[trace.MetaDirectory] = settings.Absolute(cmp.Or(p.Dir, "."))
	config.Meta[trace.MetaEnvironment] = trace.RedactEnvironment(entry.Env)
	return engine.Launch(config, p)
}

func (a *App) attach(request Request) (*Run, error) {
	target, err := program.Describe(request.PID)
	if err != nil {
		return nil, err
	}
	config, err := a.configure(request, target.Name, target.Args)
	if err != nil {
		return nil, err
	}
	return engine.Attach(config, target)
}

func (a *App) engine() (engine.Config, error) {
	spoolDir, err := a.Paths.SpoolDir()
	if err != nil {
		return engine.Config{}, err
	}
	runtimeDir, err := a.Paths.RuntimeDir()
	return engine.Config{
		Folders: engine.Folders{Spool: spoolDir, Runtime: runtimeDir, Cache: a.Paths.Cache}, Log: a.Log, Saved: a.Catalogue,
		Salvage: cpu.Salvage,
	}, err
}

func (a *App) configure(request Request, name string, command []string) (engine.Config, error) {
	config, err := a.engine()
	if err != nil {
		return config, err
	}
	if request.Workflow, err = withVulkanCounters(request); err != nil {
		return config, err
	}
	t := request.Workflow.Trigger
	config.Plan = spool.Plan{
		FirstDispatch: t.Dispatches.Start, EndDispatch: t.Dispatches.End, FirstFrame: t.Frames.Start, EndFrame: t.Frames.End,
		Skip: t.Skip, Count: t.Count, Delay: t.Delay, Duration: t.Duration, Kernel: t.Kernel, Marker: t.Marker,
		NextFrames: t.NextFrames, Paused: t.Paused, Yields: request.watched,
	}
	if request.Workflow.Option("profiling.statistics") == "true" {
		config.Plan.Modules |= spool.PipelineStatistics
	}
	config.Plan.SaveBytes = saveBytes(request.Workflow)
	if err := planCUDA(request, &config.Plan); err != nil {
		return config, err
	}
	if request.Workflow.Has(workflows.ModuleMemory) {
		config.Plan.Modules |= spool.MemoryModule
	}
	planRaytracing(request.Workflow, &config.Plan)
	if config.Plan.CapBytes, err = field.ParseSize(os.Getenv("TRACEDECK_SPOOL_CAP")); err != nil {
		return config, fmt.Errorf("TRACEDECK_SPOOL_CAP: %w", err)
	}
	config.KeepLast, config.MaxBytes = t.KeepLast, t.MaxSize
	config.APIs, config.Repeat, config.Rank = request.Application.APIs, request.Repeat, launcherRank(os.Getenv)
	config.Meta = map[string]string{
		trace.MetaWorkflow: request.Workflow.Name, trace.MetaVersion: Version,
		trace.MetaCommand: trace.RedactCommand(command, append(os.Environ(), request.Application.Env...)),
	}
	if t != (workflows.Trigger{}) {
		config.Meta[trace.MetaTrigger] = t.Sentence()
	}
	if config.Output, err = a.outputFor(request, name, config.Rank); err != nil {
		return config, err
	}
	if request.Output != "" {
		output := config.Output(request.PID)
		if err := trace.CheckReplace(output); err != nil {
			return config, err
		}
		config.Replace, config.Saved = true, a.Replacing(output)
	}
	config.Saved = a.marking(config.Saved)
	if request.Unlisted {
		config.Saved = nil
	}
	config.Collectors, err = a.collectorsFor(request)
	return config, err
}

func (a *App) outputFor(request Request, name string, rank int64) (func(pid int) string, error) {
	macros := workflows.Macros{App: name, Workflow: request.Workflow.Name, Date: time.Now()}
	if rank != trace.Null {
		macros.Rank = strconv.FormatInt(rank, 10)
	}
	capturesDir := a.CapturesDir()
	expand := func(pid int) (string, error) {
		macros.PID = pid
		if request.Output == "" {
			return request.Workflow.OutputPath(capturesDir, macros)
		}
		return workflows.ExpandOutput(request.Output, macros)
	}
	_, err := expand(0)
	return func(pid int) string {
		path, _ := expand(pid) // the pid cannot make it fail
		return settings.Absolute(path)
	}, err
}

func (a *App) collectorsFor(request Request) (func() []engine.Collector, error) {
	var makers []func() engine.Collector
	for _, makerFor := range collectorMakers {
		maker, err := makerFor(a, request)
		if err != nil {
			return nil, err
		}
		if maker != nil {
			makers = append(makers, maker)
		}
	}
	if makers == nil {
		return nil, nil
	}
	return func() (collectors []engine.Collector) {
		for _, maker := range makers {
			collectors = append(collectors, maker())
		}
		return collectors
	}, nil
}

// Sample returns the bundled OpenCL program, ready to launch.
func (a *App) Sample() (workflows.Application, error) {
	config, err := a.engine()
	if err != nil {
		return workflows.Application{}, err
	}
	path, err := engine.Unpack(config.Folders, agent.Sample)
	return workflows.Application{Program: path}, err
}

// Leftovers lists the spools of captures whose recorder did not finish.
func (a *App) Leftovers() ([]engine.Leftover, error) {
	dir, err := a.Paths.SpoolDir()
	if err != nil {
		return nil, err
	}
	all, err := engine.Leftovers(dir)
	for i, left := range all {
		if left.Output == "" { // its manifest is damaged
			all[i].Output = filepath.Join(a.CapturesDir(), "recovered-"+filepath.Base(left.Dir)+trace.Extension)
		}
	}
	return all, err
}

// Recover turns a leftover into a capture, at output or else where it was to be saved.
func (a *App) Recover(left engine.Leftover, output string) engine.Result {
	config, err := a.engine()
	if err == nil && output != "" {
		config.Saved, err = a.Replacing(output), trace.CheckReplace(output)
	}
	if err != nil {
		return engine.Result{Err: err}
	}
	config.Saved = a.marking(config.Saved)
	return left.Recover(config, output)
}
