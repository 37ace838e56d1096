package lanes

import (
	"cmp"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/readings"
	"tracedeck/capture/trace/sensor"
)

// sensorLanes leaves out running totals, whose rate has a lane, and throttling and I/O that never happened.
func sensorLanes(b *builder) (err error) {
	x := b.names.index
	x.Sensors, err = readings.Read(b.Trace)
	if err != nil {
		return err
	}
	for _, s := range x.Sensors {
		if s.IsTotal() || (s.IsFlag() || s.Unit == sensor.BytesPerSecond) && s.Stat(readings.All).Max == 0 {
			continue
		}
		title := joined(analysis.DeviceName(s.Device, s.DeviceID, false), s.Host)
		s.Each(b.Series(Named(cmp.Or(title, "Sensors")), s.Name, s.Unit).Set)
	}
	return nil
}
