package trace

// Keys of the meta table with which captures are put on one time axis.
const (
	// MetaClockID is the same in captures that share a monotonic clock: those of one machine between two restarts.
	MetaClockID       = "clock_id"
	MetaClockOriginNS = "clock_origin_ns" // that clock at the capture's time 0
	// MetaClockErrorNS bounds the error of start_unix_ns. It is absent when no time service kept the clock.
	MetaClockErrorNS = "clock_error_ns"
	// MetaClockDriftPPB is how far the monotonic clock's rate is from the true one, in parts per billion.
	MetaClockDriftPPB = "clock_drift_ppb"
	// MetaAlignment is a sentence on how the parts of a merged capture were aligned. MetaAlignmentNS is the most by
	// which the times of two parts can be wrong against each other, and is absent when that is unknown.
	MetaAlignment   = "alignment"
	MetaAlignmentNS = "alignment_uncertainty_ns"
)

// MergedCapture is one of the files that a capture was merged from. One that was itself merged follows its own files.
type MergedCapture struct {
	File          string `col:"file"`
	Host          string `col:"host"`
	Rank          int64  `col:"rank"`
	StartNS       int64  `col:"start_ns,moment" doc:"Where its time 0 lies in the merged capture"`
	AlignedBy     string `col:"aligned_by" doc:"shared_clock, wall_clock or start"`
	UncertaintyNS int64  `col:"uncertainty_ns,duration" doc:"Bounds the error of its times against the earliest capture's"`
	EndNS         int64  `col:"end_ns,moment" doc:"Where its recording ended"`
	FirstProcess  ID     `col:"first_process_id,ref=processes" doc:"With last_process_id, it bounds the ids of its processes"`
	LastProcess   ID     `col:"last_process_id,ref=processes"`
}

// Holds reports whether a process came from this file.
func (m MergedCapture) Holds(process ID) bool {
	return process != 0 && m.FirstProcess <= process && process <= m.LastProcess
}

// How a capture's place in time was found.
const (
	AlignedBySharedClock = "shared_clock"
	AlignedByWallClock   = "wall_clock"
	AlignedByStart       = "start"
)

// MergedCaptures is empty unless the capture was made by merging others.
var MergedCaptures = NewTable[MergedCapture]("merged_captures", "A file that the capture was merged from")
