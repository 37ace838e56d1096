// Package readings sums up a capture's sensors over any range of time: each one's mean and extremes, and each device's
// energy. A value holds until the next, and the time in a gap counts for nothing.
package readings

import (
	"cmp"
	"math"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/sensor"
)

// Range is a stretch of a capture's time.
type Range struct{ StartNS, EndNS int64 }

// All is the range of any whole capture.
var All = Range{math.MinInt64, math.MaxInt64}

// Series is one sensor's samples, in the order of time.
type Series struct {
	sensor.Sensor
	Host   string
	points []point
}

type point struct {
	ns    int64
	value float64
}

// Set is the series of a capture, with those of one device together.
type Set []*Series

// Read reads every sensor of a capture.
func Read(t *trace.Trace) (set Set, err error) {
	byKey := map[[5]trace.Str]*Series{}
	err = trace.Sensors.Each(t, func(row *trace.Sensor) {
		key := [...]trace.Str{row.Host, row.Device, row.DeviceID, row.Name, row.Unit}
		s := byKey[key]
		if s == nil {
			named := sensor.Sensor{
				Device: t.Text(row.Device), DeviceID: t.Text(row.DeviceID), Name: t.Text(row.Name), Unit: t.Text(row.Unit),
			}
			s = &Series{Sensor: named, Host: t.Text(row.Host)}
			byKey[key] = s
			set = append(set, s)
		}
		if row.TimeNS != trace.Null {
			s.points = append(s.points, point{row.TimeNS, row.Value})
		}
	})
	for _, s := range set {
		slices.SortStableFunc(s.points, func(a, b point) int { return cmp.Compare(a.ns, b.ns) })
	}
	slices.SortStableFunc(set, func(a, b *Series) int { return cmp.Or(cmp.Compare(a.Host, b.Host), sensor.Order(a.Sensor, b.Sensor)) })
	return set, err
}

// Beside returns the series of a name and unit on the same device as s, or nil.
func (set Set) Beside(s *Series, name, unit string) *Series {
	for _, other := range set {
		if other.Host == s.Host && other.Sensor == (sensor.Sensor{Device: s.Device, DeviceID: s.DeviceID, Name: name, Unit: unit}) {
			return other
		}
	}
	return nil
}

// Each visits the samples in order. A NaN starts a gap.
func (s *Series) Each(visit func(ns int64, value float64)) {
	for _, p := range s.points {
		visit(p.ns, p.value)
	}
}

// steps visits the part within a range of each step from a value to the next sample.
func (s *Series) steps(r Range, visit func(part Range, from, to point)) {
	first, _ := slices.BinarySearchFunc(s.points, r.StartNS, func(p point, ns int64) int { return cmp.Compare(p.ns, ns) })
	for i := max(first-1, 0); i+1 < len(s.points) && s.points[i].ns < r.EndNS; i++ {
		from, to := s.points[i], s.points[i+1]
		if part := (Range{max(from.ns, r.StartNS), min(to.ns, r.EndNS)}); part.EndNS > part.StartNS && !math.IsNaN(from.value) {
			visit(part, from, to)
		}
	}
}

// Stat describes a series within a range. Without a value there, its figures are NaN.
type Stat struct {
	Min, Mean, Max float64
	// MeasuredNS is the time outside gaps, by which the mean is weighted.
	MeasuredNS int64
}

// Stat describes the series within some ranges that do not overlap.
func (s *Series) Stat(ranges ...Range) Stat {
	stat := Stat{Min: math.Inf(1), Max: math.Inf(-1)}
	for _, r := range ranges {
		s.steps(r, func(part Range, from, _ point) {
			ns := part.EndNS - part.StartNS
			stat.Min = min(stat.Min, from.value)
			stat.Max = max(stat.Max, from.value)
			stat.MeasuredNS += ns
			stat.Mean += (from.value - stat.Mean) * (float64(ns) / float64(stat.MeasuredNS))
		})
	}
	if stat.MeasuredNS == 0 {
		return Stat{Min: math.NaN(), Mean: math.NaN(), Max: math.NaN()}
	}
	return stat
}

// Stretches returns the times for which the series is above zero, and those for which it is not.
func (s *Series) Stretches() (on, off []Range) {
	s.steps(All, func(part Range, from, _ point) {
		list := &off
		if from.value > 0 {
			list = &on
		}
		if last := len(*list) - 1; last >= 0 && (*list)[last].EndNS == part.StartNS {
			(*list)[last].EndNS = part.EndNS
		} else {
			*list = append(*list, part)
		}
	})
	return on, off
}

// Energy is what one device used within a range, outside the gaps.
type Energy struct {
	Host, Device, DeviceID string
	Joules                 float64
	MeasuredNS             int64
	// Estimated is set when the device has no count of energy, and samples of its power were added up.
	Estimated bool
}

// Watts is the mean power.
func (e Energy) Watts() float64 { return e.Joules / float64(e.MeasuredNS) * 1e9 }

// Energy returns that of each device that measured it within a range. Between two samples it is spread evenly.
func (set Set) Energy(r Range) (all []Energy) {
	for _, s := range set {
		e := Energy{Host: s.Host, Device: s.Device, DeviceID: s.DeviceID}
		switch {
		case s.Name == sensor.Energy && s.Unit == sensor.Joules:
			s.steps(r, func(part Range, from, to point) {
				if ns := part.EndNS - part.StartNS; to.value >= from.value {
					e.Joules += (to.value - from.value) * (float64(ns) / float64(to.ns-from.ns))
					e.MeasuredNS += ns
				}
			})
		case s.Name == sensor.Power && s.Unit == sensor.Watts && set.Beside(s, sensor.Energy, sensor.Joules) == nil:
			stat := s.Stat(r)
			e.Joules = stat.Mean * float64(stat.MeasuredNS) / 1e9
			e.MeasuredNS = stat.MeasuredNS
			e.Estimated = true
		}
		if e.MeasuredNS > 1 { // a lone sample lasts 1 ns
			all = append(all, e)
		}
	}
	return all
}
