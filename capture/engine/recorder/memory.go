package recorder

import (
	"cmp"
	"maps"
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// memory is a process's live objects. A row is stored once it is whole: when its object is freed, or at the end.
type memory struct {
	Live   map[uint64]*object
	Stacks map[uint32]*stack
	LastNS int64
	// EndedNS is when the process was seen to be gone, or 0 if no recorder was there to see it.
	// Cut says that it went on after its last record was taken.
	EndedNS int64
	Cut     bool
	// These say that a notice has been given: of memory freed before the cutoff, and of memory older than the capture.
	ToldOfFreed, ToldOfOlder bool
}

type object struct {
	trace.Allocation
	ParentNumber uint64
	Released     bool
	Maps         []mapping
}

type mapping struct {
	trace.MemoryMap
	Token uint64
}

// readMemory follows objects outside the trigger too, or those that are live within it would be unknown.
func (p *process) readMemory(record spool.Record) bool {
	m, r := &p.Memory, p.r
	ticks, number, values := record.MemoryChange()
	ns, keep := trace.Null, false
	if ticks != 0 {
		// Times keep the order of the records, so that the sum at any moment is one that the program had.
		ns = max(r.Clock.ns(ticks), m.LastNS+1)
		var ready bool
		ready, keep = p.admit(ns)
		if !ready {
			return false
		}
		m.LastNS = ns
	}
	switch o := m.Live[number]; {
	case record.Kind() == spool.KindLeft, r.Full:
		m.Cut = true
	case record.Kind() == spool.KindCreated:
		ensure(&m.Live)
		m.Live[number] = p.newObject(record.Created(), ns)
	case o == nil: // its creation was dropped
	case record.Kind() == spool.KindFreed:
		delete(m.Live, number)
		o.FreedNS, o.State = ns, trace.StateFreed
		if keep {
			p.storeObject(o)
		} else if !m.ToldOfFreed {
			m.ToldOfFreed = true
			r.w.Notice("Memory that was freed before the kept stretch of time is left out, so its use before then shows too low.")
		}
	default:
		p.changeObject(o, record.Kind(), ns, values, keep)
	}
	return true
}

func (p *process) newObject(c spool.Created, ns int64) *object {
	o := &object{Allocation: trace.Allocations.Blank()}
	o.ID, o.Process, o.API, o.CreatedNS = trace.Allocations.NextID(p.r.w), p.ID, p.r.source(c.API).API, ns
	o.Kind = lookUp(p, p.Strings, c.Kind)
	o.Heap = lookUp(p, p.Strings, c.Heap)
	o.Usage = lookUp(p, p.Strings, c.Usage)
	o.Handle = int64(c.Handle)
	switch {
	case c.Bytes == spool.Unlimited:
	case c.Resource:
		o.RequestedBytes = int64(c.Bytes)
	default:
		o.Bytes = int64(c.Bytes)
	}
	if c.Watched {
		o.Used = 0
	}
	if s := lookUp(p, p.Memory.Stacks, c.Stack); s != nil {
		s.ID = cmp.Or(s.ID, o.ID)
		o.Stack = s.ID
	} else if ns == trace.Null && !p.Memory.ToldOfOlder {
		p.Memory.ToldOfOlder = true
		p.r.w.Notice("Memory that was allocated before the capture has no call stack. " +
			"Launch the program with Memory Trace to have them all.")
	}
	return o
}

func (p *process) changeObject(o *object, kind spool.Kind, ns int64, values [3]uint64, keep bool) {
	switch kind {
	case spool.KindBound:
		if parent := p.Memory.Live[values[0]]; parent != nil && parent != o {
			o.ParentNumber, o.Parent, o.Heap = values[0], parent.ID, parent.Heap
			o.Offset, o.Bytes, o.BoundNS = int64(values[1]), int64(values[2]), ns
			if o.Used != 0 { // nothing more will be heard of it
				p.markUsed(parent)
			}
		}
	case spool.KindNamed:
		o.Name = lookUp(p, p.Strings, uint32(values[0]))
	case spool.KindUsed:
		p.markUsed(o)
	case spool.KindMapped:
		p.markUsed(o)
		row := trace.MemoryMap{Allocation: o.ID, Offset: int64(values[1]), Bytes: int64(values[2]), StartNS: ns, EndNS: trace.Null}
		o.Maps = append(o.Maps, mapping{row, values[0]})
	case spool.KindUnmapped:
		if i := slices.IndexFunc(o.Maps, func(m mapping) bool { return m.Token == values[0] }); i >= 0 {
			o.Maps[i].EndNS = ns
			if keep {
				trace.MemoryMaps.Add(p.r.w, &o.Maps[i].MemoryMap)
			}
			o.Maps = slices.Delete(o.Maps, i, i+1)
		}
	case spool.KindReleased:
		o.Released, o.ReleasedNS = true, ns
	}
}

func (p *process) markUsed(o *object) {
	for ; o != nil && o.Used != 1; o = p.Memory.Live[o.ParentNumber] {
		o.Used = 1
	}
}

func (p *process) storeObject(o *object) {
	if p.progress.Dropped > 0 && o.Used == 0 {
		o.Used = trace.Null
	}
	trace.Allocations.Add(p.r.w, &o.Allocation)
	for _, m := range o.Maps {
		m.EndNS = o.FreedNS
		trace.MemoryMaps.Add(p.r.w, &m.MemoryMap)
	}
	p.r.Counts.Others++
}

// finishMemory stores what is still live. It is leaked if the process was followed to its call of exit, unless it is a
// framework's, or the program had released it and only the driver had yet to let go.
func (p *process) finishMemory() {
	m := &p.Memory
	ended := p.dead && !m.Cut && p.progress.Dropped == 0
	if len(m.Live) > 0 && p.progress.Dropped > 0 {
		p.r.w.Notice("Events were dropped, so some memory may be missing or seem live after it was freed, and none is called leaked.")
	}
	pooled, held := p.pooledStacks(), m.heldObjects()
	reclaimedNS := max(m.EndedNS, p.LastNS+1, m.LastNS+1)
	for _, number := range slices.Sorted(maps.Keys(m.Live)) {
		o := m.Live[number]
		switch {
		case !ended:
			o.State = trace.StateLiveAtStop
		case !held[o]:
			o.State, o.FreedNS = trace.StateFreed, m.LastNS+1
		case !p.progress.Exited:
			o.State, o.ReclaimedNS = trace.StateLiveAtStop, reclaimedNS
		case pooled[o.Stack]:
			o.State, o.ReclaimedNS = trace.StateInPool, reclaimedNS
		default:
			o.State, o.ReclaimedNS = trace.StateLeaked, reclaimedNS
		}
		if o.State == trace.StateLiveAtStop && o.Used == 0 {
			o.Used = trace.Null
		}
		p.storeObject(o)
	}
	clear(m.Live)
}

// heldObjects returns the live objects that the program has not released, with their parents.
func (m *memory) heldObjects() map[*object]bool {
	held := map[*object]bool{}
	for _, o := range m.Live {
		if o.Released {
			continue
		}
		for at := o; at != nil && !held[at]; at = m.Live[at.ParentNumber] {
			held[at] = true
		}
	}
	return held
}
