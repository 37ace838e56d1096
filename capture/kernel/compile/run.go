package compile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"
)

const (
	// DefaultTimeout is how long a compiler may take.
	DefaultTimeout = 2 * time.Minute
	mostLogBytes   = 1 << 20
	mostOutput     = 256 << 20
)

// ErrRejected means that a compiler found fault with a source. Its messages say what.
var ErrRejected = errors.New("it does not compile")

// crashSigns are in the log of a compiler that caught its own crash, or that of a program it ran.
var crashSigns = regexp.MustCompile(`PLEASE submit a bug report|(?m)^nvcc error.* died |frontend command failed due to signal`)

// job is a temporary folder in which compilers run. All that they write goes with it.
type job struct {
	ctx     context.Context
	dir     string
	timeout time.Duration
	log     string
}

func inJob(ctx context.Context, timeout time.Duration, work func(*job) error) error {
	dir, err := os.MkdirTemp("", "tracedeck-analyze-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	return work(&job{ctx: ctx, dir: dir, timeout: timeout})
}

func (j *job) write(name, text string) error {
	path := filepath.Join(j.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// read returns the file that a compiler left, whose name ends in a suffix.
func (j *job) read(suffix string) (string, error) {
	entries, err := os.ReadDir(j.dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			data, err := os.ReadFile(filepath.Join(j.dir, entry.Name()))
			return string(data), err
		}
	}
	return "", errors.Join(err, fmt.Errorf("the compiler left no %s file; an option may have told it to do something else", suffix))
}

// capped keeps the start of what is written to it.
type capped struct {
	text strings.Builder
	room int
}

func (c *capped) Write(data []byte) (int, error) {
	c.text.Write(data[:min(len(data), c.room-c.text.Len())])
	return len(data), nil
}

// run runs a tool to its end, returns its output, and adds its messages to the log.
func (j *job) run(tool string, cmd *exec.Cmd, env ...string) (string, error) {
	if err := j.ctx.Err(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(j.ctx, j.timeout)
	defer cancel()
	output, messages := capped{room: mostOutput}, capped{room: mostLogBytes}
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = j.dir, &output, &messages, time.Second
	cmd.Env = append(append(os.Environ(), "LC_ALL=C", "TMPDIR="+j.dir), env...)
	runtime.LockOSThread() // the compiler dies with the thread that started it
	defer runtime.UnlockOSThread()
	kill, err := start(cmd)
	if err != nil {
		return "", fmt.Errorf("%s cannot be run: %w", tool, err)
	}
	defer context.AfterFunc(ctx, kill)()
	err = cmd.Wait()
	j.log += messages.text.String()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case j.ctx.Err() != nil:
		err = j.ctx.Err()
	case err == nil:
	case ctx.Err() != nil:
		err = fmt.Errorf("%s hung: it was stopped after %v", tool, j.timeout)
	case exited && (!exit.Exited() || crashSigns.MatchString(messages.text.String())):
		err = fmt.Errorf("%s crashed (%w)", tool, err)
	case exited:
		err = ErrRejected
	}
	return output.text.String(), err
}

// host runs a compiler that is a library.
func (j *job) host(tool, library string, input []byte, args []string, env ...string) (string, error) {
	cmd, err := hosted(tool, library, args...)
	if err != nil {
		return "", err
	}
	cmd.Stdin = bytes.NewReader(input)
	return j.run(tool, cmd, env...)
}

// ask runs a tool to learn about it. It returns all that the tool prints, and turns its complaint into the error.
func (j *job) ask(tool string, cmd *exec.Cmd) (string, error) {
	j.log = ""
	output, err := j.run(tool, cmd)
	return output + j.log, j.complaint(err)
}

func (j *job) complaint(err error) error {
	if !errors.Is(err, ErrRejected) {
		return err
	}
	if first := firstError(messagesIn(j.log, "")); first != nil {
		return errors.New(strings.TrimPrefix(first.Text, "error: "))
	}
	return errors.New("it fails without a message")
}
