package spool

// #include "allocations.h"
import "C"

import (
	"encoding/binary"
	"unsafe"
)

// IsMemory reports whether MemoryChange applies to a record of the kind.
func (k Kind) IsMemory() bool { return k >= KindCreated && k <= KindLeft }

// MemoryChange returns when something happened, or 0 if before the recording, to which object, and with what values.
func (r Record) MemoryChange() (ticks, number uint64, values [3]uint64) {
	c := (*C.struct_td_memory_change)(unsafe.Pointer(&r[0]))
	return uint64(c.ticks), uint64(c.number), *(*[3]uint64)(unsafe.Pointer(&c.values))
}

// Created describes a new object.
type Created struct {
	Handle, Bytes            uint64
	API                      API
	Resource, Watched        bool
	Kind, Heap, Usage, Stack uint32
}

// Created reads a record of KindCreated.
func (r Record) Created() Created {
	c := (*C.struct_td_memory_created)(unsafe.Pointer(&r[0]))
	return Created{
		Handle: uint64(c.handle), Bytes: uint64(c.bytes), API: API(c.api),
		Resource: c.flags&C.TD_MEMORY_RESOURCE != 0, Watched: c.flags&C.TD_MEMORY_WATCHED != 0,
		Kind: uint32(c.kind), Heap: uint32(c.heap), Usage: uint32(c.usage), Stack: uint32(c.stack),
	}
}

// StackFrame is an address in a module, whose path and build id are strings of the process.
type StackFrame struct {
	Address         uint64
	Module, BuildID uint32
}

// Frames reads a definition of KindStack.
func (d Definition) Frames() []StackFrame {
	frames := make([]StackFrame, len(d.Texts[0])/C.sizeof_struct_td_stack_frame)
	_, _ = binary.Decode([]byte(d.Texts[0]), binary.NativeEndian, frames) // the text is long enough
	return frames
}
