package ingest

import (
	"cmp"
	"slices"

	"tracedeck/capture/trace"
)

// Launch is what a call says of the command that it makes. A field that it does not give is zero.
type Launch struct {
	Kernel, GlobalSize, LocalSize trace.Str
	LocalBytes                    int64
	// Direction is trace.KindUpload or trace.KindDownload, which only the call may know of a copy.
	Direction trace.Str
	Bytes     int64
}

type launch struct {
	correlation trace.ID
	Launch
}

// AddLaunch keeps the facts of a call for the commands that have its correlation number.
func (b *Builder) AddLaunch(process, correlation trace.ID, facts Launch) {
	if correlation != 0 && facts != (Launch{}) && b.Hold(eventBytes) {
		p := b.processes[process-1]
		p.launches = append(p.launches, launch{correlation, facts})
	}
}

// HasCalls reports whether a process has had calls so far that commands can refer to.
func (b *Builder) HasCalls(process trace.ID) bool { return len(b.processes[process-1].links) > 0 }

func (b *Builder) launchOf(process, correlation trace.ID) Launch {
	launches := b.processes[process-1].launches
	at, found := slices.BinarySearchFunc(launches, correlation, func(l launch, c trace.ID) int { return cmp.Compare(l.correlation, c) })
	if !found {
		return Launch{}
	}
	return launches[at].Launch
}

// completeDispatch prefers the call's sizes, since only the call shows whether its grid counts blocks or work-items.
func (b *Builder) completeDispatch(d *trace.Dispatch) {
	facts := b.launchOf(d.Process, d.Call)
	d.Name = cmp.Or(d.Name, facts.Kernel)
	d.GlobalSize = cmp.Or(facts.GlobalSize, d.GlobalSize)
	d.LocalSize = cmp.Or(facts.LocalSize, d.LocalSize)
	if facts.LocalBytes > 0 && d.Queue != 0 {
		needs := UnknownNeeds()
		needs.LocalBytes = facts.LocalBytes
		b.Describe(d, needs)
	}
}

func (b *Builder) completeTransfer(t *trace.Transfer) {
	facts := b.launchOf(t.Process, t.Call)
	if t.Kind == trace.KindCopy {
		t.Kind = cmp.Or(facts.Direction, t.Kind)
	}
	if t.Bytes <= 0 && facts.Bytes > 0 {
		t.Bytes = facts.Bytes
	}
}
