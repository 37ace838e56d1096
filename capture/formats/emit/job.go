// Package emit is what exporters share: the job that they are given, and the layout of a capture's events as the
// properly nested slices that timeline formats need.
package emit

import (
	"bufio"
	"context"

	"tracedeck/capture/trace"
)

// Options are the user's choices for an export. The zero value is the default of each.
type Options struct {
	Separator rune   // between the cells of a CSV file
	Table     string // the table that a CSV file holds
}

// Job is one export.
type Job struct {
	Options
	Context context.Context
	Trace   *trace.Trace
	// Out takes the export. Its first error sticks and fails the job, so exporters need not check their writes.
	Out *bufio.Writer
	// Path names the empty file behind Out, for an exporter that cannot write to a stream.
	Path     string
	Progress func(share float64)
	// Notice tells the user of something that the format cannot hold.
	Notice func(text string)

	total, done int64
}

// Expect adds to the number of steps that the job will take.
func (j *Job) Expect(steps int64) { j.total += steps }

// Advance counts steps. Now and then it reports progress, and returns an error if the job should stop.
func (j *Job) Advance(steps int) error {
	const stepsPerReport = 4096
	before := j.done / stepsPerReport
	j.done += int64(steps)
	if j.done/stepsPerReport == before {
		return nil
	}
	j.Progress(min(float64(j.done)/float64(max(j.total, 1)), 1))
	if _, err := j.Out.Write(nil); err != nil {
		return err
	}
	return j.Context.Err()
}

// Each visits the rows of an event table, with the named columns or all of them, counting a step for each.
func Each[T any](j *Job, table *trace.Events[T], visit func(*T), columns ...string) error {
	return eachBlock(j, table, func(b trace.Block[T]) error {
		for i := range b.Rows {
			visit(&b.Rows[i])
		}
		return nil
	}, columns...)
}

func eachBlock[T any](j *Job, table *trace.Events[T], visit func(trace.Block[T]) error, columns ...string) error {
	for b, err := range table.Blocks(j.Trace, columns...) {
		if err == nil {
			err = visit(b)
		}
		if err == nil {
			err = j.Advance(len(b.Rows))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
