package trace

// QueueEvent is a node in the tree of what a queue was given: a submit, a label, a pass or a command. Ids follow the
// order of execution, and a submit's are consecutive, parents first.
type QueueEvent struct {
	ID       ID    `col:"id,delta"`
	Process  ID    `col:"process_id,ref=processes"`
	Parent   ID    `col:"parent_id,ref=queue_events,delta"`
	Frame    int64 `col:"frame,delta"`
	Queue    ID    `col:"queue_id,ref=queues"`
	Kind     Str   `col:"kind" doc:"submit, label, pass, barrier, or the kind of a dispatch or a transfer"`
	Name     Str   `col:"name"`
	Command  Str   `col:"command" doc:"The function that recorded it"`
	Detail   Str   `col:"detail" doc:"Its size or the like"`
	Row      ID    `col:"row_id,ref=*,delta" doc:"Its id in dispatches, transfers, barriers or, if it holds others, markers"`
	Pipeline Str   `col:"pipeline_hash"`
	StartNS  int64 `col:"start_ns,moment,delta"`
	EndNS    int64 `col:"end_ns,moment,from=start_ns"`
	Progress Str   `col:"progress" doc:"finished, in_flight, not_begun or refused. NULL on a queue that could not be followed"`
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

// Pipeline is a set of shaders.
type Pipeline struct {
	Hash string `col:"hash,key" doc:"Covers its shaders and their specialization, not its fixed-function state"`
	Name string `col:"name,key"`
	Kind string `col:"kind" doc:"graphics, compute or ray tracing"`
}

// PipelineStage is one shader of a pipeline. Its SPIR-V is the binary of its Code.
type PipelineStage struct {
	Pipeline   string `col:"pipeline_hash,key"`
	Stage      string `col:"stage,key"`
	EntryPoint string `col:"entry_point,key"`
	CodeHash   string `col:"code_hash,key"`
	Constants  string `col:"constants" doc:"Each specialization constant's id and its bits as an unsigned number, as in 0=32 3=1"`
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
	QueueEvents    = NewEvents[QueueEvent]("queue_events", "A submit, a label, a pass or a command, in the order of execution")
	Pipelines      = NewTable[Pipeline]("pipelines", "A set of shaders")
	PipelineStages = NewTable[PipelineStage]("pipeline_stages", "One shader of a pipeline")
	PipelineFacts  = NewTable[PipelineFact]("pipeline_facts", "A figure or a listing that the driver gave for a compiled pipeline")
)
