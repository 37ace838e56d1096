package meter

import (
	"math"
	"slices"
	"time"

	"tracedeck/capture/trace/sensor"
)

// Sample is a value that holds from its time until the sensor's next sample. NaN starts a gap.
type Sample struct {
	sensor.Sensor
	TimeNS int64
	Value  float64
}

// tracker turns one reader's reads into samples. Every stretch of values ends in a NaN, at the last time that the
// sensor is known to have had one.
type tracker struct {
	// longest is the longest wait between two reads that is not a gap. In a longer one a total may wrap unseen.
	longest time.Duration
	// shortest is the least time that gives a rate. Totals grow in steps, which a shorter time would magnify.
	shortest time.Duration
	lastNS   int64
	series   []*series
	out      []Sample
}

type series struct {
	sensor.Sensor
	last, sum float64
	known     bool // last is from the read before
	open      bool // the latest sample is a value
	seen      bool // in the read that is being added
}

func (t *tracker) add(nowNS int64, readings []Reading) {
	if nowNS-t.lastNS > int64(t.longest) {
		t.end()
	}
	for _, r := range readings {
		if s := t.find(r.Sensor); !s.seen && !math.IsNaN(r.Value) && !math.IsInf(r.Value, 0) {
			t.convert(s, nowNS, r)
			s.last, s.known, s.seen = r.Value, true, true
		}
	}
	for _, s := range t.series {
		if !s.seen {
			t.interrupt(s)
		}
		s.seen = false
	}
	t.lastNS = nowNS
}

func (t *tracker) find(named sensor.Sensor) *series {
	at := slices.IndexFunc(t.series, func(s *series) bool { return s.Sensor == named })
	if at < 0 {
		at = len(t.series)
		t.series = append(t.series, &series{Sensor: named})
	}
	return t.series[at]
}

// convert turns a reading into samples, according to its kind.
func (t *tracker) convert(s *series, nowNS int64, r Reading) {
	growth := r.Value - s.last
	wrapped := r.Kind != Mean && growth < 0
	tooSoon := r.Kind != Sum && nowNS-t.lastNS <= int64(t.shortest)
	switch {
	case r.Kind == Level:
		t.put(s, nowNS, r.Value)
	case !s.known, wrapped, tooSoon:
		t.interrupt(s)
	case r.Kind == Mean:
		t.put(s, t.lastNS, r.Value)
	case r.Kind == Rate:
		t.put(s, t.lastNS, growth/time.Duration(nowNS-t.lastNS).Seconds())
	default:
		if !s.open {
			t.put(s, t.lastNS, s.sum)
		}
		s.sum += growth
		t.put(s, nowNS, s.sum)
	}
}

func (t *tracker) put(s *series, ns int64, value float64) {
	t.out = append(t.out, Sample{s.Sensor, ns, value})
	s.open = true
}

func (t *tracker) interrupt(s *series) {
	if s.open {
		t.put(s, t.lastNS+1, math.NaN())
	}
	s.open, s.known = false, false
}

// end starts a gap in every series.
func (t *tracker) end() {
	for _, s := range t.series {
		t.interrupt(s)
	}
}
