package engine

import (
	"cmp"
	"slices"
	"time"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/recorder"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// finish stops the agents, stores the rest of the round and says how it ended. After a failure it leaves the rest in
// the spool.
func (r *round) finish(failure error) Result {
	defer r.close()
	r.recorder.Hold()
	endNS := spool.Now() - r.run.folder.OriginNS
	r.awaitSurvivors()
	r.recording.SetState(spool.Stopped)
	r.report()
	err := failure
	if err == nil {
		err = r.drainCollectors()
	}
	r.await(longPatience, func(a recorder.Agent) bool { return a.Heard && a.InFlight == 0 })
	if r.cause == rangeEnded && r.process != nil {
		select {
		case <-r.exited():
		case <-time.After(exitGrace):
		}
	}
	r.recording.SetState(spool.Closed)
	if err == nil {
		err = r.storeRest()
	}
	err = cmp.Or(err, r.closeCollectors())
	r.report()
	var result Result
	if err == nil {
		result = r.conclude(endNS)
		err = r.recorder.Checkpoint()
	}
	if err != nil {
		r.leaveEnding(err)
		return Result{Err: err}
	}
	return result
}

// awaitSurvivors gives the descendants of a program that has ended a moment to end too, and notes those that do not.
func (r *round) awaitSurvivors() {
	if r.survey == nil || r.cause != programEnded {
		return
	}
	for deadline := time.Now().Add(exitGrace); ; time.Sleep(tick) {
		r.survivors = program.Heirs(spool.RecordingVariable + "=" + r.recording.Dir)
		if r.survivors == nil || time.Now().After(deadline) {
			return
		}
	}
}

func (r *round) storeRest() error {
	total := r.recording.Bytes()
	return r.recorder.Finish(func(left int64) {
		r.report()
		r.run.showTask("Storing events", int(max(0, total-left)), int(total))
	})
}

func (r *round) conclude(endNS int64) Result {
	w := r.run.w
	status := r.run.Status()
	if r.recovered {
		endNS = storedDuration(w)
	} else if r.recorder.IsFull() {
		endNS = 0
	}
	result := Result{Ending: r.ending(), Unusual: r.recorder.IsFull() || isClosed(r.exited()) && r.process.Exit.Abrupt()}
	result.Failed = r.hasFailed()
	switch empty := status.Dispatches == 0 && status.Collected == 0; {
	case empty && r.imported.EmptyReason != "":
		result.EmptyReason = r.imported.EmptyReason
	case empty:
		result.EmptyReason = r.withCollectorsReasons(r.explainEmpty())
	case r.imported.EmptyReason != "":
		w.Notice(r.imported.EmptyReason)
	}
	r.addNotices(result.EmptyReason)
	w.SetMeta(trace.MetaEnding, result.Ending)
	w.SetMeta(trace.MetaEmptyReason, result.EmptyReason)
	w.SetMetaInt(trace.MetaDropped, status.Dropped)
	w.SetMetaInt(trace.MetaDurationNS, max(endNS, r.recorder.EndNS()))
	wholeRun := ""
	if r.isWholeRun() {
		wholeRun = "1"
	}
	w.SetMeta(trace.MetaWholeRun, wholeRun)
	return result
}

func (r *round) hasFailed() bool {
	if r.process != nil {
		return isClosed(r.exited()) && r.process.Exit != program.Exit{}
	}
	agents := r.recorder.Agents()
	return r.cause == programEnded && len(agents) > 0 && agents[0].Exited && agents[0].ExitCode != 0
}

func (r *round) isWholeRun() bool {
	plan := r.run.config.Plan
	plan.CapBytes = 0
	plan.Modules &= spool.KernelsOnly
	plan.Yields = false
	plan.SaveBytes = 0
	return r.process != nil && r.cause == programEnded && plan == spool.Plan{} && r.run.config.KeepLast == 0 &&
		!r.recorder.IsFull() && !r.recovered &&
		!slices.ContainsFunc(r.recorder.Agents(), func(a recorder.Agent) bool { return a.Gap || r.outlives(a) })
}
