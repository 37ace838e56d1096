package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

var remedies = map[string]string{
	RuleRace: "Give each work-item an element of its own, use atomics, or split the work into two kernels. " +
		"A barrier with CLK_GLOBAL_MEM_FENCE orders only the work-items of one group.",
	RuleBounds: "Check the index against the size first. If the global size was rounded up, have the extra work-items " +
		"skip the access. Check too that the host gave the size in bytes.",
	RuleUninitialised: "Write the memory before it is read: fill the buffer on the host, clear local memory and then " +
		"wait at a barrier, or give the variable a value. The value may also come from an earlier kernel's fault.",
	RuleDivergence: "Every work-item of a group must reach the same barrier the same number of times. Move it out of the " +
		"branch, and do not return before it.",
	RuleMisuse: "Check the flags that the buffer was created with, that it is not mapped, and the alignment of any cast pointer.",
	RuleUnsupported: "Oclgrind implements OpenCL 1.2. " +
		"If its check for uninitialised values is what failed, record with --env OCLGRIND_UNINITIALIZED=0.",
}

const localRaceRemedy = "Put barrier(CLK_LOCAL_MEM_FENCE) between the two accesses, where every work-item of the group " +
	"reaches it. In a loop, each pass needs one."

var (
	invalidAccess = regexp.MustCompile(`^Invalid (read|write) of size (\d+)`)
	address       = regexp.MustCompile(` address 0x[0-9a-f]+| \(/[^)]*\)`)
)

func (p place) String() string {
	switch {
	case p.line == 0:
		return "an unknown line"
	case p.file == "":
		return "line " + strconv.FormatInt(p.line, 10)
	}
	return fmt.Sprintf("line %d of %s", p.line, p.file)
}

func (s site) who() string {
	switch {
	case s.item != "":
		return "work-item (" + s.item + ")"
	case s.group != "":
		return "work-group (" + s.group + ")"
	}
	return "the kernel"
}

func listPlaces(places []place) string {
	const listed = 6
	var names []string
	for _, p := range places[:min(len(places), listed)] {
		names = append(names, p.String())
	}
	if len(places) > listed {
		names = append(names, "others")
	}
	return units.Together(names)
}

// message is the first sentence of the fault's finding.
func (f *fault) message() string {
	first, second := f.exampleSites()
	kernel := units.Shorten(f.kernel, 60)
	at := listPlaces(slices.Compact([]place{first.place, second.place}))
	access := invalidAccess.FindStringSubmatch(f.example.heading)
	switch {
	case f.rule == RuleRace:
		return fmt.Sprintf("%s has a data race on %s memory at %s.", kernel, f.space, at)
	case f.rule == RuleBounds && access != nil:
		return fmt.Sprintf("%s %ss %s memory out of bounds at %s.", kernel, access[1], f.space, at)
	case f.rule == RuleBounds:
		return fmt.Sprintf("%s indexes an array out of bounds at %s.", kernel, at)
	case f.rule == RuleUninitialised:
		return fmt.Sprintf("%s uses an uninitialised value at %s.", kernel, at)
	case f.rule == RuleDivergence:
		what := "an asynchronous copy"
		if strings.Contains(f.example.heading, "(barrier)") {
			what = "a barrier"
		}
		return fmt.Sprintf("%s has %s that its work-items do not all reach alike, at %s.", kernel, what, at)
	case f.rule == RuleUnsupported:
		return fmt.Sprintf("%s could not be simulated past %s, so it was checked only in part.", kernel, at)
	}
	return fmt.Sprintf("%s makes an invalid access at %s.", kernel, at)
}

// exampleSites are the same, unless the report has two.
func (f *fault) exampleSites() (first, second site) {
	return f.example.sites[0], f.example.sites[len(f.example.sites)-1]
}

var arrivalWords = strings.NewReplacer("Only", "only", "executed ", "reached the ")

// describeExample says what one work-item did.
func (f *fault) describeExample() string {
	first, second := f.exampleSites()
	heading := address.ReplaceAllString(f.example.heading, "")
	access := invalidAccess.FindStringSubmatch(heading)
	switch {
	case f.rule == RuleRace:
		verb := "reads"
		if !first.writes {
			verb = "uses"
		} else if strings.HasPrefix(heading, "Write-write") {
			verb = "writes too"
		}
		return fmt.Sprintf("%s writes at %s what %s %s at %s, with nothing to order the two",
			first.who(), first.place, second.who(), verb, second.place)
	case f.rule == RuleBounds && access != nil:
		size := units.Counted(digits(access[2]), "byte", "bytes")
		return fmt.Sprintf("%s %ss %s outside any %s allocation", first.who(), access[1], size, f.space)
	case f.rule == RuleDivergence && f.example.arrivals != "":
		return fmt.Sprintf("in %s, %s", first.who(), arrivalWords.Replace(f.example.arrivals))
	case f.rule == RuleDivergence:
		return fmt.Sprintf("%s is at %s while others of its group are at %s", first.who(), first.place, second.place)
	}
	return fmt.Sprintf("Oclgrind says of %s: %s", first.who(), heading)
}

func (f *fault) evidence(source string) string {
	text := "For example, " + f.describeExample() + "."
	lines := strings.Split(source, "\n")
	at := f.places[0]
	if source != "" && at.file == "" && at.line > 0 && at.line <= int64(len(lines)) {
		text += fmt.Sprintf(" Line %d is `%s`.", at.line, units.Shorten(strings.TrimSpace(lines[at.line-1]), 120))
	}
	others := slices.DeleteFunc(slices.Clone(f.allPlaces), func(p place) bool { return slices.Contains(f.places[:], p) })
	if len(others) > 0 {
		text += " It also shows at " + listPlaces(others) + "."
	}
	if f.spreadTo != nil {
		text += " Uninitialised values, which it can cause, reach " + listPlaces(f.spreadTo) + "."
	}
	reports := units.Counted(f.reports, "report", "reports")
	dispatches := units.Counted(int64(len(f.dispatches)), "dispatch", "dispatches")
	return text + fmt.Sprintf(" There were %s in %s.", reports, dispatches)
}

// finding words a fault. The source is that of the kernel's program, or "".
func (f *fault) finding(source string) trace.Finding {
	finding := trace.Finding{
		Rule: f.rule, Severity: trace.SeverityError, Message: f.message(), Evidence: f.evidence(source), Remedy: remedies[f.rule],
		StakeNS: trace.Null, Count: int64(len(f.dispatches)),
	}
	if f.rule == RuleUnsupported {
		finding.Severity = trace.SeverityWarning
	}
	if f.isLocalRace() {
		finding.Remedy = localRaceRemedy
	}
	return finding
}
