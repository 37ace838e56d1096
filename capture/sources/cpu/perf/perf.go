// Package perf samples threads through the kernel's perf events. It owns the events and their rings, and hands each
// record to a Handler in the order of time. It does not interpret stacks or addresses.
package perf

import "strings"

// Event is something that can be sampled.
type Event string

// The events. Clock and PageFaults need no hardware counter.
const (
	Clock        Event = "clock"
	Cycles       Event = "cycles"
	Instructions Event = "instructions"
	CacheMisses  Event = "cache-misses"
	BranchMisses Event = "branch-misses"
	PageFaults   Event = "page-faults"
)

// Counters are the events of the hardware.
var Counters = []Event{Cycles, Instructions, CacheMisses, BranchMisses}

// List spells events for people.
func List(events []Event) string {
	names := make([]string, len(events))
	for i, event := range events {
		names[i] = string(event)
	}
	return strings.Join(names, ", ")
}

// WholeSystem stands for every process in Config.PID.
const WholeSystem = -1

// Config says what to sample.
type Config struct {
	// PID is a process, with all its threads and those children that it starts from now on.
	PID int
	// Descendants are those that it has started already. They are taken in likewise, if that is permitted.
	Descendants []int
	Events      []Event
	Frequency   int
	StackBytes  int // how much of the stack is copied with a sample
}

// Origin says when and where a record arose. The time is CLOCK_MONOTONIC_RAW.
type Origin struct {
	PID, TID, CPU int
	TimeNS        int64
}

// Sample is a thread's state at one moment.
type Sample struct {
	Origin
	Event    int // index into Session.Events
	Period   int64
	InKernel bool
	// Registers are those of user space in DWARF's order, the program counter last. They are all zero for a thread
	// of the kernel.
	Registers [17]uint64
	// Stack is a copy from the stack pointer up. It is empty for 32-bit code.
	Stack []byte
	// Callers are the return addresses that the kernel found by taking the frame pointer for one.
	Callers []uint64
}

// Mapping is executable memory. Path is a file's, or else the kernel's name for the memory.
type Mapping struct {
	Start, End, Offset, Inode uint64
	Path                      string
}

// Switch is the way that a thread came onto a processor or left it.
type Switch int

// The kinds of context switch.
const (
	SwitchedIn Switch = iota
	Blocked
	Preempted
)

// Handler receives records. A Sample is valid during the call only.
type Handler interface {
	Sampled(*Sample)
	Switched(Origin, Switch)
	Mapped(Origin, Mapping)
	Named(at Origin, name string, byExec bool)
	Forked(parent Origin, pid, tid int)
	Exited(Origin)
	// Lost tells of a gap in the records of one processor.
	Lost(at Origin, sinceNS, records int64)
	Throttled()
}
