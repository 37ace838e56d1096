package trace

// QueueEvent is a node in the tree of what a queue was given: a submit, a label, a pass or a command. Ids follow the
// order of execution, and a submit's are consecutive, parents first.
type QueueEvent struct {
	ID      ID    `col:"id,delta"`
	Process ID    `col:"process_id"`
	Parent  ID    `col:"parent_id,delta"`
	Frame   int64 `col:"frame,delta"`
	Queue   ID    `col:"queue_id"`
	// Kind is one of the Event constants, or the kind of a dispatch or transfer.
	Kind Str `col:"kind"`
	Name Str `col:"name"`
	// Command is the function that recorded it, and Detail its size or the like.
	Command Str `col:"command"`
	Detail  Str `col:"detail"`
	// Row is the same event in dispatches, transfers, barriers or, for one that holds others, markers.
	Row      ID    `col:"row_id,delta"`
	Pipeline Str   `col:"pipeline_hash"`
	StartNS  int64 `col:"start_ns,delta"`
	EndNS    int64 `col:"end_ns,from=start_ns"`
	// Progress is one of the Progress constants, or NULL on a queue that could not be followed.
	Progress Str `col:"progress"`
}

// The kinds of QueueEvent that are neither dispatches nor transfers.
const (
	EventSubmit  = "submit"
	EventLabel   = "label"
	EventPass    = "pass"
	EventBarrier = "barrier"
)

// How far a QueueEvent had come when it was last seen.
const (
	ProgressFinished = "finished"
	ProgressInFlight = "in_flight"
	ProgressNotBegun = "not_begun"
	ProgressRefused  = "refused"
)

// Pipeline is a set of shaders. Its hash covers their code, entry points and specialization, not fixed-function state.
type Pipeline struct {
	Hash string `col:"hash,key"`
	Name string `col:"name,key"`
	Kind string `col:"kind"` // "graphics", "compute" or "ray tracing"
}

// PipelineStage is one shader of a pipeline. Its SPIR-V is the binary of its Code.
type PipelineStage struct {
	Pipeline   string `col:"pipeline_hash,key"`
	Stage      string `col:"stage,key"`
	EntryPoint string `col:"entry_point,key"`
	CodeHash   string `col:"code_hash,key"`
	// Constants are the specialization constants that the program set, as in "0=32 3=1": each one's id, and its
	// bits as an unsigned number.
	Constants string `col:"constants"`
}

// PipelineFact is what a driver says of a compiled part of a pipeline: a figure, or a listing such as its ISA.
type PipelineFact struct {
	Pipeline    string  `col:"pipeline_hash,key"`
	Device      string  `col:"device,key"`
	Executable  string  `col:"executable,key"`
	Name        string  `col:"name,key"`
	Value       float64 `col:"value"`
	Listing     string  `col:"listing"`
	Description string  `col:"description"`
}

// The tables of APIs that have command buffers and pipelines.
var (
	QueueEvents    = NewEvents[QueueEvent]("queue_events")
	Pipelines      = NewTable[Pipeline]("pipelines")
	PipelineStages = NewTable[PipelineStage]("pipeline_stages")
	PipelineFacts  = NewTable[PipelineFact]("pipeline_facts")
)
