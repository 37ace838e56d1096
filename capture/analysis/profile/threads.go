package profile

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tracedeck/capture/trace"
)

// Thread is what one thread, or all of a process's, did.
type Thread struct {
	ThreadID
	Name, ProcessName string
	PID               int64
	Cost              Cost
	// The time on a processor, waiting for something else, and waiting for a processor. They and Switches are
	// trace.Null without context switches. A wait counts once the thread has run both before and after it.
	RunningNS, BlockedNS, PreemptedNS, Switches int64

	last trace.CPURun
}

// Threads lists the threads with samples or time in the filter's range, the costliest first.
func (t *Tally) Threads(ctx context.Context) ([]Thread, error) {
	threads := map[ThreadID]*Thread{}
	find := func(id ThreadID) *Thread {
		if threads[id] == nil {
			threads[id] = &Thread{ThreadID: id}
		}
		return threads[id]
	}
	for id, cost := range t.byThread {
		find(id).Cost = *cost
	}
	blocked, preempted := t.findStr(trace.RunBlocked), t.findStr(trace.RunPreempted)
	hasRuns := false
	err := each(ctx, t.Trace, trace.CPURuns, func(run *trace.CPURun) {
		hasRuns = true
		if t.Filter.admits(run.Process, run.TID) {
			find(ThreadID{run.Process, run.TID}).addRun(run, &t.Filter, blocked, preempted)
		}
	})
	err = cmp.Or(err, NameThreads(t.Trace, threads))
	if err != nil {
		return nil, err
	}
	var list []Thread
	for thread := range maps.Values(threads) {
		if !hasRuns {
			thread.RunningNS = trace.Null
			thread.BlockedNS = trace.Null
			thread.PreemptedNS = trace.Null
			thread.Switches = trace.Null
		}
		if thread.Cost.Samples > 0 || thread.RunningNS+thread.BlockedNS+thread.PreemptedNS > 0 {
			list = append(list, *thread)
		}
	}
	sortThreads(list)
	return list, nil
}

func sortThreads(list []Thread) {
	slices.SortFunc(list, func(a, b Thread) int {
		return cmp.Or(heavierFirst(a.Cost, b.Cost), cmp.Compare(a.Process, b.Process), cmp.Compare(a.TID, b.TID))
	})
}

// findStr returns the capture's number for a text, or one that no row has.
func (p *Profile) findStr(text string) trace.Str {
	for s := range trace.Str(p.Trace.StrLimit()) {
		if p.Trace.Text(s) == text {
			return s
		}
	}
	return -1
}

func (thread *Thread) addRun(run *trace.CPURun, f *Filter, blocked, preempted trace.Str) {
	inRange := func(fromNS, toNS int64) int64 {
		if f.hasRange() {
			fromNS, toNS = max(fromNS, f.FromNS), min(toNS, f.ToNS)
		}
		return max(toNS-fromNS, 0)
	}
	thread.RunningNS += inRange(run.StartNS, run.EndNS)
	switch thread.last.EndedBy {
	case blocked:
		thread.BlockedNS += inRange(thread.last.EndNS, run.StartNS)
	case preempted:
		thread.PreemptedNS += inRange(thread.last.EndNS, run.StartNS)
	}
	if run.EndedBy == blocked || run.EndedBy == preempted {
		thread.Switches += inRange(run.EndNS, run.EndNS+1)
	}
	thread.last = *run
}

// NameThreads fills in the names and the pid of each thread.
func NameThreads(t *trace.Trace, threads map[ThreadID]*Thread) error {
	names, err := trace.Threads.All(t)
	processes, err2 := trace.Processes.All(t)
	for _, row := range names {
		if thread := threads[ThreadID{row.Process, row.TID}]; thread != nil {
			thread.Name = row.Name
		}
	}
	byID := map[trace.ID]trace.Process{}
	for _, process := range processes {
		byID[process.ID] = process
	}
	for _, thread := range threads {
		thread.ProcessName, thread.PID = byID[thread.Process].Name, byID[thread.Process].PID
	}
	return cmp.Or(err, err2)
}

// ByProcess sums threads into one row for each process, with a TID of 0.
func ByProcess(threads []Thread) []Thread {
	var processes []Thread
	index := map[trace.ID]int{}
	for _, thread := range threads {
		at, ok := index[thread.Process]
		if !ok {
			index[thread.Process] = len(processes)
			thread.TID, thread.Name = 0, ""
			processes = append(processes, thread)
			continue
		}
		sum := &processes[at]
		sum.Cost.Add(thread.Cost)
		if sum.RunningNS != trace.Null {
			sum.RunningNS += thread.RunningNS
			sum.BlockedNS += thread.BlockedNS
			sum.PreemptedNS += thread.PreemptedNS
			sum.Switches += thread.Switches
		}
	}
	sortThreads(processes)
	return processes
}
