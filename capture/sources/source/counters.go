package source

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tracedeck/internal/option"
	"tracedeck/internal/textfile"
	"tracedeck/internal/units"
)

// Counter is something that can be measured on each dispatch.
type Counter struct {
	Device, Name, Unit, Meaning string
	// API is filled in from its source.
	API string
	// Presets names those that include it.
	Presets []string
}

// IsNamed reports whether a name, in any letter case, is the counter's or that of a preset with it.
func (c Counter) IsNamed(name string) bool {
	name = strings.ToLower(name)
	return c.Name == name || slices.Contains(c.Presets, name)
}

// CountersOption names the counters to read. The sources share it, and each takes the names that it can read.
var CountersOption = option.Option{
	Name: "profiling.counters", Label: "Counters", Value: "NAMES", FromFlag: countersFromFlag,
	Help: `Read presets such as basic or roofline, names from "tracedeck counters", ` +
		`or the vendor's own. The flag also takes @FILE`,
}

// countersFromFlag takes names, or @FILE for a file that lists them.
func countersFromFlag(text string) (string, error) {
	const maxBytes = 64 << 10
	path, inFile := strings.CutPrefix(text, "@")
	if !inFile {
		names, err := ParseCounters(text)
		return strings.Join(names, " "), err
	}
	list, err := textfile.Read(path, maxBytes)
	if err != nil {
		return "", err
	}
	names, err := ParseCounters(list)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if names == nil {
		return "", fmt.Errorf("%s names no counter", path)
	}
	return strings.Join(names, " "), nil
}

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
			return nil, fmt.Errorf("%.60q is a filter of rocprof's; remove the line, "+
				"and choose dispatches with --kernel or --dispatches", strings.TrimSpace(line))
		}
		if label, rest, ok := strings.Cut(line, ":"); ok && strings.EqualFold(strings.TrimSpace(label), "pmc") {
			line = rest
		}
		for name := range strings.FieldsSeq(strings.NewReplacer(",", " ", ";", " ", `"`, " ").Replace(line)) {
			if !counterName.MatchString(name) {
				return nil, fmt.Errorf(`%.60q is not the name of a counter; `+
					`"tracedeck counters" or "rocprofv3 --list-avail" lists them`, name)
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// UnknownCounter is the error for a name that is none of the known ones. It suggests those that are near.
func UnknownCounter(name string, known []Counter) error {
	const mostSuggestions, leastLikeness = 3, 0.5
	likeness := map[string]float64{}
	var near []string
	for _, c := range known {
		for _, candidate := range append(slices.Clone(c.Presets), c.Name) {
			if l := alike(strings.ToLower(name), candidate); l >= leastLikeness && likeness[candidate] == 0 {
				likeness[candidate] = l
				near = append(near, candidate)
			}
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	advice := `"tracedeck counters" lists them`
	if near != nil {
		advice = "did you mean " + units.Either(near[:min(len(near), mostSuggestions)]) + "? " + advice
	}
	return fmt.Errorf("there is no counter %.80q; %s", name, advice)
}

// alike is the share of two names' pairs of letters that they have in common.
func alike(a, b string) float64 {
	shared := func(a, b string) (n int) {
		for i := range len(a) - 1 {
			if strings.Contains(b, a[i:i+2]) {
				n++
			}
		}
		return n
	}
	return float64(shared(a, b)+shared(b, a)) / float64(max(1, len(a)+len(b)-2))
}
