package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/sources/check"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/trace"
	"tracedeck/internal/option"
	"tracedeck/workflows"
)

// FetchAgain is Fetch for a dispatch of a capture, whose program it runs again on the same kind of device.
func (a *App) FetchAgain(
	ctx context.Context, request Request, t *trace.Trace, id trace.ID,
) (d *saved.Dispatch, release func(), err error) {
	row, err := trace.Dispatches.Get(t, id)
	if err == nil {
		request.Application, err = a.launched(t)
	}
	if err != nil {
		return nil, nil, err
	}
	trigger := workflows.Trigger{}
	trigger.Dispatches.Start = uint64(row.Index)
	trigger.Dispatches.End = uint64(row.Index) + 1
	return a.fetch(ctx, request, t.Text(row.Name), trigger, row.Timing == trace.TimingSimulated)
}

// launched returns the program of a capture, ready to launch again.
func (a *App) launched(t *trace.Trace) (workflows.Application, error) {
	command, commandErr := shellquote.Split(t.Meta(trace.MetaCommand))
	env, envErr := shellquote.Split(t.Meta(trace.MetaEnvironment))
	if commandErr != nil || envErr != nil || len(command) == 0 || t.Meta(trace.MetaDirectory) == "" {
		return workflows.Application{}, errors.New("the capture does not say how its program was launched")
	}
	if command[0] == agent.Sample && len(command) == 1 {
		return a.Sample()
	}
	if strings.Contains(t.Meta(trace.MetaCommand), trace.Redacted) {
		return workflows.Application{}, errors.New("the program's arguments held a secret, " +
			"which the capture does not keep; record it again with --save-buffers")
	}
	env, err := withoutRedacted(env)
	return workflows.Application{Program: command[0], Args: command[1:], Dir: t.Meta(trace.MetaDirectory), Env: env}, err
}

// withoutRedacted leaves the variables whose values a capture does not keep to be inherited.
func withoutRedacted(env []string) (kept []string, err error) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if value != trace.Redacted {
			kept = append(kept, variable)
		} else if os.Getenv(name) == "" {
			return nil, fmt.Errorf("the capture does not keep the value of %q, which may be a secret; "+
				"set it in Tracedeck's own environment", name)
		}
	}
	return kept, nil
}

// Fetch runs a program on Oclgrind only as far as a launch of a kernel, counted from 0, and saves that launch's
// arguments. Release removes them again.
func (a *App) Fetch(
	ctx context.Context, request Request, kernel string, launch uint64,
) (d *saved.Dispatch, release func(), err error) {
	return a.fetch(ctx, request, kernel, workflows.Trigger{Skip: launch, Count: 1}, true)
}

func (a *App) fetch(
	ctx context.Context, request Request, kernel string, trigger workflows.Trigger, simulated bool,
) (d *saved.Dispatch, release func(), err error) {
	dir, err := os.MkdirTemp("", "tracedeck-fetch-")
	if err != nil {
		return nil, nil, err
	}
	var t *trace.Trace
	remove := func() {
		if t != nil {
			t.Close()
		}
		os.RemoveAll(dir)
	}
	request.Workflow = workflows.Default()
	request.Output = filepath.Join(dir, "launch.tdk")
	request.Unlisted = true
	request.Workflow.Options = option.Values{opencl.SaveBuffers.Name: "true", opencl.SaveCap.Name: "2GB"}
	request.Application.APIs = []string{opencl.Source.API}
	trigger.Kernel = "^" + regexp.QuoteMeta(kernel) + "$"
	request.Workflow.Trigger = trigger
	if simulated {
		request.Workflow.Modules = append(request.Workflow.Modules, check.Module.Name)
	}
	t, err = a.runToFirstDispatch(ctx, request)
	if err == nil {
		d, err = firstSaved(t, kernel)
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	return d, remove, nil
}

// runToFirstDispatch does not wait for the dispatch to end, which a faulty one may never do.
func (a *App) runToFirstDispatch(ctx context.Context, request Request) (*trace.Trace, error) {
	run, err := a.Start(request)
	if err != nil {
		return nil, err
	}
	for waiting := true; waiting; {
		select {
		case <-run.Saved():
			waiting = false
		case <-time.After(25 * time.Millisecond):
			status := run.Status()
			waiting = status.Dispatches == 0 && status.Phase != engine.Saving && ctx.Err() == nil
		}
	}
	run.Stop()
	result := run.Result()
	run.Terminate()
	run.Wait()
	if result.Err != nil || ctx.Err() != nil {
		return nil, errors.Join(result.Err, ctx.Err())
	}
	return trace.Open(result.Path)
}

func firstSaved(t *trace.Trace, kernel string) (*saved.Dispatch, error) {
	dispatches, err := trace.Dispatches.All(t)
	if err == nil && len(dispatches) == 0 {
		return nil, fmt.Errorf("the program did not get to that launch of %s. %s", kernel, t.Meta(trace.MetaEmptyReason))
	}
	if err != nil {
		return nil, err
	}
	return saved.Load(t, dispatches[0].ID)
}
