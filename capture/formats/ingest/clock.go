package ingest

import "tracedeck/capture/trace"

const (
	// earliestUnixNS, in 2001, tells times since 1970 from times since boot or since the start of a recording.
	earliestUnixNS = 1e18
	// maxNS keeps every difference of two times within an int64.
	maxNS = 1<<62 - 1
)

// MetaZeroNS is the key of the meta table that holds the tool's own timestamp for the capture's time 0, where the tool
// does not count from 1970.
const MetaZeroNS = "imported_zero_ns"

// clocks holds the extent of the events on a tool's own clock and on the Unix clock. The two cannot be aligned, so
// each starts the capture.
type clocks [2]struct {
	used            bool
	firstNS, lastNS int64
}

func clockOf(ns int64) int {
	if ns >= earliestUnixNS {
		return 1
	}
	return 0
}

// inRange forgets, and counts, a time that no capture can hold.
func (b *Builder) inRange(ns int64) int64 {
	if ns != trace.Null && max(ns, -ns) > maxNS {
		b.doubts.outOfRange++
		return trace.Null
	}
	return ns
}

// Cover makes the capture include a time at which there may be no event, such as the start of the recording.
func (b *Builder) Cover(ns int64) {
	ns = b.inRange(ns)
	if ns == trace.Null {
		return
	}
	c := &b.clocks[clockOf(ns)]
	if !c.used {
		c.used, c.firstNS, c.lastNS = true, ns, ns
	}
	c.firstNS, c.lastNS = min(c.firstNS, ns), max(c.lastNS, ns)
}

// Anchor gives the Unix time of the zero of the tool's own clock, for a file that tells it after its events.
func (b *Builder) Anchor(unixNS int64) {
	if b.anchorNS != 0 && b.anchorNS != unixNS {
		b.Writer.Notice("The imported files count their times from different starts, so they are not aligned.")
	} else if unixNS >= earliestUnixNS && unixNS <= maxNS {
		b.anchorNS = unixNS
	}
}

// align gives both clocks the same start, when the Unix time of the tool's own is known.
func (c *clocks) align(anchorNS int64) {
	own, unix := &c[0], &c[1]
	if !unix.used {
		unix.used, unix.firstNS, unix.lastNS = true, own.firstNS+anchorNS, own.firstNS+anchorNS
	}
	unix.firstNS, unix.lastNS = min(unix.firstNS, own.firstNS+anchorNS), max(unix.lastNS, own.lastNS+anchorNS)
	own.used, own.firstNS, own.lastNS = false, unix.firstNS-anchorNS, unix.firstNS-anchorNS
}

// Offset adds a base to a time. It gives trace.Null if either is that, or out of range.
func (b *Builder) Offset(ns, baseNS int64) int64 {
	if b.inRange(ns) == trace.Null || b.inRange(baseNS) == trace.Null {
		return trace.Null
	}
	return ns + baseNS
}

// shift makes times count from the start of the capture.
func (c *clocks) shift(times ...*int64) {
	for _, ns := range times {
		if *ns != trace.Null {
			*ns -= c[clockOf(*ns)].firstNS
		}
	}
}

func (c *clocks) describe(w *trace.Writer) {
	own, unix := c[0], c[1]
	if unix.used {
		w.SetMetaInt(trace.MetaStartUnixNS, unix.firstNS)
	}
	if own.used && own.firstNS != 0 {
		w.SetMetaInt(MetaZeroNS, own.firstNS)
	}
	if own.used || unix.used {
		w.SetMetaInt(trace.MetaDurationNS, max(own.lastNS-own.firstNS, unix.lastNS-unix.firstNS))
	}
	if own.used && unix.used {
		w.Notice("Some imported times count from 1970 and some from another zero. Both sets start at 0 here, so they are not aligned.")
	}
}
