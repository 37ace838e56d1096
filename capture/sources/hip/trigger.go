package hip

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// rocprofv3 traces every dispatch whatever it is told, so the trigger and the pauses are applied afterwards. The agent
// applies them to other APIs as the program runs; TestTriggersMeanTheSameLiveAndImported holds the two together.

// Selection chooses among each process's dispatches, as a trigger does.
type Selection struct {
	// First and End bound the indexes; End is excluded, and 0 for none.
	First, End  uint64
	Kernel      string
	Skip, Count uint64
}

func (s Selection) inRange(index uint64) bool {
	return index >= s.First && (s.End == 0 || index < s.End)
}

// takes judges a dispatch that meets every other condition, by how many did so before it.
func (s Selection) takes(before uint64) bool {
	return before >= s.Skip && (s.Count == 0 || before-s.Skip < s.Count)
}

// pause is a stretch of time on the clock of Now.
type pause struct{ startNS, endNS int64 }

// Enable notes that the capture is paused, or that a pause has ended.
func (s *Session) Enable(on bool) {
	if !on {
		s.pauses = append(s.pauses, pause{Now(), math.MaxInt64})
	} else if len(s.pauses) > 0 {
		s.pauses[len(s.pauses)-1].endNS = Now()
	}
}

func (s *Session) wasPaused(ns int64) bool {
	return slices.ContainsFunc(s.pauses, func(p pause) bool { return ns >= p.startNS && ns < p.endNS })
}

// choice is what became of a run's dispatches.
type choice struct {
	// ids holds those that are recorded.
	ids map[trace.ID]bool
	// paused counts those that started during a pause, and judged the others.
	paused, judged int64
}

func (s *Session) choose(t *trace.Trace) (choice, error) {
	chosen := choice{ids: map[trace.ID]bool{}}
	pattern, err := regexp.CompilePOSIX(s.Kernel)
	if err != nil {
		return chosen, err
	}
	type candidate struct {
		id, process trace.ID
		index       int64
	}
	var candidates []candidate
	zeroNS := t.MetaInt(ingest.MetaZeroNS)
	matches := map[trace.Str]bool{}
	err = trace.Dispatches.Each(t, func(d *trace.Dispatch) {
		if d.StartNS != trace.Null && s.wasPaused(zeroNS+d.StartNS) {
			chosen.paused++
			return
		}
		chosen.judged++
		if _, known := matches[d.Name]; !known {
			matches[d.Name] = pattern.MatchString(t.Text(d.Name))
		}
		if matches[d.Name] && s.inRange(uint64(d.Index)) {
			candidates = append(candidates, candidate{d.ID, d.Process, d.Index})
		}
	}, "id", "process_id", "idx", "name", "start_ns")
	slices.SortFunc(candidates, func(x, y candidate) int { return cmp.Compare(x.index, y.index) })
	before := map[trace.ID]uint64{} // by process
	for _, c := range candidates {
		if s.takes(before[c.process]) {
			chosen.ids[c.id] = true
		}
		before[c.process]++
	}
	return chosen, err
}

// explainEmpty says why no dispatch is recorded.
func (c choice) explainEmpty(calls int64) string {
	switch {
	case c.judged > 0:
		return fmt.Sprintf("The trigger never fired: the program made %s, and it let none through.",
			units.Counted(c.judged, "dispatch", "dispatches"))
	case c.paused > 0:
		return fmt.Sprintf("The capture was paused while the program made its %s.",
			units.Counted(c.paused, "dispatch", "dispatches"))
	}
	return fmt.Sprintf("The program launched no kernel under rocprofv3, and made %s. Check its output for an error, "+
		"such as no AMD GPU being found.", units.Counted(calls, "HIP call", "HIP calls"))
}

// remark tells of the dispatches that were left out.
func (c choice) remark(w *trace.Writer) {
	const others = " Calls and transfers are those of the whole run, and idle time includes the other dispatches."
	if recorded := int64(len(c.ids)); recorded < c.judged {
		w.Notice(fmt.Sprintf("The trigger chose %s of %s HIP dispatches.", units.Count(recorded), units.Count(c.judged)) + others)
	}
	if c.paused > 0 {
		w.Notice(fmt.Sprintf("Pausing left out %s.", units.Counted(c.paused, "HIP dispatch", "HIP dispatches")) + others)
	}
}
