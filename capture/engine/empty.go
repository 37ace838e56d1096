package engine

import (
	"cmp"
	"fmt"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/units"
)

// explainEmpty says why a round has no dispatches. It returns "" for a program whose calls were all recorded and that
// simply launched nothing: that capture is not empty, and gets a notice.
func (r *round) explainEmpty() string {
	var used spool.API
	var most int64
	var opened bool
	for _, a := range r.recorder.Agents() {
		used |= a.APIs
		most = max(most, a.Dispatches)
		opened = opened || a.Opened
	}
	stored := r.recorder.Stored()
	used &^= spool.Markers
	switch {
	case r.recording.SawOtherVersion():
		return "The program " + otherRelease
	case r.recording.Refused() > 0, r.recorder.Dropped() > 0 && stored.Calls == 0:
		return r.explainDrops()
	case r.recorder.Obstacle() != "":
		return r.recorder.Obstacle()
	case used == 0:
		return r.explainNoAPI()
	case used&r.run.config.apis() == 0:
		return fmt.Sprintf("The program used only APIs that its application entry leaves out; that allows %s.",
			strings.Join(r.run.config.APIs, ", "))
	}
	for _, src := range r.run.config.Sources.Agents() {
		if used&src.Agent.Bit != 0 && most == 0 && r.survey != nil {
			if reason := src.ObstacleTo(r.survey.launch); reason != "" {
				return reason
			}
		}
	}
	if why := r.explainTrigger(most, opened); why != "" {
		return "The trigger never fired: " + why
	}
	if stored.Calls == 0 {
		return cmp.Or(r.background(), noCalls)
	}
	r.run.w.Notice(fmt.Sprintf("The program made %s but launched no kernel.", units.Counted(stored.Calls, "call", "calls")))
	return ""
}

const noCalls = "The program made no GPU call while it was captured."

func (r *round) explainNoAPI() string {
	switch {
	case r.recorder.Stored().Others > 0: // its own markers
		return ""
	case r.cause != programEnded:
		return "The capture ended before the program's first GPU call."
	case r.survey != nil:
		return cmp.Or(strings.Join(r.missed(), " "), r.survey.explain(r.background(), r.hasFailed()))
	}
	return noCalls
}

// explainTrigger names the part of the trigger that let none of a program's dispatches through.
func (r *round) explainTrigger(made int64, opened bool) string {
	plan := r.run.config.Plan
	only := "the program made " + dispatches(made)
	switch {
	case r.recording.StartedNS() == 0:
		return `the capture was never started. Start it with the hotkey, "tracedeck ctl start" or tracedeck_start().`
	case r.sinceOpening() < 0:
		return fmt.Sprintf("the capture ended before its delay of %v was over; %s.", plan.Delay, only)
	case plan.FirstDispatch > 0 && uint64(made) <= plan.FirstDispatch, plan.EndDispatch > 0 && made == 0:
		return fmt.Sprintf("%s, and the range begins at index %d. Indices count from 0.", only, plan.FirstDispatch)
	case plan.EndDispatch > 0 && r.process == nil && !opened:
		return fmt.Sprintf("%s, so it was past the range already. Indices count from its start; --count takes the next ones.",
			only)
	case plan.FirstFrame > 0 && !opened:
		return fmt.Sprintf("the program did not reach frame %d.", plan.FirstFrame)
	case plan.NextFrames > 0 && !opened:
		return "the program presented no frame after the start. For one that never presents, use --count."
	case plan.Marker != "" && !opened:
		return fmt.Sprintf("the program opened no marker range named %q; %s.", plan.Marker, only)
	case plan.Kernel != "":
		return fmt.Sprintf("%s, and none that could be recorded matched the kernel filter %q.", only, plan.Kernel)
	case plan.Skip > 0:
		return fmt.Sprintf("%s, and the first %d are skipped.", only, plan.Skip)
	case made > 0 && r.recorder.Dropped() == 0 && !r.recorder.IsFull():
		return only + ", none of them while the capture was recording."
	}
	return ""
}

// withCollectorsReasons adds to the reason for an empty round why its collectors have nothing either.
func (r *round) withCollectorsReasons(reason string) string {
	for _, c := range r.collectors {
		if explainer, ok := c.(source.Explainer); ok && reason != "" {
			reason = strings.TrimSpace(explainer.ExplainEmpty() + " " + reason)
		}
	}
	return reason
}
