package recorder

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

// stack is a call stack that an agent has defined.
type stack struct {
	// Number is its number in the recorder's store.
	Number trace.ID
	// ID is its stack_id: the id of the first allocation that it made. It is 0 until then, and again once it is stored.
	ID trace.ID
}

// ownLibraries lie between a program's call and the agent's look at the stack, whatever the API.
var ownLibraries = []string{"libtracedeck", "libasan.so", "libtsan.so"}

// stackRules holds those of every source, since one API may call another.
type stackRules []source.StackRules

func (rules stackRules) isBetween(path string) bool {
	name := filepath.Base(path)
	begins := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc(ownLibraries, begins) ||
		slices.ContainsFunc(rules, func(r source.StackRules) bool { return slices.ContainsFunc(r.Between, begins) })
}

func (rules stackRules) isEntry(function string) bool {
	return slices.ContainsFunc(rules, func(r source.StackRules) bool { return r.Entries != nil && r.Entries.MatchString(function) })
}

// defineStack leaves out the innermost frames, up to the program's own call.
func (p *process) defineStack(d spool.Definition) {
	if p.Memory.Stacks[d.ID] != nil {
		return
	}
	text := func(id uint32) string { return p.r.w.Text(p.Strings[id]) }
	frames := d.Frames()
	for len(frames) > 0 && p.r.stackRules.isBetween(text(frames[0].Module)) {
		frames = frames[1:]
	}
	store := &p.r.Stacks
	var number trace.ID
	for _, f := range slices.Backward(frames) {
		module := store.Module(stacks.Module(text(f.Module), text(f.BuildID)))
		number = store.Call(number, store.Location(stacks.Location{Module: module, Address: f.Address}))
	}
	p.Memory.Stacks[d.ID] = &stack{Number: number}
}

// storeStacks writes the stacks of allocations, with the names of their functions.
func (r *Recorder) storeStacks() {
	var used []*stack
	for _, p := range r.Processes {
		for _, id := range slices.Sorted(maps.Keys(p.Memory.Stacks)) {
			if s := p.Memory.Stacks[id]; s.ID != 0 {
				used = append(used, s)
			}
		}
	}
	names := r.nameLocations(used)
	for _, s := range used {
		for _, row := range r.framesOf(s, names) {
			trace.AllocationFrames.Add(r.w, &row)
		}
		s.ID = 0
	}
}

// nameLocations reads each module once. It gives no names in one that is gone or has been rebuilt.
func (r *Recorder) nameLocations(used []*stack) map[stacks.Location][]symbols.Frame {
	wanted := map[trace.ID][]uint64{} // by module
	for _, s := range used {
		for location := range r.Stacks.Walk(s.Number) {
			wanted[location.Module] = append(wanted[location.Module], location.Address)
		}
	}
	names := map[stacks.Location][]symbols.Frame{}
	for number, addresses := range wanted {
		slices.Sort(addresses)
		addresses = slices.Compact(addresses)
		module := r.Stacks.Modules[number-1]
		buildID, frames := symbols.Name(module.Path, addresses)
		if frames != nil && module.BuildID != "" && buildID != module.BuildID {
			r.w.Notice(module.Path + " has changed since it ran, so its functions in the stacks of allocations have no names.")
			continue
		}
		for i := range frames {
			names[stacks.Location{Module: number, Address: addresses[i]}] = frames[i]
		}
	}
	return names
}

// framesOf returns a row for each function of a stack, inlined ones too, from the one that entered the API outwards.
func (r *Recorder) framesOf(s *stack, names map[stacks.Location][]symbols.Frame) (rows []trace.AllocationFrame) {
	for location := range r.Stacks.Walk(s.Number) {
		functions := names[location]
		if len(functions) == 0 {
			functions = []symbols.Frame{{}}
		}
		module := r.w.Str(r.Stacks.ModuleOf(location).Path)
		for _, f := range slices.Backward(functions) {
			if r.stackRules.isEntry(f.Function) {
				rows = rows[:0]
				continue
			}
			rows = append(rows, trace.AllocationFrame{
				Stack: s.ID, Depth: int64(len(rows)), Module: module, Address: int64(location.Address),
				Function: r.w.Str(f.Function), File: r.w.Str(f.File), Line: stacks.LineOrNull(f.Line),
			})
		}
	}
	return rows
}
