package engine

import (
	"errors"
	"fmt"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// Snapshot names this moment in a capture of memory, and returns the name: a numbered one if none is given.
func (r *Run) Snapshot(name string) (string, error) {
	if r.config.Plan.Modules&spool.MemoryModule == 0 {
		return "", errors.New("a snapshot needs the Memory Trace workflow, or no name and a capture with --keep-last; use stop")
	}
	if err := trace.CheckSnapshotName(name); name != "" && err != nil {
		return "", err
	}
	snapshot := trace.MemorySnapshot{Name: name, TimeNS: spool.Now() - r.folder.OriginNS}
	err := r.ask(request{snapshot: &snapshot})
	return snapshot.Name, err
}

func (r *round) storeSnapshot(snapshot *trace.MemorySnapshot) {
	snapshot.ID = trace.MemorySnapshots.Put(r.run.w, *snapshot)
	if snapshot.Name == "" {
		snapshot.Name = fmt.Sprintf("Snapshot %d", snapshot.ID)
		trace.MemorySnapshots.Put(r.run.w, *snapshot)
	}
	_ = r.recorder.Checkpoint() // a failure sticks to the writer, and ends the round
}
