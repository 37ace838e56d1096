// Package program deals with the target as the operating system sees it: finding and starting it, what it links, and
// the processes that it becomes.
package program

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Errors that a shell would report with the statuses 127 and 126.
var (
	ErrNotFound      = errors.New("not found")
	ErrNotExecutable = errors.New("cannot be run")
)

// Program is what to launch.
type Program struct {
	Path string   // as Find gave it
	Args []string // with the program's name first
	Dir  string
	Env  []string
	CPUs []int
	// The standard files. A nil one is the null device.
	Stdin, Stdout, Stderr *os.File
	// Detached gives it a process group of its own, away from our terminal and its signals.
	Detached bool
	// Agent is the library that Env leads to. Where no loader reads the environment, Start puts it into the process.
	Agent string
}

// Find returns the absolute path of a program as it would be typed in a shell. A relative path is tried from here, and
// then from dir.
func Find(name, dir string) (string, error) {
	if dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return "", fmt.Errorf("the working folder %s does not exist", dir)
		}
	}
	bare := filepath.Base(name) == name
	if _, err := os.Stat(name); err != nil && !bare && dir != "" && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	if err == nil || errors.Is(err, exec.ErrDot) {
		return filepath.Abs(path)
	}
	switch info, statErr := os.Stat(name); {
	case bare && statErr == nil && !info.IsDir():
		here := "." + string(filepath.Separator) + name
		return "", fmt.Errorf("%s: %w on PATH; for the file in this folder, write %s", name, ErrNotFound, here)
	case bare:
		return "", fmt.Errorf("%s: %w on PATH", name, ErrNotFound)
	case errors.Is(statErr, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w", name, ErrNotFound)
	case statErr != nil:
		return "", fmt.Errorf("%s %w: %w", name, ErrNotExecutable, errors.Unwrap(statErr))
	case info.IsDir():
		return "", fmt.Errorf("%s %w: it is a folder", name, ErrNotExecutable)
	}
	return "", fmt.Errorf("%s %w: %s", name, ErrNotExecutable, notExecutable)
}

// command prepares the program, but for what depends on the system.
func (p Program) command() *exec.Cmd {
	cmd := &exec.Cmd{Path: p.Path, Args: p.Args, Dir: p.Dir, Env: p.Env}
	if p.Stdin != nil {
		cmd.Stdin = p.Stdin
	}
	if p.Stdout != nil {
		cmd.Stdout = p.Stdout
	}
	if p.Stderr != nil {
		cmd.Stderr = p.Stderr
	}
	return cmd
}

// Process is a program that was launched.
type Process struct {
	PID      int
	detached bool
	process  *os.Process
	witness  *witness
	// Done is closed when it has ended, and Exit is then set.
	Done chan struct{}
	Exit Exit
}

func ignoreExit(err error) error {
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil
	}
	return err
}

func noSuchCPUs(cpus []int) error {
	return fmt.Errorf("none of the CPUs %s is available here", strings.Trim(fmt.Sprint(cpus), "[]"))
}

// Exit is how a process ended.
type Exit struct {
	Code   int
	Signal int // 0 unless a signal ended it
}

// Abrupt reports whether a signal or an unhandled exception ended it.
func (e Exit) Abrupt() bool { return e.Signal != 0 || exceptionName(e.Code) != "" }

// DescribeStatus says in a sentence what an exit status means.
func DescribeStatus(code int) string {
	if name := exceptionName(code); name != "" {
		return fmt.Sprintf("The program was ended by %s (0x%08X).", name, code)
	}
	return fmt.Sprintf("The program exited with status %d.", code)
}

// Status is what a shell would put in $?.
func (e Exit) Status() int {
	if e.Signal != 0 {
		return 128 + e.Signal
	}
	return e.Code
}
