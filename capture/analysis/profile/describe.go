package profile

import (
	"errors"
	"fmt"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// ErrNoSamples is the error for a capture without CPU samples where some are needed.
var ErrNoSamples = errors.New("the capture has no CPU samples; record with the CPU or the All workflow")

// LoadSampled is Load, but fails with ErrNoSamples.
func LoadSampled(t *trace.Trace) (*Profile, error) {
	p, err := Load(t)
	if err == nil && len(p.stacks) == 1 {
		return nil, ErrNoSamples
	}
	return p, err
}

// Amount spells a weight in an event's unit: "1.50 s", "4.00 MiB", or for anything counted "12.3 M".
func Amount(weight int64, unit string) string {
	switch {
	case unit == trace.UnitNanoseconds:
		return units.Duration(weight)
	case unit == "bytes":
		return units.Bytes(weight)
	case weight < 1e5:
		return units.Count(weight)
	}
	value, prefixes := float64(weight)/1e3, "kMGTPE"
	for ; value >= 999.5; value /= 1e3 {
		prefixes = prefixes[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%#.3g", value), ".") + " " + prefixes[:1]
}

// Describe says how a capture was sampled and what its samples lack, or is "" if it was not.
func Describe(t *trace.Trace) string {
	samples, event := t.MetaInt(trace.MetaCPUSamples), t.Meta(trace.MetaCPUEvent)
	if samples == trace.Null {
		return ""
	}
	if event == "clock" {
		event = "the software clock"
	}
	text := units.Counted(samples, "sample", "samples") + " of " + units.Printable(event)
	if frequency := t.MetaInt(trace.MetaCPUFrequency); frequency != trace.Null {
		text += " at " + units.Count(frequency) + " Hz"
	}
	if t.Meta(trace.MetaCPUKernel) == "0" {
		text += ", in user space only"
	}
	if n := t.MetaInt(trace.MetaCPUTruncated); n > 0 {
		text += ", " + units.Counted(n, "stack", "stacks") + " truncated"
	}
	if n := t.MetaInt(trace.MetaCPULost); n > 0 {
		text += ", " + units.Counted(n, "record", "records") + " lost"
	}
	return text
}
