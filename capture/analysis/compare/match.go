package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tracedeck/internal/units"
)

// matcher makes the rows of one comparison.
type matcher struct {
	base, next *Capture
	diffs      map[codePair]*CodeChange
}

// byName pairs kernels of the same name. A kernel that was paired by hand is neither added nor removed.
func (m *matcher) byName(pairedOld, pairedNew map[string]bool) []Row {
	var rows []Row
	for _, name := range m.base.Names() {
		if next := m.next.kernels[name]; next != nil || !pairedOld[name] {
			rows = append(rows, m.row(m.base.kernels[name], cmp.Or(next, new(kernel))))
		}
	}
	for _, name := range m.next.Names() {
		if m.base.kernels[name] == nil && !pairedNew[name] {
			rows = append(rows, m.row(new(kernel), m.next.kernels[name]))
		}
	}
	sortByTime(rows)
	return rows
}

func sortByTime(rows []Row) {
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Compare(max(b.Base.TotalNS, b.New.TotalNS), max(a.Base.TotalNS, a.New.TotalNS))
	})
}

// row compares two kernels, either of which may have no launches.
func (m *matcher) row(base, next *kernel) Row {
	baseTiming, nextTiming := base.timing(), next.timing()
	if next.timed[baseTiming] != nil {
		nextTiming = baseTiming
	} else if base.timed[nextTiming] != nil {
		baseTiming = nextTiming
	}
	inBoth := base.launches > 0 && next.launches > 0
	var row Row
	if inBoth && (baseTiming != nextTiming || baseTiming == "") {
		row = describe(base.all(baseTiming), next.all(nextTiming))
		row.Verdict = Incomparable
		row.Note = fmt.Sprintf("The base's times are %s and the new ones are %s.",
			cmp.Or(baseTiming, "missing"), cmp.Or(nextTiming, "missing"))
	} else {
		row = judge(base.all(baseTiming), next.all(nextTiming), cmp.Or(baseTiming, nextTiming))
		row.Sizes = sizeRows(row, base, next)
	}
	if inBoth {
		row.Code = m.codeChange(base, next)
	}
	return row
}

// sizeRows pairs launches of equal size. Where a global size has one local size left over on each side, the local
// size is what was changed, and those are paired too. So are two different kernels with one size each.
func sizeRows(whole Row, base, next *kernel) []Row {
	if len(base.sizes) == 1 && len(next.sizes) == 1 && (base.sizes[0].global == next.sizes[0].global || base.name != next.name) {
		whole.Base.GlobalSize, whole.Base.LocalSize = base.sizes[0].global, base.sizes[0].local
		whole.New.GlobalSize, whole.New.LocalSize = next.sizes[0].global, next.sizes[0].local
		return []Row{whole}
	}
	var globals []string
	byGlobal := map[string]*[2][]series{}
	for side, k := range []*kernel{base, next} {
		for _, s := range k.bySize(whole.Timing) {
			if byGlobal[s.global] == nil {
				globals = append(globals, s.global)
				byGlobal[s.global] = new([2][]series)
			}
			byGlobal[s.global][side] = append(byGlobal[s.global][side], s)
		}
	}
	var rows []Row
	for _, global := range globals {
		var old []series
		added := byGlobal[global][1]
		for _, s := range byGlobal[global][0] {
			if at := slices.IndexFunc(added, func(other series) bool { return other.size == s.size }); at >= 0 {
				rows = append(rows, judge(s, added[at], whole.Timing))
				added = slices.Delete(added, at, at+1)
			} else {
				old = append(old, s)
			}
		}
		if len(old) == 1 && len(added) == 1 {
			rows = append(rows, judge(old[0], added[0], whole.Timing))
			old = nil
			added = nil
		}
		for _, s := range old {
			rows = append(rows, judge(s, series{}, whole.Timing))
		}
		for _, s := range added {
			rows = append(rows, judge(series{}, s, whole.Timing))
		}
	}
	sortByTime(rows)
	return rows
}

func (m *matcher) notes(rows []Row) []string {
	var notes []string
	if base, next := m.base.devices, m.next.devices; len(base) > 0 && len(next) > 0 && !slices.Equal(base, next) {
		notes = append(notes, units.Printable(fmt.Sprintf("The devices differ: the base used %s, and the new capture %s.",
			strings.Join(base, ", "), strings.Join(next, ", "))))
	}
	if m.base.dropped > 0 || m.next.dropped > 0 {
		notes = append(notes, "Events were dropped, so some launches may be missing.")
	}
	if slices.ContainsFunc(rows, func(r Row) bool {
		return r.Judged() && r.Base.Name == r.New.Name &&
			slices.ContainsFunc(r.Sizes, func(s Row) bool { return s.Verdict == Added || s.Verdict == Removed })
	}) {
		notes = append(notes, "A kernel's launch sizes differ between the sides, "+
			"so its launches may not do the same work. Group by size to see.")
	}
	if m.base != m.next && slices.ContainsFunc(rows, func(r Row) bool { return r.Judged() && !r.ByRuns }) {
		notes = append(notes, "A range that rests on launches leaves out the noise from one run to the next. "+
			"Record both sides with --repeat 5 to measure that too.")
	}
	return notes
}
