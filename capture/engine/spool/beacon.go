package spool

// #include "wire.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unsafe"

	"github.com/gofrs/flock"
)

// WatchSocket is the name, in the runtime folder, at which a new agent knocks.
const WatchSocket = C.TD_WATCH_SOCKET

// ErrNoAgent is the error for a process in which no agent runs.
var ErrNoAgent = errors.New("no agent")

// Beacon is how a running agent is found and invited into a recording.
type Beacon struct {
	path   string
	memory []byte
	beacon *C.struct_td_beacon
}

// PrepareRuntime makes the folder in which agents put their beacons, and returns the pids of those that live.
// It clears away the beacons of processes that were killed.
func PrepareRuntime(runtimeDir string) ([]int, error) {
	dir := filepath.Join(runtimeDir, C.TD_BEACON_FOLDER)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	var pids []int
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		// A beacon is locked before it is given its size. On Windows a listing has the size at the last close.
		switch info, err := os.Lstat(path); {
		case err != nil || info.Size() == 0:
		case isLocked(path):
			if pid := beaconOwner(entry.Name()); pid != 0 {
				pids = append(pids, pid)
			}
		default:
			if now, err := os.Lstat(path); err == nil && now.ModTime().Equal(info.ModTime()) {
				os.Remove(path)
			}
		}
	}
	return pids, err
}

// OpenBeacon finds the agent in a process.
func OpenBeacon(runtimeDir string, pid int) (*Beacon, error) {
	dir := filepath.Join(runtimeDir, C.TD_BEACON_FOLDER)
	names := beaconNames(pid)
	at := slices.IndexFunc(names, func(name string) bool { return isLocked(filepath.Join(dir, name)) })
	if at < 0 {
		return nil, ErrNoAgent
	}
	path := filepath.Join(dir, names[at])
	memory, err := mapFile(path, true)
	if err != nil {
		return nil, ErrNoAgent
	}
	if len(memory) != C.sizeof_struct_td_beacon || *(*uint32)(unsafe.Pointer(&memory[0])) != C.TD_WIRE_VERSION {
		unmap(memory)
		return nil, fmt.Errorf("process %d has the agent of another release of Tracedeck: start it again", pid)
	}
	return &Beacon{path, memory, (*C.struct_td_beacon)(unsafe.Pointer(&memory[0]))}, nil
}

// Close unmaps the beacon.
func (b *Beacon) Close() { unmap(b.memory) }

// Recording returns the folder of the recording that the agent is in, or "".
func (b *Beacon) Recording() string { return text(b.beacon.recording[:]) }

// Invite asks the agent to join a recording, if allowed says that it may be taken from the one it is in.
// Invitations take turns, so two recorders cannot both win.
func (b *Beacon) Invite(r *Recording, allowed func(current string) error) error {
	const patience = 5 * time.Second
	turn := flock.New(filepath.Join(filepath.Dir(b.path), "lock"))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	if err := errors.Join(allowed(b.Recording()), setText(b.beacon.invitation[:], r.Dir)); err != nil {
		return err
	}
	request := word32(&b.beacon.request).Add(1)
	b.wakeAgent()
	deadline := time.Now().Add(patience)
	for word32(&b.beacon.answered).Load() != request {
		if !isLocked(b.path) {
			return errors.New("the process has ended")
		}
		if time.Now().After(deadline) {
			return errors.New("its agent does not answer: the process may be stopped, or held in a debugger")
		}
		time.Sleep(time.Millisecond)
	}
	if b.Recording() != r.Dir {
		return fmt.Errorf("its agent cannot write in %s: the disk may be full, or the process may not see that folder",
			r.Dir)
	}
	return nil
}
