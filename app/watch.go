package app

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"tracedeck/capture/engine"
	"tracedeck/capture/engine/control"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/workflows"
)

// Arrival is a program that connected to a watcher.
type Arrival struct {
	Process program.Running
	// Request says how it is captured, and Run is that capture. Without one, Ignored or Err says why.
	Request Request
	Run     *Run
	Ignored string
	Err     error
}

// WatchOptions change how a watcher captures. The zero value follows the stored rules and bindings.
type WatchOptions struct {
	Mode workflows.WatchMode
	// Adjust may change the request that a program's binding gives.
	Adjust func(*Request) error
}

// Watcher captures the programs that connect to it.
type Watcher struct {
	app     *App
	options WatchOptions
	arrived func(Arrival)
	lock    *flock.Flock
	servers []*control.Server

	mu   sync.Mutex
	runs []*Run
}

// Watch starts capturing the programs that are started with the environment of ShellEnvironment. It calls arrived, from
// other goroutines, for each one while that waits. A user has one watcher at a time.
func (a *App) Watch(options WatchOptions, arrived func(Arrival)) (*Watcher, error) {
	dir, err := a.Paths.RuntimeDir()
	if err == nil {
		err = a.renewShellAgent()
	}
	if err != nil {
		return nil, err
	}
	w := &Watcher{app: a, options: options, arrived: arrived, lock: flock.New(filepath.Join(dir, "watch.lock"))}
	if free, err := w.lock.TryLock(); !free {
		return nil, errors.Join(errors.New(`another panel or "tracedeck watch" is watching already`), err)
	}
	socket := filepath.Join(dir, spool.WatchSocket)
	os.Remove(socket) // left by a watcher that was killed
	knocks, err := control.Accept(socket, func(_ net.Conn, pid int) { w.admit(pid, false) })
	if err != nil {
		w.Close()
		return nil, err
	}
	w.servers = append(w.servers, knocks)
	commands, err := control.Serve(dir, w.obey)
	if err != nil {
		w.Close()
		return nil, err
	}
	w.servers = append(w.servers, commands)
	return w, nil
}

func (w *Watcher) obey(request control.Request) []control.Reply {
	if request.Verb != verbAttach {
		return nil
	}
	arrival := w.admit(request.PID, true)
	if arrival.Err != nil {
		return []control.Reply{{Message: arrival.Err.Error(), Failed: true}}
	}
	return []control.Reply{reply(arrival.Process.Name, request.PID, "recording", nil)}
}

// admit captures a process by its binding. One that is asked for by hand passes the rules, and starts at once.
func (w *Watcher) admit(pid int, byHand bool) (arrival Arrival) {
	defer func() {
		w.app.Log.Info("program connected", zap.Int("pid", pid), zap.String("ignored", arrival.Ignored), zap.Error(arrival.Err))
		w.arrived(arrival)
	}()
	arrival.Process, arrival.Err = program.Describe(pid)
	if arrival.Err != nil {
		if !byHand {
			arrival.Process = program.Running{PID: pid, Name: "a program"}
			arrival.Err = errors.New("it ended before the watcher could answer")
		}
		return arrival
	}
	binding, path := w.app.BindingOf(arrival.Process)
	rules, err := w.app.Store.Watch()
	if err != nil {
		w.app.Log.Warn("using the default watch rules", zap.Error(err))
	}
	if w.options.Mode != "" {
		rules.Mode = w.options.Mode
	}
	if !byHand && !rules.Admits(path, binding.Listed) {
		arrival.Ignored = "it is not a listed application"
		if pattern, blocked := rules.Blocks(path); blocked {
			arrival.Ignored = fmt.Sprintf("it matches %q in the blocklist", pattern)
		}
		return arrival
	}
	arrival.Request = Request{Application: binding.Application, PID: pid, Workflow: binding.Workflow, watched: true}
	if w.options.Adjust != nil {
		arrival.Err = w.options.Adjust(&arrival.Request)
		if arrival.Err != nil {
			return arrival
		}
	}
	if byHand {
		arrival.Request.Workflow.Trigger.Paused = false
	}
	arrival.Run, arrival.Err = w.app.Start(arrival.Request)
	if arrival.Err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.runs = append(slices.DeleteFunc(w.runs, func(r *Run) bool { return r.Status().Phase == engine.Ended }), arrival.Run)
	}
	return arrival
}

// Close stops watching, and returns once the captures in progress are saved. Their programs run on.
func (w *Watcher) Close() {
	for _, server := range w.servers {
		server.Close()
	}
	w.lock.Close()
	for _, run := range w.runs {
		run.Stop()
	}
	for _, run := range w.runs {
		<-run.Saved()
	}
}

// BindingOf returns how a running process is captured, and the path that stands for it. An entry for the script that
// an interpreter runs wins over one for the interpreter.
func (a *App) BindingOf(p program.Running) (workflows.Binding, string) {
	script := p.Script()
	binding, warning := a.Store.BindingOfProcess(workflows.Process{Path: p.Path, Args: p.Args, Script: script})
	if warning != nil {
		a.Log.Warn("a binding may be missing", zap.Error(warning))
	}
	if binding.Listed && filepath.Base(binding.Application.Program) == filepath.Base(script) {
		return binding, script
	}
	return binding, p.Path
}
