package perf

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	largestRing  = 4 << 20
	smallestRing = 128 << 10 // two of the largest samples
	allRings     = 128 << 20
	// listings bounds the search for threads that start while the others are being attached to.
	listings = 4
)

// Session is a set of open events. They are sampling when Open returns.
type Session struct {
	Abilities
	// Refused lists the descendants that may not be sampled.
	Refused []int

	config  Config
	rings   []*ring
	wakeups *os.File
	ready   byTime
	sample  Sample
	sampled []int // descriptors of the events that Enable switches
	tracked []int // and of those that report mappings and threads, which must go on through a pause
	sources map[uint64]int
	// chosen is set when a thread may both have inherited events and been given its own. It holds the id of the one
	// whose records count.
	chosen map[threadEvent]uint64
}

type threadEvent struct{ tid, cpu, event int }

// Open starts sampling with those of the wanted events that the machine has, or else with Clock.
func Open(config Config) (*Session, error) {
	abilities, err := Probe(config)
	if err != nil {
		return nil, err
	}
	s := &Session{Abilities: abilities, config: config, sources: map[uint64]int{}}
	err = s.openRings()
	if err == nil {
		err = s.attach()
	}
	if err != nil {
		s.Close()
		return nil, explain(err, config.PID)
	}
	return s, nil
}

func baseAttr() unix.PerfEventAttr {
	return unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_DUMMY, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Sample_type: originFields, Clockid: unix.CLOCK_MONOTONIC_RAW,
		Bits: unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
}

// openEvent is a variable so that tests can play a kernel that refuses.
var openEvent = func(attr *unix.PerfEventAttr, tid, cpu int) (int, error) {
	return unix.PerfEventOpen(attr, tid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
}

// openRings takes the largest rings that the limit on locked memory allows.
func (s *Session) openRings() error {
	size := largestRing
	for size > smallestRing && size*len(s.cpus) > allRings {
		size /= 2
	}
	for ; size >= smallestRing; size /= 2 {
		err := s.openRingsOf(size)
		if !errors.Is(err, errLockedMemory) {
			return err
		}
		s.Close()
	}
	return errLockedMemory
}

// openRingsOf hangs each ring on an idle event of this process: one of the target's would poll as hung up forever
// once its thread ended.
func (s *Session) openRingsOf(size int) error {
	attr := baseAttr()
	attr.Bits |= unix.PerfBitDisabled | unix.PerfBitWatermark
	attr.Wakeup = uint32(size / wakeupDivisor)
	for _, cpu := range s.cpus {
		fd, err := openEvent(&attr, os.Getpid(), cpu)
		if err != nil {
			return err
		}
		r, err := mapRing(fd, cpu, size)
		if err != nil {
			unix.Close(fd)
			return fmt.Errorf("%w (%w)", errLockedMemory, err)
		}
		s.rings = append(s.rings, r)
	}
	return s.watchRings()
}

func (s *Session) attach() error {
	if s.config.PID == WholeSystem {
		return s.attachThread(WholeSystem)
	}
	if err := s.attachProcess(s.config.PID); err != nil {
		return err
	}
	if len(s.sampled) == 0 {
		return unix.ESRCH
	}
	for _, pid := range s.config.Descendants {
		if err := s.attachProcess(pid); errors.Is(err, os.ErrPermission) {
			s.Refused = append(s.Refused, pid)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) attachProcess(pid int) error {
	attached := map[int]bool{}
	for listing := range listings {
		entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // a process that is gone has no threads
		before := len(attached)
		for _, entry := range entries {
			tid, _ := strconv.Atoi(entry.Name())
			if attached[tid] {
				continue
			}
			attached[tid] = true
			if err := s.attachThread(tid); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
		if len(attached) == before {
			break
		}
		if listing > 0 {
			s.chosen = map[threadEvent]uint64{}
		}
	}
	return nil
}

// attachThread opens events on every processor, because an inherited event cannot follow its thread between them.
func (s *Session) attachThread(tid int) error {
	tracking := baseAttr()
	tracking.Bits |= unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask
	for _, r := range s.rings {
		if _, err := r.feedFrom(tracking, tid, &s.tracked); err != nil {
			return err
		}
		for i, event := range s.Events {
			attr := s.samplingAttr(event, r.cpu, s.config)
			if i == 0 {
				attr.Bits |= unix.PerfBitContextSwitch
			}
			id, err := r.feedFrom(attr, tid, &s.sampled)
			if err != nil {
				return err
			}
			s.sources[id] = i
		}
	}
	return nil
}

// feedFrom opens an event that writes to the ring, adds its descriptor to fds and returns its id.
func (r *ring) feedFrom(attr unix.PerfEventAttr, tid int, fds *[]int) (id uint64, err error) {
	if tid != WholeSystem {
		attr.Bits |= unix.PerfBitInherit
	}
	fd, err := openEvent(&attr, tid, r.cpu)
	if err != nil {
		return 0, err
	}
	*fds = append(*fds, fd)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id))); errno != 0 {
		return 0, errno
	}
	return id, unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, r.fd)
}

// accept returns the index of the event with an id, and whether its record counts.
func (s *Session) accept(id uint64, at Origin) (int, bool) {
	event := s.sources[id]
	if s.chosen == nil {
		return event, true
	}
	key := threadEvent{at.TID, at.CPU, event}
	if _, ok := s.chosen[key]; !ok {
		s.chosen[key] = id
	}
	return event, s.chosen[key] == id
}

// Enable switches samples and context switches on or off, in children too.
func (s *Session) Enable(on bool) error {
	request := uint(unix.PERF_EVENT_IOC_DISABLE)
	if on {
		request = unix.PERF_EVENT_IOC_ENABLE
	}
	for _, fd := range s.sampled {
		if err := unix.IoctlSetInt(fd, request, 0); err != nil {
			return fmt.Errorf("cannot switch CPU sampling: %w", err)
		}
	}
	return nil
}

// Close ends sampling. Unread records are gone.
func (s *Session) Close() {
	s.EndWaiting()
	for _, fd := range slices.Concat(s.sampled, s.tracked) {
		unix.Close(fd)
	}
	for _, r := range s.rings {
		r.close()
	}
	s.sampled, s.tracked, s.rings = nil, nil, nil
}
