package engine

import (
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/recorder"
	"tracedeck/capture/engine/spool"
	"tracedeck/internal/units"
)

// mostNamed is how many processes get a notice of their own for one cause.
const mostNamed = 10

const otherRelease = "loaded the agent of another release of Tracedeck. Run " +
	ShellSetup + " again, or start it from a new shell."

// addNotices tells of what the round lacks, but for what its reason for being empty has said.
func (r *round) addNotices(emptyReason string) {
	notices := slices.Concat(r.aboutAgents(r.outliving), r.aboutAgents(r.killed), r.aboutAgents(r.unfinishedRange), r.missed())
	notices = append(notices, r.background(), r.explainDrops())
	if r.recording.SawOtherVersion() && !strings.Contains(emptyReason, otherRelease) {
		notices = append(notices, "A process is missing: it "+otherRelease)
	}
	for _, notice := range notices {
		if !strings.Contains(emptyReason, notice) {
			r.run.w.Notice(notice)
		}
	}
}

// aboutAgents gives the sentences that describe finishes, each after the name of its process.
func (r *round) aboutAgents(describe func(recorder.Agent) string) (notices []string) {
	var others int64
	for _, a := range r.recorder.Agents() {
		switch text := describe(a); {
		case text == "":
		case len(notices) < mostNamed:
			notices = append(notices, fmt.Sprintf("%s (pid %d) %s", a.Name, a.PID, text))
		default:
			others++
		}
	}
	if others > 0 {
		notices[mostNamed-1] += fmt.Sprintf(" The like holds for %s.", units.Counted(others, "more process", "more processes"))
	}
	return notices
}

func (r *round) outlives(a recorder.Agent) bool {
	return a.Alive && a.PID != r.pid && r.cause == programEnded
}

func (r *round) outliving(a recorder.Agent) string {
	if !r.outlives(a) {
		return ""
	}
	return "outlived the program and was disarmed, so its later work is not in the capture."
}

func (r *round) killed(a recorder.Agent) string {
	for _, src := range r.run.config.Sources.Agents() {
		if lost := src.Agent.LostAtKill; lost != "" && a.Unfinished[r.run.w.Str(src.API)] && !a.Alive && !a.Exited {
			return "ended without calling exit. " + lost
		}
	}
	return ""
}

func (r *round) unfinishedRange(a recorder.Agent) string {
	switch plan := r.run.config.Plan; {
	case !a.Entered || a.Finished || a.Alive:
	case plan.EndDispatch > 0 && plan.Count == 0:
		return fmt.Sprintf("ended after %s, before the end of the range %d:%d. The range is saved as far as it got.",
			dispatches(a.Dispatches), plan.FirstDispatch, plan.EndDispatch)
	case plan.Count > 0:
		return fmt.Sprintf("ended with %d of the %s asked for.", a.Recorded, dispatches(int64(plan.Count)))
	}
	return ""
}

func (r *round) missed() []string {
	if r.survey == nil {
		return nil
	}
	return r.survey.missed(r.recorder.Agents())
}

// background tells of the descendants that the program left running and that had made no GPU call, or returns "".
func (r *round) background() string {
	var names []string
	for _, survivor := range r.survivors {
		joined := slices.ContainsFunc(r.recorder.Agents(), func(a recorder.Agent) bool { return a.PID == survivor.PID })
		if (!joined || r.recorder.Stored().Calls == 0) && len(names) < mostNamed {
			names = append(names, named(survivor))
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("The program ended and left %s running in the background, and the capture ended with it. For GPU work "+
		`that comes later, have the launcher wait, or use "tracedeck watch".`, strings.Join(names, ", "))
}

func named(p program.Running) string { return fmt.Sprintf("%s (pid %d)", p.Name, p.PID) }

// explainDrops says what agents could not write and why, or returns "".
func (r *round) explainDrops() string {
	var sentences []string
	if r.recorder.Dropped() > 0 {
		sentences = append(sentences, "Events were dropped.")
	}
	if refused := int64(r.recording.Refused()); refused > 0 {
		sentences = append(sentences, units.Counted(refused, "process", "processes")+" could not be recorded at all.")
	}
	if sentences == nil {
		return ""
	}
	dir := r.run.config.Spool
	for _, lack := range []struct {
		bit  spool.Lack
		text string
	}{
		{
			spool.LackDisk,
			"The disk of " + dir + " was nearly full: free some space, or point TRACEDECK_SPOOL_DIR at another disk.",
		},
		{spool.LackCap, "More records waited in " + dir + " than TRACEDECK_SPOOL_CAP allows: raise that, or narrow the trigger."},
		{spool.LackFileSize, "The program's limit on file size (ulimit -f) kept the agent from making its files: raise it."},
		{
			spool.LackDescriptors,
			"The program had no file descriptor to spare (ulimit -n), and the agent needs one for a moment: raise the limit.",
		},
		{spool.LackMemory, "The program had no memory to spare for the agent (ulimit -v, or vm.max_map_count)."},
		{spool.LackAccess, "The program could not write in " + dir + ", as after a change of user or root folder."},
	} {
		if r.recording.Lacks()&lack.bit != 0 {
			sentences = append(sentences, lack.text)
		}
	}
	return strings.Join(sentences, " ")
}

func dispatches(n int64) string { return units.Counted(n, "dispatch", "dispatches") }
