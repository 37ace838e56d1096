// Package spool is the recorder's side of the files that it shares with agents: the plan, each process's header and
// streams of records, and the beacons of running agents. It moves records and knows nothing of what they become.
package spool

// #include "wire.h"
import "C"

import (
	"bytes"
	"unsafe"
)

// The environment variables that the agent reads.
const (
	RecordingVariable = C.TD_ENV_RECORDING
	RuntimeVariable   = C.TD_ENV_RUNTIME
	LayersVariable    = C.TD_ENV_LAYERS
	DriversVariable   = C.TD_ENV_DRIVERS
)

// Unlimited is a limit that is never reached, or an amount that is not known.
const Unlimited uint64 = C.TD_UNLIMITED

const (
	definitionBytes = C.sizeof_struct_td_definition
	callWords       = C.sizeof_struct_td_call_record / 8
	packedFields    = C.TD_PACKED_FIELDS
	packedEnd       = C.TD_PACKED_END
)

// CommandKind is what a command does.
type CommandKind uint16

// The kinds of command.
const (
	Kernel      CommandKind = C.TD_KERNEL
	Draw        CommandKind = C.TD_DRAW
	TraceRays   CommandKind = C.TD_TRACE_RAYS
	ASBuild     CommandKind = C.TD_AS_BUILD
	Upload      CommandKind = C.TD_UPLOAD
	Download    CommandKind = C.TD_DOWNLOAD
	Copy        CommandKind = C.TD_COPY
	Fill        CommandKind = C.TD_FILL
	Map         CommandKind = C.TD_MAP
	Barrier     CommandKind = C.TD_BARRIER
	QueueMarker CommandKind = C.TD_QUEUE_MARKER
)

// Record is the words of one record, in the mapped chunk. It is valid until its stream moves on.
type Record []uint64

// Kind says which of the methods below applies.
func (r Record) Kind() Kind { return Kind(r[0] >> 32) }

// Depth is the number of calls that its thread was within.
func (r Record) Depth() int { return int(uint8(r[0] >> 40)) }

// Function is the id of a call's function.
func (r Record) Function() uint16 { return uint16(r[0] >> 48) }

func (r Record) bytesAfter(offset int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&r[0])), len(r)*8)[offset:]
}

// arrayAfter returns the values that follow a record's fixed part. They lie in the record.
func arrayAfter[T any](r Record, offset int) []T {
	var value T
	rest := r.bytesAfter(offset)
	if len(rest) < int(unsafe.Sizeof(value)) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&rest[0])), len(rest)/int(unsafe.Sizeof(value)))
}

func text(field []C.char) string {
	return untilZero(unsafe.Slice((*byte)(unsafe.Pointer(&field[0])), len(field)))
}

func untilZero(padded []byte) string {
	before, _, _ := bytes.Cut(padded, []byte{0})
	return string(before)
}

// Thread returns the id and name of the thread that writes the following records.
func (r Record) Thread() (tid int64, name string) {
	thread := (*C.struct_td_thread)(unsafe.Pointer(&r[0]))
	return int64(thread.tid), text(thread.name[:])
}

// Call returns a call's ticks. End is 0 until it returns, and until then its result and last arguments may change.
func (r Record) Call() (start, end uint64) {
	call := (*C.struct_td_call_record)(unsafe.Pointer(&r[0]))
	return uint64(call.start), load64(&call.end)
}

// Result returns a call's result and arguments.
func (r Record) Result() (result int64, args []uint64) {
	return int64((*C.struct_td_call_record)(unsafe.Pointer(&r[0])).result), r[callWords:]
}

// Marker returns the ticks at which a range began or ended, and the name at its beginning.
func (r Record) Marker() (ticks uint64, name string) {
	marker := (*C.struct_td_marker)(unsafe.Pointer(&r[0]))
	return uint64(marker.ticks), untilZero(r.bytesAfter(C.sizeof_struct_td_marker))
}

// Span reads a record of KindSpan.
func (r Record) Span() (start, end uint64, tid int64, name string) {
	c := (*C.struct_td_span)(unsafe.Pointer(&r[0]))
	return uint64(c.start), uint64(c.end), int64(c.tid), untilZero(r.bytesAfter(C.sizeof_struct_td_span))
}

// Command is work given to a device.
type Command struct {
	Number            uint64
	Kind              CommandKind
	HasCall, Untimed  bool
	API               API
	Queue, Name, Code uint32
	IndexOrBytes      uint64
	Before, After     uint64
	Global, Local     [3]uint64
}

// Command reads a record of KindCommand.
func (r Record) Command() Command {
	c := (*C.struct_td_command)(unsafe.Pointer(&r[0]))
	return Command{
		Number: uint64(c.number), Kind: CommandKind(c.kind), API: API(c.api),
		HasCall: c.flags&C.TD_HAS_CALL != 0, Untimed: c.flags&C.TD_UNTIMED != 0,
		Queue: uint32(c.queue), Name: uint32(c.name), Code: uint32(c.code),
		IndexOrBytes: uint64(c.index_or_bytes), Before: uint64(c.before), After: uint64(c.after),
		Global: *(*[3]uint64)(unsafe.Pointer(&c.global)), Local: *(*[3]uint64)(unsafe.Pointer(&c.local)),
	}
}

// Completion is the end of a command. Its times are on the device's clock, and 0 when unknown.
type Completion struct {
	Number, SeenTicks                 uint64
	Failed                            bool
	Queued, Submitted, Started, Ended int64
	// Outcome is set for a record of KindOutcome.
	Outcome *Outcome
}

// Completion reads a record of KindCompletion or KindOutcome.
func (r Record) Completion() Completion {
	c := (*C.struct_td_completion)(unsafe.Pointer(&r[0]))
	var outcome *Outcome
	if r.Kind() == KindOutcome {
		outcome = new(r.outcome())
	}
	return Completion{
		Number: uint64(c.number), SeenTicks: uint64(c.seen), Failed: c.failed != 0, Outcome: outcome,
		Queued: int64(c.queued), Submitted: int64(c.submitted), Started: int64(c.started), Ended: int64(c.ended),
	}
}

// Definition gives an id its meaning.
type Definition struct {
	ID     uint32
	Values [4]uint64
	Texts  [C.TD_DEFINITION_TEXTS]string
}

// Definition reads a record of the stream of definitions.
func (r Record) Definition() Definition {
	c := (*C.struct_td_definition)(unsafe.Pointer(&r[0]))
	d := Definition{ID: uint32(c.id), Values: *(*[4]uint64)(unsafe.Pointer(&c.values))}
	rest := r.bytesAfter(definitionBytes)
	for i, length := range c.lengths {
		n := min(int(length), len(rest))
		d.Texts[i] = string(rest[:n])
		rest = rest[n:]
	}
	return d
}
