package spool

// #include <x86intrin.h>
// #include "wire.h"
// static uint64_t read_tsc(void) { _mm_lfence(); return __rdtsc(); }
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
	"unsafe"
)

// State is what a recording's agents are told to do.
type State uint32

// The states. A recording never goes back from Stopped or Closed.
const (
	Running State = C.TD_RUNNING
	Paused  State = C.TD_PAUSED
	Stopped State = C.TD_STOPPED
	Closed  State = C.TD_CLOSED
)

// Plan tells agents what to record. An end, count or duration of 0 is no limit.
type Plan struct {
	APIs                       API
	Modules                    uint32
	FirstDispatch, EndDispatch uint64
	FirstFrame, EndFrame       uint64
	NextFrames                 uint64
	Skip, Count                uint64
	Delay, Duration            time.Duration
	Kernel, Marker             string
	Paused                     bool
	// Counters has a line for each hardware counter: its name, a space and the vendor's name.
	Counters string
	// SaveBytes, unless 0, has OpenCL dispatches' arguments and buffers saved, up to this much.
	SaveBytes int64
	// Yields lets another recorder take the process over.
	Yields bool
	// CapBytes is how much may wait in the spool before agents drop records.
	CapBytes int64
}

// Recording is a folder in which agents write for one recorder.
type Recording struct {
	Dir    string
	memory []byte
	plan   *C.struct_td_plan
}

func word32(p *C.uint32_t) *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Pointer(p)) }
func word64(p *C.uint64_t) *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer(p)) }
func load64(p *C.uint64_t) uint64         { return word64(p).Load() }

func setText(field []C.char, text string) error {
	if len(text) >= len(field) {
		return fmt.Errorf("%q is longer than %d bytes", text, len(field)-1)
	}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&field[0])), len(field)), text+"\x00")
	return nil
}

func limit(n uint64) C.uint64_t {
	if n == 0 {
		n = Unlimited
	}
	return C.uint64_t(n)
}

func flag(on bool) C.uint32_t {
	if on {
		return 1
	}
	return 0
}

