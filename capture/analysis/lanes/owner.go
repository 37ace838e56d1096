package lanes

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
)

// ownerKind is in the order of the tracks within a group.
type ownerKind int

const (
	wholeOwner ownerKind = iota
	queueOwner
	threadOwner
)

// Owner is what a lane belongs to.
type Owner struct {
	process trace.ID
	kind    ownerKind
	number  int64
	name    string
}

// Process owns the lanes that are about a process as a whole.
func Process(process trace.ID) Owner { return Owner{process: process} }

// Queue owns the lanes of a device's queue.
func Queue(process, queue trace.ID) Owner { return Owner{process, queueOwner, int64(queue), ""} }

// Thread owns the lanes of a host thread.
func Thread(process trace.ID, tid int64) Owner { return Owner{process, threadOwner, tid, ""} }

// Named owns lanes in a group of their own, below the processes.
func Named(title string) Owner { return Owner{name: title} }

func (o Owner) group() Owner { return Owner{process: o.process, name: o.name} }

func (o Owner) compare(other Owner) int {
	return cmp.Or(cmp.Compare(o.name, other.name), cmp.Compare(o.process, other.process),
		cmp.Compare(o.kind, other.kind), cmp.Compare(o.number, other.number))
}

// QueueLabel is what a queue is called where room is short: its name, such as "Stream 7", or else its number.
func QueueLabel(q trace.Queue) string {
	const longest = 12
	return cmp.Or(only(q.Name, len(q.Name) <= longest), numbered("Queue", int64(q.ID), true))
}

// titles holds what the capture's small tables call each owner.
type titles map[Owner]string

func readTitles(t *trace.Trace) (titles, error) {
	processes, err1 := trace.Processes.All(t)
	queues, err2 := trace.Queues.All(t)
	threads, err3 := trace.Threads.All(t)
	var repeated, hosts bool
	for _, p := range processes {
		repeated = repeated || p.Run > 0
		hosts = hosts || p.Host != processes[0].Host
	}
	all, names := titles{}, map[trace.ID]string{}
	for _, p := range processes {
		names[p.ID] = p.Name
		// What tells the processes of a job apart comes first, since a long title is cut.
		all[Process(p.ID)] = joined(only(p.Host, hosts), numbered("Rank", p.Rank, true), cmp.Or(p.Name, "Process"),
			numbered("pid", p.PID, true), numbered("run", p.Run, repeated))
	}
	firstID, twins := map[string]string{}, map[string]bool{}
	for _, q := range queues {
		firstID[q.Device] = cmp.Or(firstID[q.Device], q.DeviceID)
		twins[q.Device] = twins[q.Device] || q.DeviceID != firstID[q.Device]
	}
	for _, q := range queues {
		all[Queue(0, q.ID)] = joined(QueueLabel(q), only(q.Name, q.Name != QueueLabel(q)),
			analysis.DeviceName(q.Device, q.DeviceID, twins[q.Device]))
	}
	for _, thread := range threads {
		if strings.HasPrefix(names[thread.Process], thread.Name) {
			continue // a thread that nobody named is called after its process, cut to 15 bytes
		}
		numberedAlready := strings.Contains(thread.Name, fmt.Sprint(" ", thread.TID))
		all[Thread(thread.Process, thread.TID)] = joined(numbered("Thread", thread.TID, !numberedAlready), thread.Name)
	}
	return all, errors.Join(err1, err2, err3)
}

func only(text string, wanted bool) string {
	if !wanted {
		return ""
	}
	return text
}

func numbered(noun string, n int64, wanted bool) string {
	return only(fmt.Sprint(noun, " ", n), wanted && n != trace.Null)
}

func joined(parts ...string) (title string) {
	const separator = " · "
	for _, part := range parts {
		title += only(separator+part, part != "")
	}
	return strings.TrimPrefix(title, separator)
}

func (t titles) group(o Owner) string { return cmp.Or(o.name, t[o.group()], "Process") }

func (t titles) track(o Owner) string {
	switch o.kind {
	case queueOwner:
		return cmp.Or(t[Queue(0, trace.ID(o.number))], numbered("Queue", o.number, o.number != 0), "Device")
	case threadOwner:
		return cmp.Or(t[o], numbered("Thread", o.number, true), "Host")
	}
	return ""
}
