package meter

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"tracedeck/capture/trace/sensor"
)

// readFunc is a reader that holds nothing open.
type readFunc func() ([]Reading, error)

func (f readFunc) Read() ([]Reading, error) { return f() }
func (readFunc) Close()                     {}

// attribute is a sensor that is one number in one file.
type attribute struct {
	sensor.Sensor
	kind  Kind
	path  string
	scale float64
}

func (a attribute) read() Reading { return Reading{a.Sensor, a.kind, number(a.path) * a.scale} }

func readAll(attributes []attribute) (readings []Reading) {
	for _, a := range attributes {
		readings = append(readings, a.read())
	}
	return readings
}

// energyReadings gives a count of microjoules both as energy and as power.
func energyReadings(device, path string) []Reading {
	joules := number(path) / 1e6
	if joules == 0 { // as a virtual machine's stays
		return nil
	}
	return []Reading{
		{sensorOf(device, sensor.Power, sensor.Watts), Rate, joules},
		{sensorOf(device, sensor.Energy, sensor.Joules), Sum, joules},
	}
}

func flag(device, name string, kind Kind, set bool) Reading {
	r := Reading{Sensor: sensorOf(device, name, ""), Kind: kind}
	if set {
		r.Value = 1
	}
	return r
}

// text is empty for a file that cannot be read.
func text(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(content))
}

// number is NaN for a file that cannot be read, and for the all-ones with which firmware says that it has no value.
func number(path string) float64 {
	n, err := strconv.ParseInt(text(path), 10, 64)
	if err != nil || n == math.MaxUint32 {
		return math.NaN()
	}
	return float64(n)
}

// find lists the paths in sysfs that match a pattern.
func find(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(Sysfs(), pattern)) // the patterns are well formed
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
