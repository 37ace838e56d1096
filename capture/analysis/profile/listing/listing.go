// Package listing puts the samples of one function beside its source lines and its machine code. The code comes
// from the capture; the source is read from this machine.
package listing

import (
	"cmp"
	"maps"
	"slices"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
)

// Costs are the samples that were taken at a place, and those together with all that was called from it.
type Costs struct {
	Self, Total profile.Cost
}

// Listing is one function.
type Listing struct {
	// File is the path that the function's source had when it was compiled, or "" if it has no lines.
	File  string
	Lines map[int]Costs
	// Instructions holds the compiled functions that its samples lie in: itself, or those it was inlined into. It
	// is empty if they were too cold to be stored.
	Instructions []Instruction
}

type sourceLine struct {
	file trace.Str
	line int
}

// Of lists a function of a tree.
func Of(tree *profile.Tree, function profile.FunctionID) (*Listing, error) {
	lines, addresses := gather(tree, function)
	l := &Listing{Lines: map[int]Costs{}}
	byFile := map[trace.Str]int64{}
	for at, costs := range lines {
		byFile[at.file] += costs.Total.Samples
	}
	if len(byFile) > 0 { // functions of one name may be in several files
		file := slices.MaxFunc(slices.Sorted(maps.Keys(byFile)), func(a, b trace.Str) int { return cmp.Compare(byFile[a], byFile[b]) })
		l.File = tree.Trace.Text(file)
		for at, costs := range lines {
			if at.file == file {
				l.Lines[at.line] = costs.Costs
			}
		}
	}
	var err error
	l.Instructions, err = disassemble(tree, function, addresses, l.File)
	return l, err
}

// counter counts a sample once, however often a recursion passes the same place.
type counter struct {
	Costs
	lastStack trace.ID
}

func count[K comparable](counters map[K]*counter, key K, stack trace.ID, cost profile.Cost, self bool) {
	c := counters[key]
	if c == nil {
		c = &counter{}
		counters[key] = c
	}
	if self {
		c.Self.Add(cost)
	}
	if c.lastStack != stack {
		c.lastStack = stack
		c.Total.Add(cost)
	}
}

func gather(tree *profile.Tree, function profile.FunctionID) (map[sourceLine]*counter, map[*profile.Location]*counter) {
	lines, addresses := map[sourceLine]*counter{}, map[*profile.Location]*counter{}
	var locations []trace.ID
	for stack, cost := range tree.Stacks() {
		locations = tree.Stack(locations[:0], stack)
		innermost := true
		for i, id := range locations {
			location := &tree.Locations[id]
			for depth, frame := range slices.Backward(location.Frames) {
				if !tree.Detail.Shows(&frame, depth) {
					continue
				}
				if frame.Function == function {
					count(addresses, location, stack, cost, i == 0 && innermost)
					if frame.Line > 0 {
						count(lines, sourceLine{frame.File, int(frame.Line)}, stack, cost, innermost)
					}
				}
				innermost = false
			}
		}
	}
	return lines, addresses
}
