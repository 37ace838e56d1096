// Package stacks keeps call stacks, whatever took them: a CPU sample, an allocation or another tool. A stack is its
// parent and one call more, and a call is at a location, which is an address in a module. Each of these is kept once,
// under a number from 1.
//
// A Store needs no capture, so it can fill on one goroutine while another owns the capture's writer. A Saver writes it
// to the tables cpu_modules, cpu_locations and cpu_stacks.
package stacks

import (
	"iter"
	"path"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

// maxKnownStacks bounds the index of a long recording. Past it, stacks that were seen before are kept again.
const maxKnownStacks = 1 << 18

// Location is an address as its module was linked.
type Location struct {
	Module  trace.ID
	Address uint64
}

// Call is a stack: the number of its parent, or 0, and that of its innermost location.
type Call struct{ Parent, Location uint32 }

// Lists is all that a store holds, each under its index plus 1. The lists only grow, so a copy can be read while the
// store goes on filling.
type Lists struct {
	Modules   []trace.CPUModule
	Locations []Location
	Calls     []Call
}

// Store numbers modules, locations and stacks. The zero value is empty. One that is made from Lists alone, as after a
// recovery, may keep an item a second time.
type Store struct {
	Lists

	modules   map[trace.CPUModule]trace.ID
	locations map[Location]trace.ID
	calls     map[Call]uint32
}

// numberOf returns the number of an item in a list, adding it when new.
func numberOf[T comparable, N trace.ID | uint32](item T, list *[]T, index *map[T]N) N {
	if number, known := (*index)[item]; known {
		return number
	}
	if *index == nil {
		*index = map[T]N{}
	}
	*list = append(*list, item)
	(*index)[item] = N(len(*list))
	return N(len(*list))
}

// Module returns the number of a module, adding it when new.
func (s *Store) Module(module trace.CPUModule) trace.ID {
	return numberOf(module, &s.Modules, &s.modules)
}

// AddModule returns the number of a new module, for a file that its path and build id do not tell from others.
func (s *Store) AddModule(module trace.CPUModule) trace.ID {
	s.Modules = append(s.Modules, module)
	return trace.ID(len(s.Modules))
}

// Location returns the number of a location, adding it when new.
func (s *Store) Location(location Location) trace.ID {
	return numberOf(location, &s.Locations, &s.locations)
}

// AddLocation returns the number of a new location, for one that its address does not tell from others.
func (s *Store) AddLocation(location Location) trace.ID {
	s.Locations = append(s.Locations, location)
	return trace.ID(len(s.Locations))
}

// Call returns the number of the stack that is parent, which may be 0, and one more location.
func (s *Store) Call(parent, location trace.ID) trace.ID {
	if len(s.calls) >= maxKnownStacks {
		clear(s.calls)
	}
	return trace.ID(numberOf(Call{uint32(parent), uint32(location)}, &s.Calls, &s.calls))
}

// Walk yields the locations of a stack, the innermost first.
func (l *Lists) Walk(stack trace.ID) iter.Seq[Location] {
	return func(yield func(Location) bool) {
		for at := uint32(stack); at != 0; at = l.Calls[at-1].Parent {
			if !yield(l.Locations[l.Calls[at-1].Location-1]) {
				return
			}
		}
	}
}

// ModuleOf returns the module of a location.
func (l *Lists) ModuleOf(location Location) *trace.CPUModule { return &l.Modules[location.Module-1] }

// Module describes the file at a path, or memory that has a name in brackets.
func Module(file, buildID string) trace.CPUModule {
	module := trace.CPUModule{Name: path.Base(file), Path: file, BuildID: buildID}
	inSystemFolder := strings.HasPrefix(file, "/lib") || strings.HasPrefix(file, "/usr/lib")
	isSystemLibrary := inSystemFolder && strings.Contains(module.Name, ".so")
	isKernel := slices.Contains([]string{trace.ModuleKernel, "[vdso]", "[vsyscall]"}, file)
	if isSystemLibrary || isKernel || strings.HasPrefix(module.Name, "libtracedeck-") {
		module.System = 1
	}
	return module
}
