package trace

// Keys of the meta table in a capture with CPU samples.
const (
	MetaCPUEvent     = "cpu_event"          // the event that the functions table counts
	MetaCPUFrequency = "cpu_frequency"      // samples asked for in a second of a busy thread
	MetaCPUKernel    = "cpu_kernel"         // "1" when time in the kernel was sampled, "0" when it was not permitted
	MetaCPUSymbols   = "cpu_symbol_folders" // joined like PATH
	MetaCPUSamples   = "cpu_samples"
	MetaCPUTruncated = "cpu_truncated_stacks"
	MetaCPULost      = "cpu_lost_records"
)

// UnitNanoseconds is the unit of a CPUEvent whose weights are times.
const UnitNanoseconds = "nanoseconds"

// Modules that are no files. A stack that lacks its outer frames starts in ModuleTruncated, and one that was taken
// while the kernel ran ends in ModuleKernel.
const (
	ModuleTruncated = "[truncated]"
	ModuleKernel    = "[kernel]"
	ModuleUnknown   = "[unknown]"
)

// Function sums the samples of one function for the capture's first event. An inlined function has the samples of
// its own code. The folded columns count instead as a symbol table does: for the function that it was inlined into.
type Function struct {
	Name          string `col:"name"`
	Module        string `col:"module"`
	SelfSamples   int64  `col:"self_samples"`
	TotalSamples  int64  `col:"total_samples"`
	SelfWeight    int64  `col:"self_weight"`
	TotalWeight   int64  `col:"total_weight"`
	FoldedSamples int64  `col:"folded_samples"`
	FoldedWeight  int64  `col:"folded_weight"`
}

// CPUEvent is something that was sampled. Unit is that of its samples' weights.
type CPUEvent struct {
	ID   ID     `col:"id,key"`
	Name string `col:"name"`
	Unit string `col:"unit"`
}

// CPUSample is a thread's stack at one moment. Weight is how much of the event it stands for. An imported row may
// sum several Samples and have no time.
type CPUSample struct {
	Process ID    `col:"process_id"`
	TID     int64 `col:"tid,delta"`
	TimeNS  int64 `col:"time_ns,delta"`
	CPU     int64 `col:"cpu"`
	Event   ID    `col:"event_id"`
	Stack   ID    `col:"stack_id"`
	Samples int64 `col:"samples"`
	Weight  int64 `col:"weight"`
}

// CPUStack is the stack of its parent and one call more. Ids have no gaps, and a parent's is the lower.
// Equal stacks mostly share a row, but need not.
type CPUStack struct {
	ID       ID `col:"id,delta"`
	Parent   ID `col:"parent_id,from=id"`
	Location ID `col:"location_id"`
}

// CPULocation is an address as its module was linked. That of a caller lies within the call instruction. Ids have
// no gaps.
type CPULocation struct {
	ID      ID    `col:"id,delta"`
	Module  ID    `col:"module_id"`
	Address int64 `col:"address"`
}

// CPUFrame is a function and line that a location belongs to. Depth 0 is the function that was compiled, and each
// greater depth is inlined into the one before. A location without frames is known by module and address alone.
type CPUFrame struct {
	Location ID    `col:"location_id,delta"`
	Depth    int64 `col:"depth"`
	Function Str   `col:"function"`
	File     Str   `col:"file"`
	Line     int64 `col:"line"`
}

// CPUModule is a program or library. System is 1 for those that came with the operating system.
type CPUModule struct {
	ID      ID     `col:"id,key"`
	Name    string `col:"name"`
	Path    string `col:"path"`
	BuildID string `col:"build_id"`
	System  int64  `col:"system"`
}

// CPURun is the time that a thread spent on a processor between two context switches.
type CPURun struct {
	Process ID    `col:"process_id"`
	TID     int64 `col:"tid,delta"`
	CPU     int64 `col:"cpu"`
	StartNS int64 `col:"start_ns,delta"`
	EndNS   int64 `col:"end_ns,from=start_ns"`
	EndedBy Str   `col:"ended_by"`
}

// Why a run ended.
const (
	RunBlocked   = "blocked"   // the thread waited for something
	RunPreempted = "preempted" // it could have gone on
	RunExited    = "exited"
	RunCutOff    = "cut_off" // recording paused, ended or lost records
)

// CPULoss marks where the kernel had no room for samples and context switches.
type CPULoss struct {
	TimeNS  int64 `col:"time_ns,delta"`
	CPU     int64 `col:"cpu"`
	Records int64 `col:"records"`
}

// CPUCode is the x86-64 code of a hot function, as one Zstandard frame.
type CPUCode struct {
	Module  ID     `col:"module_id"`
	Address int64  `col:"address"`
	Size    int64  `col:"size"`
	Packed  []byte `col:"packed"`
}

// CPULine gives the source line of stored code from an address up to the next row's.
type CPULine struct {
	Module  ID    `col:"module_id"`
	Address int64 `col:"address,delta"`
	File    Str   `col:"file"`
	Line    int64 `col:"line,delta"`
}

// CPULabel names an address that stored code calls.
type CPULabel struct {
	Module  ID    `col:"module_id"`
	Address int64 `col:"address,delta"`
	Name    Str   `col:"name"`
}

// The tables of CPU sampling.
var (
	Functions    = NewTable[Function]("functions")
	CPUEvents    = NewTable[CPUEvent]("cpu_events")
	CPUModules   = NewTable[CPUModule]("cpu_modules")
	CPUCodes     = NewPrivateTable[CPUCode]("cpu_code")
	CPUSamples   = NewEvents[CPUSample]("cpu_samples")
	CPUStacks    = NewEvents[CPUStack]("cpu_stacks")
	CPULocations = NewEvents[CPULocation]("cpu_locations")
	CPUFrames    = NewEvents[CPUFrame]("cpu_frames")
	CPURuns      = NewEvents[CPURun]("cpu_runs")
	CPULosses    = NewEvents[CPULoss]("cpu_losses")
	CPULines     = NewEvents[CPULine]("cpu_lines")
	CPULabels    = NewEvents[CPULabel]("cpu_labels")
)
