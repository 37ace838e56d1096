package benchkit

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Usage is what a command and its children used.
type Usage struct {
	Wall, CPU time.Duration
	PeakBytes int64
}

// Run runs a command, and discards its output.
func Run(command ...string) (Usage, error) {
	var problems strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = &problems
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return Usage{}, fmt.Errorf("%q: %w\n%s", command, err, &problems)
	}
	state := cmd.ProcessState
	return Usage{time.Since(began), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss << 10}, nil
}
