package sensors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace/sensor"
)

func examine(e *source.Exam) {
	board := meter.Glance(Watch(e.Machine, 0, time.Hour))
	var names []string
	for i, g := range board.Gauges {
		names = append(names, g.Name)
		if i+1 == len(board.Gauges) || board.Gauges[i+1].Device != g.Device {
			e.OK("Device", fmt.Sprintf("%s: %s", g.Device, strings.Join(names, ", ")))
			names = nil
		}
	}
	for _, p := range board.Problems {
		e.Warn("Readings", p.Cause, cmp.Or(p.Fix, "Record without the Sensors module, or do without these readings."))
	}
	if board.Problems == nil && !slices.ContainsFunc(board.Gauges, func(g *meter.Gauge) bool { return g.Name == sensor.Power }) {
		e.Info("Energy", "no device reports its power, as is usual in a virtual machine")
	}
	if meter.ClocksAbandoned(e.StateDir) {
		e.Warn("Clocks", "a capture that was killed left them stable", meter.RestoreAdvice)
	}
}
