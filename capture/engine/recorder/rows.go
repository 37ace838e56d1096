package recorder

import (
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// rowIndex finds the rows of processes, which agents and collectors share.
type rowIndex struct {
	byID     map[trace.ID]int
	latest   map[int64]int // by pid
	hasAgent map[trace.ID]bool
}

func (r *Recorder) indexRows() {
	r.index = rowIndex{map[trace.ID]int{}, map[int64]int{}, map[trace.ID]bool{}}
	for i, row := range r.Rows {
		r.index.byID[row.ID] = i
		r.index.latest[row.PID] = i
	}
	for _, p := range r.Processes {
		r.index.hasAgent[p.ID] = true
	}
}

// ProcessID returns the row of the latest image with a pid. It adds one if there is none, or if the name, which the
// kernel may have cut short, shows that the process has run exec. A later agent in the process takes that row over.
func (r *Recorder) ProcessID(pid int, name string) trace.ID {
	if row := r.rowOf(pid); row != nil && (strings.HasPrefix(row.Name, name) || r.index.hasAgent[row.ID]) {
		return row.ID
	}
	row := r.addRow(pid, name)
	r.index.latest[row.PID] = r.index.byID[row.ID]
	return row.ID
}

// rowFor returns the row of an agent that has just joined. A pid of another namespace matches none of ours.
func (r *Recorder) rowFor(agent spool.Progress, name string) trace.ID {
	row := r.rowOf(agent.PID)
	if row == nil || r.index.hasAgent[row.ID] || agent.HasInnerPID() {
		row = r.addRow(agent.PID, name)
	}
	if !agent.HasInnerPID() {
		r.index.latest[row.PID] = r.index.byID[row.ID]
	}
	row.Name = name
	r.index.hasAgent[row.ID] = true
	return row.ID
}

func (r *Recorder) rowOf(pid int) *trace.Process {
	if i, ok := r.index.latest[int64(pid)]; ok {
		return &r.Rows[i]
	}
	return nil
}

func (r *Recorder) addRow(pid int, name string) *trace.Process {
	row := trace.Processes.Blank()
	row.PID, row.Name = int64(pid), name
	row.Host, row.Rank, row.Run = r.options.Host, r.options.Rank, int64(r.Run)
	row.ID = trace.Processes.Put(r.w, row)
	r.index.byID[row.ID] = len(r.Rows)
	r.Rows = append(r.Rows, row)
	return &r.Rows[len(r.Rows)-1]
}

// SetEnd notes how the process with a pid ended. One of the two is trace.Null.
func (r *Recorder) SetEnd(pid int, exitCode, signal int64) {
	if row := r.rowOf(pid); row != nil {
		row.ExitCode, row.Signal = exitCode, signal
		trace.Processes.Put(r.w, *row)
	}
}
