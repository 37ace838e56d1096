package spool

import (
	"math"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Now reads the host clock of every capture, CLOCK_MONOTONIC_RAW, in nanoseconds.
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC_RAW, &now) // every kernel has it
	return now.Nano()
}

// hasSteadyTSC trusts the counter only where the kernel does: it has then checked that all processors agree.
func hasSteadyTSC() bool {
	source, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	return string(source) == "tsc\n"
}

// diskReserve leaves room for the program's own files, and for the capture if it is on the same disk.
func diskReserve(dir string) uint64 {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil {
		return 0
	}
	return min(256<<20, disk.Bavail*uint64(disk.Bsize)/2)
}

func mapFile(path string, write bool) ([]byte, error) {
	mode, protection := os.O_RDONLY, unix.PROT_READ
	if write {
		mode, protection = os.O_RDWR, unix.PROT_READ|unix.PROT_WRITE
	}
	f, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), protection, unix.MAP_SHARED|unix.MAP_POPULATE)
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	return memory, nil
}

func unmap(memory []byte) {
	if memory != nil {
		_ = unix.Munmap(memory) // fails only for what was never mapped
	}
}

// isLocked reports whether an agent holds the file. A probe takes the lock for a moment, so two at once can make a
// dead agent seem alive until the next, but never the reverse.
func isLocked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return true
	}
	_ = unix.Flock(int(f.Fd()), unix.LOCK_UN) // closing is not enough while a fork of ours shares the descriptor
	return false
}

func (r *Recording) wakeAgents() { wake(word32(&r.plan.sequence)) }
func (b *Beacon) wakeAgent()     { wake(word32(&b.beacon.request)) }

func wake(word *atomic.Uint32) {
	const futexWake = 1
	// It may fail: sleepers also time out.
	_, _, _ = unix.Syscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32)
}

// isWhole cannot go by the size, which grows while the space is being reserved.
func isWhole(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var word [8]byte
	_, err = f.Read(word[:])
	return err == nil && word != [8]byte{}
}

// addPattern has nothing to add: agents compile the kernel filter themselves.
func addPattern(_, _ string) error { return nil }
