package machine

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"
	"go.uber.org/zap"

	"tracedeck/app"
	"tracedeck/app/doctor"
	"tracedeck/app/machine/link"
	"tracedeck/capture/engine/control"
	"tracedeck/capture/engine/program"
	"tracedeck/workflows"
)

// BinaryVariable names the tracedeck to copy to hosts, where that is not this one: a Linux build, when this is Windows.
const BinaryVariable = "TRACEDECK_HOST_BINARY"

// Remote is a host, for as long as one ssh session lasts. It is safe for concurrent use.
type Remote struct {
	app    *app.App
	host   workflows.Host
	id     Identity
	link   *link.Link
	client *rpc.Client
	// lost is closed when the link has ended, and why then says how.
	lost chan struct{}
	why  func() error

	mu      sync.Mutex
	scripts map[int]string // by pid
}

// Options say how to connect. See link.Options.
type Options struct {
	Terminal bool
	Progress func(task string, share float64)
}

// Open returns this machine for the name "", and otherwise connects.
func Open(ctx context.Context, a *app.App, name string, options Options) (Machine, error) {
	if name == "" {
		return Local(a), nil
	}
	remote, err := Connect(ctx, a, name, options)
	if err != nil {
		return nil, err
	}
	return remote, nil
}

// Connect reaches a saved host, or any destination that ssh takes. The context ends the attempt, not the connection.
func Connect(ctx context.Context, a *app.App, name string, options Options) (*Remote, error) {
	host, err := a.Store.Host(name)
	if err != nil {
		return nil, err
	}
	l, err := link.Dial(ctx, host, link.Options{
		Version: app.Version, Binary: commandLine, Terminal: options.Terminal, Progress: options.Progress,
	})
	if err != nil {
		a.Log.Warn("cannot connect", zap.String("host", name), zap.Error(err))
		return nil, err
	}
	r := &Remote{app: a, host: host, link: l, lost: make(chan struct{}), why: sync.OnceValue(l.Lost), scripts: map[int]string{}}
	r.client = rpc.NewClient(stream{l.Lines, sync.OnceFunc(func() { close(r.lost) })})
	if err := r.call("Identify", Nothing{}, &r.id); err != nil {
		r.Close()
		return nil, err
	}
	a.Log.Info("connected", zap.String("host", name), zap.String("node", r.id.Hostname))
	return r, nil
}

// commandLine finds the tracedeck binary, which the panel is not.
func commandLine() (string, error) {
	if path := os.Getenv(BinaryVariable); path != "" {
		return path, nil
	}
	self, err := os.Executable()
	if err != nil || !strings.HasPrefix(filepath.Base(self), "tracedeck-panel") {
		return self, err
	}
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), "tracedeck"), "tracedeck"} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the command line, tracedeck, is neither beside the panel nor on PATH")
}

// call runs one of the service's methods.
func (r *Remote) call(method string, args, reply any) error {
	return r.explain(r.client.Call(serviceName+"."+method, args, reply))
}

func (r *Remote) explain(err error) error {
	if _, theirs := errors.AsType[rpc.ServerError](err); theirs || err == nil {
		return r.located(err)
	}
	r.app.Log.Debug("a call failed", zap.Error(err))
	return r.why()
}

// located says on which machine an error arose.
func (r *Remote) located(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("on %s: %w", r.host.Name, err)
}

// Name implements Machine.
func (r *Remote) Name() string { return r.host.Name }

// Node is the name of the machine that answers, which a prefix such as srun chooses.
func (r *Remote) Node() string { return r.id.Hostname }

// Lost implements Machine.
func (r *Remote) Lost() <-chan struct{} { return r.lost }

// Err implements Machine.
func (r *Remote) Err() error {
	if !isClosed(r.lost) {
		return nil
	}
	return r.why()
}

// Close implements Machine. Captures in progress are finished on the host.
func (r *Remote) Close() { r.link.Close() }

// Setup implements Machine.
func (r *Remote) Setup() string {
	path := shellquote.Join(r.id.Executable)
	if rest, ok := strings.CutPrefix(r.id.Executable, r.id.Home+"/"); ok {
		path = "~/" + shellquote.Join(rest)
	}
	return `eval "$(` + path + ` env)"`
}

// Sample implements Machine.
func (r *Remote) Sample(raytracing bool) (app.Request, error) {
	var order Order
	err := r.call("Sample", raytracing, &order)
	return app.Request{Application: order.Application, Workflow: order.Workflow}, err
}

// Processes implements Machine.
func (r *Remote) Processes() (all []app.Process, err error) {
	var processes []Process
	err = r.call("Processes", Nothing{}, &processes)
	for _, p := range processes {
		all = append(all, r.remember(p))
	}
	return all, err
}

// Describe implements Machine.
func (r *Remote) Describe(pid int) (program.Running, error) {
	var p Process
	err := r.call("Describe", pid, &p)
	return r.remember(p).Running, err
}

func (r *Remote) remember(p Process) app.Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scripts[p.PID] = p.Script
	return p.Process
}

// BindingOf implements Machine.
func (r *Remote) BindingOf(p program.Running) workflows.Binding {
	r.mu.Lock()
	process := workflows.Process{Path: p.Path, Args: p.Args, Script: r.scripts[p.PID], Home: r.id.Home}
	r.mu.Unlock()
	binding, _ := r.app.Store.On(r.host.Name).BindingOfProcess(process) // the front ends tell of files that do not load
	return binding
}

// Control implements Machine.
func (r *Remote) Control(request control.Request) ([]control.Reply, int, error) {
	var replies Replies
	if err := r.call("Control", request, &replies); err != nil {
		return nil, 0, err
	}
	return replies.Replies, replies.Idle, r.located(replies.err())
}

// Doctor implements Machine.
func (r *Remote) Doctor(ctx context.Context, progress func(doctor.Report)) (report doctor.Report, err error) {
	for done := false; !done && err == nil; {
		var findings Findings
		err = r.call("Doctor", Nothing{}, &findings)
		if err != nil {
			break
		}
		if len(findings.Report) > len(report) && progress != nil {
			progress(findings.Report)
		}
		report = findings.Report
		done = findings.Done
		err = ctx.Err()
	}
	return report, err
}
