package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/engine/clock"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// ErrOver is the error for a request to a capture that is no longer recording.
var ErrOver = errors.New("the capture has ended")

// Run is a capture in progress. Its methods may be called from any goroutine.
type Run struct {
	config Config
	folder *folder
	w      *trace.Writer
	// held keeps the partial capture within reach if its folder is removed. It may be nil.
	held *os.File
	// stderr is the launched program's. It may be nil.
	stderr *os.File
	// begin starts the program's next run, or attaches.
	begin func() (*round, error)
	// earlier sums the rounds that are over.
	earlier Status

	requests chan request
	stop     chan struct{}
	stopOnce sync.Once
	last     atomic.Bool
	saved    chan struct{}
	ended    chan struct{}

	mu      sync.Mutex
	status  Status
	process *program.Process
	members []int
	outcome Outcome
}

type request struct {
	state spool.State
	// snapshot, if set, is to be stored, and the state stays.
	snapshot *trace.MemorySnapshot
	done     chan struct{}
}

// newRun refuses an output that cannot be written before anything is launched.
func newRun(config Config) (*Run, error) {
	if _, err := spool.PrepareRuntime(config.Runtime); err != nil {
		return nil, err
	}
	w, err := createOutput(config.Output)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // NULL will do
	started, originNS := time.Now(), spool.Now()
	meta := clock.Meta(program.BootID(), originNS)
	maps.Copy(meta, config.Meta)
	f, err := createFolder(config.Spool, manifest{
		Name: config.Name, Started: started, OriginNS: originNS, BootID: program.BootID(), Host: host, Rank: config.Rank,
		Partial: w.Path(), Output: config.Output(0), Replace: config.Replace, Meta: meta, Secrets: config.Secrets,
		MaxBytes: config.MaxBytes,
	})
	if err != nil {
		w.Discard()
		return nil, err
	}
	w.Secrets = f.Secrets
	f.writeMeta(w)
	return &Run{
		config: config, folder: f, w: w, held: hold(w.Path()), status: Status{Name: config.Name, Runs: max(1, config.Repeat)},
		requests: make(chan request), stop: make(chan struct{}), saved: make(chan struct{}), ended: make(chan struct{}),
	}, nil
}

