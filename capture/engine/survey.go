package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/recorder"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
)

// survey watches what a launched program and its descendants load, and with what environment, to explain a capture
// that is empty or lacks one of them.
type survey struct {
	config    *Config
	path      string
	launch    *source.Launch
	programs  map[string]bool
	libraries map[string]bool
	// barriers remembers what keeps the agent out under an environment, by that environment's hash.
	barriers map[uint64][]barrier
	shutOut  map[shutOut]bool
	started  time.Time
	next     time.Time
}

// barrier is what keeps the agent from recording an API.
type barrier struct {
	bit           spool.API
	api           string
	cause, remedy string
}

// shutOut is a process that had an API's library loaded behind a barrier.
type shutOut struct {
	pid  int
	name string
	barrier
}

func newSurvey(config *Config, path string, launch *source.Launch) *survey {
	return &survey{
		config: config, path: path, launch: launch, started: time.Now(),
		programs: map[string]bool{}, libraries: map[string]bool{},
		barriers: map[uint64][]barrier{}, shutOut: map[shutOut]bool{},
	}
}

// look comes ever less often. Reading a process's mappings briefly holds it up, so once the capture has dispatches
// that is done only behind a barrier.
func (s *survey) look(pid int, empty bool) {
	if time.Now().Before(s.next) {
		return
	}
	s.next = time.Now().Add(min(time.Second, time.Since(s.started)/8))
	for _, member := range program.Family(pid) {
		running, err := program.Describe(member)
		if err != nil || running.Path == "" {
			continue
		}
		s.programs[running.Path] = true
		barriers := s.barriersOf(running)
		if !empty && barriers == nil {
			continue
		}
		loaded := program.Loaded(member)
		for _, name := range loaded {
			s.libraries[name] = true
		}
		// In the middle of an exec the environment reads as cleared, so it is read again.
		if apis := s.apisAmong(loaded); barriers != nil && len(apis) > 0 {
			s.noteShutOut(running, apis[0].Title)
		}
	}
}

// noteShutOut reads the mappings once more, since the environment of a process that is ending reads as cleared too.
func (s *survey) noteShutOut(running program.Running, api string) {
	for _, b := range s.barriersOf(running) {
		if b.api == api && slices.Contains(s.apisAmong(program.Loaded(running.PID)).Titles(), api) {
			s.shutOut[shutOut{running.PID, running.Name, b}] = true
		}
	}
}

func (s *survey) barriersOf(running program.Running) []barrier {
	env, known := program.Environment(running.PID)
	if !known {
		return nil
	}
	dir := source.Env(env).Get(spool.RecordingVariable)
	walled := dir != "" && program.Lacks(running.PID, dir)
	key := xxhash.Sum64String(fmt.Sprint(running.Ours, walled, env))
	barriers, judged := s.barriers[key]
	if judged {
		return barriers
	}
	for _, src := range s.config.Sources.Agents() {
		if b := s.judge(src, env, running.Ours, walled); b.cause != "" {
			barriers = append(barriers, b)
		}
	}
	s.barriers[key] = barriers
	return barriers
}

func (s *survey) judge(src source.Source, env source.Env, ours, walled bool) barrier {
	b := barrier{bit: src.Agent.Bit, api: src.Title}
	switch lost := s.lostVariables(src, env); {
	case !ours:
		b.cause, b.remedy = "ran as another user", `Run "tracedeck record" as that user.`
	case env.Get(spool.RecordingVariable) == "":
		b.cause = "was started with a cleared environment, as by env -i, sudo or a container"
		b.remedy = `Put "tracedeck record" after the command that clears it.`
	case walled:
		b.cause = "ran in a container or sandbox that lacks the spool folder"
		b.remedy = `Put "tracedeck record" inside it.`
	case lost != nil:
		b.cause = "was started with " + strings.Join(lost, " and ") + " set by a launcher, which kept the agent out"
		b.remedy = `Give that setting to "tracedeck record" with --env, or put "tracedeck record" inside the launcher.`
	}
	return b
}

// lostVariables names those to which a source would have to add something again.
func (s *survey) lostVariables(src source.Source, env source.Env) (lost []string) {
	again := *s.launch
	again.Env = env
	if src.Agent.Prepare(&again) != nil {
		return nil
	}
	for _, entry := range again.Env {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "TRACEDECK_") || slices.Contains(env, entry) {
			continue
		}
		had := filepath.SplitList(env.Get(name))
		if slices.ContainsFunc(filepath.SplitList(value), func(part string) bool { return !slices.Contains(had, part) }) {
			lost = append(lost, name)
		}
	}
	return lost
}

// missed has a sentence for each program whose calls did not reach the agent for a known cause.
func (s *survey) missed(agents []recorder.Agent) []string {
	heard := map[int]spool.API{}
	for _, a := range agents {
		heard[a.PID] |= a.APIs
	}
	sentences := map[string]bool{}
	for p := range s.shutOut {
		if heard[p.pid]&p.bit == 0 {
			sentences[fmt.Sprintf("%s uses %s but was not captured: it %s. %s", p.name, p.api, p.cause, p.remedy)] = true
		}
	}
	return slices.Sorted(maps.Keys(sentences))
}

// variables names those that a launcher must leave alone.
func (s *survey) variables() (names []string) {
	for _, src := range s.config.Sources.Agents() {
		names = append(names, s.lostVariables(src, nil)...)
		names = append(names, src.Agent.Overriding...)
	}
	return names
}
