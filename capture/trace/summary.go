package trace

import "math"

// The tables here sum the events up. Package analysis fills them as a capture is saved.

// Totals describes the events as a whole.
type Totals struct {
	// FirstNS and LastNS bound the calls, dispatches, transfers and markers. They are Null when none has a time.
	FirstNS int64 `col:"first_ns,moment"`
	LastNS  int64 `col:"last_ns,moment"`
	// WallNS is the length of the recording or, where that is not known, of the events.
	WallNS int64 `col:"wall_ns,duration"`
	// Unfinished counts the calls, dispatches and transfers that never finished.
	Unfinished int64 `col:"unfinished"`
	// Unrecorded counts the dispatches that ran between recorded ones but were left out, as a kernel filter does.
	Unrecorded int64 `col:"unrecorded"`
	// Unchecked has a sentence on each rule that the capture lacks the evidence for.
	Unchecked string `col:"unchecked"`
	// Allocations counts those that the rules examined.
	Allocations int64 `col:"allocations"`
}

// Unfinished is an event that had begun, or was waiting to, when the recording ended.
type Unfinished struct {
	Table   string `col:"event_table"`
	Event   ID     `col:"event_id,ref=*"`
	Process ID     `col:"process_id,ref=processes"`
	Name    string `col:"name"`
	// SinceNS is when it was called or queued.
	SinceNS int64 `col:"since_ns,moment"`
}

// Stat describes the events of one name, or the transfers of one kind. Its times are Null when none was timed.
// Measured, replayed and simulated dispatches of a kernel each have their own.
type Stat struct {
	Table    string  `col:"event_table"`
	API      string  `col:"api"`
	Kind     string  `col:"kind"`
	Name     string  `col:"name"`
	Timing   string  `col:"timing"`
	Count    int64   `col:"count"`
	Timed    int64   `col:"timed" doc:"How many of the events have a duration"`
	Failed   int64   `col:"failed"`
	TotalNS  int64   `col:"total_ns,duration"`
	Share    float64 `col:"share" doc:"Its part of the time of all the table's events with the same timing, from 0 to 1"`
	MinNS    int64   `col:"min_ns,duration"`
	MedianNS int64   `col:"median_ns,duration"`
	P95NS    int64   `col:"p95_ns,duration"`
	MaxNS    int64   `col:"max_ns,duration"`
	Bytes    int64   `col:"bytes"`
	Rate     float64 `col:"bytes_per_second" doc:"Of the timed transfers. A map has none, as it need not move anything"`
	Slowest  ID      `col:"slowest_id,ref=*" doc:"The slowest event in event_table, or the first if none was timed"`
}

// Measured reports whether the times are those of the program's own run.
func (s *Stat) Measured() bool { return s.Timing == "" || s.Timing == words[TimingMeasured] }

// Device says how busy a device was from the start of its first work to the end of its last. The time between two
// runs, or between two merged captures, is in none of the sums.
type Device struct {
	Name      string `col:"device"`
	Host      string `col:"host"`
	BusyNS    int64  `col:"busy_ns,duration" doc:"The time in which at least one dispatch or transfer ran"`
	IdleNS    int64  `col:"idle_ns,duration" doc:"The gaps in which nothing ran"`
	FirstNS   int64  `col:"first_ns,moment"`
	LastNS    int64  `col:"last_ns,moment"`
	ID        string `col:"device_id"`
	Owner     string `col:"owner" doc:"A rank or a merged file, where others may mean another device by this device_id"`
	UnknownNS int64  `col:"unknown_ns,duration" doc:"The gaps that hold dispatches which were not recorded or not timed"`
}

// Utilization is the fraction of its time that the device was busy. It is NaN where too much of that time is unknown.
func (d Device) Utilization() float64 {
	const negligible = 0.01
	knownNS := float64(d.BusyNS + d.IdleNS)
	if float64(d.UnknownNS) > negligible*knownNS {
		return math.NaN()
	}
	return float64(d.BusyNS) / knownNS
}

// The tables of the summary.
var (
	SummaryTotals = NewPrivateTable[Totals]("totals")
	InFlight      = NewPrivateTable[Unfinished]("in_flight")
	Statistics    = NewTable[Stat]("statistics", "A row of the kernels, transfers, calls or markers view")
	DeviceUsage   = NewTable[Device]("device_usage", "A device's busy and idle time")
)