// createOutput starts the file in the output's folder, or in the nearest above it whose name does not await the pid.
func createOutput(output func(pid int) string) (*trace.Writer, error) {
	path, other := output(0), output(1)
	dir := filepath.Dir(path)
	for otherDir := filepath.Dir(other); dir != otherDir; otherDir = filepath.Dir(otherDir) {
		dir = filepath.Dir(dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return trace.Create(filepath.Join(dir, filepath.Base(path)))
}

func (m *manifest) writeMeta(w *trace.Writer) {
	for key, value := range m.Meta {
		w.SetMeta(key, value)
	}
	w.SetMeta(trace.MetaApplication, m.Name)
	w.SetMeta(trace.MetaHost, m.Host)
	w.SetMetaInt(trace.MetaStartUnixNS, m.Started.UnixNano())
}

// start begins the first round here, so that its failure is the caller's, and leaves the rest to a goroutine.
func (r *Run) start() (*Run, error) {
	current, err := r.begin()
	if err != nil {
		r.w.Discard()
		r.held.Close()
		r.folder.remove()
		return nil, err
	}
	r.folder.Output = r.config.Output(current.pid)
	_ = r.folder.save() // only a recovery would miss the pid in its name
	r.config.Log.Info("capture started", zap.String("program", r.folder.Name), zap.Int("pid", current.pid))
	go r.drive(current)
	return r, nil
}

func (r *Run) drive(current *round) {
	var result Result
	var exit program.Exit
	for {
		result = current.finish(current.record())
		if result.Err != nil || r.folder.Run+1 >= r.config.Repeat || !current.awaitExit() {
			break
		}
		exit = cmp.Or(current.process.Exit, exit)
		r.earlier = r.Status()
		previous := r.folder.recordingDir()
		r.folder.Run++
		r.folder.EarlierDispatches, r.folder.EarlierDropped = r.earlier.Dispatches, r.earlier.Dropped
		next, err := r.begin()
		if err != nil {
			r.w.Notice(fmt.Sprintf("Only %d of %d runs were made: %v.", r.folder.Run, r.config.Repeat, err))
			break
		}
		current = next
		if r.folder.save() == nil {
			removeTree(previous)
		}
	}
	r.save(result)
	if current.process != nil {
		<-current.process.Done
		exit = cmp.Or(current.process.Exit, exit)
	}
	r.update(func(s *Status) { s.Phase, r.outcome.Exit = Ended, exit })
	close(r.ended)
}

func (r *Run) save(result Result) {
	r.update(func(s *Status) { s.Task, s.Done, s.Total = "Summarising", 0, 0 })
	if result.Err == nil {
		finished := result
		finished.Status = r.Status()
		r.folder.Finished = &finished
		_ = r.folder.save() // a full spool disk must not keep the capture from being saved
		result.Err = r.publish(&result)
	}
	if result.Err != nil {
		r.w.Close()
		r.folder.rescue(r.held)
		r.folder.release()
		result.Err = fmt.Errorf("%w; the records are kept in %s, and \"tracedeck recover -o FILE\" saves them elsewhere",
			result.Err, r.folder.dir)
		r.config.Log.Error("capture not saved", zap.Error(result.Err))
	} else {
		r.folder.remove()
		r.config.Log.Info("capture saved", zap.String("path", result.Path), zap.String("empty", result.EmptyReason))
		if r.config.Saved != nil {
			r.config.Saved(result.Path)
		}
	}
	r.held.Close()
	if result.Failed {
		result.LastOutput = LastOutput(r.stderr)
	}
	r.update(func(s *Status) {
		if info, err := os.Stat(result.Path); err == nil {
			s.Bytes = info.Size()
		}
		s.Phase, s.Task = Saved, ""
		result.Status = *s
		r.outcome.Result = result
	})
	close(r.saved)
}

// publish saves the capture, and notes in the result where and with which notices.
func (r *Run) publish(result *Result) error {
	if err := r.config.Analyse(r.w); err != nil {
		return err
	}
	view, err := r.w.View()
	if err != nil {
		return err
	}
	rows, err := trace.Notices.All(view)
	err = errors.Join(err, os.MkdirAll(filepath.Dir(r.folder.Output), 0o777))
	if err != nil {
		return err
	}
	placed, err := r.w.PublishRun(r.folder.Output, r.folder.Replace)
	if err != nil {
		return err
	}
	for _, row := range rows {
		result.Notices = append(result.Notices, row.Message)
	}
	result.Place(placed)
	return nil
}

// Place notes where the capture was saved.
func (r *Result) Place(placed trace.Placed) {
	r.Path, r.Withheld = placed.Path, placed.Failed
	if placed.Why != "" {
		r.Notices = append(r.Notices, placed.Why)
	}
}

func (r *Run) update(change func(*Status)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
}

// Status returns the latest progress. It is cheap.
func (r *Run) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status
}

// Has reports whether a process is the one launched or attached to, or has joined and still runs.
func (r *Run) Has(pid int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return pid == r.status.PID || slices.Contains(r.members, pid)
}

// Resume starts a capture that waits to be started by hand, or resumes a paused one. Like Pause, it returns once the
// agents have heard.
func (r *Run) Resume() error { return r.ask(request{state: spool.Running}) }

// Pause stops recording until Resume.
func (r *Run) Pause() error { return r.ask(request{state: spool.Paused}) }

func (r *Run) ask(what request) error {
	what.done = make(chan struct{})
	select {
	case r.requests <- what:
		<-what.done
		return nil
	case <-r.saved:
		return ErrOver
	}
}

// Stop ends the capture and has it saved. The program runs on. It does not wait: see Saved.
func (r *Run) Stop() { r.stopOnce.Do(func() { close(r.stop) }) }

// LastRun cancels the repeats that have not begun.
func (r *Run) LastRun() { r.last.Store(true) }

// Signal sends a signal to a launched program.
func (r *Run) Signal(number syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil {
		r.process.Signal(number)
	}
}

// Terminate asks a launched program to end, and kills it if it has not after a few seconds. It does not wait.
func (r *Run) Terminate() {
	r.LastRun()
	r.Signal(syscall.SIGTERM)
	time.AfterFunc(3*time.Second, func() { r.Signal(syscall.SIGKILL) })
}

// Saved is closed when the capture has been saved, or cannot be. Result then tells which.
func (r *Run) Saved() <-chan struct{} { return r.saved }

// Ended is closed when the capture has been saved and a launched program has ended too.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Result waits for Saved.
func (r *Run) Result() Result {
	<-r.saved
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outcome.Result
}

// Wait waits for Ended.
func (r *Run) Wait() Outcome {
	<-r.ended
	return r.outcome
}
