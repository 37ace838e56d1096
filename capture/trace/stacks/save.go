package stacks

import "tracedeck/capture/trace"

// Saver writes one store to a capture. The capture gives out the ids, so any number of stores can be saved to it by
// turns, and its ids still have no gaps.
type Saver struct {
	w *trace.Writer
	// The capture's id for each number that has been saved, and 0 for 0.
	modules, locations []trace.ID
	stacks             []uint32
}

// NewSaver prepares to write a store.
func NewSaver(w *trace.Writer) *Saver {
	return &Saver{w: w, modules: []trace.ID{0}, locations: []trace.ID{0}, stacks: []uint32{0}}
}

// Save writes what the store has gained since the last call.
func (s *Saver) Save(lists Lists) {
	for _, module := range lists.Modules[len(s.modules)-1:] {
		s.modules = append(s.modules, trace.CPUModules.Put(s.w, module))
	}
	for _, location := range lists.Locations[len(s.locations)-1:] {
		row := trace.CPULocation{Module: s.modules[location.Module], Address: int64(location.Address)}
		s.locations = append(s.locations, trace.CPULocations.Add(s.w, &row))
	}
	for _, call := range lists.Calls[len(s.stacks)-1:] {
		row := trace.CPUStack{Parent: trace.ID(s.stacks[call.Parent]), Location: s.locations[call.Location]}
		s.stacks = append(s.stacks, uint32(trace.CPUStacks.Add(s.w, &row)))
	}
}

// Module returns the capture's id for a module that has been saved.
func (s *Saver) Module(number trace.ID) trace.ID { return s.modules[number] }

// Location returns the capture's id for a location that has been saved.
func (s *Saver) Location(number trace.ID) trace.ID { return s.locations[number] }

// Stack returns the capture's id for a stack that has been saved.
func (s *Saver) Stack(number trace.ID) trace.ID { return trace.ID(s.stacks[number]) }

// AddFrame stores a function that one of the capture's locations belongs to.
func AddFrame(w *trace.Writer, location trace.ID, depth int, function, file string, line int) {
	trace.CPUFrames.Add(w, &trace.CPUFrame{
		Location: location, Depth: int64(depth), Function: w.Str(function), File: w.Str(file), Line: LineOrNull(line),
	})
}

// LineOrNull spells a line of source, which is 0 when unknown, as a column does.
func LineOrNull(line int) int64 {
	if line <= 0 {
		return trace.Null
	}
	return int64(line)
}
