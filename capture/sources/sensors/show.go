package sensors

import (
	"cmp"
	"slices"
	"strings"
)

var namesInOrder = []string{Load, Power, Clock, MemoryClock, Temperature, MemoryUsed}

// Order puts GPUs before the CPU and the program, and a device's main sensors first.
func Order(a, b Sensor) int {
	device := func(s Sensor) int {
		return slices.IndexFunc([]string{CPU, Program}, func(word string) bool { return strings.Contains(s.Device, word) })
	}
	name := func(s Sensor) uint { return uint(slices.Index(namesInOrder, s.Name)) } // others go last
	return cmp.Or(cmp.Compare(device(a), device(b)), cmp.Compare(a.Device, b.Device), cmp.Compare(name(a), name(b)))
}

// IsFlag reports whether the sensor is 1 while its device is held back.
func (s Sensor) IsFlag() bool {
	return slices.Contains([]string{ThrottledByPower, ThrottledByHeat, ThrottledByHardware, AtPowerLimit}, s.Name)
}

// IsTotal reports whether the sensor only ever grows, so that its rate is what to show.
func (s Sensor) IsTotal() bool { return s.Name == Energy && s.Unit == Joules }
