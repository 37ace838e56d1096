package emit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Series tells one sensor's readings from the others'.
type Series struct{ host, device, name, unit trace.Str }

// SeriesOf returns the series of a reading.
func SeriesOf(s *trace.Sensor) Series { return Series{s.Host, s.Device, s.Name, s.Unit} }

// Readings visits the sensors' values for a format whose counters cannot have gaps, and gives notice of those.
func Readings(j *Job, visit func(*trace.Sensor)) error {
	var gaps int64
	interrupted := map[Series]bool{}
	err := Each(j, trace.Sensors, func(s *trace.Sensor) {
		series := SeriesOf(s)
		if !Finite(s.Value) || s.TimeNS == trace.Null {
			interrupted[series] = true
			return
		}
		if interrupted[series] {
			delete(interrupted, series)
			gaps++
		}
		visit(s)
	})
	if gaps > 0 {
		j.Notice(fmt.Sprintf("the sensors have %s, which this format cannot show: viewers hold the last value there",
			units.Counted(gaps, "gap", "gaps")))
	}
	return err
}

// Finite reports whether a value is a number that every format can spell.
func Finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// SensorName names the series of a reading.
func SensorName(t *trace.Trace, s *trace.Sensor) string {
	parts := []string{t.Text(s.Host), t.Text(s.Device), t.Text(s.Name)}
	if s.Unit != 0 {
		parts = append(parts, "("+t.Text(s.Unit)+")")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
