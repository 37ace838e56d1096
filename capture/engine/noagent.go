package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/units"
)

// remedies says what to do about a program that no agent can be loaded into, by its obstacle.
var remedies = map[string]string{
	"32-bit":            "Build it as a 64-bit program.",
	"built for ARM":     "Build it for x86-64.",
	"statically linked": "Link it dynamically, or capture the program that it starts.",
	"setuid":            "Capture a copy without the setuid and setgid bits.",
}

// apisAmong returns the APIs that have one of these libraries, captured or not.
func (s *survey) apisAmong(libraries []string) (apis source.List) {
	for _, api := range slices.Concat(s.config.Sources, s.config.Unsupported) {
		if slices.ContainsFunc(libraries, api.HasLibrary) {
			apis = append(apis, api)
		}
	}
	return apis
}

// explain says why no agent recorded a GPU call. Background says what the program left running, if anything.
func (s *survey) explain(background string, failed bool) string {
	libraries, obstacle := s.allLibraries()
	if obstacle != "" {
		return obstacle
	}
	apis, verb := s.apisAmong(libraries), "uses"
	if apis == nil {
		apis, verb = s.apisAmong(program.NamedLibraries(s.path)), "seems to load"
	}
	if reason := s.explainAPIs(apis, verb); reason != "" {
		return reason
	}
	captured := units.Either(s.config.Sources.Agents().Titles())
	switch {
	case background != "":
		return background
	case apis != nil && failed && !s.isLauncher():
		return fmt.Sprintf("The program failed before any %s call was seen. Check its output for the cause.", apis[0].Title)
	case apis != nil:
		return fmt.Sprintf("The program %s %s, but the agent did not load: either the program made no %[2]s call, or it "+
			"links a driver directly and not the loader, or it was %s.", verb, apis[0].Title, s.shutOutWays())
	case s.isLauncher():
		return fmt.Sprintf("The program used no GPU API that could be seen: no call to %s reached the agent. Check its "+
			"output for an early error. A child that ran only briefly is also missed if it was %s.", captured, s.shutOutWays())
	case failed: // perhaps because a driver did not start, which is before it loads the agent
		return fmt.Sprintf("The program failed before any call to %s was seen. Check its output for the cause.", captured)
	}
	return fmt.Sprintf("The program used no GPU API: it made no call to %s. Check its output for an early error.", captured)
}

// allLibraries adds those that the programs link to those that were seen loaded. It stops at a program that matters
// and that no agent can be loaded into, and says why.
func (s *survey) allLibraries() (libraries []string, obstacle string) {
	libraries = slices.Collect(maps.Keys(s.libraries))
	for _, path := range append([]string{s.path}, slices.Sorted(maps.Keys(s.programs))...) {
		linking := program.Inspect(path, s.launch.Env.Get("LD_LIBRARY_PATH"))
		linked := linking.Libraries()
		if linking.Obstacle != "" && (path == s.path || s.apisAmong(linked) != nil) {
			return nil, fmt.Sprintf("The agent did not load, because %s is %s. %s",
				filepath.Base(path), linking.Obstacle, remedies[linking.Obstacle])
		}
		libraries = append(libraries, linked...)
	}
	return libraries, ""
}

// explainAPIs says why the APIs that the program used cannot be captured, or returns "" if they can.
func (s *survey) explainAPIs(apis source.List, verb string) string {
	for _, api := range apis.Here() {
		if reason := api.ObstacleTo(s.launch); reason != "" {
			return reason
		}
	}
	captured := strings.Join(s.config.Sources.Agents().Titles(), ", ")
	if elsewhere := apis.Elsewhere(); len(elsewhere) > 0 {
		return fmt.Sprintf("The program %s %s. %[2]s is unavailable on %s: Tracedeck captures it on Linux, and only %s here.",
			verb, elsewhere[0].Title, source.SystemName(), captured)
	}
	unsupported := slices.DeleteFunc(slices.Clone(apis), func(api source.Source) bool { return api.API != "" })
	if len(unsupported) > 0 {
		return fmt.Sprintf("The program %s %s, which Tracedeck does not capture. It captures %s.",
			verb, strings.Join(unsupported.Titles(), " and "), captured)
	}
	return ""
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
