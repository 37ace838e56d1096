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
	c.Queue, c.Clock = q.ID, q.Clock
	c.Name = cmp.Or(lookUp(p, p.Strings, o.Name), c.Name)
	if !isDispatch(c.Kind) {
		c.Kind = o.Kind
		if o.Bytes != spool.Unlimited {
			c.IndexOrBytes = int64(o.Bytes)
		}
		return true
	}
	c.Replayed = o.Replayed
	for _, counter := range o.Counters {
		name := lookUp(p, p.Strings, uint32(counter.Name))
		trace.Counters.Add(p.r.w, &trace.Counter{Dispatch: c.ID, Name: name, Value: counter.Value})
	}
	var global, local [3]uint64
	for i := range local {
		local[i] = uint64(o.Local[i])
		global[i] = local[i] * uint64(o.Groups[i])
	}
	c.Global, c.Local = p.r.size(global), p.r.size(local)
	c.Resources = lookUp(p, p.Resources, o.Resources)
	return true
}

func (p *process) defineResources(d spool.Definition) {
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
	p.Resources[d.ID] = trace.KernelResources.Put(w, row)
}
