package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/recorder"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
)

const (
	tick = 25 * time.Millisecond
	// Agents get this long to hear of a change, and a stop by hand waits this long for work in flight.
	shortPatience = 2 * time.Second
	// A capture that ends by its trigger waits this long for each further dispatch in flight.
	longPatience = time.Minute
	// exitGrace lets a program that ends right after its range have its exit status in the capture.
	exitGrace = 300 * time.Millisecond
	// Checkpoints for collectors' sake come as often as they can within these bounds and this share of the time.
	leastCheckpointGap = 100 * time.Millisecond
	mostCheckpointGap  = 5 * time.Second
	checkpointShare    = 20
)

// cause is why a round ended.
type cause int

const (
	programEnded cause = iota
	rangeEnded
	timeEnded
	sizeReached
	stoppedByHand
	takenOver
	recorderLost
)

// round records one run of the program.
type round struct {
	run          *Run
	recording    *spool.Recording
	recorder     *recorder.Recorder
	collectors   []source.Collector
	opened       int // how many of the collectors
	enabled      bool
	checkpointAt time.Time
	survey       *survey // nil after an attach
	closeDoor    func()
	sweptAt      int // the number of processes when beacons were last cleared away

	pid     int
	process *program.Process // nil after an attach

	cause     cause
	survivors []program.Running // the descendants that outlived the program
	recovered bool
	imported  source.Imported
}

func (r *Run) newRound() (*round, error) {
	plan := r.config.Plan
	plan.APIs = r.config.apis()
	plan.CapBytes = cmp.Or(plan.CapBytes, DefaultSpoolCap)
	recording, err := spool.Create(r.folder.recordingDir(), plan)
	if err != nil {
		return nil, err
	}
	options := r.recorderOptions()
	options.KeepLast = r.config.KeepLast
	current := &round{run: r, recording: recording, recorder: recorder.New(recording, r.w, options)}
	current.closeDoor = openDoor(recording.Dir)
	for _, newCollector := range r.config.Collectors {
		current.collectors = append(current.collectors, newCollector())
	}
	return current, nil
}

func (r *Run) recorderOptions() recorder.Options {
	m := &r.folder.manifest
	return recorder.Options{
		Sources: r.config.Sources, OriginNS: m.OriginNS, Host: m.Host, Rank: m.Rank, Run: m.Run, MaxBytes: m.MaxBytes,
		Rebooted: m.BootID != program.BootID(),
	}
}

func (r *round) adopt(pid int, name string) {
	r.pid = pid
	r.Process(pid, name)
	r.run.update(func(s *Status) {
		s.PID = pid
		s.Run = r.run.folder.Run
		r.run.process = r.process
	})
	r.report()
}

// abandonOn undoes a round that could not begin.
func (r *round) abandonOn(err error) error {
	if err != nil {
		_ = r.closeCollectors() // the first error is the one to tell
		r.close()
	}
	return err
}

func (r *round) close() {
	r.recording.SetState(spool.Closed)
	if r.closeDoor != nil {
		r.closeDoor()
	}
	r.recorder.Close()
	r.recording.Close()
}

// sinceOpening is negative before the delay is over, and before a start by hand.
func (r *round) sinceOpening() time.Duration {
	started := r.recording.StartedNS()
	if started == 0 {
		return -1
	}
	return time.Duration(spool.Now()-started) - r.run.config.Plan.Delay
}

func (r *round) isTime() bool { return r.sinceOpening() >= 0 && !r.isOverTime() }

func (r *round) isOverTime() bool {
	duration := r.run.config.Plan.Duration
	return duration > 0 && r.sinceOpening() >= duration
}

