package doctor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tracedeck/capture/sources/sensors"
)

func init() { register(section{"Sensors", 55, checkSensors}) }

func checkSensors(e *exam) {
	board := sensors.Glance(e.app.WatchSensors(0, time.Hour))
	var names []string
	for i, g := range board.Gauges {
		if names = append(names, g.Name); i+1 == len(board.Gauges) || board.Gauges[i+1].Device != g.Device {
			e.ok("Device", "%s: %s", g.Device, strings.Join(names, ", "))
			names = nil
		}
	}
	for _, p := range board.Problems {
		e.warn("Readings", p.Cause, cmp.Or(p.Fix, "Record without the Sensors module, or do without these readings."))
	}
	if board.Problems == nil && !slices.ContainsFunc(board.Gauges, func(g *sensors.Gauge) bool { return g.Name == sensors.Power }) {
		e.info("Energy", "no device reports its power, as is usual in a virtual machine")
	}
	if sensors.ClocksAbandoned(e.app.Paths.State) {
		e.warn("Clocks", "a capture that was killed left them stable", sensors.RestoreAdvice)
	}
}
