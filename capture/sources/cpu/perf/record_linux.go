package perf

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const (
	// Every record carries these, so that all can be ordered: a sample at its start, any other at its end.
	originFields = unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_ID
	sampleFields = originFields | unix.PERF_SAMPLE_PERIOD | unix.PERF_SAMPLE_CALLCHAIN |
		unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER
	headerBytes = 8
	originBytes = 24

	// registerMask selects ax, bx, cx, dx, si, di, bp, sp, ip and r8 to r15.
	registerMask = 0xff01ff
)

// dwarfNumber gives the place in Sample.Registers of each register of registerMask.
var dwarfNumber = [17]int{0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15}

// record is one whole record, header included.
type record []byte

func (r record) u64(at int) uint64 { return binary.LittleEndian.Uint64(r[at:]) }
func (r record) i32(at int) int    { return int(int32(binary.LittleEndian.Uint32(r[at:]))) }
func (r record) kind() int         { return r.i32(0) }
func (r record) misc() uint16      { return binary.LittleEndian.Uint16(r[4:]) }
func (r record) size() int         { return int(binary.LittleEndian.Uint16(r[6:])) }

func (r record) originAt() int {
	if r.kind() == unix.PERF_RECORD_SAMPLE {
		return headerBytes
	}
	return len(r) - originBytes
}

func (r record) timeNS() int64   { return int64(r.u64(r.originAt() + 8)) }
func (r record) eventID() uint64 { return r.u64(r.originAt() + 16) }

func (r record) origin(cpu int) Origin {
	at := r.originAt()
	return Origin{PID: r.i32(at), TID: r.i32(at + 4), CPU: cpu, TimeNS: r.timeNS()}
}

func (s *Session) deliver(from *ring, h Handler) {
	r := from.next
	at := r.origin(from.cpu)
	switch r.kind() {
	case unix.PERF_RECORD_SAMPLE:
		if source, ok := s.accept(r.eventID(), at); ok {
			s.sample = Sample{Origin: at, Event: source, Callers: s.sample.Callers[:0]}
			r.readSample(&s.sample)
			h.Sampled(&s.sample)
		}
	case unix.PERF_RECORD_SWITCH, unix.PERF_RECORD_SWITCH_CPU_WIDE:
		if _, ok := s.accept(r.eventID(), at); ok {
			h.Switched(at, r.switchKind())
		}
	case unix.PERF_RECORD_MMAP2:
		h.Mapped(at, Mapping{
			Start: r.u64(16), End: r.u64(16) + r.u64(24), Offset: r.u64(32), Inode: r.u64(48),
			Path: unix.ByteSliceToString(r[72:]),
		})
	case unix.PERF_RECORD_COMM:
		at.PID, at.TID = r.i32(8), r.i32(12) // one thread may name another
		h.Named(at, unix.ByteSliceToString(r[16:]), r.misc()&unix.PERF_RECORD_MISC_COMM_EXEC != 0)
	case unix.PERF_RECORD_FORK:
		h.Forked(at, r.i32(8), r.i32(16))
	case unix.PERF_RECORD_EXIT:
		h.Exited(at)
	case unix.PERF_RECORD_LOST:
		h.Lost(at, from.lastNS, int64(r.u64(16)))
	case unix.PERF_RECORD_THROTTLE:
		h.Throttled()
	}
}

func (r record) switchKind() Switch {
	switch {
	case r.misc()&unix.PERF_RECORD_MISC_SWITCH_OUT == 0:
		return SwitchedIn
	case r.misc()&unix.PERF_RECORD_MISC_SWITCH_OUT_PREEMPT != 0:
		return Preempted
	}
	return Blocked
}

func (r record) readSample(s *Sample) {
	at := headerBytes + originBytes
	s.InKernel = r.misc()&unix.PERF_RECORD_MISC_CPUMODE_MASK != unix.PERF_RECORD_MISC_USER
	s.Period = int64(r.u64(at))
	const beforeCallers = 2 // the mark of user space, and the program counter
	chain := int(r.u64(at + 8))
	at += 16
	for i := beforeCallers; i < chain; i++ {
		s.Callers = append(s.Callers, r.u64(at+8*i))
	}
	at += 8 * chain
	abi := r.u64(at)
	at += 8
	if abi == unix.PERF_SAMPLE_REGS_ABI_NONE {
		return
	}
	for _, number := range dwarfNumber {
		s.Registers[number] = r.u64(at)
		at += 8
	}
	if reserved := int(r.u64(at)); reserved > 0 && abi == unix.PERF_SAMPLE_REGS_ABI_64 {
		at += 8
		s.Stack = r[at : at+int(r.u64(at+reserved))]
	}
}
