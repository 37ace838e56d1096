package analysis

import (
	"fmt"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Facts says what was recorded and how that ended, in words for people.
type Facts struct {
	Application, Command, Workflow, Trigger string
	// Ending is a sentence on how the program or the recording ended, or "" when that is not known.
	Ending string
	// Died is set when a signal ended one of the processes, or one in a merged capture exited with an error.
	Died bool
	// Deaths has a sentence for each such process, unless Ending tells of the only one.
	Deaths      []string
	EmptyReason string
	Dropped     int64
	Notices     []string
	Processes   []trace.Process
	// Runs is more than 1 in a capture of repeated runs.
	Runs int64
}

// ReadFacts gathers a capture's facts.
func ReadFacts(t *trace.Trace) (Facts, error) {
	f := Facts{
		Application: t.Meta(trace.MetaApplication), Command: t.Meta(trace.MetaCommand),
		Workflow: t.Meta(trace.MetaWorkflow), Trigger: t.Meta(trace.MetaTrigger),
		Ending: t.Meta(trace.MetaEnding), EmptyReason: t.Meta(trace.MetaEmptyReason),
		Dropped: t.MetaInt(trace.MetaDropped), Runs: 1,
	}
	notices, err := trace.Notices.All(t)
	if err != nil {
		return f, err
	}
	for _, notice := range notices {
		f.Notices = append(f.Notices, notice.Message)
	}
	f.Processes, err = trace.Processes.All(t)
	merged := t.Meta(trace.MetaAlignment) != "" // its Ending tells of no program
	for _, p := range f.Processes {
		f.Runs = max(f.Runs, p.Run+1)
		var how string
		switch {
		case p.Signal > 0:
			how = "was ended by " + signalName(p.Signal)
		case p.ExitCode > 0 && merged:
			how = fmt.Sprint("exited with status ", p.ExitCode)
		default:
			continue
		}
		f.Died = true
		death := fmt.Sprintf("%s (pid %d) %s.", units.Printable(p.Name), p.PID, how)
		if (len(f.Processes) > 1 || merged || f.Ending == "") && !slices.Contains(f.Deaths, death) {
			f.Deaths = append(f.Deaths, death)
		}
	}
	return f, err
}

// signalNames has the numbers of Linux, where the capture was made, whatever system reads it.
var signalNames = map[int64]string{
	1: "SIGHUP", 2: "SIGINT", 3: "SIGQUIT", 4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE",
	9: "SIGKILL", 11: "SIGSEGV", 13: "SIGPIPE", 14: "SIGALRM", 15: "SIGTERM", 24: "SIGXCPU",
}

func signalName(number int64) string {
	name, known := signalNames[number]
	if !known {
		return fmt.Sprintf("signal %d", number)
	}
	return fmt.Sprintf("signal %d (%s)", number, name)
}

// DescribeDropped says how many events were lost, or is "" when that is not known.
func (f Facts) DescribeDropped() string {
	switch {
	case f.Dropped > 0:
		return units.Counted(f.Dropped, "event was", "events were") + " lost, so counts and totals are too low."
	case f.Dropped == 0:
		return "0 events"
	}
	return ""
}

// DescribeUnrecorded tells of the gaps that are neither busy nor idle time, or is "".
func (s *Summary) DescribeUnrecorded() string {
	switch {
	case s.UnknownTime() > 0:
		return "Gaps of " + units.Duration(s.UnknownTime()) +
			" in all hold dispatches that were not recorded or not timed, and count as neither busy nor idle."
	case s.Unrecorded > 0 && len(s.Devices) > 0 && s.Devices[0].UnknownNS == trace.Null: // stored without that column
		return "Idle time includes " + units.Counted(s.Unrecorded, "dispatch that was", "dispatches that were") + " not recorded."
	}
	return ""
}

// DescribeInFlight has a phrase for each unfinished event: "dispatch 7 (saxpy), queued at 1.20 ms".
func (s *Summary) DescribeInFlight() []string {
	var texts []string
	for _, event := range s.InFlight {
		texts = append(texts, describeUnfinished(event))
	}
	if more := s.Unfinished - int64(len(s.InFlight)); more > 0 {
		texts = append(texts, "and "+units.Count(more)+" more")
	}
	return texts
}

func describeUnfinished(u Unfinished) string {
	noun, verb := "dispatch", "queued"
	switch Source(u.Table) {
	case Calls:
		noun, verb = "call", "entered"
	case Transfers:
		noun = "transfer"
	}
	text := fmt.Sprintf("%s %d (%s)", noun, u.Event, units.Shorten(u.Name, nameWidth))
	if u.SinceNS != trace.Null {
		text += ", " + verb + " at " + units.Duration(u.SinceNS)
	}
	return text
}

// nameWidth is the most characters that a name takes in a sentence.
const nameWidth = 60
