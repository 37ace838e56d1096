package spool

// #include "wire.h"
import "C"

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"unsafe"
)

// Process is the header of one process image in a recording.
type Process struct {
	recording *Recording
	path      string
	memory    []byte
	header    *C.struct_td_process
}

// Progress is what a process's header says at one moment.
type Progress struct {
	PID int
	// InnerPID is its pid in another PID namespace, or 0 in the recorder's.
	InnerPID int
	APIs     API
	Streams  int
	// Opened is set once it has been armed, Entered once it has recorded a dispatch, Finished once past its range.
	Opened, Entered, Finished bool
	// Gap is set once it has not been armed.
	Armed, Gap bool
	// Heard is set when it has acted on the recording's present state.
	Heard                                   bool
	Exited                                  bool
	ExitCode                                int
	Dispatches, Recorded, InFlight, Dropped int64
}

// HasInnerPID reports whether PID is only that of the other namespace, because the agent found nobody at the door.
func (p Progress) HasInnerPID() bool { return p.PID == p.InnerPID }

// OuterTID returns the recorder's id of one of the process's threads. In another PID namespace that is known only
// for the first thread, and for those that still run.
func (p Progress) OuterTID(tid int64) int64 {
	switch {
	case p.InnerPID == 0 || p.HasInnerPID():
		return tid
	case tid == int64(p.InnerPID):
		return int64(p.PID)
	}
	return cmp.Or(int64(outerThread(p.PID, int(tid))), tid)
}

// HasRecords reports whether the process with a number has begun a stream.
func (r *Recording) HasRecords(number int) bool {
	path := filepath.Join(r.Dir, strconv.Itoa(number))
	return isWhole(path+".0.0") || isWhole(path+".1.0")
}

// Process maps the header with a number below Joins. It returns nil when that is not ready, or never will be.
func (r *Recording) Process(number int) *Process {
	path := filepath.Join(r.Dir, strconv.Itoa(number))
	memory, err := mapFile(path, false)
	if err != nil {
		return nil
	}
	if len(memory) == C.sizeof_struct_td_process {
		header := (*C.struct_td_process)(unsafe.Pointer(&memory[0]))
		if word32(&header.pid).Load() != 0 {
			return &Process{r, path, memory, header}
		}
	}
	unmap(memory)
	return nil
}

// Close unmaps the header. Only Stream, Remove and Close can follow.
func (p *Process) Close() {
	unmap(p.memory)
	p.memory, p.header = nil, nil
}

// Remove deletes the header's file.
func (p *Process) Remove() { os.Remove(p.path) }

// Name is the program's name.
func (p *Process) Name() string { return text(p.header.name[:]) }

// Alive reports whether the image still runs: it has neither ended nor called exec.
func (p *Process) Alive() bool { return isLocked(p.path) }

// Progress reads the header. InFlight is read after the phase, so a finished process with none has written everything.
func (p *Process) Progress() Progress {
	h := p.header
	heard := word32(&h.seen_sequence).Load() == word32(&p.recording.plan.sequence).Load()
	phase := word32(&h.phase).Load()
	return Progress{
		PID:        int(h.pid),
		InnerPID:   int(h.inner_pid),
		APIs:       API(word32(&h.apis).Load()),
		Streams:    int(word32(&h.streams).Load()),
		Heard:      heard,
		Opened:     phase&C.TD_OPENED != 0,
		Entered:    phase&C.TD_ENTERED != 0,
		Finished:   phase&C.TD_FINISHED != 0,
		Gap:        phase&C.TD_GAP != 0,
		Armed:      phase&C.TD_ARMED != 0,
		Exited:     phase&C.TD_EXITED != 0,
		ExitCode:   int(uint32(h.exit_code)),
		Dispatches: int64(load64(&h.dispatches)),
		Recorded:   int64(load64(&h.recorded)),
		InFlight:   int64(load64(&h.in_flight)),
		Dropped:    int64(load64(&h.dropped)),
	}
}
