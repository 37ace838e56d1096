package recorder

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/trace"
)

// stack is a call stack of a process. Its id is that of the first allocation that it made, and 0 once it is stored.
type stack struct {
	ID     trace.ID
	Frames []frame
}

type frame struct {
	Module  module
	Address uint64
}

type module struct{ Path, BuildID trace.Str }

// goBetween matches the libraries that lie between a program's call and the agent's look at the stack.
var goBetween = regexp.MustCompile(`^lib(tracedeck|OpenCL\.so|vulkan\.so|VkLayer|cuda\.so|cudart\.so|cupti\.so|[at]san\.so)`)

// cudaAllocator matches the functions through which a program enters CUDA's runtime, which is often linked into it.
var cudaAllocator = regexp.MustCompile(`^(cudaError(_t)? )?cuda(Malloc(Host|Managed|Pitch|Async|FromPoolAsync|Array|3D|3DArray|MipmappedArray)?|HostAlloc|HostRegister)(_ptsz)?($|[<(])`)

func (p *process) defineStack(d spool.Definition) {
	s := &stack{}
	for _, f := range d.Frames() {
		m := module{p.Strings[f.Module], p.Strings[f.BuildID]}
		if s.Frames != nil || !goBetween.MatchString(filepath.Base(p.r.w.Text(m.Path))) {
			s.Frames = append(s.Frames, frame{m, f.Address})
		}
	}
	ensure(&p.Memory.Stacks)
	if p.Memory.Stacks[d.ID] == nil {
		p.Memory.Stacks[d.ID] = s
	}
}

// storeStacks names the frames of all stacks, reading each module once.
func (r *Recorder) storeStacks() {
	var stacks []*stack
	wanted := map[module][]uint64{}
	for _, p := range r.Processes {
		for _, id := range slices.Sorted(maps.Keys(p.Memory.Stacks)) {
			if s := p.Memory.Stacks[id]; s.ID != 0 {
				stacks = append(stacks, s)
				for _, f := range s.Frames {
					wanted[f.Module] = append(wanted[f.Module], f.Address)
				}
			}
		}
	}
	named := map[frame][]symbols.Frame{}
	for m, addresses := range wanted {
		slices.Sort(addresses)
		r.nameFrames(m, slices.Compact(addresses), named)
	}
	for _, s := range stacks {
		r.storeStack(s, named)
	}
}

// nameFrames leaves the addresses of a module that is gone without names, and those of one that has been rebuilt.
func (r *Recorder) nameFrames(m module, addresses []uint64, named map[frame][]symbols.Frame) {
	path := r.w.Text(m.Path)
	buildID, frames := symbols.Name(path, addresses)
	if frames != nil && m.BuildID != 0 && buildID != r.w.Text(m.BuildID) {
		r.w.Notice(path + " has changed since it ran, so its functions in the stacks of allocations have no names.")
		return
	}
	for i := range frames {
		named[frame{m, addresses[i]}] = frames[i]
	}
}

func (r *Recorder) storeStack(s *stack, named map[frame][]symbols.Frame) {
	var rows []trace.AllocationFrame
	for _, f := range s.Frames {
		functions := named[f]
		if len(functions) == 0 {
			functions = []symbols.Frame{{}}
		}
		for _, function := range slices.Backward(functions) {
			if cudaAllocator.MatchString(function.Function) {
				rows = rows[:0]
				continue
			}
			rows = append(rows, trace.AllocationFrame{
				Stack: s.ID, Depth: int64(len(rows)), Function: r.w.Str(function.Function), File: r.w.Str(function.File),
				Line: cmp.Or(int64(function.Line), trace.Null), Module: f.Module.Path, Address: int64(f.Address),
			})
		}
	}
	for i := range rows {
		trace.AllocationFrames.Add(r.w, &rows[i])
	}
	s.ID = 0
}
