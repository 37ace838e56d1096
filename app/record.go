package app

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace"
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

// Start launches the program or attaches to it. "tracedeck ctl" reaches the capture until it is saved.
func (a *App) Start(request Request) (*Run, error) {
	if err := request.Workflow.Trigger.Validate(); err != nil {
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
	if err := Offer.CheckApplication(entry); err != nil {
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
	p.Path, err = program.Find(settings.ExpandHome(entry.Program), p.Dir)
	if err != nil {
		return nil, err
	}
	if agent.IsSample(p.Path) {
		p.Args[0] = filepath.Base(p.Path)
	}
	config, err := a.configure(request, filepath.Base(p.Path), p.Args)
	if err != nil {
		return nil, err
	}
	whole := p
	whole.Env = append(os.Environ(), p.Env...)
	if err := a.plan(&config, request, &whole); err != nil {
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
	if err := a.plan(&config, request, nil); err != nil {
		return nil, err
	}
	return engine.Attach(config, target)
}

func (a *App) configure(request Request, programName string, command []string) (engine.Config, error) {
	config, err := a.engine()
	if err != nil {
		return config, err
	}
	config.Name = applicationName(programName, command)
	t := request.Workflow.Trigger
	config.KeepLast = t.KeepLast
	config.MaxBytes = t.MaxSize
	config.APIs = request.Application.APIs
	config.Repeat = request.Repeat
	config.Rank = launcherRank(os.Getenv)
	env := append(os.Environ(), request.Application.Env...)
	config.Secrets = trace.SecretsOf(command, env)
	config.Meta = map[string]string{
		trace.MetaWorkflow: request.Workflow.Name, trace.MetaVersion: Version,
		trace.MetaCommand: trace.RedactCommand(command, env),
	}
	if t.KeepLast > 0 {
		config.Meta[trace.MetaKeepLastNS] = strconv.FormatInt(int64(t.KeepLast), 10)
	}
	if t != (workflows.Trigger{}) {
		config.Meta[trace.MetaTrigger] = t.Sentence()
	}
	config.Output, err = a.outputFor(request, config.Name, config.Rank)
	if err != nil {
		return config, err
	}
	if request.Output != "" {
		output := config.Output(request.PID)
		if err := trace.CheckReplace(output); err != nil {
			return config, err
		}
		config.Replace = true
		config.Saved = a.Replacing(output)
	}
	config.Saved = a.marking(config.Saved)
	if request.Unlisted {
		config.Saved = nil
	}
	return config, nil
}

// applicationName names a run as the list of applications would, so that a script's captures are its own.
func applicationName(programName string, command []string) string {
	if len(command) == 0 {
		return programName
	}
	name := workflows.Application{Program: programName, Args: command[1:]}.Name()
	if strings.HasPrefix(name, ".") { // as for "node .", whose capture would be a hidden file
		return programName
	}
	return name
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
