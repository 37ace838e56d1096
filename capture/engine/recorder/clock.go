package recorder

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// hostClock turns agents' ticks into the capture's nanoseconds. The rate is measured over the whole recording so far,
// and is renewed each time that doubles. A new rate starts where the old one was last used, so time never steps.
type hostClock struct {
	OriginNS int64 // the host clock at the capture's time 0
	Segments []segment
	// Measured is the reading behind the latest rate, and Horizon is past every tick that has been converted.
	Measured, Horizon uint64
}

type segment struct {
	Ticks     uint64
	NS        int64
	NSPerTick float64
}

func (c *hostClock) calibrate(first, latest spool.Reading) {
	if c.Segments != nil && latest.Ticks-first.Ticks < 2*(c.Measured-first.Ticks) {
		return
	}
	rate := float64(latest.NS-first.NS) / float64(max(1, latest.Ticks-first.Ticks))
	next := segment{Ticks: first.Ticks, NS: first.NS - c.OriginNS, NSPerTick: rate}
	if c.Horizon > first.Ticks {
		next.Ticks, next.NS = c.Horizon, c.ns(c.Horizon)
	} else {
		c.Segments = nil
	}
	c.Segments = append(c.Segments, next)
	c.Measured = latest.Ticks
}

func (c *hostClock) ns(ticks uint64) int64 {
	c.Horizon = max(c.Horizon, ticks)
	i := len(c.Segments) - 1
	for i > 0 && ticks < c.Segments[i].Ticks {
		i--
	}
	s := &c.Segments[i]
	return s.NS + int64(float64(int64(ticks-s.Ticks))*s.NSPerTick)
}

// deviceClock maps one device's nanoseconds onto the capture's. Few drivers say how their clock relates to the host's,
// but each command bounds the offset: it was queued after its call began, and had ended when the agent saw that it had.
// The offset moves only when a command proves it wrong, and no further than it must, which also follows drift.
type deviceClock struct {
	Known    bool
	OffsetNS int64
}

// times are a command's four moments on the capture's clock, each of which may be trace.Null.
type times struct{ queued, submitted, started, ended int64 }

var noTimes = times{trace.Null, trace.Null, trace.Null, trace.Null}

// place maps a completion whose call began at calledNS and whose end was seen at seenNS.
// sameClockNS is the offset that a device on the host's own clock would have.
func (c *deviceClock) place(done *spool.Completion, calledNS, seenNS, sameClockNS int64) times {
	if done.Started == 0 || done.Ended < done.Started {
		return noTimes
	}
	earliest := done.Started
	for _, ns := range [...]int64{done.Submitted, done.Queued} {
		if ns != 0 {
			earliest = min(earliest, ns)
		}
	}
	least, most := calledNS-earliest, seenNS-done.Ended
	if !c.Known {
		c.Known, c.OffsetNS = true, least
		if least <= sameClockNS && sameClockNS <= most {
			c.OffsetNS = sameClockNS
		}
	}
	c.OffsetNS = max(least, min(c.OffsetNS, most))
	on := func(ns int64) int64 {
		if ns == 0 {
			return trace.Null
		}
		return ns + c.OffsetNS
	}
	return times{on(done.Queued), on(done.Submitted), on(done.Started), on(done.Ended)}
}
