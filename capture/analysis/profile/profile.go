// Package profile reads the CPU samples of a capture and sums them: by function, module and thread, as call trees,
// and by source line and instruction. Stacks are held in memory, and samples are streamed for each question.
package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

// FunctionID is an index into Profile.Functions.
type FunctionID int32

// Function is a function of one module.
type Function struct {
	Name, Module string
}

// Frame is a place in a function. Line is 0 when unknown.
type Frame struct {
	Function FunctionID
	File     trace.Str
	Line     int32
	// System is set for code of a system library, and for code inlined from a system header.
	System bool
}

// Location is an address with its frames: the compiled function first, then those inlined into it.
type Location struct {
	Module  trace.ID
	Address uint64
	Frames  []Frame
}

type stack struct{ parent, location uint32 }

// Profile is the stacks of a capture. It is safe for concurrent use.
type Profile struct {
	Trace     *trace.Trace
	Events    []trace.CPUEvent
	Functions []Function
	// Modules, Locations and stacks are indexed by id, so the first of each is unused.
	Modules   []trace.CPUModule
	Locations []Location
	stacks    []stack

	functionIDs map[Function]FunctionID
}

// The first function stands for the whole profile, and the second for stacks that hiding has left empty.
const (
	Everything FunctionID = iota
	onlySystem
)

var errDamaged = errors.New("the capture's CPU stacks are damaged")

// Load reads a capture's stacks.
func Load(t *trace.Trace) (*Profile, error) {
	p := &Profile{Trace: t, Locations: make([]Location, 1), stacks: make([]stack, 1), functionIDs: map[Function]FunctionID{}}
	p.intern(Function{Name: "all"})
	p.intern(Function{Name: "[system libraries]"})
	var err error
	p.Events, err = trace.CPUEvents.All(t)
	if err != nil {
		return nil, err
	}
	modules, err := trace.CPUModules.All(t)
	if err != nil {
		return nil, err
	}
	p.Modules = append([]trace.CPUModule{{Name: trace.ModuleUnknown}}, modules...)
	for _, read := range []func() error{p.readLocations, p.readFrames, p.readStacks} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// readChecked visits the rows of a table until one is found to be unsound.
func readChecked[T any](t *trace.Trace, table *trace.Events[T], sound func(*T) bool) error {
	ok := true
	err := table.Each(t, func(row *T) { ok = ok && sound(row) })
	if err == nil && !ok {
		return errDamaged
	}
	return err
}

func within[T any](id trace.ID, list []T) bool { return id >= 0 && int(id) < len(list) }

func (p *Profile) readLocations() error {
	return readChecked(p.Trace, trace.CPULocations, func(row *trace.CPULocation) bool {
		p.Locations = append(p.Locations, Location{Module: row.Module, Address: uint64(row.Address)})
		return int(row.ID) == len(p.Locations)-1 && within(row.Module, p.Modules)
	})
}

func (p *Profile) readFrames() error {
	err := readChecked(p.Trace, trace.CPUFrames, func(row *trace.CPUFrame) bool {
		if !within(row.Location, p.Locations) {
			return false
		}
		l := &p.Locations[row.Location]
		frame := p.frameIn(l, p.Trace.Text(row.Function))
		frame.File, frame.Line = row.File, int32(max(row.Line, 0))
		frame.System = frame.System || row.Depth > 0 && isSystemSource(p.Trace.Text(row.File))
		l.Frames = append(l.Frames, frame)
		return int(row.Depth) == len(l.Frames)-1
	})
	for i := 1; err == nil && i < len(p.Locations); i++ {
		if l := &p.Locations[i]; l.Frames == nil {
			l.Frames = []Frame{p.frameIn(l, OffsetName(p.Modules[l.Module].Name, l.Address))}
		}
	}
	return err
}

func (p *Profile) frameIn(l *Location, name string) Frame {
	module := &p.Modules[l.Module]
	return Frame{Function: p.intern(Function{name, module.Name}), System: module.System == 1}
}

func isSystemSource(file string) bool {
	return slices.ContainsFunc([]string{"/usr/include/", "/usr/lib/", "/rustc/"}, func(folder string) bool {
		return strings.HasPrefix(file, folder)
	})
}

// OffsetName names code that has no symbol. A module that is a mere mark has only the address 0.
func OffsetName(module string, address uint64) string {
	if address == 0 {
		return module
	}
	return fmt.Sprintf("%s+%#x", module, address)
}

func (p *Profile) readStacks() error {
	return readChecked(p.Trace, trace.CPUStacks, func(row *trace.CPUStack) bool {
		sound := int(row.ID) == len(p.stacks) && within(row.Parent, p.stacks) && row.Location > 0 && within(row.Location, p.Locations)
		p.stacks = append(p.stacks, stack{uint32(row.Parent), uint32(row.Location)})
		return sound
	})
}

func (p *Profile) intern(f Function) FunctionID {
	id, ok := p.functionIDs[f]
	if !ok {
		id = FunctionID(len(p.Functions))
		p.Functions = append(p.Functions, f)
		p.functionIDs[f] = id
	}
	return id
}

// Stack appends the ids of a stack's locations, innermost first. An id that the capture lacks has none.
func (p *Profile) Stack(locations []trace.ID, id trace.ID) []trace.ID {
	for id > 0 && within(id, p.stacks) {
		locations = append(locations, trace.ID(p.stacks[id].location))
		id = trace.ID(p.stacks[id].parent)
	}
	return locations
}

// Event returns the event with an id. Zero means the first.
func (p *Profile) Event(id trace.ID) trace.CPUEvent {
	for _, event := range p.Events {
		if event.ID == cmp.Or(id, event.ID) {
			return event
		}
	}
	return trace.CPUEvent{}
}
