package cuda

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// How a multiprocessor shares itself out. Each of its schedulers has a part of the registers, and a warp's must all
// come from one part.
const (
	warpThreads   = 32
	schedulers    = 4
	registersStep = 256 // for a warp
)

func roundUp(n, step int64) int64 { return (n + step - 1) / step * step }

// fit finds how many blocks a multiprocessor holds at once. Of limits that tie it names the first, since easing a
// later one alone would gain nothing.
func fit(needs *spool.Resources, row *trace.Resources) {
	warps := roundUp(int64(needs.Local[0])*int64(needs.Local[1])*int64(needs.Local[2]), warpThreads) / warpThreads
	unitWarps := int64(needs.UnitThreads) / warpThreads
	if warps <= 0 || unitWarps == 0 || needs.UnitGroups == 0 {
		return
	}
	row.GroupsPerUnit, row.LimitedBy = unitWarps/warps, trace.LimitThreads
	limit := func(blocks int64, by string) {
		if blocks < row.GroupsPerUnit {
			row.GroupsPerUnit, row.LimitedBy = blocks, by
		}
	}
	limit(int64(needs.UnitGroups), trace.LimitGroups)
	if registers := roundUp(int64(needs.Registers)*warpThreads, registersStep); registers > 0 {
		limit(int64(needs.UnitRegisters)/schedulers/registers*schedulers/warps, trace.LimitRegisters)
	}
	sharedStep := int64(128)
	if needs.Generation < 8 {
		sharedStep = 256
	}
	if bytes := roundUp(int64(needs.StaticBytes)+int64(needs.DynamicBytes)+int64(needs.ReservedBytes), sharedStep); bytes > 0 {
		limit(max(1, int64(needs.UnitBytes)/bytes), trace.LimitSharedMemory)
	}
	row.Occupancy = float64(row.GroupsPerUnit*warps) / float64(unitWarps)
	fitClusters(needs, row)
}

// fitClusters allows for a cluster's blocks having to start together on neighbouring multiprocessors. How those are
// grouped differs from card to card, so only the driver can say how many clusters fit.
func fitClusters(needs *spool.Resources, row *trace.Resources) {
	if needs.ClusterGroups == 0 {
		return
	}
	blocks, units := int64(needs.ClusterGroups)*int64(needs.MostClusters), int64(needs.Units)
	if blocks == 0 || units == 0 {
		blank := trace.KernelResources.Blank()
		row.GroupsPerUnit, row.Occupancy, row.LimitedBy = blank.GroupsPerUnit, blank.Occupancy, blank.LimitedBy
		return
	}
	if blocks < row.GroupsPerUnit*units {
		row.Occupancy *= float64(blocks) / float64(row.GroupsPerUnit*units)
		row.GroupsPerUnit, row.LimitedBy = roundUp(blocks, units)/units, trace.LimitClusters
	}
}
