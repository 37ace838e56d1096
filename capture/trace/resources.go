package trace

// Resources is what a kernel needs when it is launched with one group size and one amount of shared memory, and how
// well that lets it fill a compute unit. Dispatches refer to it by id.
type Resources struct {
	ID                 ID      `col:"id,key"`
	Kernel             string  `col:"kernel"`
	Device             string  `col:"device"`
	LocalSize          string  `col:"local_size"`
	Registers          int64   `col:"registers" doc:"Of one work-item, like private_bytes. The shared bytes are those of one group"`
	PrivateBytes       int64   `col:"private_bytes"`
	StaticSharedBytes  int64   `col:"static_shared_bytes"`
	DynamicSharedBytes int64   `col:"dynamic_shared_bytes"`
	GroupsPerUnit      int64   `col:"groups_per_unit" doc:"How many groups fit on a compute unit at once"`
	Occupancy          float64 `col:"occupancy" doc:"The share of a compute unit's threads that they take, from 0 to 1. It is theoretical"`
	LimitedBy          string  `col:"limited_by" doc:"threads, groups, registers, shared memory or clusters"`
}

// What a compute unit runs out of first.
const (
	LimitThreads      = "threads"
	LimitGroups       = "groups"
	LimitRegisters    = "registers"
	LimitSharedMemory = "shared memory"
	LimitClusters     = "clusters"
)

// KernelResources is the table of Resources.
var KernelResources = NewTable[Resources]("kernel_resources", "One way that a kernel was launched, and how well it fills a compute unit")

// The portable names of the counters that say what binds a kernel, each a percentage of the device's peak.
const (
	CounterComputeBusy = "compute_busy"
	CounterMemoryBusy  = "memory_busy"
)
