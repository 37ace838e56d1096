package compare

// Medians of launches miss a kernel that runs more often, a new one, and a slowdown of only some launches. The device
// time of a whole run shows them all. It also shows every disturbance, so it comes with a measure of its noise.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// sharedDisturbance takes the place of disturbance on a device that is the host's processor, which other work shares.
const sharedDisturbance = 0.5

// Total compares the time of all the dispatches and transfers of one run.
type Total struct {
	// BaseNS and NewNS are those of the median run.
	BaseNS, NewNS int64
	Change        float64

	// moreWork is the change that more launches, added kernels and more bytes moved make by themselves.
	moreWork float64
	// noise is the greatest change that the times' own spread can explain.
	noise float64
	// jitterNS is the part of the change that lies in kernels whose launches moved by no more than jitter.
	jitterNS float64
	onCPU    bool
}

// Describe spells the total in a sentence.
func (t *Total) Describe() string {
	return fmt.Sprintf("The device time of a run went from %s to %s (%s).", units.Duration(t.BaseNS),
		units.Duration(t.NewNS), units.Change(t.Change))
}

func (t *Total) over(limit float64) bool {
	riseNS := float64(t.NewNS-t.BaseNS) - t.jitterNS
	return t.Change > limit && riseNS > limit*float64(t.BaseNS)
}

// isJitter reports whether two times of a launch differ by no more than starting and timing it do from run to run.
func (t *Total) isJitter(baseNS, nextNS float64) bool {
	const mostOnGPU = 0.5 // of the launch
	byNS := math.Abs(nextNS - baseNS)
	return byNS <= runNoiseNS && (t.onCPU || byNS <= mostOnGPU*baseNS)
}

// slower reports whether the total rose by more than a limit, in a way that no disturbance explains.
func (t *Total) slower(limit float64) bool {
	return t.over(limit) && (t.moreWork > limit || !t.onCPU && t.Change > disturbance)
}

// byRun holds a time for each run of a capture.
type byRun map[int32]int64

func (r byRun) sorted() []int64 { return slices.Sorted(maps.Values(r)) }

// moved is a capture's timed transfers.
type moved struct {
	times byRun
	bytes int64
}

func readTransfers(ctx context.Context, t *trace.Trace, runs map[trace.ID]int32) (moved, error) {
	total := moved{times: byRun{}}
	for b, err := range trace.Transfers.Blocks(t, "process_id", "bytes", "start_ns", "end_ns") {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return moved{}, err
		}
		for i := range b.Rows {
			if x := &b.Rows[i]; trace.Duration(x.StartNS, x.EndNS) > 0 {
				total.times[runs[x.Process]] += x.EndNS - x.StartNS
				total.bytes += max(0, x.Bytes)
			}
		}
	}
	return total, nil
}

// sum is one side of a Total.
type sum struct {
	runs byRun
	// transferNS and bytes are those of the mean run.
	transferNS, bytes int64
	// variance is that of one run's total, if its launches vary independently.
	variance float64
}

func (c *Capture) sum(timing string, withTransfers bool) sum {
	s := sum{runs: byRun{}}
	for _, k := range c.kernels {
		for _, group := range k.bySize(timing) {
			var totalNS, squares float64
			for _, l := range group.timed {
				s.runs[l.run] += l.ns
				totalNS += float64(l.ns)
				squares += float64(l.ns) * float64(l.ns)
			}
			s.variance += max(0, squares-totalNS*totalNS/float64(len(group.timed)))
		}
	}
	if withTransfers && len(s.runs) > 0 {
		for run, ns := range c.transfers.times {
			s.runs[run] += ns
			s.transferNS += ns
		}
		s.bytes = c.transfers.bytes
	}
	runs := int64(max(1, len(s.runs)))
	s.transferNS /= runs
	s.bytes /= runs
	s.variance /= float64(runs)
	return s
}

// compareTotals returns nil if the captures have no launches that were timed alike.
func compareTotals(base, next *Capture) *Total {
	for _, timing := range []string{measured, "replayed", simulated} {
		withTransfers := timing == measured && base.seesTransfers && next.seesTransfers
		old, now := base.sum(timing, withTransfers), next.sum(timing, withTransfers)
		if len(old.runs) == 0 || len(now.runs) == 0 {
			continue
		}
		t := &Total{BaseNS: median(old.runs.sorted()), NewNS: median(now.runs.sorted())}
		t.Change = change(t.BaseNS, t.NewNS)
		t.onCPU = base.onCPU || next.onCPU || timing == simulated
		t.jitterNS = t.jitterOf(base, next, timing) / float64(len(now.runs))
		addedNS := addedLaunches(base, next, timing, len(old.runs), len(now.runs)) + addedTransfers(old, now)
		t.moreWork = addedNS / float64(t.BaseNS)
		t.noise = t.noiseOf(old, now)
		return t
	}
	return nil
}

// jitterOf adds up, over all the new runs, what the kernels gained whose mean launch changed by jitter alone. Judged
// kernel by kernel, many short launches cannot hide the rise of a long one.
func (t *Total) jitterOf(base, next *Capture, timing string) (ns float64) {
	for name, k := range next.kernels {
		oldNS, timed := base.kernels[name].meanNS(timing)
		newNS, _ := k.meanNS(timing)
		if timed && t.isJitter(oldNS, newNS) {
			ns += (newNS - oldNS) * float64(len(k.timed[timing]))
		}
	}
	return ns
}

// addedLaunches is how much longer a run would take if each kernel's launches took as long as in the base.
func addedLaunches(base, next *Capture, timing string, baseRuns, nextRuns int) (ns float64) {
	for _, k := range base.kernels {
		ns -= k.totalNS(timing) / float64(baseRuns)
	}
	for name, k := range next.kernels {
		totalNS := k.totalNS(timing)
		if oldNS, timed := base.kernels[name].meanNS(timing); timed {
			totalNS = oldNS * float64(len(k.timed[timing]))
		}
		ns += totalNS / float64(nextRuns)
	}
	return ns
}

// addedTransfers is how much longer a run would take if its bytes moved as fast as in the base.
func addedTransfers(old, now sum) float64 {
	switch {
	case old.transferNS == 0:
		return float64(now.transferNS)
	case old.bytes == 0: // their sizes are not known
		return 0
	}
	return float64(old.transferNS) * change(old.bytes, now.bytes)
}

func (t *Total) noiseOf(old, now sum) float64 {
	worst := disturbance
	if t.onCPU {
		worst = sharedDisturbance
	}
	baseRuns, nextRuns := old.runs.sorted(), now.runs.sorted()
	noiseNS := float64(spread(baseRuns) + spread(nextRuns))
	if min(len(baseRuns), len(nextRuns)) < leastSamples {
		if t.onCPU {
			return worst
		}
		// A transfer's speed depends on the state of the host's memory.
		noiseNS = max(noiseNS, deviations*math.Sqrt(old.variance+now.variance)+disturbance*float64(old.transferNS))
	}
	return min(worst, max(runNoise, noiseNS/float64(t.BaseNS)))
}

func spread(sorted []int64) int64 { return sorted[len(sorted)-1] - sorted[0] }
