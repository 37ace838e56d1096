package trace

// MetaEntry is one fact about the whole capture.
type MetaEntry struct {
	Key   string `col:"key,key" doc:"Such as command, workflow, start_unix_ns, duration_ns, ending, dropped_events or empty_reason"`
	Value string `col:"value"`
}

// Keys of the meta table. The first five are in every capture, with a NULL value where unknown.
const (
	MetaWorkflow    = "workflow"
	MetaCommand     = "command" // quoted as a shell would need it
	MetaStartUnixNS = "start_unix_ns"
	MetaDropped     = "dropped_events"
	MetaEmptyReason = "empty_reason"
	MetaApplication = "application"  // the program's base name
	MetaDurationNS  = "duration_ns"  // from the start until recording ended
	MetaEnding      = "ending"       // a sentence on how the program or the recording ended
	MetaTrigger     = "trigger"      // a sentence on what was selected; absent for the whole run
	MetaWholeRun    = "whole_run"    // "1" when every call from the program's start to its end is present
	MetaKeepLastNS  = "keep_last_ns" // set when only the last moments were kept
	MetaDirectory   = "directory"
	MetaEnvironment = "environment" // only what the user set for the launch, quoted like the command
	MetaHost        = "host"
	MetaVersion     = "tracedeck_version"
	MetaImportedAs  = "imported_from" // the other tool's format
)

// Process is one process image.
type Process struct {
	ID       ID     `col:"id,gapless,key"`
	PID      int64  `col:"pid"`
	Name     string `col:"name"`
	Host     string `col:"host"`
	Rank     int64  `col:"rank"`
	ExitCode int64  `col:"exit_code" doc:"NULL if a signal ended it, or its end was not seen"`
	Signal   int64  `col:"signal"`
	Run      int64  `col:"run" doc:"Counts the runs of a repeated capture from 0"`
}

// Thread names a host thread.
type Thread struct {
	Process ID     `col:"process_id,ref=processes,key"`
	TID     int64  `col:"tid,key"`
	Name    string `col:"name"`
}

// Queue is a command queue or stream of a device.
type Queue struct {
	ID         ID     `col:"id,gapless,key"`
	Process    ID     `col:"process_id,ref=processes"`
	API        string `col:"api"`
	Device     string `col:"device"`
	Name       string `col:"name"`
	DeviceType string `col:"device_type" doc:"gpu, cpu or accelerator"`
	// DeviceID is the PCI address, as in "0000:3b:00.0", followed by
	// "/" and a UUID for one part of a divided card. A device with no address has its UUID, or else "#" and its place
	// in its driver's list.
	DeviceID string `col:"device_id" doc:"Tells the device from all others in its host: mostly its PCI address"`
	WaveSize int64  `col:"wave_size" doc:"How many work-items the device runs in step"`
}

// Code is a program as it was built. Dispatches refer to it by hash.
type Code struct {
	Hash     string `col:"hash,key"`
	Language string `col:"language" doc:"Such as opencl-c, spirv or binary"`
	Source   string `col:"source"`
	Options  string `col:"options"`
	Log      string `col:"build_log"`
	Binary   []byte `col:"binary"`
}

// KernelProperty is a fact that the driver gave about a compiled kernel.
type KernelProperty struct {
	Kernel   string `col:"kernel,key"`
	CodeHash string `col:"code_hash,key"`
	Device   string `col:"device,key"`
	Name     string `col:"name,key" doc:"Such as preferred_group_multiple, max_group_size, local_bytes or private_bytes"`
	Value    int64  `col:"value"`
}

// Notice tells the reader of something that the capture lacks or that limits it.
type Notice struct {
	Message string `col:"message,key"`
}

// The plain tables.
var (
	Meta             = NewTable[MetaEntry]("meta", "A fact about the capture")
	Processes        = NewTable[Process]("processes", "A process, until it ends or runs another program")
	Threads          = NewTable[Thread]("threads", "A named host thread")
	Queues           = NewTable[Queue]("queues", "A command queue or stream")
	Codes            = NewTable[Code]("code", "A program as it was built")
	KernelProperties = NewTable[KernelProperty]("kernel_properties", "What the driver said of a compiled kernel")
	Notices          = NewTable[Notice]("notices", "Something that the capture lacks or that limits it")
)
