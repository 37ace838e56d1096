package hip

import "golang.org/x/sys/unix"

// Now reads the clock that rocprofv3 stamps its records with.
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // every kernel has it
	return now.Nano()
}
