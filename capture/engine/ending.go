package engine

import (
	"fmt"
	"strings"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

var endings = map[cause]string{
	rangeEnded:    "The capture reached the end of its range.",
	timeEnded:     "The capture reached the end of its duration.",
	stoppedByHand: "The capture was stopped by hand.",
	takenOver:     "Another capture took the program over.",
	recorderLost:  "The recorder was interrupted, and the capture was recovered from its spool.",
}

func (r *round) ending() string {
	var sentences []string
	if r.recorder.IsFull() {
		sentences = append(sentences,
			fmt.Sprintf("The capture stopped at its size limit of %s.", units.Bytes(r.run.folder.MaxBytes)))
	} else if text := endings[r.cause]; text != "" {
		sentences = append(sentences, text)
	}
	switch {
	case !isClosed(r.exited()) && r.cause == programEnded:
		sentences = append(sentences, r.attachedEnding())
	case !isClosed(r.exited()) && r.cause != recorderLost:
		sentences = append(sentences, "The program ran on.")
	case !isClosed(r.exited()):
	case r.process.Exit.Signal != 0:
		r.recorder.SetEnd(r.pid, trace.Null, int64(r.process.Exit.Signal))
		sentences = append(sentences, fmt.Sprintf("The program was ended by %s.", program.SignalName(r.process.Exit.Signal)))
	default:
		r.recorder.SetEnd(r.pid, int64(r.process.Exit.Code), trace.Null)
		sentences = append(sentences, program.DescribeStatus(r.process.Exit.Code))
	}
	return strings.Join(sentences, " ")
}

// attachedEnding has only the agent's word to go by, since a process's status is told to its parent alone.
func (r *round) attachedEnding() string {
	switch agents := r.recorder.Agents(); {
	case len(agents) == 0:
		return "The program ended."
	case agents[0].Exited:
		return program.DescribeStatus(agents[0].ExitCode)
	}
	return "The program ended without calling exit: " + program.WaysAroundExit + "."
}
