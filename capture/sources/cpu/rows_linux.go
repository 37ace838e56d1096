package cpu

import (
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

// rows are on their way from the tracker to the capture. They hold the tracker's numbers for processes and stacks.
type rows struct {
	samples []trace.CPUSample
	runs    []run
	losses  []trace.CPULoss
	threads []trace.Thread
}

type run struct {
	trace.CPURun
	why string
}

// emptied returns no rows, in the memory of these.
func (r *rows) emptied() rows {
	return rows{r.samples[:0], r.runs[:0], r.losses[:0], r.threads[:0]}
}

// keepLast adds the rows that have a time, and forgets those from before sinceNS.
func (r *rows) keepLast(more *rows, sinceNS int64) {
	r.samples = fromFirst(append(r.samples, more.samples...), func(s trace.CPUSample) bool { return s.TimeNS >= sinceNS })
	r.runs = fromFirst(append(r.runs, more.runs...), func(r run) bool { return r.EndNS >= sinceNS })
	r.losses = fromFirst(append(r.losses, more.losses...), func(l trace.CPULoss) bool { return l.TimeNS >= sinceNS })
}

func fromFirst[T any](list []T, isFirst func(T) bool) []T {
	if at := slices.IndexFunc(list, isFirst); at >= 0 {
		return list[at:]
	}
	return nil
}

// output writes rows under the capture's ids.
type output struct {
	w      *trace.Writer
	stacks *stacks.Saver
	// processes has the id for each of the tracker's numbers.
	processes []trace.ID
}

func newOutput(w *trace.Writer) *output {
	return &output{w: w, stacks: stacks.NewSaver(w), processes: []trace.ID{0}}
}

func (o *output) writeThreads(r *rows) {
	for _, thread := range r.threads {
		thread.Process = o.processes[thread.Process]
		trace.Threads.Put(o.w, thread)
	}
}

// writeEvents writes the rows that have a time.
func (o *output) writeEvents(r *rows) {
	for _, loss := range r.losses {
		trace.CPULosses.Add(o.w, &loss)
	}
	for _, sample := range r.samples {
		sample.Process = o.processes[sample.Process]
		sample.Stack = o.stacks.Stack(sample.Stack)
		trace.CPUSamples.Add(o.w, &sample)
	}
	for _, run := range r.runs {
		run.Process = o.processes[run.Process]
		run.EndedBy = o.w.Str(run.why)
		trace.CPURuns.Add(o.w, &run.CPURun)
	}
}
