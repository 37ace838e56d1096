package main

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// processorTime returns how long work kept its own thread running. Other programs cannot stretch that, and it is never
// more than the time that passed.
func processorTime(work func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return clocked(unix.CLOCK_THREAD_CPUTIME_ID, work)
}

// allProcessorTime is processorTime summed over all threads.
func allProcessorTime(work func()) time.Duration { return clocked(unix.CLOCK_PROCESS_CPUTIME_ID, work) }

func clocked(clock int32, work func()) time.Duration {
	var before, after unix.Timespec
	_ = unix.ClockGettime(clock, &before) // these clocks always exist
	work()
	_ = unix.ClockGettime(clock, &after)
	return time.Duration(after.Nano() - before.Nano())
}
