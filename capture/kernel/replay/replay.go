// Package replay runs a saved OpenCL dispatch again by itself, as it was or with changes, checks its output against
// the recorded one, and times it. The driver runs in a child process, so a kernel that crashes or hangs harms nothing.
package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"tracedeck/capture/kernel/includes"
	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/sources/check"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/internal/self"
)

const mostAskedRuns = 10_000

// Request says how to replay a dispatch.
type Request struct {
	// Variant starts as Recorded. If it is changed, the recorded one is replayed beside it.
	Variant
	// Device is part of the name of a device or platform. Without it the recorded device is used, if it is here.
	Device string
	// Runs is the number of timed runs, or 0 for as many as take a few seconds.
	Runs int
	// Tolerance is how far a floating-point value may be from the recorded one, as a fraction of that.
	Tolerance float64
	// Cache is a folder for files that are kept.
	Cache string
}

// BuildError is the error for a source that does not compile.
type BuildError struct{ Log string }

func (e BuildError) Error() string { return "the kernel does not build:\n" + e.Log }

var errCrashed = errors.New("the kernel or its driver crashed")

// Run replays a dispatch.
func Run(ctx context.Context, d *saved.Dispatch, request Request) (*Result, error) {
	if request.Runs < 0 || request.Runs > mostAskedRuns || !(request.Tolerance >= 0) {
		return nil, fmt.Errorf("the runs must be from 1 to %d, and the tolerance at least 0", mostAskedRuns)
	}
	notes := []string{request.settleIncludes(d)}
	variants := []Variant{request.Variant}
	if request.Variant != Recorded(d) && d.Code.Source != "" {
		variants = []Variant{Recorded(d), request.Variant}
	}
	a, err := runChild(ctx, d, request, variants)
	switch failure, unbuilt := errors.AsType[BuildError](err); {
	case strings.Contains(failure.Log, includes.NotKept):
		notes = []string{"The capture lacks a file that the kernel includes, so there is no original. " +
			"This version was built with the files on the disk."}
		request.IncludesFromDisk, request.compilerSearches = true, true
	case len(variants) > 1 && (unbuilt || errors.Is(err, errCrashed)):
		notes = append(notes, "The recorded version crashed or did not build, so there is no time to compare with.")
	case err != nil:
		return nil, err
	default:
		return judge(d, request, variants, a, notes)
	}
	variants = []Variant{request.Variant}
	a, err = runChild(ctx, d, request, variants)
	if err != nil {
		return nil, err
	}
	return judge(d, request, variants, a, notes)
}

func runChild(ctx context.Context, d *saved.Dispatch, request Request, variants []Variant) (*answer, error) {
	simulated := strings.EqualFold(request.Device, "oclgrind") || request.Device == "" && d.Device == trace.Simulator
	j := job{Wanted: request.Device, Variants: slices.Clone(variants), Runs: request.Runs}
	if simulated {
		j.Runs = cmp.Or(j.Runs, 1)
	}
	child, err := prepare(ctx, d, &j, simulated, request.Cache)
	if err != nil {
		return nil, err
	}
	var said tail
	child.Stderr = &said // what a kernel prints is dropped: it would come once for each run
	a, err := child.finish(child.Run())
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, errCrashed):
		return nil, fmt.Errorf("%w. The Check workflow finds accesses out of bounds. %s", err, bytes.TrimSpace(said))
	}
	return a, err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	const kept = 500
	*t = append(*t, more...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(more), nil
}

// Child is a process that is ready to run a dispatch.
type Child struct {
	*exec.Cmd
	dir string
}

// Simulation prepares a child that runs a variant once on Oclgrind. Finish must follow.
func Simulation(ctx context.Context, d *saved.Dispatch, v Variant, cache string) (*Child, error) {
	v.settleIncludes(d)
	return prepare(ctx, d, &job{Variants: []Variant{v}, Once: true}, true, cache)
}

func prepare(ctx context.Context, d *saved.Dispatch, j *job, simulated bool, cache string) (*Child, error) {
	if err := j.Variants[len(j.Variants)-1].validate(d.Dimensions); err != nil {
		return nil, err
	}
	j.Recorded, j.Dimensions, j.Offset, j.Arguments = d.Device, d.Dimensions, d.Offset, d.Arguments
	j.Inputs = make([][]byte, len(d.Arguments))
	for i, a := range d.Arguments {
		if a.Before != "" {
			var err error
			j.Inputs[i], err = d.Trace.Content(a.Before, a.Bytes)
			if err != nil {
				return nil, fmt.Errorf("cannot read %s: %w", a.Name, err)
			}
		}
	}
	env := source.Env(os.Environ())
	if simulated {
		if err := check.Simulate(&env, cache); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "tracedeck-replay-")
	if err != nil {
		return nil, err
	}
	child := &Child{dir: dir}
	child.Cmd = self.Command(ctx, Role.Name, child.jobPath())
	if err := child.write(d, j); err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	// Go preempts by suspending a thread, which hangs under Wine once PoCL has compiled a kernel.
	env.Set("GODEBUG", "asyncpreemptoff=1")
	env.Set("CUDA_CACHE_DISABLE", "1") // NVIDIA's cache takes no notice of included files
	child.Env, child.WaitDelay = env, time.Second
	if info, err := os.Stat(d.Trace.Meta(trace.MetaDirectory)); err == nil && info.IsDir() { // for includes that were not kept
		child.Dir = d.Trace.Meta(trace.MetaDirectory)
	}
	return child, nil
}

// write hands the job over. What is timed must be the recorded kernel, while the debugger takes whatever builds.
func (c *Child) write(d *saved.Dispatch, j *job) error {
	for i, v := range j.Variants {
		source, err := v.unpack(d.Includes, filepath.Join(c.dir, strconv.Itoa(i)), !j.Once)
		if err != nil {
			return err
		}
		j.Variants[i].Source = source
	}
	return writeGob(c.jobPath(), j)
}

// Run runs the child to its end. The child dies with the thread that started it, so that thread is held meanwhile.
func (c *Child) Run() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return c.Cmd.Run()
}

func (c *Child) jobPath() string { return filepath.Join(c.dir, "job") }

// Finish takes the error of running the child, says what went wrong in it if anything did, and removes its files.
func (c *Child) Finish(ran error) error {
	_, err := c.finish(ran)
	return err
}

func (c *Child) finish(ran error) (*answer, error) {
	defer os.RemoveAll(c.dir)
	var a answer
	if _, exited := errors.AsType[*exec.ExitError](ran); exited {
		return nil, fmt.Errorf("%w (%w)", errCrashed, ran)
	}
	switch err := cmp.Or(ran, readGob(c.jobPath()+answerSuffix, &a)); {
	case err != nil:
		return nil, err
	case a.Log != "":
		return nil, BuildError{a.Log}
	case a.Error != "":
		return nil, errors.New(a.Error)
	}
	return &a, nil
}
