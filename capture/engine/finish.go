package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/recorder"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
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
		r.run.update(func(s *Status) { s.Task, s.Done, s.Total = "Storing events", int(max(0, total-left)), int(total) })
	})
}

func (r *round) conclude(endNS int64) Result {
	w, status := r.run.w, r.run.Status()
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
	plan.CapBytes, plan.Modules, plan.Yields = 0, plan.Modules&spool.KernelsOnly, false
	plan.SaveBytes = 0
	return r.process != nil && r.cause == programEnded && plan == spool.Plan{} && r.run.config.KeepLast == 0 &&
		!r.recorder.IsFull() && !r.recovered &&
		!slices.ContainsFunc(r.recorder.Agents(), func(a recorder.Agent) bool { return a.Gap || r.outlives(a) })
}

var endings = map[cause]string{
	rangeEnded:    "The capture reached the end of its range.",
	timeEnded:     "The capture reached the end of its duration.",
	stoppedByHand: "The capture was stopped by hand.",
	takenOver:     "Another capture took the program over.",
	recorderLost:  "The recorder was interrupted, and the capture was recovered from its spool.",
}

func (r *round) ending() string {
	var sentences []string
	if r.recorder.IsFull() {
		sentences = append(sentences, fmt.Sprintf("The capture stopped at its size limit of %s.", units.Bytes(r.run.folder.MaxBytes)))
	} else if text := endings[r.cause]; text != "" {
		sentences = append(sentences, text)
	}
	switch {
	case !isClosed(r.exited()) && r.cause == programEnded:
		sentences = append(sentences, r.attachedEnding())
	case !isClosed(r.exited()) && r.cause != recorderLost:
		sentences = append(sentences, "The program ran on.")
	case !isClosed(r.exited()):
	case r.process.Exit.Signal != 0:
		r.recorder.SetEnd(r.pid, trace.Null, int64(r.process.Exit.Signal))
		sentences = append(sentences, fmt.Sprintf("The program was ended by %s.", program.SignalName(r.process.Exit.Signal)))
	default:
		r.recorder.SetEnd(r.pid, int64(r.process.Exit.Code), trace.Null)
		sentences = append(sentences, program.DescribeStatus(r.process.Exit.Code))
	}
	return strings.Join(sentences, " ")
}

// attachedEnding has only the agent's word to go by, since a process's status is told to its parent alone.
func (r *round) attachedEnding() string {
	switch agents := r.recorder.Agents(); {
	case len(agents) == 0:
		return "The program ended."
	case agents[0].Exited:
		return program.DescribeStatus(agents[0].ExitCode)
	}
	return "The program ended without calling exit: " + program.WaysAroundExit + "."
}
