package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"tracedeck/internal/self"
)

// WaysAroundExit says how a process ends without its agent hearing of it.
const WaysAroundExit = "by a signal, _exit or exec"

const notExecutable = "it is not executable (chmod +x would allow it)"

// exceptionName is always "": a fault is told by a signal here, and not by the status.
func exceptionName(int) string { return "" }

// These mark a copy of this binary that only waits to become the program. The second passes SIGINT on as ignored,
// which a process that listens for it cannot do itself.
const (
	gateName           = "tracedeck-gate"
	backgroundGateName = "tracedeck-background-gate"
)

func init() { keepIgnoring() }

// Roles returns the gates' side. They run on the main thread, which is the one that keeps what was attached to it
// across exec.
func Roles() []self.Role {
	return []self.Role{
		{Name: gateName, Main: becomeProgram},
		{Name: backgroundGateName, Main: func(args []string) int {
			signal.Ignore(unix.SIGINT)
			return becomeProgram(args)
		}},
	}
}

// becomeProgram stops until it is let go on. Its arguments are the program's path, and then the program's own.
func becomeProgram(args []string) int {
	_ = unix.Tgkill(os.Getpid(), os.Getpid(), unix.SIGSTOP) // a process may always signal itself
	err := startError(args[0], syscall.Exec(args[0], args[1:], os.Environ()))
	fmt.Fprintln(os.Stderr, "tracedeck:", err)
	if errors.Is(err, ErrNotFound) {
		return 127
	}
	return 126
}

// Start launches the program. With a before function, the process first exists without having run exec, and goes on
// only if before returns nil.
func (p Program) Start(before func(pid int) error) (_ *Process, err error) {
	process := &Process{detached: p.Detached, Done: make(chan struct{})}
	if !p.Detached {
		process.witness, err = startWitness()
		if err != nil {
			return nil, err
		}
	}
	cmd, err := p.launch(before)
	if err != nil {
		process.witness.dismiss()
		return nil, err
	}
	process.PID, process.process = cmd.Process.Pid, cmd.Process
	go func() {
		defer close(process.Done)
		defer process.witness.dismiss()
		if ignoreExit(cmd.Wait()) != nil {
			return
		}
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
			process.Exit.Signal = int(status.Signal())
		} else {
			process.Exit.Code = status.ExitStatus()
		}
	}()
	return process, nil
}

func (p Program) launch(before func(pid int) error) (*exec.Cmd, error) {
	cmd := p.command()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: p.Detached}
	gate := gateName
	if !p.Detached && ignoredAtStart(unix.SIGINT) {
		gate = backgroundGateName
	}
	gated := before != nil || gate == backgroundGateName
	if gated {
		child := self.Command(context.Background(), gate, append([]string{p.Path}, p.Args...)...)
		cmd.Path, cmd.Args, cmd.Err = child.Path, child.Args, child.Err
	}
	started := make(chan error)
	go func() { started <- p.startOnCPUs(cmd) }()
	if err := <-started; err != nil {
		return nil, err
	}
	if gated {
		if err := openGate(cmd.Process, before); err != nil {
			return nil, errors.Join(err, cmd.Process.Kill(), ignoreExit(cmd.Wait()))
		}
	}
	return cmd, nil
}

// startOnCPUs narrows the calling thread, which the child inherits. The thread ends with its goroutine.
func (p Program) startOnCPUs(cmd *exec.Cmd) error {
	if len(p.CPUs) > 0 {
		runtime.LockOSThread()
		var set unix.CPUSet
		for _, cpu := range p.CPUs {
			set.Set(cpu)
		}
		if unix.SchedSetaffinity(0, &set) != nil {
			return noSuchCPUs(p.CPUs)
		}
	}
	return startError(p.Path, cmd.Start())
}

func startError(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.ENOENT):
		return fmt.Errorf("%s: its interpreter was %w: check its #! line, and that its lines do not end in CRLF",
			path, ErrNotFound)
	case errors.Is(err, unix.ENOEXEC):
		return fmt.Errorf("%s %w: it is neither a program for this machine nor a script with a #! line",
			path, ErrNotExecutable)
	}
	return fmt.Errorf("%s %w: %w", path, ErrNotExecutable, err)
}

func openGate(gate *os.Process, before func(pid int) error) error {
	var info unix.Siginfo
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, gate.Pid, &info, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil)
	}
	if err == nil && before != nil {
		err = before(gate.Pid)
	}
	if err != nil {
		return err
	}
	return gate.Signal(unix.SIGCONT)
}

// BeNice lowers the priority of the calling goroutine's thread for good. The thread ends with the goroutine.
func BeNice() {
	runtime.LockOSThread()
	_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), 10) // fails only if it is lower already
}
