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

// finish stops the agents, stores the rest of the take and says how it ended. After a failure it leaves the rest in
// the spool.
func (t *take) finish(failure error) Result {
	defer t.close()
	t.recorder.Hold()
	endNS := spool.Now() - t.run.folder.OriginNS
	t.awaitHeirs()
	t.recording.SetState(spool.Stopped)
	t.report()
	err := failure
	if err == nil {
		err = t.drainCollectors()
	}
	t.await(longPatience, func(a recorder.Agent) bool { return a.Heard && a.InFlight == 0 })
	if t.cause == rangeEnded && t.process != nil {
		select {
		case <-t.exited():
		case <-time.After(exitGrace):
		}
	}
	t.recording.SetState(spool.Closed)
	if err == nil {
		err = t.storeRest()
	}
	err = cmp.Or(err, t.closeCollectors())
	t.report()
	var result Result
	if err == nil {
		result = t.conclude(endNS)
		err = t.recorder.Checkpoint()
	}
	if err != nil {
		t.leaveEnding(err)
		return Result{Err: err}
	}
	return result
}

// awaitHeirs gives the descendants of a program that has ended a moment to end too, and notes those that do not.
func (t *take) awaitHeirs() {
	if t.survey == nil || t.cause != programEnded {
		return
	}
	for deadline := time.Now().Add(exitGrace); ; time.Sleep(tick) {
		t.heirs = program.Heirs(spool.RecordingVariable + "=" + t.recording.Dir)
		if t.heirs == nil || time.Now().After(deadline) {
			return
		}
	}
}

func (t *take) storeRest() error {
	total := t.recording.Bytes()
	return t.recorder.Finish(func(left int64) {
		t.report()
		t.run.update(func(s *Status) { s.Task, s.Done, s.Total = "Storing events", int(max(0, total-left)), int(total) })
	})
}

func (t *take) conclude(endNS int64) Result {
	w, status := t.run.w, t.run.Status()
	if t.recovered {
		endNS = storedDuration(w)
	} else if t.recorder.IsFull() {
		endNS = 0
	}
	result := Result{Ending: t.ending(), Unusual: t.recorder.IsFull() || isClosed(t.exited()) && t.process.Exit.Abrupt()}
	result.Failed = t.hasFailed()
	switch empty := status.Dispatches == 0 && status.Collected == 0; {
	case empty && t.imported.EmptyReason != "":
		result.EmptyReason = t.imported.EmptyReason
	case empty:
		result.EmptyReason = t.withCollectorsReasons(t.explainEmpty())
	case t.imported.EmptyReason != "":
		w.Notice(t.imported.EmptyReason)
	}
	t.addNotices(result.EmptyReason)
	w.SetMeta(trace.MetaEnding, result.Ending)
	w.SetMeta(trace.MetaEmptyReason, result.EmptyReason)
	w.SetMetaInt(trace.MetaDropped, status.Dropped)
	w.SetMetaInt(trace.MetaDurationNS, max(endNS, t.recorder.EndNS()))
	w.SetMeta(trace.MetaWholeRun, map[bool]string{true: "1"}[t.isWholeRun()])
	return result
}

func (t *take) hasFailed() bool {
	if t.process != nil {
		return isClosed(t.exited()) && t.process.Exit != program.Exit{}
	}
	agents := t.recorder.Agents()
	return t.cause == programEnded && len(agents) > 0 && agents[0].Exited && agents[0].ExitCode != 0
}

func (t *take) isWholeRun() bool {
	plan := t.run.config.Plan
	plan.CapBytes, plan.Modules, plan.Yields = 0, plan.Modules&spool.KernelsOnly, false
	plan.SaveBytes = 0
	return t.process != nil && t.cause == programEnded && plan == spool.Plan{} && t.run.config.KeepLast == 0 &&
		!t.recorder.IsFull() && !t.recovered &&
		!slices.ContainsFunc(t.recorder.Agents(), func(a recorder.Agent) bool { return a.Gap || t.outlives(a) })
}

func (t *take) ending() string {
	var sentences []string
	if t.recorder.IsFull() {
		sentences = append(sentences, fmt.Sprintf("The capture stopped at its size limit of %s.", units.Bytes(t.run.folder.MaxBytes)))
	} else if text := map[cause]string{
		rangeEnded:    "The capture reached the end of its range.",
		timeEnded:     "The capture reached the end of its duration.",
		stoppedByHand: "The capture was stopped by hand.",
		takenOver:     "Another capture took the program over.",
		recorderLost:  "The recorder was interrupted, and the capture was recovered from its spool.",
	}[t.cause]; text != "" {
		sentences = append(sentences, text)
	}
	switch {
	case !isClosed(t.exited()) && t.cause == programEnded:
		sentences = append(sentences, t.attachedEnding())
	case !isClosed(t.exited()) && t.cause != recorderLost:
		sentences = append(sentences, "The program ran on.")
	case !isClosed(t.exited()):
	case t.process.Exit.Signal != 0:
		t.recorder.SetEnd(t.pid, trace.Null, int64(t.process.Exit.Signal))
		sentences = append(sentences, fmt.Sprintf("The program was ended by %s.", program.SignalName(t.process.Exit.Signal)))
	default:
		t.recorder.SetEnd(t.pid, int64(t.process.Exit.Code), trace.Null)
		sentences = append(sentences, program.DescribeStatus(t.process.Exit.Code))
	}
	return strings.Join(sentences, " ")
}

// attachedEnding has only the agent's word to go by, since a process's status is told to its parent alone.
func (t *take) attachedEnding() string {
	switch agents := t.recorder.Agents(); {
	case len(agents) == 0:
		return "The program ended."
	case agents[0].Exited:
		return program.DescribeStatus(agents[0].ExitCode)
	}
	return "The program ended without calling exit: " + program.WaysAroundExit + "."
}
