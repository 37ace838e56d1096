// Package meter samples what varies while a program runs: power, clocks, temperature, load and memory. A Reader gives
// raw readings, and a Sampler turns them into series in which whatever was not measured is a gap.
package meter

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"tracedeck/capture/trace/sensor"
)

func sensorOf(device, name, unit string) sensor.Sensor {
	return sensor.Sensor{Device: device, Name: name, Unit: unit}
}

// PCIAddress spells a DeviceID.
func PCIAddress(domain, bus, device, function uint32) string {
	return fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, device, function)
}

// Kind says how a reading becomes a sample.
type Kind int

// The kinds. A running total that falls has wrapped or been reset, and leaves a gap.
const (
	Level Kind = iota // the value now
	Mean              // the mean since the read before
	Rate              // a running total, of which the growth in a second is stored
	Sum               // a running total, of which the growth since sampling began is stored
)

// Reading is one raw value.
type Reading struct {
	sensor.Sensor
	Kind  Kind
	Value float64
}

// Reader reads a group of sensors. All its methods are called from one goroutine, which no other reader shares.
type Reader interface {
	// Read leaves out what it cannot read now, which makes a gap. An error, best a Problem, tells the user what
	// is missing, and may come with readings. Read is called again after one.
	Read() ([]Reading, error)
	Close()
}

// Problem says in whole sentences what is missing and, if that is known, how to get it.
type Problem struct{ Cause, Fix string }

func (p Problem) Error() string { return strings.TrimSpace(p.Cause + " " + p.Fix) }

// Config says what to read.
type Config struct {
	// PID is the target, or 0 for the machine alone. If Launched, it has not run exec yet.
	PID      int
	Launched bool
	// Helper returns the path of the program that HelperName names.
	Helper func() (string, error)
}

// HelperName is the embedded program that calls NVML and guards stable clocks.
const HelperName = "tracedeck-sensors"

// Open returns the readers that this machine has.
func Open(config Config) (readers []Reader) {
	for _, open := range openers {
		if reader := open(config); reader != nil {
			readers = append(readers, reader)
		}
	}
	return readers
}

// Sysfs is where Linux's devices are read and set.
func Sysfs() string { return cmp.Or(os.Getenv("TRACEDECK_SYSFS"), "/sys") }

// Answer is a line of the helper's output.
type Answer struct {
	Readings []Reading
	Problems []Problem
	// Changes describes the settings that are held, or were put back.
	Changes []string
	// Remark is for the capture, and is no failure.
	Remark string
	// Last is set when the helper is about to end.
	Last bool
}

// RestoreAdvice is the fix for clocks that were left stable.
const RestoreAdvice = `Run "tracedeck sensors --restore-clocks", or restart the machine.`
