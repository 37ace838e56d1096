package merge

import (
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/sensor"
)

// stretch is the time from a series' first sample to its last.
type stretch struct{ firstNS, lastNS int64 }

// sampled has the stretches that earlier inputs gave for each series, which is a row with no time and no value.
// Every rank samples its machine's devices, and each counts their energy from its own start, so their samples must not mix.
type sampled map[trace.Sensor][]stretch

// copy adds an input's samples, but for those of a time that another input has covered.
func (done sampled) copy(w *trace.Writer, t *trace.Trace, in *input) error {
	own := map[trace.Sensor]stretch{}
	err := trace.Sensors.Each(t, func(row *trace.Sensor) {
		if row.TimeNS == trace.Null {
			return
		}
		series := trace.Sensor{
			Host: w.Str(t.Text(row.Host)), Device: w.Str(in.deviceName(t.Text(row.Device))), DeviceID: w.Str(t.Text(row.DeviceID)),
			Name: w.Str(t.Text(row.Name)), Unit: w.Str(t.Text(row.Unit)),
		}
		ns := row.TimeNS + in.StartNS
		seen, known := own[series]
		if !known {
			seen = stretch{ns, ns}
		}
		own[series] = stretch{min(seen.firstNS, ns), max(seen.lastNS, ns)}
		if !slices.ContainsFunc(done[series], func(s stretch) bool { return s.firstNS <= ns && ns <= s.lastNS }) {
			series.TimeNS, series.Value = ns, row.Value
			trace.Sensors.Add(w, &series)
		}
	})
	for series, s := range own {
		done[series] = append(done[series], s)
	}
	return err
}

// deviceName sets apart the sensors that are not those of a known machine at a known time.
func (in *input) deviceName(name string) string {
	switch {
	case name != sensor.Program && in.AlignedBy != trace.AlignedByStart && in.meta[trace.MetaImportedAs] == "":
		return name
	case in.Rank == trace.Null:
		return strings.TrimSpace(name + " of " + in.File)
	}
	return strings.TrimSpace(fmt.Sprint(name, " of rank ", in.Rank))
}
