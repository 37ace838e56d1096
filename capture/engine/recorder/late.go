package recorder

import (
	"cmp"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// amend brings a command up to date with what it turned out to be. It reports false for one that was nothing.
func (p *process) amend(c *command, o *spool.Outcome) bool {
	if o.Kind == 0 {
		if isDispatch(c.Kind) {
			p.r.Counts.Dispatches--
		} else {
			p.r.Counts.Transfers--
		}
		return false
	}
	q := lookUp(p, p.Queues, o.Queue)
	c.Queue, c.Clock, c.Name = q.ID, q.Clock, cmp.Or(lookUp(p, p.Strings, o.Name), c.Name)
	if !isDispatch(c.Kind) {
		if c.Kind = o.Kind; o.Bytes != spool.Unlimited {
			c.IndexOrBytes = int64(o.Bytes)
		}
		return true
	}
	c.Replayed = o.Replayed
	for _, counter := range o.Counters {
		trace.Counters.Add(p.r.w, &trace.Counter{Dispatch: c.ID, Name: lookUp(p, p.Strings, uint32(counter.Name)), Value: counter.Value})
	}
	var global, local [3]uint64
	for i := range local {
		local[i], global[i] = uint64(o.Local[i]), uint64(o.Local[i])*uint64(o.Groups[i])
	}
	c.Global, c.Local, c.Resources = p.r.size(global), p.r.size(local), lookUp(p, p.Resources, o.Resources)
	return true
}

func (p *process) defineResources(d *spool.Definition) {
	needs, err := d.Resources()
	if _, known := p.Resources[d.ID]; known || err != nil {
		return
	}
	w := p.r.w
	row := trace.KernelResources.Blank()
	row.Kernel, row.Device = w.Text(p.Strings[uint32(d.Values[0])]), p.Queues[uint32(d.Values[1])].Device
	row.LocalSize = trace.Size(uint64(needs.Local[0]), uint64(needs.Local[1]), uint64(needs.Local[2]))
	row.Registers, row.PrivateBytes = int64(needs.Registers), int64(needs.PrivateBytes)
	row.StaticSharedBytes, row.DynamicSharedBytes = int64(needs.StaticBytes), int64(needs.DynamicBytes)
	if fit := p.r.source(spool.API(d.Values[2])).Fit; fit != nil {
		fit(&needs, &row)
	}
	ensure(&p.Resources)
	p.Resources[d.ID] = trace.KernelResources.Put(w, row)
}

func (p *process) readSpan(record spool.Record) bool {
	start, end, tid, name := record.Span()
	row := trace.Markers.Blank()
	row.Process, row.TID, row.StartNS, row.Status = p.ID, p.progress.OuterTID(tid), p.r.Clock.ns(start), trace.StatusUnfinished
	lastNS := max(row.StartNS, min(p.r.cutoffNS, p.lastSeenNS()))
	if end != 0 {
		lastNS = p.r.Clock.ns(end)
		row.EndNS, row.Status = lastNS, trace.StatusDone
	}
	ready, keep := p.admit(lastNS)
	if keep {
		row.Name = p.r.w.Str(name)
		trace.Markers.Add(p.r.w, &row)
		p.r.Counts.Others++
	}
	return ready
}

// Obstacle is what an agent gave as the reason why it could not record, or "".
func (r *Recorder) Obstacle() string { return r.Obstructed }
