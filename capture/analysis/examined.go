package analysis

import (
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// skip tells the reader of something that was not looked for.
func (s *scan) skip(sentence string) { s.Unchecked = strings.TrimSpace(s.Unchecked + " " + sentence) }

// noteMissingEvidence says which rules the capture as a whole gave nothing to go by.
func (s *scan) noteMissingEvidence() {
	const rules = "Idle time, needless waits and tiny launches were not looked for"
	var untimed int64
	for _, c := range s.dispatchCounts.values {
		untimed += c.untimed
	}
	switch {
	case len(s.Kernels)+len(s.Transfers) == 0:
	case s.stepped():
		s.skip(rules + ", since simulating or saving its dispatches held the program up.")
	case len(s.Devices) == 0:
		s.skip(rules + ", since no work has a measured time.")
	case !s.complete():
		s.skip("Idle time and needless waits were not looked for, since some dispatches are missing.")
	case s.UnknownTime() > 0:
		s.skip("Gaps of " + units.Duration(s.UnknownTime()) + " in all were not examined, since they hold dispatches without times.")
	case untimed > 0:
		s.skip("The rules on idle time and tiny launches left out " + units.Counted(untimed, "dispatch", "dispatches") +
			" without a measured time.")
	}
	if len(s.Calls) == 0 && len(s.Kernels)+len(s.Transfers) > 0 {
		s.skip("The capture has no API calls, so failures, leaks, waits and the host's delays were not looked for.")
	}
}

// Clean reports whether the rules examined work of a device, lacked no evidence, and found nothing.
func (s *Summary) Clean() bool {
	return len(s.Findings) == 0 && len(s.Kernels) > 0 && s.Unchecked == "" && s.Unfinished <= 0
}

// DescribeExamined says what the findings rest on, and what was not looked for.
func (s *Summary) DescribeExamined() string {
	var events []string
	add := func(count int64, one, many string) {
		if count > 0 {
			events = append(events, units.Counted(count, one, many))
		}
	}
	calls, _, _ := Sum(s.Calls)
	dispatches, _, _ := Sum(s.Kernels)
	transfers, _, _ := Sum(s.Transfers)
	add(calls, "call", "calls")
	add(dispatches, "dispatch", "dispatches")
	add(transfers, "transfer", "transfers")
	add(s.Allocations, "allocation", "allocations")
	if events == nil {
		return "No GPU work was examined, since the capture has none."
	}
	text := "The rules examined " + units.Together(events)
	switch {
	case dispatches == 0:
		text += ". No dispatch was examined, since the capture has none."
	case len(s.Findings) == 0:
		text += ", and found none of the faults that they know."
	default:
		text += "."
	}
	if s.Unfinished > 0 {
		text += " " + units.Counted(s.Unfinished, "event", "events") + " never finished."
	}
	text = strings.TrimSpace(text + " " + s.Unchecked)
	if s.Allocations == 0 {
		text += " The use of memory is examined only in a Memory Trace."
	}
	return text
}

func (s *scan) countAllocations() (err error) {
	s.Allocations, err = trace.Allocations.Count(s.t)
	return err
}
