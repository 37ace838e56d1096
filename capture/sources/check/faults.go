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

// IsRule reports whether a finding's rule is one of these, so that the finding has a row in kernel_faults.
func IsRule(rule string) bool { return remedies[rule] != "" }

var rulePatterns = []struct {
	rule    string
	pattern *regexp.Regexp
}{
	{RuleRace, regexp.MustCompile(`data race`)},
	{RuleBounds, regexp.MustCompile(`^Invalid (read|write) of size|exceeds static array size`)},
	{RuleUninitialised, regexp.MustCompile(`[Uu]ninitialized`)},
	{RuleDivergence, regexp.MustCompile(`^Work-group divergence`)},
	{RuleUnsupported, regexp.MustCompile(`FATAL ERROR`)},
	{RuleMisuse, regexp.MustCompile(``)},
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
	example    report
	exampleOf  trace.ID
	all        []place
	reports    int64
	dispatches map[trace.ID]bool
	// taints lists the places where the fault went on to show as uninitialised values.
	taints []place
}

// faults gathers reports as they are read, since there may be a million.
type faults map[symptom]*fault

func (all faults) add(r *report, dispatch trace.ID, code string) {
	s := symptom{kernel: r.kernel, code: code}
	for _, p := range rulePatterns {
		if s.rule = p.rule; p.pattern.MatchString(r.heading) {
			break
		}
	}
	if found := memorySpace.FindStringSubmatch(r.heading); found != nil {
		s.space = found[1]
	}
	if s.rule == RuleRace { // the writer first, and else an order that does not depend on which came first
		slices.SortFunc(r.sites, func(a, b site) int {
			reads := map[bool]int{false: 1}
			return cmp.Or(reads[a.writes]-reads[b.writes], comparePlaces(a.place, b.place), compareSites([]site{a}, []site{b}))
		})
	}
	s.places = [2]place{r.sites[0].place, r.sites[len(r.sites)-1].place}
	f := all[s]
	if f == nil {
		f = &fault{symptom: s, all: slices.Compact([]place{s.places[0], s.places[1]}), dispatches: map[trace.ID]bool{}}
		all[s] = f
	}
	// Work-groups run on several threads, so the example is the lowest and not the first.
	if f.reports == 0 || cmp.Or(cmp.Compare(dispatch, f.exampleOf), compareSites(r.sites, f.example.sites)) < 0 {
		f.example, f.exampleOf = *r, dispatch
	}
	f.reports++
	f.dispatches[dispatch] = true
}

func compareSites(a, b []site) int {
	return slices.CompareFunc(a, b, func(a, b site) int {
		x, y := a.item+a.group, b.item+b.group
		return cmp.Or(len(x)-len(y), strings.Compare(x, y))
	})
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
	return f.rule == RuleUninitialised || slices.ContainsFunc(f.all, func(p place) bool { return slices.Contains(other.all, p) })
}

// explains holds when the other fault's uninitialised values are those that this one read too early or out of bounds.
func (f *fault) explains(other *fault) bool {
	return other.rule == RuleUninitialised && f.inKernelOf(other) &&
		(f.rule == RuleRace && f.space == "local" || f.rule == RuleBounds && !strings.HasPrefix(f.example.heading, "Invalid write"))
}

func (f *fault) absorb(other *fault) {
	f.all = append(f.all, other.all...)
	slices.SortFunc(f.all, comparePlaces)
	f.all, f.reports = slices.Compact(f.all), f.reports+other.reports
	maps.Copy(f.dispatches, other.dispatches)
}

// distinct merges the symptoms that have one cause. The faults come in the order of their first dispatch, then of the source.
func (all faults) distinct() []*fault {
	list := slices.SortedFunc(maps.Values(all), func(a, b *fault) int {
		return cmp.Or(cmp.Compare(a.exampleOf, b.exampleOf), comparePlaces(a.places[0], b.places[0]), comparePlaces(a.places[1], b.places[1]),
			strings.Compare(a.example.heading, b.example.heading))
	})
	for i := 0; i < len(list); i++ {
		for j := i + 1; j < len(list); j++ {
			if list[i].sharesCause(list[j]) {
				list[i].absorb(list[j])
				list, j = slices.Delete(list, j, j+1), i // it has more lines now, so those that were passed may match
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(list), func(f *fault) bool {
		cause := slices.IndexFunc(list, func(other *fault) bool { return other.explains(f) })
		if cause >= 0 {
			list[cause].taints = f.all
		}
		return cause >= 0
	})
}
