// Package merge joins the captures of several processes or machines into one, on one time axis. It reads one capture
// at a time, a block at a time.
package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
)

const (
	// overlappingRows bounds the rows that a reader holds when it has one block of every capture.
	overlappingRows = 1 << 18
	leastBlockRows  = 1 << 10
	copyingShare    = 0.8 // of the whole work
)

// Job says what to merge.
type Job struct {
	Inputs []string
	Output string // replaced if it exists
	// FromStart lays the captures' starts over each other, whenever they were taken.
	FromStart bool
	// Open opens an input. By default it must be a capture.
	Open func(path string) (*trace.Trace, error)
	// APIs describes the calls of inputs that do not do so themselves.
	APIs []api.Calls
	// Progress may be nil.
	Progress func(share float64)
}

// input is what the first look at a capture finds.
type input struct {
	trace.MergedCapture
	path      string
	rows      int64
	meta      map[string]string
	processes []trace.Process
}

// Run writes the merged capture. After a failure or a cancellation, nothing has changed on the disk.
func (j Job) Run(ctx context.Context) error {
	if j.Open == nil {
		j.Open = trace.Open
	}
	inputs, err := j.survey(ctx)
	if err != nil {
		return err
	}
	w, err := trace.Create(j.Output)
	if err != nil {
		return err
	}
	defer w.Discard()
	order(inputs)
	describe(w, inputs, align(inputs, j.FromStart))
	if err := j.copy(ctx, w, inputs); err != nil {
		return err
	}
	if slices.ContainsFunc(inputs, func(in *input) bool { return in.meta[trace.MetaCPUEvent] != "" }) {
		if err := profile.StoreFunctions(w); err != nil {
			return err
		}
	}
	if err := cmp.Or(analysis.Annotate(w, j.APIs...), ctx.Err()); err != nil {
		return err
	}
	_, err = w.Publish(j.Output, true)
	return err
}

func (j Job) survey(ctx context.Context) (inputs []*input, err error) {
	if len(j.Inputs) == 0 {
		return nil, errors.New("there is nothing to merge")
	}
	output, _ := os.Stat(j.Output) // it need not exist
	var files []os.FileInfo
	for _, path := range j.Inputs {
		file, err := os.Stat(path)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if os.SameFile(file, output) {
			return nil, fmt.Errorf("%s is one of the captures to merge; choose another name for the output", j.Output)
		}
		if slices.ContainsFunc(files, func(earlier os.FileInfo) bool { return os.SameFile(earlier, file) }) {
			return nil, fmt.Errorf("%s is named twice, so its events would count twice", path)
		}
		in, err := j.look(path)
		if err != nil {
			return nil, err
		}
		files, inputs = append(files, file), append(inputs, in)
	}
	return inputs, j.refuseRepeats(ctx, inputs)
}

func (j Job) look(path string) (*input, error) {
	t, err := j.Open(path)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	in := &input{MergedCapture: trace.MergedCaptures.Blank(), path: path, meta: map[string]string{}}
	in.File, in.Host = filepath.Base(path), t.Meta(trace.MetaHost)
	entries, metaErr := trace.Meta.All(t)
	for _, entry := range entries {
		in.meta[entry.Key] = entry.Value
	}
	processes, processErr := trace.Processes.All(t)
	in.processes = processes
	if len(processes) > 0 {
		in.Rank = processes[0].Rank
	}
	in.rows, err = t.EventRows()
	return in, cmp.Or(err, metaErr, processErr)
}

// order puts the captures of a host together, by rank, and the hosts by their lowest rank. Processes are numbered,
// and their lanes drawn, in this order.
func order(inputs []*input) {
	slices.SortStableFunc(inputs, func(a, b *input) int { return cmp.Compare(a.Rank, b.Rank) })
	place := map[string]int{}
	for i, in := range slices.Backward(inputs) {
		place[in.Host] = i
	}
	slices.SortStableFunc(inputs, func(a, b *input) int { return place[a.Host] - place[b.Host] })
}

func (j Job) copy(ctx context.Context, w *trace.Writer, inputs []*input) error {
	var done, total int64
	for _, in := range inputs {
		total += in.rows
	}
	appender, covered := trace.NewAppender(w), sampled{}
	appender.BlockRows = max(leastBlockRows, overlappingRows/len(inputs))
	if j.Progress != nil {
		appender.Progress = func(rows int) {
			done += int64(rows)
			j.Progress(copyingShare * float64(done) / float64(total))
		}
	}
	for _, in := range inputs {
		t, err := j.Open(in.path)
		if err != nil {
			return err
		}
		in.FirstProcess = appender.LastProcess() + 1
		err = appender.Append(ctx, t, in.StartNS)
		if err == nil {
			err = covered.copy(w, t, in)
		}
		t.Close()
		if err != nil {
			return err
		}
		in.LastProcess, in.EndNS = appender.LastProcess(), sum(in.StartNS, in.number(trace.MetaDurationNS))
		trace.MergedCaptures.Put(w, in.MergedCapture)
	}
	return nil
}
