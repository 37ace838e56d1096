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
	"tracedeck/capture/trace"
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
	leastCheckpointGap, mostCheckpointGap = 100 * time.Millisecond, 5 * time.Second
	checkpointShare                       = 20
)

// cause is why a take ended.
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

// take records one run of the program.
type take struct {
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

	cause              cause
	collected, dropped int64
	heirs              []program.Running // the descendants that outlived the program
	recovered          bool
	imported           source.Imported
}

func (r *Run) newTake() (*take, error) {
	plan := r.config.Plan
	plan.APIs, plan.CapBytes = r.config.apis(), cmp.Or(plan.CapBytes, DefaultSpoolCap)
	recording, err := spool.Create(r.folder.recordingDir(), plan)
	if err != nil {
		return nil, err
	}
	options := r.recorderOptions()
	options.KeepLast = r.config.KeepLast
	t := &take{run: r, recording: recording, recorder: recorder.New(recording, r.w, options)}
	t.closeDoor = openDoor(recording.Dir)
	for _, newCollector := range r.config.Collectors {
		t.collectors = append(t.collectors, newCollector())
	}
	return t, nil
}

func (r *Run) recorderOptions() recorder.Options {
	m := &r.folder.manifest
	return recorder.Options{
		Sources: r.config.Sources, OriginNS: m.OriginNS, Host: m.Host, Rank: m.Rank, Run: m.Run, MaxBytes: m.MaxBytes,
		Rebooted: m.BootID != program.BootID(),
	}
}

func (t *take) adopt(pid int, name string) {
	t.pid = pid
	t.Process(pid, name)
	t.run.update(func(s *Status) { s.PID, s.Run, t.run.process = pid, t.run.folder.Run, t.process })
	t.report()
}

// abandonOn undoes a take that could not begin.
func (t *take) abandonOn(err error) error {
	if err != nil {
		_ = t.closeCollectors() // the first error is the one to tell
		t.close()
	}
	return err
}

func (t *take) close() {
	t.recording.SetState(spool.Closed)
	if t.closeDoor != nil {
		t.closeDoor()
	}
	t.recorder.Close()
	t.recording.Close()
}

func (t *take) Writer() *trace.Writer                 { return t.run.w }
func (t *take) Process(pid int, name string) trace.ID { return t.recorder.ProcessID(pid, name) }
func (t *take) Dropped(n int64)                       { t.dropped += n }
func (t *take) Collected(n int64)                     { t.collected += n }

func (t *take) openCollectors(pid int, launched bool) error {
	t.enabled = t.isTime() && t.recording.State() == spool.Running
	for _, c := range t.collectors {
		if err := c.Open(source.Target{PID: pid, Launched: launched, OriginNS: t.run.folder.OriginNS}); err != nil {
			return err
		}
		t.opened++
	}
	// One may have made the clocks stable, which must come before any measures.
	for _, c := range t.collectors {
		if err := c.Enable(t.enabled); err != nil {
			return err
		}
	}
	return nil
}

func (t *take) drainCollectors() (err error) {
	on := t.isTime() && t.recording.State() == spool.Running
	for _, c := range t.collectors {
		if on != t.enabled {
			err = errors.Join(err, c.Enable(on))
		}
		err = errors.Join(err, c.Drain(t))
	}
	t.enabled = on
	if err == nil && t.collectors != nil && time.Now().After(t.checkpointAt) {
		err = t.keepCollected()
	}
	return err
}

// keepCollected makes what collectors have gathered survive the recorder. It is in no spool.
func (t *take) keepCollected() error {
	start := time.Now()
	t.run.w.SetMetaInt(trace.MetaDurationNS, spool.Now()-t.run.folder.OriginNS)
	err := t.recorder.Checkpoint()
	t.checkpointAt = start.Add(min(max(checkpointShare*time.Since(start), leastCheckpointGap), mostCheckpointGap))
	return err
}

func (t *take) closeCollectors() (err error) {
	for _, c := range t.collectors[:t.opened] {
		err = errors.Join(err, c.Close(t, func(what string, done, total int) {
			t.run.update(func(s *Status) { s.Task, s.Done, s.Total = what, done, total })
		}))
		if importer, ok := c.(source.Importer); ok {
			t.imported = importer.Imported()
		}
	}
	t.opened = 0
	return err
}

// sinceOpening is negative before the delay is over, and before a start by hand.
func (t *take) sinceOpening() time.Duration {
	started := t.recording.StartedNS()
	if started == 0 {
		return -1
	}
	return time.Duration(spool.Now()-started) - t.run.config.Plan.Delay
}

func (t *take) isTime() bool { return t.sinceOpening() >= 0 && !t.isOverTime() }

func (t *take) isOverTime() bool {
	duration := t.run.config.Plan.Duration
	return duration > 0 && t.sinceOpening() >= duration
}

