package lanes

import (
	"cmp"
	"slices"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

func cpuLanes(b *builder) error {
	frequency := b.Trace.MetaInt(trace.MetaCPUFrequency)
	if frequency <= 0 { // imported samples have no times
		return nil
	}
	return cmp.Or(addSamples(b, 1e9/frequency), addRuns(b), addLosses(b))
}

// labelStacks names each stack by its innermost compiled function outside the system's libraries, or else by the
// innermost outside the kernel.
func labelStacks(b *builder, p *profile.Profile) func(stack trace.ID) Label {
	labels := map[trace.ID]Label{}
	var locations []trace.ID
	return func(stack trace.ID) Label {
		label, ok := labels[stack]
		if ok {
			return label
		}
		name := trace.ModuleKernel
		locations = p.Stack(locations[:0], stack)
		for _, id := range locations {
			frame := p.Locations[id].Frames[0]
			function := p.Functions[frame.Function]
			own := !frame.System && function.Module != trace.ModuleTruncated
			if own || name == trace.ModuleKernel {
				name = function.Name
			}
			if own {
				break
			}
		}
		labels[stack] = b.Label(name)
		return labels[stack]
	}
}

// addSamples gives each thread a lane in which a sample stands for the period before it, and neighbours in one
// function are joined.
func addSamples(b *builder, periodNS int64) error {
	p, err := profile.Load(b.Trace)
	if err != nil {
		return err
	}
	labelOf, event := labelStacks(b, p), p.Event(0).ID
	last := map[profile.ThreadID]*Event{}
	var order []profile.ThreadID
	flush := func(id profile.ThreadID) { b.Spans(Thread(id.Process, id.TID), "CPU samples").Add(*last[id]) }
	err = eachRow(b, trace.CPUSamples, func(s *trace.CPUSample) {
		if s.Event != event || s.TimeNS == trace.Null {
			return
		}
		id := profile.ThreadID{Process: s.Process, TID: s.TID}
		next := Event{StartNS: s.TimeNS - periodNS, EndNS: s.TimeNS, Label: labelOf(s.Stack)}
		switch e := last[id]; {
		case e == nil:
			last[id] = new(next)
			order = append(order, id)
		case e.Label == next.Label && next.StartNS <= e.EndNS+periodNS/2:
			e.EndNS = next.EndNS
		default:
			flush(id)
			next.StartNS = max(next.StartNS, e.EndNS)
			*e = next
		}
	}, "process_id", "tid", "time_ns", "event_id", "stack_id")
	for _, id := range order {
		flush(id)
	}
	return err
}

// runEdges has the starts and the ends of a process's runs.
type runEdges struct{ starts, ends []int64 }

// addRuns shows when each thread was on a processor or waiting for one, and how many of a process's ran at once.
func addRuns(b *builder) error {
	running, preempted := b.Label("Running"), b.Label("Ready to run")
	preemptedAt := map[profile.ThreadID]int64{}
	edges := map[trace.ID]*runEdges{}
	var order []trace.ID
	err := eachRow(b, trace.CPURuns, func(r *trace.CPURun) {
		id := profile.ThreadID{Process: r.Process, TID: r.TID}
		lane := b.Spans(Thread(r.Process, r.TID), "Scheduling")
		if sinceNS, ok := preemptedAt[id]; ok {
			lane.Add(Event{StartNS: sinceNS, EndNS: r.StartNS, Label: preempted})
			delete(preemptedAt, id)
		}
		lane.Add(Event{StartNS: r.StartNS, EndNS: r.EndNS, Label: running})
		if b.Trace.Text(r.EndedBy) == trace.RunPreempted {
			preemptedAt[id] = r.EndNS
		}
		e := edges[r.Process]
		if e == nil {
			e = new(runEdges)
			edges[r.Process] = e
			order = append(order, r.Process)
		}
		e.starts = append(e.starts, r.StartNS)
		e.ends = append(e.ends, r.EndNS)
	})
	for _, process := range order {
		addConcurrency(b.Series(Process(process), "Threads running", ""), edges[process].starts, edges[process].ends)
	}
	return err
}

func addConcurrency(series *Series, starts, ends []int64) {
	slices.Sort(starts)
	slices.Sort(ends)
	for started, ended := 0, 0; ended < len(ends); {
		ns := ends[ended]
		if started < len(starts) && starts[started] < ns {
			ns = starts[started]
		}
		for started < len(starts) && starts[started] == ns {
			started++
		}
		for ended < len(ends) && ends[ended] == ns {
			ended++
		}
		series.Set(ns, float64(started-ended))
	}
}

func addLosses(b *builder) error {
	return eachRow(b, trace.CPULosses, func(loss *trace.CPULoss) {
		label := b.Label(units.Counted(loss.Records, "record", "records")+" lost") | Failed
		b.Spans(Named("CPU sampling"), "Lost").Add(Event{StartNS: loss.TimeNS, EndNS: loss.TimeNS, Label: label})
	})
}
