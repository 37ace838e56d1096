package check

import (
	"cmp"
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
	RuleBounds: "Check the index against the size first. If the global size was rounded up, have the extra work-items skip the access. " +
		"Check too that the host gave the size in bytes.",
	RuleUninitialised: "Write the memory before it is read: fill the buffer on the host, clear local memory and then wait at a barrier, " +
		"or give the variable a value. The value may also come from an earlier kernel's fault.",
	RuleDivergence: "Every work-item of a group must reach the same barrier the same number of times. Move it out of the branch, " +
		"and do not return before it.",
	RuleMisuse:      "Check the flags that the buffer was created with, that it is not mapped, and the alignment of any cast pointer.",
	RuleUnsupported: "Oclgrind implements OpenCL 1.2. If its check for uninitialised values is what failed, record with --env OCLGRIND_UNINITIALIZED=0.",
}

const localRaceRemedy = "Put barrier(CLK_LOCAL_MEM_FENCE) between the two accesses, where every work-item of the group reaches it. " +
	"In a loop, each pass needs one."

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

// describe gives the finding's message, and what the example did.
func (f *fault) describe() (message, example string) {
	first, second, heading := f.example.sites[0], f.example.sites[len(f.example.sites)-1], address.ReplaceAllString(f.example.heading, "")
	kernel, at := units.Shorten(f.kernel, 60), listPlaces(slices.Compact([]place{first.place, second.place}))
	example = fmt.Sprintf("Oclgrind says of %s: %s", first.who(), heading)
	switch f.rule {
	case RuleRace:
		verb := map[bool]string{true: "writes too", false: "reads"}[strings.HasPrefix(heading, "Write-write")]
		if !first.writes {
			verb = "uses"
		}
		return fmt.Sprintf("%s has a data race on %s memory at %s.", kernel, f.space, at),
			fmt.Sprintf("%s writes at %s what %s %s at %s, with nothing to order the two", first.who(), first.place, second.who(), verb, second.place)
	case RuleBounds:
		if found := invalidAccess.FindStringSubmatch(heading); found != nil {
			return fmt.Sprintf("%s %ss %s memory out of bounds at %s.", kernel, found[1], f.space, at),
				fmt.Sprintf("%s %ss %s outside any %s allocation", first.who(), found[1], units.Counted(digits(found[2]), "byte", "bytes"), f.space)
		}
		return fmt.Sprintf("%s indexes an array out of bounds at %s.", kernel, at), example
	case RuleUninitialised:
		return fmt.Sprintf("%s uses an uninitialised value at %s.", kernel, at), example
	case RuleDivergence:
		what := map[bool]string{true: "a barrier", false: "an asynchronous copy"}[strings.Contains(heading, "(barrier)")]
		if example = fmt.Sprintf("%s is at %s while others of its group are at %s", first.who(), first.place, second.place); f.example.turnout != "" {
			example = fmt.Sprintf("in %s, %s", first.who(), strings.NewReplacer("Only", "only", "executed ", "reached the ").Replace(f.example.turnout))
		}
		return fmt.Sprintf("%s has %s that its work-items do not all reach alike, at %s.", kernel, what, at), example
	case RuleUnsupported:
		return fmt.Sprintf("%s could not be simulated past %s, so it was checked only in part.", kernel, at), example
	}
	return fmt.Sprintf("%s makes an invalid access at %s.", kernel, at), example
}

// finding words a fault. The source is that of the kernel's program, or "".
func (f *fault) finding(source string) trace.Finding {
	message, example := f.describe()
	evidence := "For example, " + example + "."
	if lines, at := strings.Split(source, "\n"), f.places[0]; at.file == "" && at.line > 0 && at.line <= int64(len(lines)) && source != "" {
		evidence += fmt.Sprintf(" Line %d is `%s`.", at.line, units.Shorten(strings.TrimSpace(lines[at.line-1]), 120))
	}
	if others := slices.DeleteFunc(slices.Clone(f.all), func(p place) bool { return slices.Contains(f.places[:], p) }); len(others) > 0 {
		evidence += " It also shows at " + listPlaces(others) + "."
	}
	if f.taints != nil {
		evidence += " Uninitialised values, which it can cause, reach " + listPlaces(f.taints) + "."
	}
	evidence += fmt.Sprintf(" There were %s in %s.", units.Counted(f.reports, "report", "reports"), units.Counted(int64(len(f.dispatches)), "dispatch", "dispatches"))
	return trace.Finding{
		Rule: f.rule, Severity: cmp.Or(map[string]string{RuleUnsupported: trace.SeverityWarning}[f.rule], trace.SeverityError),
		Message: message, Evidence: evidence, StakeNS: trace.Null, Count: int64(len(f.dispatches)),
		Remedy: cmp.Or(map[[2]string]string{{RuleRace, "local"}: localRaceRemedy}[[2]string{f.rule, f.space}], remedies[f.rule]),
	}
}
