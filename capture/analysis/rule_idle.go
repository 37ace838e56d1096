package analysis

import (
	"fmt"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
)

const (
	shortestHostWorkNS = 200_000
	hostWorkTracked    = 200_000
	leastIdleNS        = 10_000_000 // in one run
	leastIdleShare     = 0.3
)

// idle finds the time that a device had nothing to do while the thread that would next give it work was outside the
// API. Time inside calls, such as builds and waits, is not the host's own work. Nor does set-up count, which is all
// before a thread's first launch.
type idle struct {
	*scan
	threads groups[threadKey, idleThread]
	// before holds the stretches of host work that led up to each submission.
	before  map[trace.ID][]span
	tracked int
	gaps    cases
}

type idleThread struct {
	launched bool
	leftNS   int64
	outside  []span
}

func watchIdle(s *scan) watcher {
	r := &idle{scan: s, before: map[trace.ID][]span{}}
	return watcher{calls: r.calls, work: r.work, findings: r.findings}
}

func (r *idle) calls(b *callBlock) {
	for i, f := range b.functions {
		c := &b.Rows[i]
		thread := r.threads.at(threadOf(c))
		if thread.launched && c.StartNS >= thread.leftNS+shortestHostWorkNS && r.tracked < hostWorkTracked {
			thread.outside = append(thread.outside, span{thread.leftNS, c.StartNS})
			r.tracked++
		}
		thread.leftNS = max(thread.leftNS, c.StartNS, c.EndNS)
		if f.Role&api.Submits == 0 || b.apis.Failed(c) {
			continue
		}
		thread.launched = thread.launched || f.Role&api.Launches != 0
		if thread.outside != nil {
			r.before[c.ID], thread.outside = thread.outside, nil
		}
	}
}

func (r *idle) work(ordered []work) {
	for i := range ordered {
		w := &ordered[i]
		// A result that the host fetches when it is ready for it kept nobody waiting.
		if w.idleNS < shortestHostWorkNS || w.kind == trace.KindDownload {
			continue
		}
		var hostNS int64
		for _, outside := range r.before[w.call] {
			hostNS += max(0, outside.endNS-max(outside.startNS, w.startNS-w.idleNS))
		}
		if hostNS > 0 {
			// The link spans the gap, which is what the reader should see.
			r.gaps.add(link{w.source, w.id, w.name, w.startNS - w.idleNS, w.endNS, 0}, min(hostNS, w.idleNS))
		}
	}
}

func (r *idle) findings() ([]Finding, error) {
	idleNS := r.gaps.costNS
	if r.tracked == hostWorkTracked {
		r.skip("Idle time was looked for only in the first " + units.Count(hostWorkTracked) + " stretches of the host's own work.")
	}
	if !r.complete() || idleNS < leastIdleNS*r.runs || !r.matters(idleNS, leastIdleShare) {
		return nil, nil
	}
	busyNS, _ := r.DeviceTime()
	longest := r.gaps.links[0]
	f := r.finding(trace.SeverityWarning, &r.gaps)
	f.Message = fmt.Sprintf("The device sat idle %s while the host worked.", times(r.gaps.count))
	f.Evidence = fmt.Sprintf("It was busy for %s, and for %s had nothing to run while the thread that feeds it was outside the API. "+
		"The longest such gap, %s, came before %s.",
		units.Duration(busyNS), units.Duration(idleNS), units.Duration(longest.costNS), r.name(longest.name))
	f.Remedy = "Queue the next work before starting on the host's part, so that the two overlap; two sets of buffers " +
		"used in turn allow that. Otherwise shorten the host's part, or move it to the device."
	return []Finding{f}, nil
}
