package perf

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

var errLockedMemory = errors.New("no locked memory is left for samples")

// The highest values of kernel.perf_event_paranoid that let an ordinary user sample.
const (
	paranoidForOwnProcess  = 2
	paranoidForWholeSystem = 0
)

// filtered reports whether something answers in the kernel's place. The kernel's first check is of the flags, so it
// calls unknown ones invalid whoever asks.
func filtered() bool {
	const unknownFlag = 1 << 30
	_, hasPerf := setting("perf_event_paranoid")
	err := openWithFlags(unknownFlag)
	return !errors.Is(err, unix.EINVAL) && (hasPerf || !meansNoPerf(err))
}

// openWithFlags is a variable so that tests can play a sandbox.
var openWithFlags = func(flags int) error {
	_, err := unix.PerfEventOpen(new(baseAttr()), 0, -1, -1, flags)
	return err
}

// meansNoPerf reports whether an error is that of a kernel without perf events, or of a sandbox such as gVisor.
func meansNoPerf(err error) bool {
	return errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.ENODEV) || errors.Is(err, unix.ENOENT)
}

// explain turns the kernel's error number into its cause and remedy. The pid is 0 if the target was this process.
func explain(err error, pid int) error {
	switch {
	case filtered():
		return &Refusal{
			"a seccomp filter, as of a container or a service, blocks perf_event_open",
			"allow that call in the filter, or start a container with: docker run --cap-add PERFMON",
		}
	case errors.Is(err, errLockedMemory):
		return &Refusal{
			"the kernel has no locked memory left for CPU samples (kernel.perf_event_mlock_kb)",
			"end other profilers, or run: sudo sysctl kernel.perf_event_mlock_kb=4096",
		}
	case errors.Is(err, unix.EACCES), errors.Is(err, unix.EPERM):
		return explainDenial(err, pid)
	case errors.Is(err, unix.ESRCH):
		return fmt.Errorf("there is no process %d", pid)
	case errors.Is(err, unix.EMFILE):
		return &Refusal{
			"CPU sampling needs two open files for each thread and processor, which is over the limit",
			"raise it with: sudo prlimit --pid $$ --nofile=1048576",
		}
	case meansNoPerf(err):
		return &Refusal{"this kernel or sandbox has no perf events", "use a kernel built with CONFIG_PERF_EVENTS=y"}
	}
	return fmt.Errorf("the kernel refused CPU sampling: perf_event_open: %w", err)
}

func explainDenial(err error, pid int) error {
	what, needed := "CPU sampling", paranoidForOwnProcess
	if pid == WholeSystem {
		what, needed = "sampling the whole system", paranoidForWholeSystem
	}
	level, _ := setting("perf_event_paranoid")
	switch {
	case level > needed:
		return &Refusal{
			fmt.Sprintf("the kernel refuses %s because kernel.perf_event_paranoid is %d", what, level),
			fmt.Sprintf("allow it with: sudo sysctl kernel.perf_event_paranoid=%d", needed),
		}
	case pid > 0 && errors.Is(err, unix.EACCES):
		return &Refusal{
			fmt.Sprintf("the kernel refuses to sample process %d, which is another user's or has raised its privileges", pid),
			"run Tracedeck as that user, or with sudo",
		}
	}
	return &Refusal{
		"a security module, such as SELinux, blocks perf_event_open",
		"allow perf events in its policy, or run Tracedeck with CAP_PERFMON",
	}
}
