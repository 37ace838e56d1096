package engine

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/engine/clock"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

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
	started := time.Now()
	originNS := spool.Now()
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
	path := output(0)
	other := output(1)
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
		r.folder.EarlierDispatches = r.earlier.Dispatches
		r.folder.EarlierCollected = r.earlier.Collected
		r.folder.EarlierDropped = r.earlier.Dropped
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
	r.update(func(s *Status) {
		s.Phase = Ended
		r.outcome.Exit = exit
	})
	close(r.ended)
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
