package chip

import "tracedeck/capture/trace"

// WarpThreads is the size of a wave on every chip of NVIDIA's.
const WarpThreads = 32

// How a multiprocessor shares itself out. Each of its schedulers has a part of the registers, and a warp's must all
// come from one part.
const (
	schedulers    = 4
	registersStep = 256 // for a warp
)

// Multiprocessor is a unit of an NVIDIA chip, from the table of chips or as a driver describes it.
type Multiprocessor struct {
	// Generation is the major compute capability.
	Generation                            uint32
	Warps, Blocks, Registers, SharedBytes int64
	// ReservedBytes is the shared memory that CUDA keeps for itself in each block.
	ReservedBytes int64
}

func roundUp(n, step int64) int64 { return divideUp(n, step) * step }

// Fit returns how many blocks the multiprocessor holds at once, and the limit that decides that, such as
// trace.LimitRegisters. Of limits that tie it names the first, since easing a later one alone would gain nothing.
// The size of the group must be positive.
func (m Multiprocessor) Fit(n Needs) (blocks int64, limitedBy string) {
	warps := divideUp(n.GroupSize, WarpThreads)
	blocks, limitedBy = m.Warps/warps, trace.LimitThreads
	limit := func(most int64, by string) {
		if most < blocks {
			blocks, limitedBy = most, by
		}
	}
	limit(m.Blocks, trace.LimitGroups)
	if registers := roundUp(n.Registers*WarpThreads, registersStep); registers > 0 {
		limit(m.Registers/schedulers/registers*schedulers/warps, trace.LimitRegisters)
	}
	sharedStep := int64(128)
	if m.Generation < 8 {
		sharedStep = 256
	}
	if bytes := roundUp(n.LocalBytes+m.ReservedBytes, sharedStep); bytes > 0 {
		limit(max(1, m.SharedBytes/bytes), trace.LimitSharedMemory)
	}
	return blocks, limitedBy
}

var limitNames = map[string]string{
	trace.LimitThreads: GroupSize, trace.LimitGroups: GroupCount, trace.LimitRegisters: Registers, trace.LimitSharedMemory: LocalMemory,
}

func (c *Chip) fitNVIDIA(n Needs) Occupancy {
	unit := Multiprocessor{
		Generation: c.generation, Warps: c.unitWaves, Blocks: c.unitGroups, Registers: 64 * kib,
		SharedBytes: c.unitBytes, ReservedBytes: c.reservedBytes(),
	}
	blocks, limitedBy := unit.Fit(n)
	return Occupancy{Groups: blocks, MostWaves: c.unitWaves, LimitedBy: limitNames[limitedBy], WavesPerSIMD: trace.Null}
}
