package collector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tracedeck/capture/sources/sensors"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace/sensor"
)

func examine(e *source.Exam) {
	board := sensors.Glance(Watch(e.Machine, 0, time.Hour))
	var names []string
	for i, g := range board.Gauges {
		if names = append(names, g.Name); i+1 == len(board.Gauges) || board.Gauges[i+1].Device != g.Device {
			e.OK("Device", fmt.Sprintf("%s: %s", g.Device, strings.Join(names, ", ")))
			names = nil
		}
	}
	for _, p := range board.Problems {
		e.Warn("Readings", p.Cause, cmp.Or(p.Fix, "Record without the Sensors module, or do without these readings."))
	}
	if board.Problems == nil && !slices.ContainsFunc(board.Gauges, func(g *sensors.Gauge) bool { return g.Name == sensor.Power }) {
		e.Info("Energy", "no device reports its power, as is usual in a virtual machine")
	}
	if sensors.ClocksAbandoned(e.StateDir) {
		e.Warn("Clocks", "a capture that was killed left them stable", sensors.RestoreAdvice)
	}
}
