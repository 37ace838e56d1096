package spool

/*
#include <cpuid.h>
#include "wire_windows.h"

static int has_invariant_tsc(void) {
	unsigned a, b, c, d;
	return __get_cpuid(0x80000007, &a, &b, &c, &d) && d & 1 << 8;
}
*/
import "C"

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Now reads the host clock of every capture, the performance counter, in nanoseconds.
func Now() int64 { return int64(C.td_performance_ns()) }

// hasSteadyTSC goes by the processor's word. Windows aligns such counters at start, and builds its own clock on them.
func hasSteadyTSC() bool { return C.has_invariant_tsc() != 0 }

// diskReserve leaves room for the program's own files, and for the capture if it is on the same disk.
func diskReserve(dir string) uint64 {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir + `\`)
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil {
		return 0
	}
	return min(256<<20, free/2)
}

func mapFile(path string, write bool) ([]byte, error) {
	mode, protection, access := os.O_RDONLY, uint32(windows.PAGE_READONLY), C.DWORD(C.FILE_MAP_READ)
	if write {
		mode, protection, access = os.O_RDWR, windows.PAGE_READWRITE, C.FILE_MAP_WRITE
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
	if info.Size() == 0 { // a mapping would take whatever size the file has by then
		return nil, &os.PathError{Op: "map", Path: path, Err: windows.ERROR_FILE_INVALID}
	}
	section, err := windows.CreateFileMapping(windows.Handle(f.Fd()), nil, protection, 0, 0, nil)
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	defer windows.Close(section)
	view, err := windows.MapViewOfFile(section, uint32(access), 0, 0, uintptr(info.Size()))
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&view)), info.Size()), nil
}

func unmap(memory []byte) {
	if memory != nil {
		_ = windows.UnmapViewOfFile(uintptr(unsafe.Pointer(&memory[0]))) // fails only for what was never mapped
	}
}

// isLocked reports whether an agent holds the file. Its lock is exclusive and a probe's is shared, so probes do not
// mislead each other.
func isLocked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	at := &windows.Overlapped{Offset: C.TD_LOCKED_BYTE}
	err = windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, at)
	if err == nil {
		_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, at) // closing would release it only in time
	}
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// isWhole goes by the size, which is set in one step. A read need not see what was stored through a mapping.
func isWhole(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

func (r *Recording) wakeAgents() {
	for number := range r.Joins() {
		if p := r.Process(number); p != nil {
			wake(strconv.Itoa(p.Progress().PID))
			p.Close()
		}
	}
}

func (b *Beacon) wakeAgent() { wake(filepath.Base(b.path)) }

// wake may fail: sleepers also time out.
func wake(pid string) {
	name := windows.StringToUTF16Ptr(C.TD_WAKE_EVENT + pid)
	if event, err := windows.OpenEvent(windows.EVENT_MODIFY_STATE, false, name); err == nil {
		_ = windows.SetEvent(event)
		windows.Close(event)
	}
}