func (r *round) exited() <-chan struct{} {
	if r.process == nil {
		return nil
	}
	return r.process.Done
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// record reads the spool until the round ends. While the program runs it does so on a thread of low priority, so as
// to take no processor that the program could use, unless it falls far behind. After a failure it reads no more, but
// the agents go on to the end: what they write can be recovered.
func (r *round) record() (err error) {
	jobs := make(chan func())
	done := make(chan struct{})
	defer close(jobs)
	go func() {
		program.BeNice()
		for job := range jobs {
			job()
			done <- struct{}{}
		}
	}()
	err = r.recorder.Checkpoint()
	// The first looks come quickly, to see what a short-lived program loads.
	more := false
	for pause := time.Millisecond; ; pause = min(2*pause, r.pace()) {
		wait := pause
		if more && err == nil {
			wait = 0
		}
		select {
		case request := <-r.run.requests:
			r.obey(request)
		case <-r.run.stop:
		case <-r.exited():
		case <-time.After(wait):
		}
		r.recorder.Refresh()
		if r.isOver() {
			return err
		}
		r.sweepBeacons()
		if r.survey != nil {
			r.survey.look(r.pid, r.recorder.Stored().Dispatches == 0)
		}
		if err != nil {
			r.run.update(func(s *Status) { s.Problem = err.Error() })
			r.report()
			continue
		}
		drain := func() { more, err = r.recorder.Drain(tick) }
		// The garbage collector waits for a starved thread too, and a collector's buffers last only so long.
		if r.collectors == nil && r.recording.Bytes() < cmp.Or(r.run.config.Plan.CapBytes, DefaultSpoolCap)/4 {
			jobs <- drain
			<-done
		} else {
			drain()
		}
		err = errors.Join(err, r.drainCollectors())
		r.report()
	}
}

// sweepBeacons keeps those of children that never call exit from filling the runtime folder, which is often memory.
func (r *round) sweepBeacons() {
	const every = 1000
	if joins := r.recording.Joins(); joins >= r.sweptAt+every {
		r.sweptAt = joins
		_, _ = spool.PrepareRuntime(r.run.config.Runtime) // the next capture tries again
	}
}

// pace is the longest pause between two looks. Sampling alone needs few, unless they have a time to keep.
func (r *round) pace() time.Duration {
	if r.survey != nil && r.recorder.Agents() == nil && time.Since(r.survey.started) < 8*tick {
		return tick / 5
	}
	plan := r.run.config.Plan
	if r.collectors != nil && plan.Delay == 0 && plan.Duration == 0 && r.recorder.Agents() == nil {
		return 6 * tick
	}
	return tick
}

func (r *round) obey(asked request) {
	defer close(asked.done)
	if asked.snapshot != nil {
		r.storeSnapshot(asked.snapshot)
		return
	}
	if r.recording.State() >= spool.Stopped {
		return
	}
	r.recording.SetState(asked.state)
	r.await(shortPatience, func(a recorder.Agent) bool { return a.Heard })
	r.report()
}

// isOver also notes the cause.
func (r *round) isOver() bool {
	var alive, finished, unfinished bool
	agents := r.recorder.Agents()
	for _, a := range agents {
		alive = alive || a.Alive
		finished = finished || a.Finished && (a.Entered || r.process == nil)
		unfinished = unfinished || a.Entered && a.Alive && !a.Finished
	}
	switch {
	case isClosed(r.exited()), r.process == nil && !alive && (r.collectors == nil || !isRunning(r.pid)):
		r.cause = programEnded
	case isClosed(r.run.stop):
		r.cause = stoppedByHand
	case r.recording.State() >= spool.Stopped:
		r.cause = takenOver
	case r.recorder.IsFull():
		r.cause = sizeReached
	case finished && !unfinished:
		r.cause = rangeEnded
	case r.isOverTime():
		r.cause = timeEnded
	default:
		return false
	}
	return true
}

func isRunning(pid int) bool {
	_, err := program.Describe(pid)
	return err == nil
}

// await returns when every living agent is ready, or when none has completed anything for as long as patience.
// Stopping by hand shortens that.
func (r *round) await(patience time.Duration, ready func(recorder.Agent) bool) {
	lastInFlight := int64(-1)
	since := time.Now()
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, tick/4) {
		r.recorder.Refresh()
		var waiting bool
		var inFlight int64
		limit := patience
		for _, a := range r.recorder.Agents() {
			if a.Alive && !ready(a) {
				waiting = true
				inFlight += a.InFlight
			}
		}
		if inFlight == 0 || isClosed(r.run.stop) || isClosed(r.exited()) {
			limit = shortPatience
		} else if inFlight != lastInFlight {
			lastInFlight = inFlight
			since = time.Now()
		}
		if !waiting || time.Since(since) > limit {
			return
		}
		time.Sleep(pause)
	}
}

// awaitExit reports whether the program ended by itself, so that another run may follow.
func (r *round) awaitExit() bool {
	select {
	case <-r.exited():
	case <-r.run.stop:
	}
	if !isClosed(r.run.stop) && !r.run.last.Load() && !r.process.Exit.Abrupt() && r.cause != sizeReached {
		return true
	}
	r.run.w.Notice(onlyRuns(r.run.folder.Run+1, r.run.config.Repeat))
	return false
}

func onlyRuns(made, asked int) string {
	return fmt.Sprintf("Only %d of %d runs were made.", made, asked)
}
