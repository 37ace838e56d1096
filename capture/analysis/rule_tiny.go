package analysis

import (
	"fmt"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	tinyLaunchNS      = 25_000
	leastTinyLaunches = 200 // in one run
	tinyBytes         = 4096
	leastTinyMoves    = 100 // in one run
	leastTinyShare    = 0.1
)

// tiny gathers work that is too small to repay the cost of issuing it: its own time and the gap before it.
type tiny struct {
	*scan
	cases
	busyNS, bytes int64
	names         map[trace.Str]int64
}

func newTiny(s *scan, is func(*work) bool) (*tiny, func([]work)) {
	r := &tiny{scan: s, names: map[trace.Str]int64{}}
	return r, func(ordered []work) {
		for i := range ordered {
			if w := &ordered[i]; is(w) {
				r.add(link{w.source, w.id, w.name, w.startNS, w.endNS, 0}, 0)
				r.busyNS += w.endNS - w.startNS
				r.bytes += w.bytes
				r.costNS += w.endNS - w.startNS + w.overheadNS()
				r.names[w.name]++
			}
		}
	}
}

// enough reports whether there are many, and they are a good part of what the devices did.
func (r *tiny) enough(least int64) bool {
	busyNS, _ := r.DeviceTime()
	return r.count >= least*r.runs && float64(r.costNS) >= leastTinyShare*float64(busyNS+r.costNS-r.busyNS)
}

func (r *tiny) gaps() string {
	return fmt.Sprintf("They ran for %s, and the gaps before them add %s.", units.Duration(r.busyNS), units.Duration(r.costNS-r.busyNS))
}

func watchTinyLaunches(s *scan) watcher {
	r, watch := newTiny(s, func(w *work) bool { return w.kind == trace.KindKernel && w.endNS-w.startNS < tinyLaunchNS })
	return watcher{work: watch, findings: func() ([]Finding, error) {
		if !r.enough(leastTinyLaunches) {
			return nil, nil
		}
		f := s.finding(trace.SeverityWarning, &r.cases)
		f.Message = fmt.Sprintf("%s launches ran for under %d µs each, so launching costs about as much as their work.",
			units.Count(r.count), tinyLaunchNS/1000)
		f.Evidence = fmt.Sprintf("They are %s. %s", s.commonest(r.names), r.gaps())
		f.Remedy = "Give each launch more to do: cover all the data in one launch, move the loop into the kernel, or fuse " +
			"kernels that follow each other. A command buffer or graph makes a fixed sequence cheaper to launch."
		return []Finding{f}, nil
	}}
}

func watchTinyTransfers(s *scan) watcher {
	r, watch := newTiny(s, func(w *work) bool {
		moves := w.kind == trace.KindUpload || w.kind == trace.KindDownload || w.kind == trace.KindCopy
		return moves && w.bytes >= 0 && w.bytes <= tinyBytes
	})
	return watcher{work: watch, findings: func() ([]Finding, error) {
		if !r.enough(leastTinyMoves) {
			return nil, nil
		}
		f := s.finding(trace.SeverityWarning, &r.cases)
		f.Message = fmt.Sprintf("%s transfers moved no more than %d KiB each.", units.Count(r.count), tinyBytes/1024)
		f.Evidence = fmt.Sprintf("They are %s, and moved %s at %s. %s",
			s.commonest(r.names), units.Bytes(r.bytes), units.Rate(units.Bandwidth(r.bytes, r.costNS)), r.gaps())
		f.Remedy = "Gather the data in one buffer and move it at once. Pass a few values as kernel arguments, and leave " +
			"intermediate results on the device."
		return []Finding{f}, nil
	}}
}