// Create makes a recording in a new folder.
func Create(dir string, p Plan) (*Recording, error) {
	if len(dir) >= C.TD_PATH_MAX {
		return nil, fmt.Errorf("the path %s is longer than %d bytes", dir, C.TD_PATH_MAX-1)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := errors.Join(addCounters(dir, &p), addPattern(dir, p.Kernel)); err != nil {
		return nil, err
	}
	if err := addSaveBudget(dir, &p); err != nil {
		return nil, err
	}
	plan := C.struct_td_plan{
		version: C.TD_WIRE_VERSION, sequence: 1, state: C.TD_PAUSED,
		apis: C.uint32_t(p.APIs), modules: C.uint32_t(p.Modules), use_tsc: flag(hasSteadyTSC()), yields: flag(p.Yields),
		delay_ns: C.uint64_t(p.Delay), duration_ns: limit(uint64(p.Duration)),
		first_dispatch: C.uint64_t(p.FirstDispatch), end_dispatch: limit(p.EndDispatch),
		first_frame: C.uint64_t(p.FirstFrame), end_frame: limit(p.EndFrame), next_frames: C.uint64_t(p.NextFrames),
		skip: C.uint64_t(p.Skip), count: limit(p.Count),
		spool_cap: limit(uint64(p.CapBytes)), disk_reserve: C.uint64_t(diskReserve(dir)),
		pid_space: C.uint32_t(ownPIDSpace()),
	}
	if err := setText(plan.kernel[:], p.Kernel); err != nil {
		return nil, err
	}
	if err := setText(plan.marker[:], p.Marker); err != nil {
		return nil, err
	}
	content := unsafe.Slice((*byte)(unsafe.Pointer(&plan)), C.sizeof_struct_td_plan)
	if err := os.WriteFile(filepath.Join(dir, C.TD_PLAN_FILE), content, 0o600); err != nil {
		return nil, err
	}
	r, err := Open(dir)
	if err != nil {
		return nil, err
	}
	origin := r.ReadClocks()
	r.plan.origin_ticks, r.plan.origin_ns = C.uint64_t(origin.Ticks), C.uint64_t(origin.NS)
	if !p.Paused {
		r.SetState(Running)
	}
	return r, nil
}

// Open maps an existing recording.
func Open(dir string) (*Recording, error) {
	memory, err := mapFile(filepath.Join(dir, C.TD_PLAN_FILE), true)
	if err != nil {
		return nil, err
	}
	if len(memory) < 4 || *(*uint32)(unsafe.Pointer(&memory[0])) == 0 {
		unmap(memory)
		return nil, fmt.Errorf("the plan in %s is damaged, and without it no record has a time", dir)
	}
	if len(memory) != C.sizeof_struct_td_plan || *(*uint32)(unsafe.Pointer(&memory[0])) != C.TD_WIRE_VERSION {
		unmap(memory)
		return nil, fmt.Errorf("%s was left by another release of Tracedeck, which is needed to read it", dir)
	}
	return &Recording{dir, memory, (*C.struct_td_plan)(unsafe.Pointer(&memory[0]))}, nil
}

// Close unmaps the plan. The folder stays.
func (r *Recording) Close() { unmap(r.memory) }

// State returns what agents were last told.
func (r *Recording) State() State { return State(word32(&r.plan.state).Load()) }

// SetState tells the agents, and wakes them.
func (r *Recording) SetState(state State) {
	if state == Running {
		word64(&r.plan.started_ns).CompareAndSwap(0, uint64(Now()))
	}
	word32(&r.plan.state).Store(uint32(state))
	word32(&r.plan.sequence).Add(1)
	r.wakeAgents()
}

// StartedNS is when the recording first ran, at the word of the recorder or of the program, or 0.
func (r *Recording) StartedNS() int64 { return int64(load64(&r.plan.started_ns)) }

// Yields reports whether another recorder may take the recording's processes over.
func (r *Recording) Yields() bool { return r.plan.yields != 0 }

// Joins is how many numbers processes have taken. A number may have no process: see Refused.
func (r *Recording) Joins() int { return int(word32(&r.plan.processes).Load()) }

// Lack is a set of things that agents lacked when they could not record something.
type Lack uint32

// The lacks. wire.h says what each is.
const (
	LackDisk        Lack = C.TD_LACK_DISK
	LackCap         Lack = C.TD_LACK_CAP
	LackFileSize    Lack = C.TD_LACK_FILE_SIZE
	LackDescriptors Lack = C.TD_LACK_DESCRIPTORS
	LackMemory      Lack = C.TD_LACK_MEMORY
	LackAccess      Lack = C.TD_LACK_ACCESS
)

// DoorSocket is the name, in a recording, at which an agent in another PID namespace asks for its pid in ours.
const DoorSocket = C.TD_DOOR_SOCKET

// Lacks returns why agents dropped records or could not join.
func (r *Recording) Lacks() Lack { return Lack(word32(&r.plan.lacks).Load()) }

// Refused is how many processes could not join.
func (r *Recording) Refused() int { return int(word32(&r.plan.refused).Load()) }

// SawOtherVersion reports whether an agent of another release tried to join.
func (r *Recording) SawOtherVersion() bool { return word32(&r.plan.other_version).Load() != 0 }

// Bytes is the size of the chunks that have not been freed.
func (r *Recording) Bytes() int64 { return int64(load64(&r.plan.spool_bytes)) }

// Reading is the agents' tick count and the host clock at one moment.
type Reading struct {
	Ticks uint64
	NS    int64
}

// ReadClocks takes a reading, and keeps it in the plan for a recovery after a restart of the machine.
func (r *Recording) ReadClocks() Reading {
	best := Reading{NS: Now()}
	best.Ticks = uint64(best.NS)
	// An interruption between the two reads would skew the pair, so take the tightest of a few.
	for try, tightest := 0, Unlimited; r.plan.use_tsc != 0 && try < 8; try++ {
		before, ns, after := uint64(C.read_tsc()), Now(), uint64(C.read_tsc())
		if after-before < tightest {
			tightest, best = after-before, Reading{before + (after-before)/2, ns}
		}
	}
	r.plan.latest_ticks, r.plan.latest_ns = C.uint64_t(best.Ticks), C.uint64_t(best.NS)
	return best
}

// Readings returns the first and the latest that were taken.
func (r *Recording) Readings() (first, latest Reading) {
	return Reading{uint64(r.plan.origin_ticks), int64(r.plan.origin_ns)},
		Reading{uint64(r.plan.latest_ticks), int64(r.plan.latest_ns)}
}
