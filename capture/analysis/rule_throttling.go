package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/analysis/readings"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/sensor"
	"tracedeck/internal/units"
)

// leastThrottledShare is the part of the sampled time below which throttling is only worth knowing.
const leastThrottledShare = 0.05

var throttleRemedies = map[string]string{
	sensor.ThrottledByPower: "Times then depend on how much power the code draws. " +
		"Record with --stable-clocks to compare runs, or raise the power limit.",
	sensor.AtPowerLimit: "Times may then depend on how much power the code draws. " +
		"Record with --stable-clocks to compare runs, or raise the power limit.",
	sensor.ThrottledByHeat:     "Improve the cooling, or let the device cool between runs. Record with --stable-clocks to compare runs.",
	sensor.ThrottledByHardware: "The board slowed itself down to protect itself. Check its power supply, cables and cooling.",
}

// watchThrottling tells of each device that was held back, and links to the longest dispatches that it ran in that time.
func watchThrottling(s *scan) watcher {
	return watcher{findings: func() (found []Finding, err error) {
		set, err := readings.Read(s.t)
		for _, flag := range set {
			if !flag.IsFlag() || err != nil || s.leftAlone(flag) {
				continue
			}
			on, off := flag.Stretches()
			stat := flag.Stat(on...)
			if stat.MeasuredNS <= 1 { // a lone sample lasts 1 ns
				continue
			}
			var hit cases
			hit, err = s.dispatchesWithin(flag, on)
			f, whole := s.finding(trace.SeverityInfo, &hit), flag.Stat(readings.All)
			if whole.Mean >= leastThrottledShare {
				f.Severity = trace.SeverityWarning
			}
			f.Count = int64(len(on))
			f.StakeNS = stat.MeasuredNS
			f.Remedy = throttleRemedies[flag.Name]
			f.Message = fmt.Sprintf("%s was %s for %s of the time.",
				units.Printable(DeviceName(flag.Device, flag.DeviceID, false)), flag.Name, units.Percent(whole.Mean))
			f.Evidence = fmt.Sprintf("That was %s of the %s sampled, from %s on.",
				units.Duration(stat.MeasuredNS), units.Duration(whole.MeasuredNS), units.Duration(on[0].StartNS))
			if clock := set.Beside(flag, sensor.Clock, sensor.Megahertz); clock != nil {
				if then, best := clock.Stat(on...).Mean, clock.Stat(off...).Max; best > then {
					f.Evidence += fmt.Sprintf(" Its clock then averaged %s, and at other times reached %s.",
						units.Quantity(math.Round(then), clock.Unit), units.Quantity(math.Round(best), clock.Unit))
				}
			}
			found = append(found, f)
		}
		return found, err
	}}
}

// card returns the PCI address of the card that a queue's device is, or is a part of. It is "" for any other device.
func (q *queueInfo) card() string {
	address, _, _ := strings.Cut(q.DeviceID, "/")
	if !isAddress(address) {
		return ""
	}
	return address
}

// mayRunOn reports whether a sensor may be of a queue's device.
func (q *queueInfo) mayRunOn(series *readings.Series) bool {
	switch {
	case q.device.Host != series.Host && q.device.Host != "" && series.Host != "":
		return false
	case q.DeviceType == "cpu" || series.Device == sensor.CPU:
		return q.DeviceType == "cpu" && series.DeviceID == ""
	}
	return q.card() == series.DeviceID || q.card() == "" || series.DeviceID == ""
}

// leftAlone reports whether a sensor is of a card that is known to have had none of the program's work.
func (s *scan) leftAlone(series *readings.Series) bool {
	var usedACard bool
	for _, q := range s.queues {
		if q.mayRunOn(series) {
			return false
		}
		usedACard = usedACard || q.card() != ""
	}
	return usedACard && series.DeviceID != ""
}

func (s *scan) dispatchesWithin(series *readings.Series, ranges []readings.Range) (hit cases, err error) {
	err = trace.Dispatches.Each(s.t, func(d *trace.Dispatch) {
		at, _ := slices.BinarySearchFunc(ranges, d.StartNS, func(r readings.Range, ns int64) int {
			if r.EndNS <= ns {
				return -1
			}
			return 1
		})
		if d.StartNS != trace.Null && at < len(ranges) && ranges[at].StartNS < d.EndNS && s.queue(d.Queue).mayRunOn(series) {
			hit.add(dispatchLink(d), d.EndNS-d.StartNS)
		}
	}, "id", "queue_id", "name", "start_ns", "end_ns")
	return hit, err
}
