package hip

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

var (
	counterName = regexp.MustCompile(`^[A-Za-z]([\w.:=\[\]]*[\w\]])?$`)
	// rocprofFilter matches the lines of rocprof's input files that choose dispatches, whose words could pass for names.
	rocprofFilter = regexp.MustCompile(`(?i)^\s*(kernel|range|gpu)\s*:`)
	// separatorHint matches the first line with which a CSV file tells Excel its separator.
	separatorHint = regexp.MustCompile(`(?i)^"?sep=.?"?\s*$`)
)

// ParseCounters reads names that commas or white space divide, as in CodeXL's counter lists and rocprof's "pmc:"
// lines. A # starts a comment, and a repeated name counts once.
func ParseCounters(text string) (names []string, err error) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		line, _, _ = strings.Cut(line, "#")
		if separatorHint.MatchString(line) {
			continue
		}
		if rocprofFilter.MatchString(line) {
			return nil, fmt.Errorf("%.60q is a filter of rocprof's; remove the line, and choose dispatches with --kernel or --dispatches",
				strings.TrimSpace(line))
		}
		if label, rest, ok := strings.Cut(line, ":"); ok && strings.EqualFold(strings.TrimSpace(label), "pmc") {
			line = rest
		}
		for name := range strings.FieldsSeq(strings.NewReplacer(",", " ", ";", " ", `"`, " ").Replace(line)) {
			if !counterName.MatchString(name) {
				return nil, fmt.Errorf(`%.60q is not the name of a counter; "tracedeck counters" or "rocprofv3 --list-avail" lists them`, name)
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// remarkOnCounters names the counters that were asked for and say nothing, of which rocprofv3 gives no sign. Counted
// has a key for each counter with values, which is true if one of them is not zero.
func remarkOnCounters(w *trace.Writer, wanted []string, counted map[string]bool) {
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		_, has := counted[name]
		return has
	})
	if len(missing) > 0 {
		w.Notice(fmt.Sprintf(`rocprofv3 gave no values for %s. It ignores a counter that the GPU lacks; "rocprofv3 --list-avail" lists them.`,
			strings.Join(missing, ", ")))
	}
	zero := slices.DeleteFunc(slices.Sorted(maps.Keys(counted)), func(name string) bool { return counted[name] })
	if len(zero) > 0 {
		w.Notice(fmt.Sprintf("Every value of %s is 0. On Radeon RX 7000 and 9000 (gfx11 and gfx12), counters work only in a stable "+
			"power state: record with --stable-clocks.", strings.Join(zero, ", ")))
	}
	if len(counted) > 0 {
		w.Notice("rocprofv3 runs dispatches one at a time while it reads counters, so none overlap and the run takes longer.")
	}
}
