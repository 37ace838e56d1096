package meter

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/prometheus/procfs"

	"tracedeck/capture/trace/sensor"
)

// cpuReader reads all the processors as one device.
type cpuReader struct {
	clocks, temperatures, throttles []string
	busy, all, throttled            float64 // at the read before
}

func openCPU(Config) Reader {
	c := &cpuReader{clocks: find("devices/system/cpu/cpufreq/policy*/scaling_cur_freq")}
	for _, chip := range find("class/hwmon/hwmon*") {
		switch text(chip, "name") {
		case "coretemp", "k10temp", "zenpower", "cpu_thermal": // the first sensor of each is the whole package's
			c.temperatures = append(c.temperatures, filepath.Join(chip, "temp1_input"))
		}
	}
	packages := map[string]bool{}
	for _, cpu := range find("devices/system/cpu/cpu[0-9]*") {
		path, id := filepath.Join(cpu, "thermal_throttle/package_throttle_count"), text(cpu, "topology/physical_package_id")
		if !packages[id] && exists(path) {
			packages[id] = true
			c.throttles = append(c.throttles, path)
		}
	}
	return c
}

// gather is NaN if there are no files, or one of them cannot be read.
func gather(paths []string) (sum, highest float64) {
	if paths == nil {
		return math.NaN(), math.NaN()
	}
	for _, path := range paths {
		value := number(path)
		sum += value
		highest = max(highest, value)
	}
	return sum, highest
}

func (c *cpuReader) Read() ([]Reading, error) {
	var clocks, highest, online float64
	for _, path := range c.clocks {
		if kHz := number(path); kHz > 0 { // a processor that is offline has none
			clocks += kHz
			highest = max(highest, kHz)
			online++
		}
	}
	readings := []Reading{{sensorOf(sensor.CPU, sensor.Load, sensor.Percent), Mean, c.load()}}
	if online > 0 {
		readings = append(readings, Reading{sensorOf(sensor.CPU, sensor.Clock, sensor.Megahertz), Level, clocks / online / 1e3},
			Reading{sensorOf(sensor.CPU, "highest clock", sensor.Megahertz), Level, highest / 1e3})
	}
	_, hottest := gather(c.temperatures)
	readings = append(readings, Reading{sensorOf(sensor.CPU, sensor.Temperature, sensor.Celsius), Level, hottest / 1e3})
	throttled, _ := gather(c.throttles)
	if throttled >= c.throttled {
		readings = append(readings, flag(sensor.CPU, sensor.ThrottledByHeat, Mean, throttled > c.throttled))
	}
	c.throttled = throttled
	return readings, nil
}

// load is the busy share of the time that the kernel has accounted for since the read before. That is
// counted in ticks of 10 ms, and is NaN if none has passed.
func (c *cpuReader) load() float64 {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return math.NaN()
	}
	stat, err := proc.Stat()
	if err != nil {
		return math.NaN()
	}
	t := stat.CPUTotal
	busy := t.User + t.Nice + t.System + t.IRQ + t.SoftIRQ
	all := busy + t.Idle + t.Iowait + t.Steal
	share := (busy - c.busy) / (all - c.all)
	c.busy, c.all = busy, all
	if share < 0 || share > 1.001 {
		return math.NaN()
	}
	return 100 * min(share, 1)
}

func (*cpuReader) Close() {}

var raplClosed = Problem{
	Cause: "The CPU's power and energy are unavailable: the kernel keeps RAPL for root.",
	Fix:   "To open it until the next boot, run: sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj",
}

// openRAPL reads each package and its memory. The zones within a package are left out, since it includes them.
func openRAPL(Config) Reader {
	var devices, paths []string
	for _, zone := range find("class/powercap/intel-rapl:*") {
		name, device := text(zone, "name"), ""
		switch {
		case strings.HasPrefix(name, "package-"):
			device = "CPU " + strings.ReplaceAll(name, "-", " ")
		case name == "dram":
			device = "Memory of CPU " + strings.ReplaceAll(text(zone[:strings.LastIndex(zone, ":")], "name"), "-", " ")
		default:
			continue
		}
		devices = append(devices, device)
		paths = append(paths, filepath.Join(zone, "energy_uj"))
	}
	if paths == nil {
		return nil
	}
	if _, err := os.ReadFile(paths[0]); errors.Is(err, fs.ErrPermission) {
		return readFunc(func() ([]Reading, error) { return nil, raplClosed })
	}
	return readFunc(func() (readings []Reading, _ error) {
		for i, path := range paths {
			readings = append(readings, energyReadings(devices[i], path)...)
		}
		return readings, nil
	})
}
