package engine

import (
	"time"

	"tracedeck/capture/engine/program"
)

// Phase is how far a run has come.
type Phase int

// The phases, in the order they can come in. Waiting, Recording and Paused can alternate.
const (
	Waiting   Phase = iota // for the program to reach the trigger
	Recording              // within the trigger
	Paused                 // until it is started or resumed
	Saving
	Saved // and a launched program runs on
	Ended
)

func (p Phase) String() string {
	return [...]string{"waiting", "recording", "paused", "saving", "saved", "ended"}[p]
}

// Status is a run's progress.
type Status struct {
	Phase Phase
	PID   int
	Name  string
	// Run counts from 0 up to Runs.
	Run, Runs int
	Elapsed   time.Duration
	// Seen counts all the dispatches that the processes have made, and Dispatches those recorded.
	Seen, Dispatches, Calls, Transfers int64
	Collected, Dropped                 int64
	Bytes                              int64
	// Task says what saving is busy with, and Done and Total how far that is.
	Task        string
	Done, Total int
	// Problem says why the capture cannot be written, while the recording goes on in the spool.
	Problem string
}

// Result is what became of a capture.
type Result struct {
	Path        string // "" when Err is set
	EmptyReason string
	Notices     []string
	// Ending says how the capture and the program ended. It is Unusual after a signal or at the size limit.
	Ending  string
	Unusual bool
	// Failed is set when the program had ended by a signal, or with a status other than 0. LastOutput then has the
	// last lines of its standard error, if that is a file. They may hold secrets, and are stored nowhere.
	Failed     bool
	LastOutput string `json:"-"`
	// Withheld is set when the capture was saved beside its output, because the run failed and that holds a good one.
	Withheld bool
	// Status is the last before saving ended.
	Status Status
	Err    error `json:"-"`
}

// Outcome is a run that is over.
type Outcome struct {
	Result
	// Exit is that of the launched program, or of the last of its repeats that failed. It is zero after an attach.
	Exit program.Exit
}
