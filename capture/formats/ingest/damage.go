package ingest

import (
	"fmt"
	"path/filepath"

	"tracedeck/capture/trace"
)

// Harm is what a fault in a file has cost one event.
type Harm int

// The kinds of Harm.
const (
	LeftOut    Harm = iota
	Incomplete      // it is kept without the values that cannot be read
	Mended
	harms
)

var harmNotices = [harms]string{
	LeftOut:    "has malformed events, which were left out",
	Incomplete: "has events with values that cannot be read, which are NULL here",
	Mended:     "has events with unescaped quotes, which were read as part of their text",
}

// damage counts the faults of the file being read, and of all files.
type damage struct {
	counts [harms]int64
	causes [harms]error // the first of each
	totals [harms]int64
	first  error // of the faults that cost something
}

// Malformed counts an event of the file being read that is not as its format says. The cause names its place.
func (b *Builder) Malformed(harm Harm, cause error) {
	d := &b.damage
	d.counts[harm]++
	if d.causes[harm] == nil {
		d.causes[harm] = cause
	}
}

// reportDamage ends the count for a file.
func (b *Builder) reportDamage(s *Source) {
	d := &b.damage
	for harm, cause := range d.causes {
		if cause == nil {
			continue
		}
		b.Writer.Notice(fmt.Sprintf("%s %s: %d. The first is %v.", filepath.Base(s.Path), harmNotices[harm], d.counts[harm], cause))
		d.totals[harm] += d.counts[harm]
		if d.first == nil && Harm(harm) != Mended {
			d.first = fmt.Errorf("%s: %w", s.Path, cause)
		}
	}
	d.counts, d.causes = [harms]int64{}, [harms]error{}
}

// judgeDamage refuses files that have faults and no sound event, since those are misread rather than damaged.
func (b *Builder) judgeDamage() error {
	d := &b.damage
	if d.first != nil && b.events <= d.totals[Incomplete] {
		return d.first
	}
	if d.totals[LeftOut] > 0 {
		b.Writer.SetMetaInt(trace.MetaDropped, d.totals[LeftOut])
	}
	return nil
}
