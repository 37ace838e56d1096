package cuda

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/trace"
)

func divideUp(n, by int64) int64 { return (n + by - 1) / by }

// fit finds how many blocks of a launch a multiprocessor holds at once.
func fit(needs *spool.Resources, row *trace.Resources) {
	unit := chip.Multiprocessor{
		Generation: needs.Generation, Warps: int64(needs.UnitThreads) / chip.WarpThreads, Blocks: int64(needs.UnitGroups),
		Registers: int64(needs.UnitRegisters), SharedBytes: int64(needs.UnitBytes), ReservedBytes: int64(needs.ReservedBytes),
	}
	block := chip.Needs{
		GroupSize: int64(needs.Local[0]) * int64(needs.Local[1]) * int64(needs.Local[2]),
		Registers: int64(needs.Registers), LocalBytes: int64(needs.StaticBytes) + int64(needs.DynamicBytes),
	}
	warps := divideUp(block.GroupSize, chip.WarpThreads)
	if warps <= 0 || unit.Warps == 0 || unit.Blocks == 0 {
		return
	}
	row.GroupsPerUnit, row.LimitedBy = unit.Fit(block)
	row.Occupancy = float64(row.GroupsPerUnit*warps) / float64(unit.Warps)
	fitClusters(needs, row)
}

// fitClusters allows for a cluster's blocks having to start together on neighbouring multiprocessors. How those are
// grouped differs from card to card, so only the driver can say how many clusters fit.
func fitClusters(needs *spool.Resources, row *trace.Resources) {
	if needs.ClusterGroups == 0 {
		return
	}
	blocks := int64(needs.ClusterGroups) * int64(needs.MostClusters)
	units := int64(needs.Units)
	if blocks == 0 || units == 0 {
		blank := trace.KernelResources.Blank()
		row.GroupsPerUnit = blank.GroupsPerUnit
		row.Occupancy = blank.Occupancy
		row.LimitedBy = blank.LimitedBy
		return
	}
	if blocks < row.GroupsPerUnit*units {
		row.Occupancy *= float64(blocks) / float64(row.GroupsPerUnit*units)
		row.GroupsPerUnit = divideUp(blocks, units)
		row.LimitedBy = trace.LimitClusters
	}
}
