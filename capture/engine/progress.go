package engine

import (
	"time"

	"tracedeck/capture/engine/spool"
)

// report publishes the round's progress.
func (r *round) report() {
	var members []int
	var seen, recorded int64
	armed := r.collectors != nil && r.enabled
	for _, a := range r.recorder.Agents() {
		seen += a.Dispatches
		recorded += a.Recorded
		if a.Alive {
			armed = armed || a.Armed
			members = append(members, a.PID)
		}
	}
	earlier := r.run.earlier
	stored := r.recorder.Stored()
	imported := r.imported
	if r.recording.State() >= spool.Stopped {
		recorded = stored.Dispatches
	}
	size, _ := r.run.w.Size()
	r.run.update(func(s *Status) {
		s.Seen = earlier.Seen + seen + imported.Dispatches
		s.Dispatches = earlier.Dispatches + recorded + imported.Dispatches
		s.Calls = earlier.Calls + stored.Calls + imported.Calls
		s.Transfers = earlier.Transfers + stored.Transfers + imported.Transfers
		s.Collected = earlier.Collected + r.recorder.Collectors.Collected
		s.Dropped = earlier.Dropped + r.recorder.Dropped() + r.recorder.Collectors.Dropped + imported.Dropped
		s.Bytes = size
		s.Elapsed = time.Since(r.run.folder.Started)
		r.run.members = members
		switch state := r.recording.State(); {
		case state >= spool.Stopped:
			s.Phase = Saving
		case armed:
			s.Phase = Recording
		case state == spool.Paused:
			s.Phase = Paused
		default:
			s.Phase = Waiting
		}
	})
}

// showTask publishes how far a long task is.
func (r *Run) showTask(task string, done, total int) {
	r.update(func(s *Status) {
		s.Task = task
		s.Done = done
		s.Total = total
	})
}
