package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	leastImbalance   = 1.2       // the slowest rank's time over the mean
	leastImbalanceNS = 1_000_000 // the slowest rank's time less the mean, in one run
)

// imbalance compares the time that the ranks of a job spent in dispatches other than collectives. It uses lengths alone,
// so it holds however well the ranks' clocks agree. A rank with no such dispatch is taken to have another job.
type imbalance struct {
	*scan
	ranks     groups[int64, rankLoad]
	byProcess groups[trace.ID, *rankLoad]
}

type rankLoad struct {
	cases
	rank   int64
	host   string
	byName groups[trace.Str, int64]
}

func watchImbalance(s *scan) watcher {
	r := &imbalance{scan: s}
	ranks := map[int64]bool{}
	for _, p := range s.processes {
		ranks[p.Rank] = true
	}
	delete(ranks, trace.Null)
	if len(ranks) < 2 {
		return watcher{findings: func() ([]Finding, error) { return nil, nil }}
	}
	return watcher{dispatches: r.dispatches, findings: r.findings}
}

func (r *imbalance) dispatches(rows []trace.Dispatch) {
	for i := range rows {
		d := &rows[i]
		ns := trace.Duration(d.StartNS, d.EndNS)
		if ns < 0 || !measured(d) || r.collective(d.Name) {
			continue
		}
		load := r.byProcess.at(d.Process)
		if *load == nil {
			p := r.process(d.Process)
			*load = r.ranks.at(p.Rank)
			(*load).rank, (*load).host = p.Rank, p.Host
		}
		(*load).add(link{Kernels, d.ID, d.Name, d.StartNS, d.EndNS, 0}, ns)
		*(*load).byName.at(d.Name) += ns
	}
}

func (l *rankLoad) title() string {
	if l.host == "" {
		return fmt.Sprint(l.rank)
	}
	return fmt.Sprintf("%d on %s", l.rank, units.Shorten(l.host, nameWidth))
}

// lacksTimes reports whether a rank would seem faster than it was.
func (r *imbalance) lacksTimes() bool {
	const negligible = 0.01
	for process, c := range r.dispatchCounts.values {
		if r.process(process).Rank != trace.Null && float64(c.untimed) > negligible*float64(c.all) {
			return true
		}
	}
	return false
}

func (r *imbalance) findings() ([]Finding, error) {
	if !r.complete() || r.lacksTimes() {
		r.skip("The ranks were not compared, since some of their dispatches are missing or have no times.")
		return nil, nil
	}
	var loads []*rankLoad
	var totalNS int64
	byName := map[trace.Str]int64{}
	for _, rank := range r.ranks.keys {
		if load := r.ranks.values[rank]; rank != trace.Null {
			loads = append(loads, load)
			totalNS += load.costNS
			for name, ns := range load.byName.values {
				byName[name] += *ns
			}
		}
	}
	if len(loads) < 2 {
		return nil, nil
	}
	slices.SortFunc(loads, func(a, b *rankLoad) int { return cmp.Or(cmp.Compare(b.costNS, a.costNS), cmp.Compare(a.rank, b.rank)) })
	ranks := int64(len(loads))
	slowest := loads[0]
	fastest := loads[ranks-1]
	meanNS := totalNS / ranks
	if float64(slowest.costNS) < leastImbalance*float64(meanNS) || slowest.costNS-meanNS < leastImbalanceNS*r.runs {
		return nil, nil
	}
	excessNS := func(name trace.Str) int64 { return *slowest.byName.values[name] - byName[name]/ranks }
	cause := slices.MaxFunc(slowest.byName.keys, func(a, b trace.Str) int { return cmp.Compare(excessNS(a), excessNS(b)) })
	f := r.finding(trace.SeverityWarning, &slowest.cases)
	f.Count, f.StakeNS = 1, slowest.costNS-meanNS
	f.Message = fmt.Sprintf("Rank %d spent %.1f times as long in dispatches as the mean of %d ranks.",
		slowest.rank, float64(slowest.costNS)/float64(meanNS), ranks)
	f.Evidence = fmt.Sprintf("Rank %s took %s for %s, and the fastest, rank %s, took %s for %s. The mean is %s. "+
		"The largest part of the excess, %s, is in %s.",
		slowest.title(), units.Duration(slowest.costNS), units.Counted(slowest.count, "dispatch", "dispatches"),
		fastest.title(), units.Duration(fastest.costNS), units.Count(fastest.count), units.Duration(meanNS),
		units.Duration(excessNS(cause)), r.name(cause))
	if slices.ContainsFunc(r.Kernels, func(k Stat) bool { return isCollective(k.Name) }) {
		f.Evidence += " Collectives are left out, since ranks wait in them."
	}
	f.Remedy = "The other ranks wait for this one wherever they synchronise. Divide the work by its cost, not by its size. " +
		"If the work is equal already, see whether this rank shares its device or has a slower one."
	return []Finding{f}, nil
}
