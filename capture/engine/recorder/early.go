package recorder

import (
	"slices"

	"tracedeck/capture/trace"
)

// With KeepLast, work is judged by its end, or the long or hung kernel would be the one left out. So a command that
// was queued before the cutoff waits like any other, but as an early one: with no id, and with a copy of its call.

// early is what a command or a batch from before the cutoff needs if it is kept after all.
type early struct {
	Is   bool
	Call []uint64 // a record, unless it had no call or that was stored
}

func (s *stream) earlyAt(depth int, hasCall bool) early {
	if !hasCall {
		return early{Is: true}
	}
	return early{true, slices.Clone(s.skippedCalls[depth%len(s.skippedCalls)])}
}

// lastSeenNS is when work that never completed was last in flight.
func (p *process) lastSeenNS() int64 {
	if p.dead {
		return p.Memory.EndedNS
	}
	return p.r.cutoffNS + 1
}

// keepsCommand reports whether a command that was in flight until a time is stored, and readies it for that.
func (p *process) keepsCommand(c *command, untilNS int64) bool {
	if !c.Early.Is {
		return true
	}
	if untilNS <= p.r.cutoffNS {
		return false
	}
	c.Call = p.storeEarlyCall(c.Early, c)
	p.r.reserve(c)
	return true
}

// keepsBatch is keepsCommand for a batch.
func (p *process) keepsBatch(b *batch, untilNS int64) bool {
	if !b.Early.Is || len(b.Entries) == 0 {
		return true
	}
	if untilNS <= p.r.cutoffNS {
		p.storeBuilds(b.Builds, nil, nil)
		return false
	}
	call := p.storeEarlyCall(b.Early, &b.Entries[0].Command)
	for i := range b.Entries {
		b.Entries[i].Command.Call = call
	}
	p.r.reserveBatch(b)
	return true
}

func (p *process) storeEarlyCall(e early, c *command) trace.ID {
	for _, s := range p.Streams {
		if s.TID == c.TID {
			p.nameThread(s)
		}
	}
	if len(e.Call) == 0 {
		return c.Call
	}
	return p.storeCall(c.TID, e.Call)
}
