package analysis

import (
	"fmt"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	busyPercent  = 60 // below this, a part of the device is not what a kernel waits for
	boundKernels = 5
	kernelChars  = 60
)

// watchBounds says what holds back each of the costliest kernels that have the counters for it.
func watchBounds(s *scan) watcher {
	return watcher{findings: func() (found []Finding, err error) {
		_, kernels, err := Counters(s.t)
		for _, k := range kernels {
			compute, hasCompute := k.Means[trace.CounterComputeBusy]
			memory, hasMemory := k.Means[trace.CounterMemoryBusy]
			if !hasCompute || !hasMemory || isCollective(k.Name) || len(found) == boundKernels {
				continue
			}
			bound := "latency"
			remedy := "Give the device more to do at once: more blocks, a higher occupancy, or more independent loads in each thread."
			if memory >= max(compute, busyPercent) {
				bound = "memory"
				remedy = "Move fewer bytes: coalesce the accesses, reuse data through shared memory, fuse kernels, or use narrower types."
			} else if compute >= busyPercent {
				bound = "compute"
				remedy = "Execute fewer or cheaper instructions: lower the precision, use tensor cores, or remove divergent branches."
			}
			f := s.finding(trace.SeverityInfo, &k.cases)
			f.Message = fmt.Sprintf("%s is bound by %s.", units.Shorten(k.Name, kernelChars), bound)
			f.Remedy = remedy
			f.Evidence = fmt.Sprintf("It keeps the compute units %s busy and the memory system %s.",
				units.Percent(compute/100), units.Percent(memory/100))
			if k.Dispatches > 1 {
				f.Evidence += " Those are means over " + units.Count(k.Dispatches) + " dispatches."
			}
			f.StakeNS = trace.Null
			found = append(found, f)
		}
		return found, err
	}}
}
