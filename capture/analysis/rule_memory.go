package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Limits for one run.
const (
	churnCount = 100
	churnRatio = 10 // of all that a place allocated to the most that it held at once
	smallBytes = 64 << 10
	manySmall  = 256
)

// onMemory makes a rule of a function of the allocations, which are read once for all such rules.
func onMemory(find func(*scan, *memory.Model) []Finding) func(*scan) watcher {
	return func(s *scan) watcher {
		return watcher{findings: func() (found []Finding, err error) {
			if s.memory == nil {
				s.memory, err = memory.Load(s.t)
				if err != nil {
					return nil, err
				}
			}
			return find(s, s.memory), nil
		}}
	}
}

// memoryFinding sums some origins and names the first few.
func (s *scan) memoryFinding(origins []*memory.Origin) (f Finding, bytes int64) {
	const listed = 3
	var all cases
	var parts []string
	for i, o := range origins {
		all.count += int64(len(o.Items))
		bytes += o.Bytes
		if i < listed {
			parts = append(parts, fmt.Sprintf("%s (%s × %s, %s)", cmp.Or(o.Stack.Site, "before the capture"),
				units.Count(int64(len(o.Items))), o.Kind, units.Bytes(o.Bytes+o.ResourceBytes)))
		}
	}
	if len(origins) > listed {
		parts = append(parts, units.Counted(int64(len(origins)-listed), "other place", "other places"))
	}
	f = s.finding(trace.SeverityWarning, &all)
	f.Evidence = "They come from " + units.Together(parts) + "."
	return f, bytes
}

func allocations(n int64) string { return units.Counted(n, "allocation", "allocations") }

func (s *scan) failed(process trace.ID) bool {
	p := s.process(process)
	return p.ExitCode > 0 || p.Signal > 0
}

func findMemoryLeaks(s *scan, m *memory.Model) []Finding {
	s.skip(m.DescribeUndecided())
	leaks := m.Leaks()
	if len(leaks) == 0 {
		return nil
	}
	f, bytes := s.memoryFinding(leaks)
	f.Message = fmt.Sprintf("The program ended without freeing %s, with %s of memory.", allocations(f.Count), units.Bytes(bytes))
	f.Remedy = `Free each when done with it. The Memory view and "tracedeck report --view leaks" have the call stacks.`
	if !slices.ContainsFunc(m.Items, func(it *memory.Item) bool {
		return it.State == trace.StateLeaked && !s.failed(it.Process)
	}) {
		f.Severity = trace.SeverityInfo
		f.Evidence += " The program failed, and may have left before its clean-up."
	}
	return []Finding{f}
}

// mostHeld is the greatest weight of the items that were live at once, and when.
func mostHeld(items []*memory.Item, weigh func(*memory.Item) int64) (most, atNS int64) {
	births := slices.SortedFunc(slices.Values(items), func(a, b *memory.Item) int { return cmp.Compare(a.FromNS, b.FromNS) })
	deaths := slices.SortedFunc(slices.Values(items), func(a, b *memory.Item) int { return cmp.Compare(a.UntilNS, b.UntilNS) })
	var held int64
	for _, it := range births {
		for held += weigh(it); len(deaths) > 0 && deaths[0].UntilNS <= it.FromNS; deaths = deaths[1:] {
			held -= weigh(deaths[0])
		}
		if held > most {
			most, atNS = held, it.FromNS
		}
	}
	return most, atNS
}

func findChurn(s *scan, m *memory.Model) []Finding {
	freed := m.Origins(func(it *memory.Item) bool { return it.IsBlock() && it.State == trace.StateFreed })
	churning := slices.DeleteFunc(freed, func(o *memory.Origin) bool {
		if int64(len(o.Items)) < churnCount*s.runs {
			return true
		}
		most, _ := mostHeld(o.Items, (*memory.Item).Size)
		return o.Bytes < churnRatio*s.runs*most
	})
	if len(churning) == 0 {
		return nil
	}
	f, bytes := s.memoryFinding(churning)
	f.Message = fmt.Sprintf("Memory was allocated and freed over and over: %s of %s in all.", allocations(f.Count), units.Bytes(bytes))
	f.Remedy = "Allocate once, outside the loop, and reuse the memory, or keep a pool."
	return []Finding{f}
}

func findUnusedMemory(s *scan, m *memory.Model) (found []Finding) {
	// A program that failed might have been about to use what it still had.
	hadItsChance := func(it *memory.Item) bool {
		return it.State == trace.StateFreed || it.State == trace.StateLeaked && !s.failed(it.Process)
	}
	if unused := m.Origins(func(it *memory.Item) bool { return it.IsBlock() && it.Used == 0 && hadItsChance(it) }); unused != nil {
		f, bytes := s.memoryFinding(unused)
		f.Message = fmt.Sprintf("Memory was never bound or used: %s in %s.", units.Bytes(bytes), allocations(f.Count))
		f.Remedy = "Leave these allocations out, or make them only when they are needed."
		found = append(found, f)
	}
	if unbound := m.Origins(func(it *memory.Item) bool {
		return it.Parent == 0 && !it.IsBlock() && it.Used != 1 && hadItsChance(it)
	}); unbound != nil {
		f, _ := s.memoryFinding(unbound)
		f.Severity = trace.SeverityInfo
		f.Message = "Memory was never bound to " + units.Counted(f.Count, "resource", "resources") + "."
		f.Remedy = "Such a resource takes no device memory and cannot be used. Leave it out, unless it only serves to ask for requirements."
		found = append(found, f)
	}
	return found
}

func findSmallAllocations(s *scan, m *memory.Model) []Finding {
	isSmall := func(it *memory.Item) bool { return it.IsBlock() && it.Bytes < smallBytes }
	small := slices.DeleteFunc(slices.Clone(m.Items), func(it *memory.Item) bool { return !isSmall(it) })
	most, atNS := mostHeld(small, func(*memory.Item) int64 { return 1 })
	if most < manySmall {
		return nil
	}
	f, bytes := s.memoryFinding(m.Origins(func(it *memory.Item) bool { return isSmall(it) && it.LiveAt(atNS) }))
	f.Message = fmt.Sprintf("%s of under %s were live at once, and held only %s.", allocations(f.Count),
		units.Bytes(smallBytes), units.Bytes(bytes))
	f.Remedy = "Allocate one large block and place them in it, as sub-buffers or at offsets. " +
		"Drivers round each allocation up, and some limit their number."
	return []Finding{f}
}
