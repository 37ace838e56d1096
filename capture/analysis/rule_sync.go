package analysis

import (
	"fmt"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
)

const (
	promptNS      = 200_000 // a thread that launches again this soon did little with the wait
	leastWaits    = 10      // in one run
	leastWaitCost = 0.02
)

// needlessWaits finds waits that sit between two launches on one queue, with nothing near them that could need the
// result: no transfer to or from the host, no look at an event's times, no memory shared with the host. The queue
// would have kept the order by itself. The cost is the device's idle time before the second launch.
type needlessWaits struct {
	*scan
	threads groups[threadKey, waitThread]
	shared  map[trace.ID]bool
	// relaunches has a bit for the id of each launch that follows such a wait.
	relaunches map[trace.ID]uint64
	waits      cases
	names      map[trace.Str]int64
	total      int64
}

type waitThread struct {
	launched bool // since the last wait
	needed   bool // something since the last wait may need the next one
	queue    int64
	// wait is the wait that the next launch would show to be needless, if its id is not zero.
	wait link
}

func watchSync(s *scan) watcher {
	r := &needlessWaits{scan: s, shared: map[trace.ID]bool{}, relaunches: map[trace.ID]uint64{}, names: map[trace.Str]int64{}}
	return watcher{calls: r.calls, work: r.work, findings: r.findings}
}

func (r *needlessWaits) calls(b *callBlock) {
	for i, f := range b.functions {
		c := &b.Rows[i]
		if f.Role == 0 || !b.succeeded(c) {
			continue
		}
		switch thread := r.threads.at(threadOf(c)); {
		case f.Role&api.SharesMemory != 0:
			r.shared[c.Process] = true
		case f.Role&api.NeedsWait != 0:
			blocking, _ := b.arg(i, &f.blocking)
			thread.needed = thread.needed || blocking == 0
			thread.wait.id = 0
			thread.launched = thread.launched && blocking == 0
		case f.Role&api.Waits != 0:
			r.total++
			if thread.launched && !thread.needed {
				thread.wait = callLink(c)
			}
			thread.launched, thread.needed = false, false
		case f.Role&api.Launches != 0:
			queue, _ := b.arg(i, &f.queue)
			r.launch(thread, c, queue)
		}
	}
}

func (r *needlessWaits) launch(thread *waitThread, c *trace.Call, queue int64) {
	wait := thread.wait
	if wait.id != 0 && queue == thread.queue && c.StartNS-wait.endNS < promptNS && !r.shared[c.Process] {
		r.waits.add(wait, 0)
		r.names[wait.name]++
		r.relaunches[c.ID/64] |= 1 << (uint64(c.ID) % 64)
	}
	// A wait for several queues may be what orders them.
	thread.needed = thread.needed || thread.launched && queue != thread.queue
	thread.launched = true
	thread.queue = queue
	thread.wait.id = 0
}

func (r *needlessWaits) work(ordered []work) {
	for i := range ordered {
		if w := &ordered[i]; r.relaunches[w.call/64]&(1<<(uint64(w.call)%64)) != 0 {
			r.waits.costNS += w.overheadNS()
		}
	}
}

func (r *needlessWaits) findings() ([]Finding, error) {
	timed := len(r.Devices) > 0 && !r.stepped()
	if !timed || !r.complete() || r.waits.count < leastWaits*r.runs {
		return nil, nil
	}
	severity := trace.SeverityInfo
	if r.matters(r.waits.costNS, leastWaitCost) {
		severity = trace.SeverityWarning
	}
	f := r.finding(severity, &r.waits)
	f.Message = fmt.Sprintf("The host waited for the device %s, only to launch again.", times(r.waits.count))
	f.Evidence = fmt.Sprintf("Of %s, these came between two launches with nothing read back: %s. "+
		"The device ran dry each time, for %s in all.",
		units.Counted(r.total, "wait", "waits"), r.commonest(r.names), units.Duration(r.waits.costNS))
	f.Remedy = "Queue all the launches and wait once, where the result is needed. An in-order queue keeps their order " +
		"by itself, and events do so elsewhere. To time a kernel, read its event or this capture."
	return []Finding{f}, nil
}
