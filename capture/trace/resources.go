package trace

// Resources is what a kernel needs when it is launched with one group size and one amount of shared memory, and how
// well that lets it fill a compute unit. Dispatches refer to it by id.
type Resources struct {
	ID        ID     `col:"id,key"`
	Kernel    string `col:"kernel"`
	Device    string `col:"device"`
	LocalSize string `col:"local_size"`
	// Registers and PrivateBytes are those of one work-item, the shared bytes those of one group.
	Registers          int64 `col:"registers"`
	PrivateBytes       int64 `col:"private_bytes"`
	StaticSharedBytes  int64 `col:"static_shared_bytes"`
	DynamicSharedBytes int64 `col:"dynamic_shared_bytes"`
	// GroupsPerUnit is how many groups fit on a compute unit at once. Occupancy is the share of its threads, from 0
	// to 1, that they take: a theoretical figure, not a measured one. LimitedBy is one of the limits below.
	GroupsPerUnit int64   `col:"groups_per_unit"`
	Occupancy     float64 `col:"occupancy"`
	LimitedBy     string  `col:"limited_by"`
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
var KernelResources = NewTable[Resources]("kernel_resources")

// The portable names of the counters that say what binds a kernel, each a percentage of the device's peak.
const (
	CounterComputeBusy = "compute_busy"
	CounterMemoryBusy  = "memory_busy"
)
