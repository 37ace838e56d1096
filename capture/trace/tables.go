package trace

// MetaEntry is one fact about the whole capture.
type MetaEntry struct {
	Key   string `col:"key,key"`
	Value string `col:"value"`
}

// Keys of the meta table. The first five are in every capture, with a NULL value where unknown.
const (
	MetaWorkflow    = "workflow"
	MetaCommand     = "command" // quoted as a shell would need it
	MetaStartUnixNS = "start_unix_ns"
	MetaDropped     = "dropped_events"
	MetaEmptyReason = "empty_reason"
	MetaApplication = "application" // the program's base name
	MetaDurationNS  = "duration_ns" // from the start until recording ended
	MetaEnding      = "ending"      // a sentence on how the program or the recording ended
	MetaTrigger     = "trigger"     // a sentence on what was selected; absent for the whole run
	MetaWholeRun    = "whole_run"   // "1" when every call from the program's start to its end is present
	MetaDirectory   = "directory"
	MetaEnvironment = "environment" // only what the user set for the launch, quoted like the command
	MetaHost        = "host"
	MetaVersion     = "tracedeck_version"
	MetaImportedAs  = "imported_from" // the other tool's format
)

// Process is one process image. ExitCode and Signal are Null when its end was not seen.
type Process struct {
	ID       ID     `col:"id,key"`
	PID      int64  `col:"pid"`
	Name     string `col:"name"`
	Host     string `col:"host"`
	Rank     int64  `col:"rank"`
	ExitCode int64  `col:"exit_code"`
	Signal   int64  `col:"signal"`
	// Run tells the runs of a repeated capture apart, from 0.
	Run int64 `col:"run"`
}

// Thread names a host thread.
type Thread struct {
	Process ID     `col:"process_id,key"`
	TID     int64  `col:"tid,key"`
	Name    string `col:"name"`
}

// Queue is a command queue or stream of a device.
type Queue struct {
	ID      ID     `col:"id,key"`
	Process ID     `col:"process_id"`
	API     string `col:"api"`
	Device  string `col:"device"`
	Name    string `col:"name"`
	// DeviceType is "gpu", "cpu" or "accelerator".
	DeviceType string `col:"device_type"`
	// DeviceID tells the device from all others in its host. It is the PCI address, as in "0000:3b:00.0", followed by
	// "/" and a UUID for one part of a divided card. A device with no address has its UUID, or else "#" and its place
	// in its driver's list.
	DeviceID string `col:"device_id"`
	// WaveSize is how many work-items the device runs in step, or Null.
	WaveSize int64 `col:"wave_size"`
}

// Code is a program as it was built. Dispatches refer to it by hash.
type Code struct {
	Hash     string `col:"hash,key"`
	Language string `col:"language"` // "opencl-c", "spirv" or "binary"
	Source   string `col:"source"`
	Options  string `col:"options"`
	Log      string `col:"build_log"`
	Binary   []byte `col:"binary"`
}

// KernelProperty is a fact that the driver gave about a compiled kernel, such as "preferred_group_multiple",
// "max_group_size", "local_bytes" or "private_bytes".
type KernelProperty struct {
	Kernel   string `col:"kernel,key"`
	CodeHash string `col:"code_hash,key"`
	Device   string `col:"device,key"`
	Name     string `col:"name,key"`
	Value    int64  `col:"value"`
}

// Notice tells the reader of something that the capture lacks or that limits it.
type Notice struct {
	Message string `col:"message,key"`
}

// The plain tables.
var (
	Meta             = NewTable[MetaEntry]("meta")
	Processes        = NewTable[Process]("processes")
	Threads          = NewTable[Thread]("threads")
	Queues           = NewTable[Queue]("queues")
	Codes            = NewTable[Code]("code")
	KernelProperties = NewTable[KernelProperty]("kernel_properties")
	Notices          = NewTable[Notice]("notices")
)
