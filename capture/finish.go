package capture

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tracedeck/capture/program"
	"tracedeck/capture/recorder"
	"tracedeck/capture/spool"
	"tracedeck/capture/trace"
	"tracedeck/capture/units"
)

// finish stops the agents, stores the rest of the take and says how it ended. After a failure it only lets them go.
func (t *take) finish(failure error) Result {
	defer t.close()
	if failure != nil {
		return Result{Err: errors.Join(failure, t.closeCollectors())}
	}
	t.recorder.Hold()
	t.recording.SetState(spool.Stopped)
	endNS := spool.Now() - t.run.folder.OriginNS
	t.report()
	err := t.drainCollectors()
	t.await(longPatience, func(a recorder.Agent) bool { return a.Heard && a.InFlight == 0 })
	if t.cause == rangeEnded && t.process != nil {
		select {
		case <-t.exited():
		case <-time.After(exitGrace):
		}
	}
	t.recording.SetState(spool.Closed)
	total := t.recording.Bytes()
	err = errors.Join(err, t.recorder.Finish(func(left int64) {
		t.report()
		t.run.update(func(s *Status) { s.Task, s.Done, s.Total = "Storing events", int(max(0, total-left)), int(total) })
	}), t.closeCollectors())
	t.report()
	if err != nil {
		return Result{Err: err}
	}

	w, status := t.run.w, t.run.Status()
	if t.cause == recorderLost || t.recorder.IsFull() {
		endNS = 0
	}
	result := Result{Ending: t.ending(), Unusual: t.recorder.IsFull() || isClosed(t.exited()) && t.process.Exit.Abrupt()}
	switch empty := status.Dispatches == 0 && status.Collected == 0; {
	case empty && t.importedEmpty != "":
		result.EmptyReason = t.importedEmpty
	case empty:
		result.EmptyReason = t.withCollectorsReasons(t.explainEmpty())
	case t.importedEmpty != "":
		w.Notice(t.importedEmpty)
	}
	t.addNotices()
	w.SetMeta(trace.MetaEnding, result.Ending)
	w.SetMeta(trace.MetaEmptyReason, result.EmptyReason)
	w.SetMetaInt(trace.MetaDropped, status.Dropped)
	w.SetMetaInt(trace.MetaDurationNS, max(endNS, t.recorder.EndNS()))
	w.SetMeta(trace.MetaWholeRun, map[bool]string{true: "1"}[t.isWholeRun()])
	result.Err = t.recorder.Checkpoint()
	return result
}

func (t *take) isWholeRun() bool {
	plan := t.run.config.Plan
	plan.CapBytes, plan.Modules, plan.Yields = 0, plan.Modules&spool.KernelsOnly, false
	plan.SaveBytes = 0
	return t.process != nil && t.cause == programEnded && plan == spool.Plan{} && t.run.config.KeepLast == 0 &&
		!t.recorder.IsFull() && !t.outlived &&
		!slices.ContainsFunc(t.recorder.Agents(), func(a recorder.Agent) bool { return a.Gap })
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

func (t *take) addNotices() {
	w, plan := t.run.w, t.run.config.Plan
	for _, a := range t.recorder.Agents() {
		who := fmt.Sprintf("%s (pid %d)", a.Name, a.PID)
		if a.Alive && a.PID != t.pid && t.cause == programEnded {
			t.outlived = true
			w.Notice(who + " outlived the program and was disarmed, so its later work is not in the capture.")
		}
		for _, src := range sources {
			if src.LostAtKill != "" && a.Unfinished[src.API] && !a.Alive && !a.Exited {
				w.Notice(who + " ended without calling exit. " + src.LostAtKill)
			}
		}
		switch {
		case !a.Entered || a.Finished || a.Alive:
		case plan.EndDispatch > 0 && plan.Count == 0:
			w.Notice(fmt.Sprintf("%s ended after %s, before the end of the range %d:%d. The range is saved as far as it got.",
				who, dispatches(a.Dispatches), plan.FirstDispatch, plan.EndDispatch))
		case plan.Count > 0:
			w.Notice(fmt.Sprintf("%s ended with %d of the %s asked for.", who, a.Recorded, dispatches(int64(plan.Count))))
		}
	}
	if t.recorder.Dropped() > 0 || t.recording.Refused() > 0 {
		w.Notice(fmt.Sprintf("Events were dropped for lack of room in %s: its disk was nearly full, or the recorder fell too far "+
			"behind. Free some space, point TRACEDECK_SPOOL_DIR at another disk, or narrow the trigger.", t.run.config.Spool))
	}
}

func dispatches(n int64) string { return units.Counted(n, "dispatch", "dispatches") }
