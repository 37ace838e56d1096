package engine

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/hip"
	"tracedeck/internal/units"
)

// gpuLibrary tells an API from the start of a library's name.
type gpuLibrary struct {
	api      string
	prefixes []string
}

func apisAmong(libraries []string) (apis []string) {
	for _, known := range gpuLibraries {
		if slices.ContainsFunc(libraries, func(name string) bool {
			return slices.ContainsFunc(known.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		}) {
			apis = append(apis, known.api)
		}
	}
	return apis
}

// explain says why no agent recorded a GPU call. Background says what the program left running, if anything.
func (s *survey) explain(background string) string {
	libraryPath := s.launch.Env.Get("LD_LIBRARY_PATH")
	libraries := slices.Collect(maps.Keys(s.libraries))
	for _, path := range append([]string{s.path}, slices.Sorted(maps.Keys(s.programs))...) {
		linking := program.Inspect(path, libraryPath)
		linked := linking.Libraries()
		if linking.Obstacle != "" && (path == s.path || apisAmong(linked) != nil) {
			return fmt.Sprintf("The agent did not load, because %s is %s. %s", filepath.Base(path), linking.Obstacle, map[string]string{
				"32-bit":            "Build it as a 64-bit program.",
				"built for ARM":     "Build it for x86-64.",
				"statically linked": "Link it dynamically, or capture the program that it starts.",
				"setuid":            "Capture a copy without the setuid and setgid bits.",
			}[linking.Obstacle])
		}
		libraries = append(libraries, linked...)
	}
	apis, verb := apisAmong(libraries), "uses"
	if apis == nil {
		apis, verb = apisAmong(program.NamedLibraries(s.path)), "seems to load"
	}
	var titles, others []string
	for _, src := range sourcesHere() {
		titles = append(titles, src.Title)
	}
	for _, api := range apis {
		if at := slices.Index(titles, api); at < 0 {
			others = append(others, api)
		} else if reason := sourcesHere()[at].NoDriver(s.launch); reason != "" {
			return reason
		}
	}
	switch {
	case len(others) > 0 && lacks(others[0]) != "":
		return fmt.Sprintf("The program %s %s. %s", verb, others[0], lacks(others[0]))
	case slices.Contains(others, "HIP"):
		return hip.Advice(s.launch.Env)
	case others != nil:
		return fmt.Sprintf("The program %s %s, which Tracedeck does not capture. It captures %s.",
			verb, strings.Join(others, " and "), strings.Join(titles, ", "))
	case background != "":
		return background
	case apis != nil:
		return fmt.Sprintf("The program %s %s, but the agent did not load: either the program made no %[2]s call, or it links a "+
			"driver directly and not the loader, or it was %s.", verb, apis[0], s.shutOutWays())
	case s.isLauncher():
		return fmt.Sprintf("The program used no GPU API that could be seen: no call to %s reached the agent. Check its output for an "+
			"early error. A child that ran only briefly is also missed if it was %s.", units.Either(titles), s.shutOutWays())
	}
	return fmt.Sprintf("The program used no GPU API: it made no call to %s. Check its output for an early error.", units.Either(titles))
}

// isLauncher reports whether the program was seen to run another, or is one whose job that is.
func (s *survey) isLauncher() bool {
	path, _ := filepath.EvalSymlinks(s.path) // the system gives it so
	other := slices.ContainsFunc(slices.Collect(maps.Keys(s.programs)), func(seen string) bool { return seen != path })
	return other || slices.Contains([]string{"sh", "bash", "env", "cmd.exe"}, filepath.Base(s.path))
}

func (s *survey) shutOutWays() string {
	const cleared = "started with a cleared environment (as by env -i, sudo or a container)"
	if names := s.variables(); names != nil {
		return cleared + ", or with a launcher's own " + units.Either(names)
	}
	return cleared
}

// explainEmpty says why a take has no dispatches. It returns "" for a program whose calls were all recorded and that
// simply launched nothing: that capture is not empty, and gets a notice.
func (t *take) explainEmpty() string {
	var used spool.API
	var most int64
	var opened bool
	for _, a := range t.recorder.Agents() {
		used, most, opened = used|a.APIs, max(most, a.Dispatches), opened || a.Opened
	}
	stored := t.recorder.Stored()
	switch used &^= spool.Markers; {
	case t.recording.SawOtherVersion():
		return "The program " + otherRelease
	case t.recording.Refused() > 0, t.recorder.Dropped() > 0 && stored.Calls == 0:
		return t.explainDrops()
	case t.recorder.Obstacle() != "":
		return t.recorder.Obstacle()
	case used == 0:
		return t.explainNoAPI()
	case used&t.run.config.apis() == 0:
		return fmt.Sprintf("The program used only APIs that its application entry leaves out; that allows %s.", strings.Join(t.run.config.APIs, ", "))
	}
	for _, src := range sources {
		if used&src.Bit != 0 && most == 0 && t.survey != nil {
			if reason := src.NoDriver(t.survey.launch); reason != "" {
				return reason
			}
		}
	}
	if why := t.explainTrigger(most, opened); why != "" {
		return "The trigger never fired: " + why
	}
	if stored.Calls == 0 {
		return cmp.Or(t.background(), noCalls)
	}
	t.run.w.Notice(fmt.Sprintf("The program made %s but launched no kernel.", units.Counted(stored.Calls, "call", "calls")))
	return ""
}

const noCalls = "The program made no GPU call while it was captured."

func (t *take) explainNoAPI() string {
	switch {
	case t.recorder.Stored().Others > 0: // its own markers
		return ""
	case t.cause != programEnded:
		return "The capture ended before the program's first GPU call."
	case t.survey != nil:
		return cmp.Or(strings.Join(t.missed(), " "), t.survey.explain(t.background()))
	}
	return noCalls
}

// explainTrigger names the part of the trigger that let none of a program's dispatches through.
func (t *take) explainTrigger(made int64, opened bool) string {
	plan := t.run.config.Plan
	only := "the program made " + dispatches(made)
	switch {
	case t.recording.StartedNS() == 0:
		return `the capture was never started. Start it with the hotkey, "tracedeck ctl start" or tracedeck_start().`
	case t.sinceOpening() < 0:
		return fmt.Sprintf("the capture ended before its delay of %v was over; %s.", plan.Delay, only)
	case plan.FirstDispatch > 0 && uint64(made) <= plan.FirstDispatch, plan.EndDispatch > 0 && made == 0:
		return fmt.Sprintf("%s, and the range begins at index %d. Indices count from 0.", only, plan.FirstDispatch)
	case plan.EndDispatch > 0 && t.process == nil && !opened:
		return fmt.Sprintf("%s, so it was past the range already. Indices count from its start; --count takes the next ones.", only)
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
	case made > 0 && t.recorder.Dropped() == 0 && !t.recorder.IsFull():
		return only + ", none of them while the capture was recording."
	}
	return ""
}

// withCollectorsReasons adds to the reason for an empty take why its collectors have nothing either.
func (t *take) withCollectorsReasons(reason string) string {
	for _, c := range t.collectors {
		if explainer, ok := c.(interface{ ExplainEmpty() string }); ok && reason != "" {
			reason = strings.TrimSpace(explainer.ExplainEmpty() + " " + reason)
		}
	}
	return reason
}
