// Package trace is the API-neutral model of a capture and the .tdk file that stores it. Small tables are plain
// SQLite tables; events are compressed column blocks, which Query offers as tables too. Both kinds are declared as
// tagged structs, and a table or column that a file lacks reads as empty or NULL, so adding one needs no migration.
// schema.go explains the tags, and list.go lists the tables.
package trace

import (
	"math"
	"strconv"
)

// ID numbers a row within its table, from 1. Zero is NULL.
type ID int64

// Null stands in an int64 field for a value that was not measured. A float64 field uses NaN.
// A table's Blank method gives a row with every field NULL.
const Null int64 = math.MinInt64

// Duration is end minus start, or Null when either is unknown.
func Duration(startNS, endNS int64) int64 {
	if startNS == Null || endNS == Null {
		return Null
	}
	return endNS - startNS
}

// Size spells a launch size the way the global_size and local_size columns do.
func Size(x, y, z uint64) string {
	return strconv.FormatUint(x, 10) + "x" + strconv.FormatUint(y, 10) + "x" + strconv.FormatUint(z, 10)
}

// Call is one API call on a host thread.
type Call struct {
	ID      ID    `col:"id,delta"`
	Process ID    `col:"process_id,ref=processes"`
	TID     int64 `col:"tid,delta"`
	API     Str   `col:"api"`
	Name    Str   `col:"name"`
	// ArgFormat is a template for the values given to Writer.AddCall. See Args.
	ArgFormat  Str   `col:"args"`
	StartNS    int64 `col:"start_ns,moment,delta"`
	EndNS      int64 `col:"end_ns,moment,from=start_ns" doc:"NULL if it never returned"`
	Result     int64 `col:"result"`
	ResultName Str   `col:"result_name"`
}

// Dispatch is one run of a kernel, draw or the like on a device.
type Dispatch struct {
	ID         ID    `col:"id,delta"`
	Process    ID    `col:"process_id,ref=processes"`
	Index      int64 `col:"idx,delta" doc:"Counts its process's dispatches from 0"`
	API        Str   `col:"api"`
	Queue      ID    `col:"queue_id,ref=queues"`
	Kind       Str   `col:"kind" doc:"kernel, draw, trace_rays or as_build; or a copy or fill that the driver ran as a kernel"`
	Name       Str   `col:"name"`
	Call       ID    `col:"call_id,ref=calls,delta"`
	QueuedNS   int64 `col:"queued_ns,moment,delta"`
	SubmitNS   int64 `col:"submit_ns,moment,from=queued_ns"`
	StartNS    int64 `col:"start_ns,moment,from=submit_ns"`
	EndNS      int64 `col:"end_ns,moment,from=start_ns"`
	Status     Str   `col:"status" doc:"done, unfinished or failed"`
	Timing     Str   `col:"timing" doc:"measured, replayed or simulated"`
	GlobalSize Str   `col:"global_size" doc:"In work-items, as in 1024x1x1"`
	LocalSize  Str   `col:"local_size"`
	CodeHash   Str   `col:"code_hash" doc:"The hash of its row in code"`
	Resources  ID    `col:"resources_id,ref=kernel_resources"`
}

// Transfer is one movement of data. One that is part of a call and has no device time has no queue and no times.
type Transfer struct {
	ID       ID    `col:"id,delta"`
	Process  ID    `col:"process_id,ref=processes"`
	API      Str   `col:"api"`
	Queue    ID    `col:"queue_id,ref=queues"`
	Kind     Str   `col:"kind" doc:"upload, download, copy, fill or map"`
	Bytes    int64 `col:"bytes"`
	Call     ID    `col:"call_id,ref=calls,delta"`
	StartNS  int64 `col:"start_ns,moment,from=submit_ns"`
	EndNS    int64 `col:"end_ns,moment,from=start_ns"`
	Status   Str   `col:"status"`
	Name     Str   `col:"name"`
	QueuedNS int64 `col:"queued_ns,moment,delta"`
	SubmitNS int64 `col:"submit_ns,moment,from=queued_ns"`
}

// Range is a marker or a barrier: a named span on a queue or, when it has none, on a host thread.
type Range struct {
	ID       ID    `col:"id,delta"`
	Process  ID    `col:"process_id,ref=processes"`
	TID      int64 `col:"tid,delta"`
	Queue    ID    `col:"queue_id,ref=queues"`
	Name     Str   `col:"name"`
	StartNS  int64 `col:"start_ns,moment,from=submit_ns"`
	EndNS    int64 `col:"end_ns,moment,from=start_ns"`
	Call     ID    `col:"call_id,ref=calls,delta"`
	QueuedNS int64 `col:"queued_ns,moment,delta"`
	SubmitNS int64 `col:"submit_ns,moment,from=queued_ns"`
	Status   Str   `col:"status"`
}

// Frame is the time from one present to the next.
type Frame struct {
	Process ID    `col:"process_id,ref=processes"`
	Index   int64 `col:"idx,delta"`
	StartNS int64 `col:"start_ns,moment,delta"`
	EndNS   int64 `col:"end_ns,moment,from=start_ns"`
}

// Counter is one named measurement of a dispatch.
type Counter struct {
	Dispatch ID      `col:"dispatch_id,ref=dispatches,delta"`
	Name     Str     `col:"name"`
	Value    float64 `col:"value"`
}

// Sensor is one reading of a value that varies over time.
type Sensor struct {
	Host     Str     `col:"host"`
	Device   Str     `col:"device"`
	Name     Str     `col:"name"`
	Unit     Str     `col:"unit"`
	TimeNS   int64   `col:"time_ns,moment,delta"`
	Value    float64 `col:"value" doc:"NULL starts a gap"`
	DeviceID Str     `col:"device_id" doc:"A GPU's PCI address. The parts of a divided card share its sensors"`
}

// The event tables. Times count from the capture's MetaStartUnixNS.
var (
	Calls      = NewEvents[Call]("calls", "An API call")
	Dispatches = NewEvents[Dispatch]("dispatches", "One run of a kernel, a draw or the like on a device")
	Transfers  = NewEvents[Transfer]("transfers", "One movement of data")
	Markers    = NewEvents[Range]("markers", "A named span on a queue or a thread")
	Barriers   = NewEvents[Range]("barriers", "A barrier")
	Frames     = NewEvents[Frame]("frames", "The time from one present to the next")
	Counters   = NewEvents[Counter]("counters", "A counter of a dispatch")
	Sensors    = NewEvents[Sensor]("sensors", "One reading of a sensor")
)
