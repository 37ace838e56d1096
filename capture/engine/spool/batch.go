package spool

// #include "batch.h"
import "C"

import "unsafe"

// The kinds of entry that hold others.
const (
	Submit CommandKind = C.TD_SUBMIT
	Label  CommandKind = C.TD_LABEL
	Pass   CommandKind = C.TD_PASS
)

// CounterNames names the counters of an entry, by its Counters.
var CounterNames = map[uint32][]string{
	C.TD_DRAW_COUNTERS: {
		"input_vertices", "input_primitives", "vertex_invocations",
		"clipping_invocations", "clipping_primitives", "fragment_invocations",
	},
	C.TD_KERNEL_COUNTERS: {"compute_invocations"},
}

// Batch is commands that were given to a queue together.
type Batch struct {
	Number, Ticks, Frame uint64
	API                  API
	Queue                uint32
	HasCall, Untimed     bool
	// Entries lie in the record, and last as long as it does.
	Entries []Entry
}

// Entry has the layout of td_entry.
type Entry struct {
	Kind, Counters, Parent, Name, Pipeline, Segment uint32
	Index                                           uint64
	Values                                          [3]uint64
}

// Batch reads a record of KindBatch.
func (r Record) Batch() Batch {
	c := (*C.struct_td_batch)(unsafe.Pointer(&r[0]))
	return Batch{
		Number:  uint64(c.number),
		Ticks:   uint64(c.ticks),
		Frame:   uint64(c.frame),
		API:     API(c.api),
		Queue:   uint32(c.queue),
		HasCall: c.flags&C.TD_HAS_CALL != 0,
		Untimed: c.flags&C.TD_UNTIMED != 0,
		Entries: arrayAfter[Entry](r, C.sizeof_struct_td_batch),
	}
}

// BatchState is what is known of a batch. A later report never has a lesser one.
type BatchState uint32

// The states of a batch.
const (
	BatchRunning BatchState = C.TD_BATCH_RUNNING
	BatchLost    BatchState = C.TD_BATCH_LOST
	BatchRefused BatchState = C.TD_BATCH_REFUSED
	BatchDone    BatchState = C.TD_BATCH_DONE
)

// BatchProgress says how far a batch has come.
type BatchProgress struct {
	Number, SeenTicks uint64
	State             BatchState
	Segment           uint32
	// Values has a start and an end for each entry, and then the counters. It lies in the record.
	Values []uint64
}

// Progress reads a record of KindProgress.
func (r Record) Progress() BatchProgress {
	c := (*C.struct_td_progress)(unsafe.Pointer(&r[0]))
	return BatchProgress{
		Number:    uint64(c.number),
		SeenTicks: uint64(c.seen),
		State:     BatchState(c.state),
		Segment:   uint32(c.segment),
		Values:    r[C.sizeof_struct_td_progress/8:],
	}
}

// Frame reads a record of KindFrame: the frame's number, the ticks at its end, and its length.
func (r Record) Frame() (index int64, ticks uint64, durationNS int64) {
	c := (*C.struct_td_frame)(unsafe.Pointer(&r[0]))
	return int64(c.index), uint64(c.ticks), int64(c.duration_ns)
}
