package engine

import (
	"tracedeck/capture/engine/spool"
)

// AgentState says whether a process can be attached to.
type AgentState int

// The states of a process's agent.
const (
	NoAgent AgentState = iota
	Dormant
	Watched  // a watcher captures it, and gives way to an attach
	Captured // by a recorder that does not give way
)

func (s AgentState) String() string { return [...]string{"none", "dormant", "watched", "captured"}[s] }

// Agents returns the state of every process that has an agent.
func Agents(runtimeDir string) (map[int]AgentState, error) {
	pids, err := spool.PrepareRuntime(runtimeDir)
	states := map[int]AgentState{}
	for _, pid := range pids {
		beacon, err := spool.OpenBeacon(runtimeDir, pid)
		if err != nil {
			continue
		}
		states[pid] = Dormant
		if current := ownedRecording(beacon.Recording()); current != nil {
			states[pid] = Captured
			if current.Yields() {
				states[pid] = Watched
			}
			current.Close()
		}
		beacon.Close()
	}
	return states, err
}
