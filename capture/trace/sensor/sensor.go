// Package sensor has the names and units by which the readers of sensors and the analysis know a series.
package sensor

import (
	"cmp"
	"slices"
	"strings"
)

// Sensor names one series. Only a GPU has a DeviceID, which is the one that its queues have in a capture.
type Sensor struct{ Device, DeviceID, Name, Unit string }

// The names that the analysis knows. A source may use others.
const (
	Power       = "power"
	Energy      = "energy" // the total since sampling began
	Clock       = "clock"
	MemoryClock = "memory clock"
	Temperature = "temperature"
	Load        = "load"
	MemoryUsed  = "memory used"

	// These are 1 while the device is held back, and otherwise 0.
	ThrottledByPower    = "throttled by power"
	ThrottledByHeat     = "throttled by heat"
	ThrottledByHardware = "throttled by hardware"
	AtPowerLimit        = "at power limit" // for a device that does not say whether that slows it
)

// The units.
const (
	Watts          = "W"
	Joules         = "J"
	Megahertz      = "MHz"
	Celsius        = "°C"
	Percent        = "%"
	Bytes          = "B"
	BytesPerSecond = "B/s"
)

// CPU is the device of the processors as a whole, and Program that of the target.
const (
	CPU     = "CPU"
	Program = "Program"
)

var namesInOrder = []string{Load, Power, Clock, MemoryClock, Temperature, MemoryUsed}

// Order puts GPUs before the CPU and the program, and a device's main sensors first.
func Order(a, b Sensor) int {
	return cmp.Or(
		cmp.Compare(a.deviceRank(), b.deviceRank()), cmp.Compare(a.Device, b.Device), cmp.Compare(a.DeviceID, b.DeviceID),
		cmp.Compare(a.nameRank(), b.nameRank()))
}

func (s Sensor) deviceRank() int {
	return slices.IndexFunc([]string{CPU, Program}, func(word string) bool { return strings.Contains(s.Device, word) })
}

func (s Sensor) nameRank() int {
	if rank := slices.Index(namesInOrder, s.Name); rank >= 0 {
		return rank
	}
	return len(namesInOrder)
}

// IsFlag reports whether the sensor is 1 while its device is held back.
func (s Sensor) IsFlag() bool {
	return slices.Contains([]string{ThrottledByPower, ThrottledByHeat, ThrottledByHardware, AtPowerLimit}, s.Name)
}

// IsTotal reports whether the sensor only ever grows, so that its rate is what to show.
func (s Sensor) IsTotal() bool { return s.Name == Energy && s.Unit == Joules }
