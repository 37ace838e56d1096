package trace

import (
	"errors"
	"fmt"
	"strings"
)

// Allocation is a block of memory, or a resource inside its parent. A resource that was never bound has neither a
// parent nor Bytes, so the Bytes of the rows without a parent are all the memory, counted once.
type Allocation struct {
	ID             ID    `col:"id,delta"`
	Process        ID    `col:"process_id,ref=processes"`
	Parent         ID    `col:"parent_id,ref=allocations"`
	API            Str   `col:"api"`
	Kind           Str   `col:"kind"`
	Name           Str   `col:"name"`
	Bytes          int64 `col:"bytes" doc:"NULL for a resource that was never bound"`
	CreatedNS      int64 `col:"created_ns,moment,delta" doc:"NULL for one that is older than the capture"`
	FreedNS        int64 `col:"freed_ns,moment,from=created_ns"`
	State          Str   `col:"state" doc:"freed, leaked, in_pool or live_at_stop"`
	Heap           Str   `col:"heap"`
	Usage          Str   `col:"usage"`
	Handle         int64 `col:"handle,delta"`
	Stack          ID    `col:"stack_id,ref=allocation_frames"`
	RequestedBytes int64 `col:"requested_bytes" doc:"The size that a resource was created with"`
	Offset         int64 `col:"parent_offset"`
	BoundNS        int64 `col:"bound_ns,moment,from=created_ns"`
	ReleasedNS     int64 `col:"released_ns,moment,from=created_ns" doc:"The program's last release, in an API that counts them"`
	ReclaimedNS    int64 `col:"reclaimed_ns,moment" doc:"When the process of one that was never freed was seen to have ended"`
	Used           int64 `col:"used" doc:"1 or 0, or NULL where a use could go unseen"`
}

// AllocationFrame is one function of the call stack that made allocations.
type AllocationFrame struct {
	Stack    ID    `col:"stack_id,ref=allocation_frames,delta"`
	Depth    int64 `col:"depth" doc:"0 is the innermost"`
	Function Str   `col:"function"`
	File     Str   `col:"file"`
	Line     int64 `col:"line"`
	Module   Str   `col:"module"`
	Address  int64 `col:"address"`
}

// MemoryMap is the time for which part of an allocation was mapped for the host.
type MemoryMap struct {
	Allocation ID    `col:"allocation_id,ref=allocations,delta"`
	Offset     int64 `col:"map_offset"`
	Bytes      int64 `col:"bytes"`
	StartNS    int64 `col:"start_ns,moment,delta"`
	EndNS      int64 `col:"end_ns,moment,from=start_ns" doc:"NULL if it stayed mapped"`
}

// MemorySnapshot names a moment.
type MemorySnapshot struct {
	ID     ID     `col:"id,key"`
	Name   string `col:"name"`
	TimeNS int64  `col:"time_ns,moment"`
}

// The tables of the memory module.
var (
	Allocations      = NewEvents[Allocation]("allocations", "A block of memory, or a resource in its parent. Sum only rows with no parent")
	AllocationFrames = NewEvents[AllocationFrame]("allocation_frames", "One function of a call stack that made allocations")
	MemoryMaps       = NewEvents[MemoryMap]("memory_maps", "The time for which part of an allocation was mapped for the host")
	MemorySnapshots  = NewTable[MemorySnapshot]("memory_snapshots", "A named moment")
)

// CheckSnapshotName says why a snapshot cannot have a name.
func CheckSnapshotName(name string) error {
	const longest = 255
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a snapshot needs a name")
	case len(name) > longest:
		return fmt.Errorf("a snapshot's name may have at most %d bytes", longest)
	}
	return nil
}

// AddSnapshot stores a snapshot in a saved capture. It is the only change that one ever has.
func AddSnapshot(path, name string, timeNS int64) error {
	if err := CheckSnapshotName(name); err != nil {
		return err
	}
	defer takeTurn(path)()
	t, err := Open(path) // the new seal must not cover up damage
	if err != nil {
		return err
	}
	t.Close()
	s, err := openStore(path, "mode=rw")
	if err != nil {
		return err
	}
	_, err = s.db.Exec("INSERT INTO "+MemorySnapshots.name+" (name, time_ns) VALUES (?, ?)", name, timeNS)
	if err := errors.Join(err, s.db.Close()); err != nil {
		return cannotWrite(path, err)
	}
	return seal(path)
}
