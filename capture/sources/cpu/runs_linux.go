package cpu

import (
	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/trace"
)

// seenRunning starts a run for a thread that came onto its processor unobserved.
func (t *tracker) seenRunning(th *thread, at perf.Origin) {
	if th.cpu != at.CPU {
		th.cpu = at.CPU
		th.sinceNS = min(max(th.sinceNS, t.gapNS), at.TimeNS)
	}
}

func (t *tracker) Switched(at perf.Origin, kind perf.Switch) {
	if p := t.processes[at.PID]; kind != perf.SwitchedIn && (p == nil || p.threads[at.TID] == nil) {
		return // the last switch of a thread that has exited
	}
	th := t.thread(at)
	switch {
	case th == nil:
	case kind == perf.SwitchedIn:
		th.cpu = at.CPU
		th.sinceNS = at.TimeNS
	case kind == perf.Preempted:
		t.seenRunning(th, at)
		t.endRun(th, at.TimeNS, trace.RunPreempted)
	default:
		t.seenRunning(th, at)
		t.endRun(th, at.TimeNS, trace.RunBlocked)
	}
}

func (t *tracker) endRun(th *thread, endNS int64, why string) {
	if th.cpu >= 0 {
		row := trace.CPURun{
			Process: t.rowOf(th), TID: int64(th.tid), CPU: int64(th.cpu),
			StartNS: th.sinceNS - t.originNS, EndNS: max(endNS, th.sinceNS) - t.originNS,
		}
		t.rows.runs = append(t.rows.runs, run{row, why})
	}
	th.cpu = -1
	th.sinceNS = endNS
}

// cutOff ends the runs on a processor, or on all for a negative one.
func (t *tracker) cutOff(cpu int, endNS int64) {
	for _, p := range t.processes {
		for _, th := range p.threads {
			if th.cpu >= 0 && (cpu < 0 || th.cpu == cpu) {
				t.endRun(th, endNS, trace.RunCutOff)
			}
		}
	}
}
