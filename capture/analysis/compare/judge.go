package compare

// Launches of one run are not independent samples: they share the run's clock speed, memory layout and neighbours.
// Tested as if they were, two runs of one program differ "significantly" most of the time. So a sample here is the
// median of a whole run when there are enough runs, and otherwise of a batch of consecutive launches. And since
// disturbance only ever adds time, a change must also show in the fastest launches, which it touches least.

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	confidence   = 0.95
	leastSamples = 4 // with fewer on each side, no difference can be significant
	mostBatches  = 12
	// Without repeated runs, a change must exceed both of these, which two quiet runs of one program seldom do.
	runNoise   = 0.03
	runNoiseNS = 1000
	// A run that exceeds its side's median by this much was disturbed.
	disturbance = 0.2
)

func describe(base, next series) Row {
	nan := math.NaN()
	return Row{Base: base.side(), New: next.side(), Change: nan, Low: nan, High: nan, P: nan}
}

func judge(base, next series, timing string) Row {
	r := describe(base, next)
	r.Timing = timing
	switch {
	case base.launches == 0:
		r.Verdict = Added
	case next.launches == 0:
		r.Verdict = Removed
	case r.Base.MedianNS == 0:
		r.Verdict = Incomparable
		r.Note = "The base's launches are too short for the device's clock."
	case min(r.Base.Timed, r.New.Timed) < leastSamples:
		r.Change = change(r.Base.MedianNS, r.New.MedianNS)
		r.Verdict = TooFew
		r.Note = fmt.Sprintf("Each side needs %d timed launches to tell a change from noise. Record with --repeat 5.", leastSamples)
	default:
		r.Change = change(r.Base.MedianNS, r.New.MedianNS)
		r.ByRuns = min(r.Base.Runs, r.New.Runs) >= leastSamples
		r.test(base.sample(r.ByRuns), next.sample(r.ByRuns))
	}
	return r
}

func change[T int64 | float64](base, next T) float64 {
	if base == 0 {
		return math.NaN()
	}
	return float64(next)/float64(base) - 1
}

func (r *Row) test(base, next *benchmath.Sample) {
	baseLo, baseHi := interval(base, r.Base.MedianNS)
	nextLo, nextHi := interval(next, r.New.MedianNS)
	r.Low, r.High = change(baseHi, nextLo), change(baseLo, nextHi)
	result := benchmath.AssumeNothing.Compare(base, next)
	r.P = result.P
	significant := result.P < result.Alpha && (r.ByRuns || r.Low > 0 || r.High < 0)
	median := r.direction(r.Base.MedianNS, r.New.MedianNS)
	fastest := r.direction(r.Base.FastestNS, r.New.FastestNS)
	switch {
	case significant && median != Same && median == fastest:
		r.Verdict = median
	case significant && median != Same:
		r.Verdict = Noisy
		r.Note = fmt.Sprintf("The median moved but the fastest launches did not follow (%s), which is how other work on the machine shows.",
			units.Change(change(r.Base.FastestNS, r.New.FastestNS)))
	case r.High-r.Low > wideRange:
		r.Verdict = Noisy
		r.Note = "The times vary too much to show a change. Record more runs, on a quieter machine."
	default:
		r.Verdict = Same
	}
}

// wideRange is the width of a range that could hide a large change.
const wideRange = 0.5

func (r *Row) direction(baseNS, nextNS int64) Verdict {
	var noiseNS float64
	if !r.ByRuns {
		noiseNS = max(runNoiseNS, runNoise*float64(baseNS))
	}
	switch by := float64(nextNS - baseNS); {
	case by > noiseNS:
		return Slower
	case by < -noiseNS:
		return Faster
	}
	return Same
}

func (r *Row) regressed(limit float64) bool {
	return r.Verdict == Slower && r.Change > limit && float64(r.New.FastestNS) > (1+limit)*float64(r.Base.FastestNS)
}

// interval bounds the median. Four or five samples are too few for the full confidence, and get their whole range.
func interval(s *benchmath.Sample, medianNS int64) (lo, hi float64) {
	summary := benchmath.AssumeNothing.Summary(s, confidence)
	lo, hi = max(summary.Lo, s.Values[0]), min(summary.Hi, s.Values[len(s.Values)-1])
	return min(lo, float64(medianNS)), max(hi, float64(medianNS))
}

func (s series) side() Side {
	side := Side{
		Name: s.name, GlobalSize: s.global, LocalSize: s.local, Launches: s.launches, Timed: len(s.timed), Runs: len(s.runs()),
		MedianNS: trace.Null, FastestNS: trace.Null, TotalNS: trace.Null,
	}
	if sorted := sortedTimes(s.timed); len(sorted) > 0 {
		side.MedianNS = median(sorted)
		side.FastestNS = sorted[len(sorted)/100]
		side.TotalNS = 0
		for _, ns := range sorted {
			side.TotalNS += ns
		}
	}
	return side
}

func (s series) runs() [][]launch {
	var runs [][]launch
	start := 0
	for i := range s.timed {
		if i+1 == len(s.timed) || s.timed[i+1].run != s.timed[i].run {
			runs = append(runs, s.timed[start:i+1])
			start = i + 1
		}
	}
	return runs
}

func (s series) sample(byRuns bool) *benchmath.Sample {
	groups := s.runs()
	if !byRuns {
		n := len(s.timed)
		groups = make([][]launch, min(n, mostBatches))
		for i := range groups {
			groups[i] = s.timed[i*n/len(groups) : (i+1)*n/len(groups)]
		}
	}
	var medians []float64
	for _, group := range groups {
		medians = append(medians, float64(median(sortedTimes(group))))
	}
	if byRuns {
		medians = undisturbed(medians)
	}
	return benchmath.NewSample(medians, &benchmath.DefaultThresholds)
}

// undisturbed leaves out the few runs that lie far above the rest: one in five would hide any change. Such batches of a
// single run stay, since they are its only sign that the machine's speed varies.
func undisturbed(samples []float64) []float64 {
	slices.Sort(samples)
	n, limit := len(samples), (1+disturbance)*samples[len(samples)/2]
	for n > leastSamples && samples[n-1] > limit {
		n--
	}
	return samples[:n]
}

func sortedTimes(launches []launch) []int64 {
	times := make([]int64, len(launches))
	for i, l := range launches {
		times[i] = l.ns
	}
	slices.Sort(times)
	return times
}

func median(sorted []int64) int64 {
	lo, hi := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	return lo + (hi-lo)/2
}
