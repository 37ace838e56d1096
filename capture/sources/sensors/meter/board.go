package meter

import (
	"math"
	"slices"
	"time"

	"tracedeck/capture/trace/sensor"
)

// Board holds the recent past of each sensor, for showing it live.
type Board struct {
	// Keep is how many samples of a sensor to hold.
	Keep     int
	Gauges   []*Gauge
	Problems []Problem
}

// Gauge is one sensor's recent samples, the oldest first.
type Gauge struct {
	sensor.Sensor
	Values []float64
}

// Now is the latest value, which is NaN in a gap.
func (g *Gauge) Now() float64 { return g.Values[len(g.Values)-1] }

// Update adds what a sampler has gathered.
func (b *Board) Update(sampler *Sampler) { b.add(sampler.Take()) }

func (b *Board) add(samples []Sample, problems []Problem) {
	b.Problems = append(b.Problems, problems...)
	for _, s := range samples {
		if s.IsTotal() {
			continue
		}
		at := slices.IndexFunc(b.Gauges, func(g *Gauge) bool { return g.Sensor == s.Sensor })
		if at < 0 {
			at = len(b.Gauges)
			b.Gauges = append(b.Gauges, &Gauge{Sensor: s.Sensor})
		}
		g := b.Gauges[at]
		g.Values = append(g.Values[max(0, len(g.Values)+1-b.Keep):], s.Value)
	}
	slices.SortStableFunc(b.Gauges, func(x, y *Gauge) int { return sensor.Order(x.Sensor, y.Sensor) })
}

// Glance lets a sampler run for a moment, which is what a rate needs, stops it, and returns one value of each sensor.
func Glance(sampler *Sampler) *Board {
	time.Sleep(300 * time.Millisecond)
	sampler.Stop()
	samples, problems := sampler.Take()
	b := &Board{Keep: 1}
	b.add(slices.DeleteFunc(samples, func(s Sample) bool { return math.IsNaN(s.Value) }), problems)
	return b
}
