package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

// DeviceTime adds up the busy and idle time of all devices. Both are Null when no device was given timed work.
func (s *Summary) DeviceTime() (busyNS, idleNS int64) {
	if len(s.Devices) == 0 {
		return trace.Null, trace.Null
	}
	for _, d := range s.Devices {
		busyNS += d.BusyNS
		idleNS += d.IdleNS
	}
	return busyNS, idleNS
}

// UnknownTime adds up the gaps of all devices that hold dispatches without times.
func (s *Summary) UnknownTime() (ns int64) {
	for _, d := range s.Devices {
		ns += max(0, d.UnknownNS)
	}
	return ns
}

// DeviceTitle names a device with what tells it from the others: "H100 (0000:3b:00.0) on node2".
func (s *Summary) DeviceTitle(d Device) string {
	var twin, hosts, owners bool
	for _, other := range s.Devices {
		namesake := other.Name == d.Name && other.Host == d.Host
		twin = twin || namesake && other.ID != d.ID
		owners = owners || namesake && other.Owner != d.Owner
		hosts = hosts || other.Host != d.Host
	}
	title := cmp.Or(DeviceName(d.Name, d.ID, twin), "Unnamed device")
	if owners && d.Owner != "" {
		title += " of " + d.Owner
	}
	if hosts && d.Host != "" {
		title += " on " + d.Host
	}
	return title
}

// DeviceName adds a device's id to its name. A PCI address is always added, since sensors and other tools know the card
// by it. Any other id is added only for a device that has a twin of the same name.
func DeviceName(name, id string, twin bool) string {
	if id == "" || strings.Contains(name, id) || !twin && !isAddress(id) {
		return name
	}
	if start, bracketed := strings.CutSuffix(name, ")"); bracketed {
		return start + ", " + id + ")"
	}
	return strings.TrimSpace(name + " (" + id + ")")
}

func isAddress(id string) bool { return strings.Contains(id, ":") }

// identity is the same for all the queues of one device, whatever their APIs call it.
type identity struct {
	host, id, name, owner string
	overlaid              trace.ID
}

func identify(q trace.Queue, p trace.Process, parts []trace.MergedCapture) identity {
	key := identity{host: p.Host, id: q.DeviceID}
	ordinal := strings.HasPrefix(q.DeviceID, "#")
	if ordinal || q.DeviceID == "" {
		key.name = q.Device
	}
	// Launchers show each rank a different GPU under the same number, and an address means nothing without its host.
	if p.Rank != trace.Null && (p.Host == "" || ordinal && q.DeviceType != "cpu") {
		key.owner = fmt.Sprint("rank ", p.Rank)
	}
	// What captures that were laid over each other show at one time did not happen at one time.
	overlaid := func(part trace.MergedCapture) bool { return part.Holds(p.ID) && part.AlignedBy == trace.AlignedByStart }
	if at := slices.IndexFunc(parts, overlaid); at >= 0 {
		key.owner, key.overlaid = cmp.Or(key.owner, parts[at].File), parts[at].FirstProcess
	}
	return key
}

// queueInfo is a queue with what the analysis looks up about it.
type queueInfo struct {
	trace.Queue
	device *device
	run    int64
	// recorded is the time that the queue's own capture covers in a merged one.
	recorded span
}

func (s *scan) readQueues() error {
	processes, processErr := trace.Processes.All(s.t)
	queues, queueErr := trace.Queues.All(s.t)
	parts, partErr := trace.MergedCaptures.All(s.t)
	s.parts = parts
	s.processes, s.queues = map[trace.ID]trace.Process{}, map[trace.ID]*queueInfo{}
	for _, p := range processes {
		s.processes[p.ID], s.runs = p, max(s.runs, p.Run+1)
	}
	for _, q := range queues {
		s.addQueue(q)
	}
	return cmp.Or(processErr, queueErr, partErr)
}

// process describes a process, with nothing but NULLs if the capture does not list it.
func (s *scan) process(id trace.ID) trace.Process {
	if p, listed := s.processes[id]; listed {
		return p
	}
	return trace.Processes.Blank()
}

func (s *scan) addQueue(q trace.Queue) *queueInfo {
	p := s.process(q.Process)
	key := identify(q, p, s.parts)
	d := s.devices.at(key)
	if d.processes == nil {
		d.Device = Device{Name: q.Device, Host: p.Host, ID: q.DeviceID, Owner: key.owner, FirstNS: trace.Null}
		d.processes = map[trace.ID]bool{}
	}
	d.processes[q.Process] = true
	info := &queueInfo{Queue: q, device: d, run: p.Run, recorded: always}
	at := slices.IndexFunc(s.parts, func(part trace.MergedCapture) bool { return part.Holds(p.ID) })
	if at >= 0 && s.parts[at].EndNS != trace.Null {
		info.recorded = span{s.parts[at].StartNS, s.parts[at].EndNS}
	}
	s.queues[q.ID] = info
	return info
}

// queue describes a queue, with nothing but its id if the capture does not list it.
func (s *scan) queue(id trace.ID) *queueInfo {
	if s.lastQueue == nil || s.lastQueue.ID != id {
		s.lastQueue = s.queues[id]
		if s.lastQueue == nil {
			s.lastQueue = s.addQueue(trace.Queue{ID: id})
		}
	}
	return s.lastQueue
}
