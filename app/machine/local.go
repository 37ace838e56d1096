package machine

import (
	"context"
	"os"
	"slices"

	"tracedeck/app"
	"tracedeck/app/doctor"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/workflows"
)

// Local returns this machine.
func Local(a *app.App) Machine { return local{a} }

type local struct{ *app.App }

func (local) Name() string          { return "" }
func (local) Setup() string         { return engine.ShellSetup }
func (local) Lost() <-chan struct{} { return nil }
func (local) Err() error            { return nil }
func (local) Close()                {}

func (local) Describe(pid int) (program.Running, error) { return program.Describe(pid) }

func (l local) Start(request app.Request) (Run, error) {
	run, err := l.App.Start(request)
	if err != nil {
		return nil, err
	}
	return run, nil
}

func (l local) Sample(raytracing bool) (app.Request, error) {
	if raytracing {
		return l.RaytracingSample()
	}
	sample, err := l.App.Sample()
	return app.Request{Application: sample, Workflow: workflows.Default()}, err
}

func (l local) Processes() ([]app.Process, error) {
	all, err := l.App.Processes()
	return slices.DeleteFunc(all, func(p app.Process) bool { return p.PID == os.Getpid() }), err
}

func (l local) BindingOf(p program.Running) workflows.Binding {
	binding, _ := l.App.BindingOf(p)
	return binding
}

func (l local) Watch(options app.WatchOptions, arrived func(Arrival)) (Watcher, error) {
	watcher, err := l.App.Watch(options, func(a app.Arrival) {
		arrival := Arrival{Process: a.Process, Request: a.Request, Ignored: a.Ignored, Err: a.Err}
		if a.Run != nil {
			arrival.Run = a.Run
		}
		arrived(arrival)
	})
	if err != nil {
		return nil, err
	}
	return watcher, nil
}

func (l local) Doctor(ctx context.Context, progress func(doctor.Report)) (doctor.Report, error) {
	return doctor.Run(ctx, l.App, progress), ctx.Err()
}
