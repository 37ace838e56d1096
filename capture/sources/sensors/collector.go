// Package sensors stores the samples of package meter in a capture, and holds the clocks stable for as long as it records.
package sensors

import (
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

// MetaStableClocks is the key of the meta table that lists the settings that were held.
const MetaStableClocks = "stable_clocks"

// Options say how to sample.
type Options struct {
	Interval, KeepLast time.Duration
	Helper             func() (string, error)
	// StableClocks is the folder for the record of changed settings, or "" to leave the clocks alone.
	StableClocks string
	// Alone is set when nothing else is recorded, so that samples keep the capture from being empty.
	Alone bool
}

type collector struct {
	Options
	sampler *meter.Sampler
	now     func() int64
	host    string
	held    meter.Answer // until the capture has been told
	release func() []meter.Problem
	waiting []meter.Sample
	window  trace.Window // what a recovery finds of those that wait for long
	stored  bool
}

// New returns the collector for one run of a program.
func New(options Options) source.Collector {
	return &collector{Options: options, release: func() []meter.Problem { return nil }}
}

func (c *collector) Open(target source.Target) error {
	if c.StableClocks != "" {
		c.held, c.release = meter.HoldClocks(c.Helper, c.StableClocks)
	}
	c.host, _ = os.Hostname() // NULL will do
	c.now = func() int64 { return spool.Now() - target.OriginNS }
	readers := meter.Open(meter.Config{PID: target.PID, Launched: target.Launched, Helper: c.Helper})
	c.sampler = meter.Start(readers, c.Interval, c.now)
	return nil
}

func (c *collector) Enable(on bool) error {
	c.sampler.Enable(on)
	return nil
}

func (c *collector) Drain(out source.Output) error {
	samples := c.gather(out)
	if c.KeepLast == 0 {
		c.store(out)
	} else {
		c.slideWindow(out.Writer(), samples)
	}
	return nil
}

// gather adds the new samples to those that wait, and returns them.
func (c *collector) gather(out source.Output) []meter.Sample {
	samples, problems := c.sampler.Take()
	tell(out, append(c.held.Problems, problems...))
	if c.held.Changes != nil {
		held := strings.Join(c.held.Changes, "; ")
		out.Writer().SetMeta(MetaStableClocks, held)
		out.Writer().Notice("Recorded with stable clocks: " + held + ".")
	}
	c.held = meter.Answer{}
	c.waiting = append(c.waiting, samples...)
	return samples
}

// slideWindow forgets what is older than KeepLast. Close must not, since it can come long after the recording's end.
func (c *collector) slideWindow(w *trace.Writer, added []meter.Sample) {
	nowNS := c.now()
	firstNS := nowNS - int64(c.KeepLast)
	c.window.Add(w, nowNS, func() { c.write(w, added) })
	c.window.Forget(w, firstNS)
	c.waiting = slices.DeleteFunc(c.waiting, func(s meter.Sample) bool { return s.TimeNS < firstNS })
}

func (c *collector) write(w *trace.Writer, samples []meter.Sample) {
	for _, s := range samples {
		trace.Sensors.Add(w, &trace.Sensor{
			Host: w.Str(c.host), Device: w.Str(s.Device), DeviceID: w.Str(s.DeviceID),
			Name: w.Str(s.Name), Unit: w.Str(s.Unit), TimeNS: s.TimeNS, Value: s.Value,
		})
	}
}

func (c *collector) store(out source.Output) {
	c.window.Forget(out.Writer(), math.MaxInt64)
	c.write(out.Writer(), c.waiting)
	if c.Alone {
		out.Collected(int64(len(c.waiting)))
	}
	c.stored = c.stored || len(c.waiting) > 0
	c.waiting = c.waiting[:0]
}

func (c *collector) Close(out source.Output, _ source.Progress) error {
	c.sampler.Stop()
	c.gather(out)
	c.store(out)
	tell(out, c.release())
	return nil
}

// ExplainEmpty goes before the engine's reason for a capture without dispatches.
func (c *collector) ExplainEmpty() string {
	if !c.stored {
		return ""
	}
	return "It has only the sensors' readings."
}

func tell(out source.Output, problems []meter.Problem) {
	for _, p := range problems {
		out.Writer().Notice(p.Error())
	}
}
