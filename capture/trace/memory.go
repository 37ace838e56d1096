package trace

import (
	"errors"
	"fmt"
	"strings"
)

// Allocation is a block of memory, or a resource inside its parent. A resource that was never bound has neither a
// parent nor Bytes, so the Bytes of the rows without a parent are all the memory, counted once.
type Allocation struct {
	ID      ID    `col:"id,delta"`
	Process ID    `col:"process_id"`
	Parent  ID    `col:"parent_id"`
	API     Str   `col:"api"`
	Kind    Str   `col:"kind"`
	Name    Str   `col:"name"`
	Bytes   int64 `col:"bytes"`
	// CreatedNS is Null for one that is older than the capture.
	CreatedNS int64 `col:"created_ns,delta"`
	FreedNS   int64 `col:"freed_ns,from=created_ns"`
	State     Str   `col:"state"`
	Heap      Str   `col:"heap"`
	Usage     Str   `col:"usage"`
	Handle    int64 `col:"handle,delta"`
	Stack     ID    `col:"stack_id"`
	// RequestedBytes is the size that a resource was created with.
	RequestedBytes int64 `col:"requested_bytes"`
	Offset         int64 `col:"parent_offset"`
	BoundNS        int64 `col:"bound_ns,from=created_ns"`
	// ReleasedNS is when the program gave up its last reference, in an API that counts them.
	ReleasedNS int64 `col:"released_ns,from=created_ns"`
	// ReclaimedNS is when the process of a leaked one was seen to have ended.
	ReclaimedNS int64 `col:"reclaimed_ns"`
	// Used is 1 or 0, or Null when a use could have gone unseen.
	Used int64 `col:"used"`
}

// AllocationFrame is one function of the call stack that made allocations. Depth 0 is the innermost.
type AllocationFrame struct {
	Stack    ID    `col:"stack_id,delta"`
	Depth    int64 `col:"depth"`
	Function Str   `col:"function"`
	File     Str   `col:"file"`
	Line     int64 `col:"line"`
	Module   Str   `col:"module"`
	Address  int64 `col:"address"`
}

// MemoryMap is the time for which part of an allocation was mapped for the host. EndNS is Null if it stayed so.
type MemoryMap struct {
	Allocation ID    `col:"allocation_id,delta"`
	Offset     int64 `col:"map_offset"`
	Bytes      int64 `col:"bytes"`
	StartNS    int64 `col:"start_ns,delta"`
	EndNS      int64 `col:"end_ns,from=start_ns"`
}

// MemorySnapshot names a moment.
type MemorySnapshot struct {
	ID     ID     `col:"id,key"`
	Name   string `col:"name"`
	TimeNS int64  `col:"time_ns"`
}

// The tables of the memory module.
var (
	Allocations      = NewEvents[Allocation]("allocations")
	AllocationFrames = NewEvents[AllocationFrame]("allocation_frames")
	MemoryMaps       = NewEvents[MemoryMap]("memory_maps")
	MemorySnapshots  = NewTable[MemorySnapshot]("memory_snapshots")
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
	if err = errors.Join(err, s.db.Close()); err != nil {
		return cannotWrite(path, err)
	}
	return seal(path)
}
