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
	FoldedSamples int64  `col:"folded_samples" doc:"Its own samples with those of all that was inlined into it"`
	FoldedWeight  int64  `col:"folded_weight"`
}

// CPUEvent is something that was sampled.
type CPUEvent struct {
	ID   ID     `col:"id,gapless,key"`
	Name string `col:"name"`
	Unit string `col:"unit" doc:"That of its samples' weights"`
}

// CPUSample is a thread's stack at one moment. An imported row may have no time.
type CPUSample struct {
	Process ID    `col:"process_id,ref=processes"`
	TID     int64 `col:"tid,delta"`
	TimeNS  int64 `col:"time_ns,moment,delta"`
	CPU     int64 `col:"cpu"`
	Event   ID    `col:"event_id,ref=cpu_events"`
	Stack   ID    `col:"stack_id,ref=cpu_stacks"`
	Samples int64 `col:"samples" doc:"1, except where an imported row sums several"`
	Weight  int64 `col:"weight" doc:"How much of the event it stands for"`
}

// CPUStack is the stack of its parent and one call more. Ids have no gaps, and a parent's is the lower.
// Equal stacks mostly share a row, but need not.
type CPUStack struct {
	ID       ID `col:"id,gapless,delta"`
	Parent   ID `col:"parent_id,ref=cpu_stacks,from=id"`
	Location ID `col:"location_id,ref=cpu_locations"`
}

// CPULocation is an address as its module was linked. That of a caller lies within the call instruction. Ids have
// no gaps.
type CPULocation struct {
	ID      ID    `col:"id,gapless,delta"`
	Module  ID    `col:"module_id,ref=cpu_modules"`
	Address int64 `col:"address"`
}

// CPUFrame is a function and line that a location belongs to.
// A location without frames is known by module and address alone.
type CPUFrame struct {
	Location ID    `col:"location_id,ref=cpu_locations,delta"`
	Depth    int64 `col:"depth" doc:"0 is the compiled function. Each next one is inlined into the one before"`
	Function Str   `col:"function"`
	File     Str   `col:"file"`
	Line     int64 `col:"line"`
}

// CPUModule is a program or library.
type CPUModule struct {
	ID      ID     `col:"id,gapless,key"`
	Name    string `col:"name"`
	Path    string `col:"path" doc:"For generated code, named [jit], its perf map"`
	BuildID string `col:"build_id"`
	System  int64  `col:"system" doc:"1 if it came with the operating system"`
}

// CPURun is the time that a thread spent on a processor between two context switches.
type CPURun struct {
	Process ID    `col:"process_id,ref=processes"`
	TID     int64 `col:"tid,delta"`
	CPU     int64 `col:"cpu"`
	StartNS int64 `col:"start_ns,moment,delta"`
	EndNS   int64 `col:"end_ns,moment,from=start_ns"`
	EndedBy Str   `col:"ended_by" doc:"blocked, preempted, exited or cut_off"`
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
	TimeNS  int64 `col:"time_ns,moment,delta"`
	CPU     int64 `col:"cpu"`
	Records int64 `col:"records"`
}

// CPUCode is the x86-64 code of a hot function, as one Zstandard frame.
type CPUCode struct {
	Module  ID     `col:"module_id,ref=cpu_modules"`
	Address int64  `col:"address"`
	Size    int64  `col:"size"`
	Packed  []byte `col:"packed"`
}

// PutCPUCode stores the code of a function.
func (w *Writer) PutCPUCode(module ID, address uint64, code []byte) {
	CPUCodes.Put(w, CPUCode{module, int64(address), int64(len(code)), compressor().EncodeAll(code, nil)})
}

// CPULine gives the source line of stored code from an address up to the next row's.
type CPULine struct {
	Module  ID    `col:"module_id,ref=cpu_modules"`
	Address int64 `col:"address,delta"`
	File    Str   `col:"file"`
	Line    int64 `col:"line,delta"`
}

// CPULabel names an address that stored code calls.
type CPULabel struct {
	Module  ID    `col:"module_id,ref=cpu_modules"`
	Address int64 `col:"address,delta"`
	Name    Str   `col:"name"`
}

// The tables of CPU sampling.
var (
	Functions    = NewTable[Function]("functions", "The CPU samples of a function")
	CPUEvents    = NewTable[CPUEvent]("cpu_events", "An event that was sampled")
	CPUModules   = NewTable[CPUModule]("cpu_modules", "A program or library")
	CPUCodes     = NewPrivateTable[CPUCode]("cpu_code")
	CPUSamples   = NewEvents[CPUSample]("cpu_samples", "A thread's call stack at one moment")
	CPUStacks    = NewEvents[CPUStack]("cpu_stacks", "Its parent's stack and one more call")
	CPULocations = NewEvents[CPULocation]("cpu_locations", "An address, as its module was linked")
	CPUFrames    = NewEvents[CPUFrame]("cpu_frames", "A location's compiled function, or one inlined into it")
	CPURuns      = NewEvents[CPURun]("cpu_runs", "A thread's stay on a processor")
	CPULosses    = NewEvents[CPULoss]("cpu_losses", "A gap in the CPU samples and context switches")
	CPULines     = NewEvents[CPULine]("cpu_lines", "The source line of stored machine code, from its address to the next row's")
	CPULabels    = NewEvents[CPULabel]("cpu_labels", "The name of an address that stored machine code calls")
)
