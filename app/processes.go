package app

import (
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
)

// Process is a process of this user's, with what can be captured from it.
type Process struct {
	program.Running
	Agent engine.AgentState
}

// Processes lists this user's processes: those with an agent first, and the newest first within each group.
func (a *App) Processes() ([]Process, error) {
	dir, err := a.Paths.RuntimeDir()
	if err != nil {
		return nil, err
	}
	agents, err := engine.Agents(dir)
	var with, without []Process
	for _, running := range program.All() {
		if state := agents[running.PID]; state != engine.NoAgent {
			with = append(with, Process{running, state})
		} else if running.Ours {
			without = append(without, Process{Running: running})
		}
	}
	return append(with, without...), err
}
