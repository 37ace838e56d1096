package hip

import (
	"errors"
	"fmt"
	"os"

	"tracedeck/capture/trace"
)

// Target is the capture that a session's events join.
type Target struct {
	Writer *trace.Writer
	// Process returns the row of a process.
	Process func(pid int64) trace.ID
	// OriginNS is the capture's time 0 and LaunchNS the launch, both on the clock of Now.
	OriginNS, LaunchNS int64
	// Running is set when the program has not ended.
	Running  bool
	Progress func(share float64)
}

// Result counts what was added. EmptyReason is set when that includes no dispatch.
type Result struct {
	Dispatches, Calls, Transfers, Dropped int64
	EmptyReason                           string
}

// Collect adds what the tool wrote to a capture. Output that it cannot use is kept, and the result says where.
func (s *Session) Collect(target Target) (Result, error) {
	if target.Running {
		return Result{EmptyReason: fmt.Sprintf(
			"rocprofv3 writes its results only when the program ends, and the capture ended first. "+
				`Once the program has, "tracedeck import %s -o FILE" reads them.`, s.dir)}, nil
	}
	if s.spansHosts {
		target.Writer.Notice("rocprofv3 follows only the ranks on this machine. For all of them, put \"tracedeck " +
			"record\" after the launcher's options, and merge the captures.")
	}
	imported, discard, err := readResults(s.dir, target.Progress)
	if errors.Is(err, errNoResults) {
		return Result{EmptyReason: "rocprofv3 wrote no results. It writes none when the program makes no HIP call, finds " +
			"no AMD GPU or is killed, which before ROCm 7 includes Ctrl+C; " +
			"its messages are in the program's output."}, os.RemoveAll(s.dir)
	}
	if err != nil {
		return Result{EmptyReason: fmt.Sprintf("rocprofv3's results cannot be read, and are kept in %s: %v", s.dir, err)}, nil
	}
	dropped := max(imported.MetaInt(trace.MetaDropped), 0)
	result, err := s.merge(imported, target)
	discard()
	if err != nil {
		return result, fmt.Errorf("cannot add rocprofv3's results, which are kept in %s: %w", s.dir, err)
	}
	result.Dropped = dropped
	if dropped > 0 {
		target.Writer.Notice("rocprofv3's files, with the malformed events, are kept in " + s.dir + ".")
		return result, nil
	}
	return result, os.RemoveAll(s.dir)
}
