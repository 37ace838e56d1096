package capture

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/app"
	"tracedeck/app/machine"
	engine "tracedeck/capture/engine"
	"tracedeck/internal/field"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

// session is one capture as the page follows it, from its start until the user dismisses it.
type session struct {
	on      machine.Machine
	run     machine.Run
	request app.Request
	watched bool
	output  string // the file that a launched program writes to

	status engine.Status
	result *engine.Result // once saved
	exit   string         // how a launched program ended after its capture had
	failed bool           // the program ended with a signal or a status other than 0, and not at the user's wish
	ending bool           // the user has asked for the program's end
	alive  bool           // the program
	tail   tail
	choice *widgets.Choice
}

func (s *session) trigger() workflows.Trigger { return s.request.Workflow.Trigger }

func (s *session) launched() bool { return s.request.PID == 0 }

func (s *session) sampled() bool { return app.Samples(s.request.Workflow) }

// capturing reports whether there is still something to stop.
func (s *session) capturing() bool { return s.status.Phase < engine.Saving }

// over reports whether dismissing the session would leave nothing running that only it can reach.
func (s *session) over() bool { return s.result != nil && s.status.Phase == engine.Ended }

func (s *session) removeOutput() {
	if s.output != "" {
		_ = os.Remove(s.output) // a later start removes what is left
	}
}

// title tells programs that were started elsewhere apart, since several of one name may be connected.
func (s *session) title() string {
	name := units.Shorten(s.status.Name, 24)
	if s.on.Name() != "" {
		name += " on " + units.Shorten(s.on.Name(), 16)
	}
	if s.launched() {
		return name
	}
	return fmt.Sprintf("%s (%d)", name, s.status.PID)
}

// state is the session in a word.
func (s *session) state() (string, theme.Tone) {
	switch {
	case s.result != nil && s.result.Err != nil:
		return "Not saved", theme.Bad
	case s.failed:
		return "Program failed", theme.Bad
	case s.result != nil && s.result.EmptyReason != "":
		return "Empty", theme.Warning
	case s.result != nil:
		return "Saved", theme.Good
	case s.status.Phase == engine.Waiting:
		return "Waiting", theme.Warning
	case s.status.Phase == engine.Recording:
		return "Recording", theme.Accent
	case s.status.Phase == engine.Paused:
		return "Paused", theme.Warning
	}
	return "Saving", theme.Accent
}

// dispatches counts those recorded, against the number that the trigger asks for if it does.
func (s *session) dispatches() string {
	t := s.trigger()
	wanted := t.Count
	if r := t.Dispatches; r.End > 0 && t.Kernel == "" && t.Marker == "" {
		wanted = min(r.End-r.Start-t.Skip, cmp.Or(wanted, r.End))
	}
	// The trigger counts in each process, so several together can pass it.
	if goal := int64(wanted) * int64(s.status.Runs); goal > 0 && s.status.Dispatches <= goal {
		return units.Count(s.status.Dispatches) + " of " + units.Count(goal)
	}
	return units.Count(s.status.Dispatches)
}

// haul is what has been recorded, in a few words.
func (s *session) haul() string {
	dispatches := units.Counted(s.status.Dispatches, "dispatch", "dispatches")
	samples := units.Counted(s.status.Collected, "CPU sample", "CPU samples")
	switch {
	case !s.sampled():
		return dispatches
	case s.status.Dispatches == 0:
		return samples
	}
	return dispatches + ", " + samples
}

// message says what is going on, or what came of it, and what the user can do next.
func (s *session) message(hotkey string) (string, theme.Tone) {
	if s.result != nil {
		return s.outcome()
	}
	t, text := s.trigger(), ""
	orHotkey := ""
	if hotkey != "" {
		orHotkey = " or " + hotkey
	}
	switch {
	case s.status.Phase == engine.Paused:
		text = "Nothing is recorded until you press Start" + orHotkey + "."
	case s.status.Phase == engine.Waiting && t == workflows.Trigger{}:
		text = "Waiting for the program's first GPU call."
	case s.status.Phase == engine.Waiting:
		text = fmt.Sprintf("The program has made %s. %s", units.Counted(s.status.Seen, "dispatch", "dispatches"), t.Sentence())
	case s.status.Phase == engine.Recording && t.KeepLast > 0:
		text = fmt.Sprintf("Keeping the last %s. After the hitch, press Save%s.", field.FormatDuration(t.KeepLast), orHotkey)
	case s.status.Phase == engine.Recording:
		text = "Press Stop" + orHotkey + " to save what has been recorded."
	case s.status.Total > 0:
		text = fmt.Sprintf("%s: %s", s.status.Task, units.Percent(float64(s.status.Done)/float64(s.status.Total)))
	default:
		text = cmp.Or(s.status.Task, "Waiting for the work in flight") + "…"
	}
	if s.status.Runs > 1 {
		text = fmt.Sprintf("Run %d of %d. %s", s.status.Run+1, s.status.Runs, text)
	}
	if s.status.Problem != "" {
		return s.status.Problem + "\n" + text, theme.Warning
	}
	return text, theme.Quiet
}

func (s *session) outcome() (string, theme.Tone) {
	r := s.result
	if r.Err != nil {
		return "The capture was not saved: " + r.Err.Error(), theme.Bad
	}
	text, tone := "Saved as "+filepath.Base(r.Path)+".", theme.Good
	if r.EmptyReason != "" {
		text, tone = r.EmptyReason, theme.Warning
	}
	if len(r.Notices) > 0 {
		tone = theme.Warning
	}
	const mostNotices = 3 // the capture's summary has them all
	ending := strings.TrimSpace(r.Ending + " " + s.exit)
	lines := []string{strings.TrimSpace(text + " " + ending)}
	if s.failed {
		lines, tone = []string{s.withLastLine(ending), text}, theme.Bad
	}
	return strings.Join(append(lines, r.Notices[:min(mostNotices, len(r.Notices))]...), "\n"), tone
}

// withLastLine adds what the program said last to a sentence on its failure.
func (s *session) withLastLine(ending string) string {
	const longest = 200
	for _, line := range slices.Backward(s.tail.lines) {
		if text := strings.TrimSpace(line.Text); text != "" {
			return ending + " Its last output: " + widgets.Shorten(text, longest)
		}
	}
	return ending
}

// terminate ends the program, which is then no failure of its own.
func (s *session) terminate() {
	s.ending = true
	s.run.Terminate()
}

// fromNow fits a request to a process that has been running for a while: the capture starts at once, and a range that
// may lie in the past becomes as many dispatches from here on.
func fromNow(request app.Request) app.Request {
	t := &request.Workflow.Trigger
	if r := t.Dispatches; r.End > 0 {
		t.Count = cmp.Or(t.Count, r.End-r.Start-t.Skip)
	}
	t.Dispatches, t.Frames, t.Skip, t.Delay, t.Paused = workflows.Range{}, workflows.Range{}, 0, 0, false
	return request
}
