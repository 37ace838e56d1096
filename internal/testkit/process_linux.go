package testkit

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"
)

// stopIgnoringSignals is for tests that were started by nohup, or in a shell's background, which would pass on ignored
// signals. A handled one is reset in a child.
func stopIgnoringSignals() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
}

// Process is a command that is running, in a process group of its own that is killed when the test ends.
type Process struct {
	t              testing.TB
	PID            int
	stdin          io.WriteCloser
	stdout, stderr string
	done           chan struct{}
	status         int
}

// Start starts any program as the user.
func (u *User) Start(program string, args ...string) *Process {
	u.t.Helper()
	return u.StartCommand(u.Command(program, args...))
}

// StartCommand starts a prepared command. Its output goes to files, so a child that outlives it holds nothing up.
func (u *User) StartCommand(cmd *exec.Cmd) *Process {
	u.t.Helper()
	stopIgnoringSignals()
	must := func(err error) {
		u.t.Helper()
		if err != nil {
			u.t.Fatal(err)
		}
	}
	output := func() *os.File {
		f, err := os.CreateTemp(u.t.TempDir(), "output")
		must(err)
		return f
	}
	stdout, stderr := output(), output()
	defer stdout.Close()
	defer stderr.Close()
	input, stdin, err := os.Pipe()
	must(err)
	defer input.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, stdout, stderr
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	must(cmd.Start())
	p := &Process{t: u.t, PID: cmd.Process.Pid, stdin: stdin, stdout: stdout.Name(), stderr: stderr.Name(), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the status tells
		p.status = cmd.ProcessState.ExitCode()
		if p.status < 0 {
			p.status = 128 + int(cmd.ProcessState.Sys().(syscall.WaitStatus).Signal())
		}
		close(p.done)
	}()
	u.t.Cleanup(func() {
		p.SignalGroup(syscall.SIGKILL)
		stdin.Close()
		<-p.done
	})
	return p
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(s syscall.Signal) { _ = syscall.Kill(p.PID, s) } // it may have ended

// SignalGroup sends a signal to the process and its descendants, as a terminal does.
func (p *Process) SignalGroup(s syscall.Signal) { _ = syscall.Kill(-p.PID, s) } // they may have ended

// Send writes a line to its standard input.
func (p *Process) Send(line string) {
	p.t.Helper()
	if _, err := io.WriteString(p.stdin, line+"\n"); err != nil {
		p.t.Fatalf("%v\n%+v", err, p.Output())
	}
}

// Output returns what it has printed so far.
func (p *Process) Output() Outcome {
	stdout, _ := os.ReadFile(p.stdout) // the test made both
	stderr, _ := os.ReadFile(p.stderr)
	return Outcome{Stdout: string(stdout), Stderr: string(stderr)}
}

// Await waits until it has printed a text, on either output, at least n times.
func (p *Process) Await(text string, n int) {
	p.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(5 * time.Millisecond) {
		output := p.Output()
		if strings.Count(output.Stdout+output.Stderr, text) >= n {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %q:\n%s%s", text, output.Stdout, output.Stderr)
		}
	}
}

// Wait waits for it to end.
func (p *Process) Wait() Outcome {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("process %d did not end:\n%+v", p.PID, p.Output())
	}
	outcome := p.Output()
	outcome.Status = p.status
	return outcome
}
