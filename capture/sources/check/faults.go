package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

// The rules of the findings.
const (
	RuleRace          = "data_race"
	RuleBounds        = "out_of_bounds"
	RuleUninitialised = "uninitialised"
	RuleDivergence    = "barrier_divergence"
	RuleMisuse        = "invalid_access"
	RuleUnsupported   = "not_simulated"
)

var rulePatterns = []struct {
	rule    string
	pattern *regexp.Regexp
}{
	{RuleRace, regexp.MustCompile(`data race`)},
	{RuleBounds, regexp.MustCompile(`^Invalid (read|write) of size|exceeds static array size`)},
	{RuleUninitialised, regexp.MustCompile(`[Uu]ninitialized`)},
	{RuleDivergence, regexp.MustCompile(`^Work-group divergence`)},
	{RuleUnsupported, regexp.MustCompile(`FATAL ERROR`)},
}

func ruleOf(heading string) string {
	for _, p := range rulePatterns {
		if p.pattern.MatchString(heading) {
			return p.rule
		}
	}
	return RuleMisuse
}

var memorySpace = regexp.MustCompile(`(\w+) memory address`)

// symptom is what the reports of one kind at one pair of places have in common.
type symptom struct {
	rule, space  string
	kernel, code string
	places       [2]place
}

// fault is one or more symptoms with one cause.
type fault struct {
	symptom
	// example is one of its reports, from the dispatch exampleOf.
	example    report
	exampleOf  trace.ID
	allPlaces  []place
	reports    int64
	dispatches map[trace.ID]bool
	// spreadTo lists the places where the fault went on to show as uninitialised values.
	spreadTo []place
}

// faults gathers reports as they are read, since there may be a million.
type faults map[symptom]*fault

func (all faults) add(r *report, dispatch trace.ID, code string) {
	s := symptom{rule: ruleOf(r.heading), kernel: r.kernel, code: code}
	if found := memorySpace.FindStringSubmatch(r.heading); found != nil {
		s.space = found[1]
	}
	if s.rule == RuleRace {
		slices.SortFunc(r.sites, writerFirst)
	}
	s.places = [2]place{r.sites[0].place, r.sites[len(r.sites)-1].place}
	f := all[s]
	if f == nil {
		f = &fault{symptom: s, allPlaces: slices.Compact([]place{s.places[0], s.places[1]}), dispatches: map[trace.ID]bool{}}
		all[s] = f
	}
	// Work-groups run on several threads, so the example is the lowest and not the first.
	order := cmp.Or(cmp.Compare(dispatch, f.exampleOf), slices.CompareFunc(r.sites, f.example.sites, compareItems))
	if f.reports == 0 || order < 0 {
		f.example = *r
		f.exampleOf = dispatch
	}
	f.reports++
	f.dispatches[dispatch] = true
}

// writerFirst orders the two sites of a race in a way that does not depend on which ran first.
func writerFirst(a, b site) int {
	switch {
	case a.writes && !b.writes:
		return -1
	case b.writes && !a.writes:
		return 1
	}
	return cmp.Or(comparePlaces(a.place, b.place), compareItems(a, b))
}

// compareItems orders sites by the ids of their work-items. Of two numbers, the shorter is the lower.
func compareItems(a, b site) int {
	x, y := a.item+a.group, b.item+b.group
	return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
}

// comparePlaces puts the program's own source first, and an unknown line last.
func comparePlaces(a, b place) int {
	return cmp.Or(strings.Compare(a.file, b.file), cmp.Compare(uint64(a.line-1), uint64(b.line-1)))
}

func (f *fault) inKernelOf(other *fault) bool {
	return f.kernel == other.kernel && f.code == other.code
}

// sharesCause holds for symptoms of one kind that have a line in common. An uninitialised value is reported wherever it
// is passed on to, so a kernel's reports of those are one.
func (f *fault) sharesCause(other *fault) bool {
	if f.rule != other.rule || !f.inKernelOf(other) || f.rule == RuleRace && f.space != other.space {
		return false
	}
	shared := func(p place) bool { return slices.Contains(other.allPlaces, p) }
	return f.rule == RuleUninitialised || slices.ContainsFunc(f.allPlaces, shared)
}

// explains holds when the other fault's uninitialised values are those that this one read too early or out of bounds.
func (f *fault) explains(other *fault) bool {
	readsOutOfBounds := f.rule == RuleBounds && !strings.HasPrefix(f.example.heading, "Invalid write")
	return other.rule == RuleUninitialised && f.inKernelOf(other) && (f.isLocalRace() || readsOutOfBounds)
}

func (f *fault) isLocalRace() bool { return f.rule == RuleRace && f.space == "local" }

func (f *fault) absorb(other *fault) {
	f.allPlaces = append(f.allPlaces, other.allPlaces...)
	slices.SortFunc(f.allPlaces, comparePlaces)
	f.allPlaces = slices.Compact(f.allPlaces)
	f.reports += other.reports
	maps.Copy(f.dispatches, other.dispatches)
}

// distinct merges the symptoms that have one cause. The faults come in the order of their first dispatch, then of the source.
func (all faults) distinct() []*fault {
	list := slices.SortedFunc(maps.Values(all), func(a, b *fault) int {
		return cmp.Or(
			cmp.Compare(a.exampleOf, b.exampleOf),
			comparePlaces(a.places[0], b.places[0]),
			comparePlaces(a.places[1], b.places[1]),
			strings.Compare(a.example.heading, b.example.heading))
	})
	for i := 0; i < len(list); i++ {
		for j := i + 1; j < len(list); j++ {
			if list[i].sharesCause(list[j]) {
				list[i].absorb(list[j])
				list = slices.Delete(list, j, j+1)
				j = i // it has more lines now, so those that were passed may match
			}
		}
	}
	var causes []*fault
	for _, f := range list {
		cause := slices.IndexFunc(list, func(other *fault) bool { return other.explains(f) })
		if cause >= 0 {
			list[cause].spreadTo = f.allPlaces
		} else {
			causes = append(causes, f)
		}
	}
	return causes
}