func (t *take) exited() <-chan struct{} {
	if t.process == nil {
		return nil
	}
	return t.process.Done
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// record reads the spool until the take ends. While the program runs it does so on a thread of low priority, so as
// to take no processor that the program could use, unless it falls far behind. After a failure it reads no more, but
// the agents go on to the end: what they write can be recovered.
func (t *take) record() (err error) {
	jobs, done := make(chan func()), make(chan struct{})
	defer close(jobs)
	go func() {
		program.BeNice()
		for job := range jobs {
			job()
			done <- struct{}{}
		}
	}()
	err = t.recorder.Checkpoint()
	// The first looks come quickly, to see what a short-lived program loads.
	for pause, more := time.Millisecond, false; ; pause = min(2*pause, t.pace()) {
		wait := pause
		if more && err == nil {
			wait = 0
		}
		select {
		case request := <-t.run.requests:
			t.obey(request)
		case <-t.run.stop:
		case <-t.exited():
		case <-time.After(wait):
		}
		if t.recorder.Refresh(); t.isOver() {
			return err
		}
		t.sweepBeacons()
		if t.survey != nil {
			t.survey.look(t.pid, t.recorder.Stored().Dispatches == 0)
		}
		if err != nil {
			t.run.update(func(s *Status) { s.Problem = err.Error() })
			t.report()
			continue
		}
		drain := func() { more, err = t.recorder.Drain(tick) }
		// The garbage collector waits for a starved thread too, and a collector's buffers last only so long.
		if t.collectors == nil && t.recording.Bytes() < cmp.Or(t.run.config.Plan.CapBytes, DefaultSpoolCap)/4 {
			jobs <- drain
			<-done
		} else {
			drain()
		}
		err = errors.Join(err, t.drainCollectors())
		t.report()
	}
}

// sweepBeacons keeps those of children that never call exit from filling the runtime folder, which is often memory.
func (t *take) sweepBeacons() {
	const every = 1000
	if joins := t.recording.Joins(); joins >= t.sweptAt+every {
		t.sweptAt = joins
		_, _ = spool.PrepareRuntime(t.run.config.Runtime) // the next capture tries again
	}
}

// pace is the longest pause between two looks. Sampling alone needs few, unless they have a time to keep.
func (t *take) pace() time.Duration {
	if t.survey != nil && t.recorder.Agents() == nil && time.Since(t.survey.started) < 8*tick {
		return tick / 5
	}
	if plan := t.run.config.Plan; t.collectors != nil && plan.Delay == 0 && plan.Duration == 0 && t.recorder.Agents() == nil {
		return 6 * tick
	}
	return tick
}

func (t *take) obey(r request) {
	defer close(r.done)
	if r.snapshot != nil {
		t.storeSnapshot(r.snapshot)
		return
	}
	if t.recording.State() >= spool.Stopped {
		return
	}
	t.recording.SetState(r.state)
	t.await(shortPatience, func(a recorder.Agent) bool { return a.Heard })
	t.report()
}

// isOver also notes the cause.
func (t *take) isOver() bool {
	var alive, finished, unfinished bool
	agents := t.recorder.Agents()
	for _, a := range agents {
		alive = alive || a.Alive
		finished = finished || a.Finished && (a.Entered || t.process == nil)
		unfinished = unfinished || a.Entered && a.Alive && !a.Finished
	}
	switch {
	case isClosed(t.exited()), t.process == nil && !alive && (t.collectors == nil || !isRunning(t.pid)):
		t.cause = programEnded
	case isClosed(t.run.stop):
		t.cause = stoppedByHand
	case t.recording.State() >= spool.Stopped:
		t.cause = takenOver
	case t.recorder.IsFull():
		t.cause = sizeReached
	case finished && !unfinished:
		t.cause = rangeEnded
	case t.isOverTime():
		t.cause = timeEnded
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
func (t *take) await(patience time.Duration, ready func(recorder.Agent) bool) {
	lastInFlight, since := int64(-1), time.Now()
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, tick/4) {
		t.recorder.Refresh()
		var waiting bool
		var inFlight int64
		limit := patience
		for _, a := range t.recorder.Agents() {
			if a.Alive && !ready(a) {
				waiting, inFlight = true, inFlight+a.InFlight
			}
		}
		if inFlight == 0 || isClosed(t.run.stop) || isClosed(t.exited()) {
			limit = shortPatience
		} else if inFlight != lastInFlight {
			lastInFlight, since = inFlight, time.Now()
		}
		if !waiting || time.Since(since) > limit {
			return
		}
		time.Sleep(pause)
	}
}

// report publishes the take's progress.
func (t *take) report() {
	now, stored := t.run.earlier, t.recorder.Stored()
	var members []int
	var recorded int64
	armed := t.collectors != nil && t.enabled
	for _, a := range t.recorder.Agents() {
		now.Seen, recorded = now.Seen+a.Dispatches, recorded+a.Recorded
		armed = armed || a.Armed && a.Alive
		if a.Alive {
			members = append(members, a.PID)
		}
	}
	if t.recording.State() >= spool.Stopped {
		recorded = stored.Dispatches
	}
	now.Seen, now.Dispatches = now.Seen+t.imported.Dispatches, now.Dispatches+t.imported.Dispatches
	now.Calls, now.Transfers = now.Calls+t.imported.Calls, now.Transfers+t.imported.Transfers
	size, _ := t.run.w.Size()
	t.run.update(func(s *Status) {
		s.Seen, s.Dispatches, s.Bytes = now.Seen, now.Dispatches+recorded, size
		s.Calls, s.Transfers = now.Calls+stored.Calls, now.Transfers+stored.Transfers
		s.Collected, s.Dropped = now.Collected+t.collected, now.Dropped+t.imported.Dropped+t.dropped+t.recorder.Dropped()
		s.Elapsed, t.run.members = time.Since(t.run.folder.Started), members
		switch state := t.recording.State(); {
		case state >= spool.Stopped:
			s.Phase = Saving
		case armed:
			s.Phase = Recording
		case state == spool.Paused:
			s.Phase = Paused
		default:
			s.Phase = Waiting
		}
	})
}

// awaitExit reports whether the program ended by itself, so that another run may follow.
func (t *take) awaitExit() bool {
	select {
	case <-t.exited():
	case <-t.run.stop:
	}
	if !isClosed(t.run.stop) && !t.run.last.Load() && !t.process.Exit.Abrupt() && t.cause != sizeReached {
		return true
	}
	t.run.w.Notice(onlyRuns(t.run.folder.Run+1, t.run.config.Repeat))
	return false
}

func onlyRuns(made, asked int) string {
	return fmt.Sprintf("Only %d of %d runs were made.", made, asked)
}
