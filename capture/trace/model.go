// Package trace is the API-neutral model of a capture and the .tdk file that stores it. Small tables are plain
// SQLite tables; events are compressed column blocks, which Query offers as tables too. Both kinds are declared as
// tagged structs, and a table or column that a file lacks reads as empty or NULL, so adding one needs no migration.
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

// Call is one API call on a host thread. EndNS and Result are Null when it never returned.
type Call struct {
	ID      ID    `col:"id,delta"`
	Process ID    `col:"process_id"`
	TID     int64 `col:"tid,delta"`
	API     Str   `col:"api"`
	Name    Str   `col:"name"`
	// ArgFormat is a template for the values given to Writer.AddCall. See Args.
	ArgFormat  Str   `col:"args"`
	StartNS    int64 `col:"start_ns,delta"`
	EndNS      int64 `col:"end_ns,from=start_ns"`
	Result     int64 `col:"result"`
	ResultName Str   `col:"result_name"`
}

// Dispatch is one run of a kernel, draw or the like on a device. Index counts its process's dispatches from 0.
type Dispatch struct {
	ID         ID    `col:"id,delta"`
	Process    ID    `col:"process_id"`
	Index      int64 `col:"idx,delta"`
	API        Str   `col:"api"`
	Queue      ID    `col:"queue_id"`
	Kind       Str   `col:"kind"`
	Name       Str   `col:"name"`
	Call       ID    `col:"call_id,delta"`
	QueuedNS   int64 `col:"queued_ns,delta"`
	SubmitNS   int64 `col:"submit_ns,from=queued_ns"`
	StartNS    int64 `col:"start_ns,from=submit_ns"`
	EndNS      int64 `col:"end_ns,from=start_ns"`
	Status     Str   `col:"status"`
	Timing     Str   `col:"timing"`
	GlobalSize Str   `col:"global_size"`
	LocalSize  Str   `col:"local_size"`
	CodeHash   Str   `col:"code_hash"`
	Resources  ID    `col:"resources_id"`
}

// Transfer is one movement of data. One that is part of a call and has no device time has no queue and no times.
type Transfer struct {
	ID       ID    `col:"id,delta"`
	Process  ID    `col:"process_id"`
	API      Str   `col:"api"`
	Queue    ID    `col:"queue_id"`
	Kind     Str   `col:"kind"`
	Bytes    int64 `col:"bytes"`
	Call     ID    `col:"call_id,delta"`
	StartNS  int64 `col:"start_ns,from=submit_ns"`
	EndNS    int64 `col:"end_ns,from=start_ns"`
	Status   Str   `col:"status"`
	Name     Str   `col:"name"`
	QueuedNS int64 `col:"queued_ns,delta"`
	SubmitNS int64 `col:"submit_ns,from=queued_ns"`
}

// Range is a marker or a barrier: a named span on a queue or, when it has none, on a host thread.
type Range struct {
	ID       ID    `col:"id,delta"`
	Process  ID    `col:"process_id"`
	TID      int64 `col:"tid,delta"`
	Queue    ID    `col:"queue_id"`
	Name     Str   `col:"name"`
	StartNS  int64 `col:"start_ns,from=submit_ns"`
	EndNS    int64 `col:"end_ns,from=start_ns"`
	Call     ID    `col:"call_id,delta"`
	QueuedNS int64 `col:"queued_ns,delta"`
	SubmitNS int64 `col:"submit_ns,from=queued_ns"`
	Status   Str   `col:"status"`
}

// Frame is the time from one present to the next.
type Frame struct {
	Process ID    `col:"process_id"`
	Index   int64 `col:"idx,delta"`
	StartNS int64 `col:"start_ns,delta"`
	EndNS   int64 `col:"end_ns,from=start_ns"`
}

// Counter is one named measurement of a dispatch.
type Counter struct {
	Dispatch ID      `col:"dispatch_id,delta"`
	Name     Str     `col:"name"`
	Value    float64 `col:"value"`
}

// Sensor is one reading of a value that varies over time.
type Sensor struct {
	Host   Str     `col:"host"`
	Device Str     `col:"device"`
	Name   Str     `col:"name"`
	Unit   Str     `col:"unit"`
	TimeNS int64   `col:"time_ns,delta"`
	Value  float64 `col:"value"`
	// DeviceID is the PCI address of a GPU, as in Queue. The parts of a divided card share its sensors.
	DeviceID Str `col:"device_id"`
}

// The event tables. Times count from the capture's MetaStartUnixNS.
var (
	Calls      = NewEvents[Call]("calls")
	Dispatches = NewEvents[Dispatch]("dispatches")
	Transfers  = NewEvents[Transfer]("transfers")
	Markers    = NewEvents[Range]("markers")
	Barriers   = NewEvents[Range]("barriers")
	Frames     = NewEvents[Frame]("frames")
	Counters   = NewEvents[Counter]("counters")
	Sensors    = NewEvents[Sensor]("sensors")
)
