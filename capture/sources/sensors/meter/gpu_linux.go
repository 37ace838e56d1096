package meter

import (
	"cmp"
	"math"
	"path/filepath"

	"tracedeck/capture/trace/sensor"
)

// gpuChips names the GPUs by their hwmon drivers. Other chips are left alone, since reading some wakes a disk.
var gpuChips = map[string]string{"amdgpu": "AMD GPU", "i915": "Intel GPU", "xe": "Intel GPU", "nouveau": "NVIDIA GPU"}

type sysfsGPU struct {
	name, chip, device string
	attributes         []attribute
	// A GPU has a file of power or one of energy. Consumer is the device that they measure.
	power, energy string
	consumer      sensor.Sensor
}

func openGPUs(Config) Reader {
	var gpus []sysfsGPU
	for _, chip := range find("class/hwmon/hwmon*") {
		if kind := gpuChips[text(chip, "name")]; kind != "" {
			gpus = append(gpus, newSysfsGPU(kind, chip))
		}
	}
	if gpus == nil {
		return nil
	}
	return readFunc(func() (readings []Reading, _ error) {
		for _, g := range gpus {
			readings = append(readings, g.read()...)
		}
		return readings, nil
	})
}

func newSysfsGPU(kind, chip string) sysfsGPU {
	device, _ := filepath.EvalSymlinks(filepath.Join(chip, "device")) // a GPU's chip always has one
	address := filepath.Base(device)
	g := sysfsGPU{
		name: cmp.Or(text(device, "product_name"), kind) + " (" + address + ")", chip: chip, device: device,
		power: firstOf(chip, "power1_input", "power1_average"),
		// xe keeps its first channel for the whole card, and most cards measure only their package, in the second.
		energy: firstOf(chip, "energy1_input", "energy2_input"),
	}
	add := func(name, unit, path string, scale float64) {
		if path != "" {
			named := sensor.Sensor{Device: g.name, DeviceID: address, Name: name, Unit: unit}
			g.attributes = append(g.attributes, attribute{named, Level, path, scale})
		}
	}
	add(sensor.Clock, sensor.Megahertz, firstOf(chip, "freq1_input"), 1e-6)
	add(sensor.MemoryClock, sensor.Megahertz, firstOf(chip, "freq2_input"), 1e-6)
	// xe and the MI300 start at the second channel: the package, and the hottest spot.
	add(sensor.Temperature, sensor.Celsius, firstOf(chip, "temp1_input", "temp2_input"), 1e-3)
	if text(chip, "temp2_label") == "junction" {
		add("junction temperature", sensor.Celsius, firstOf(chip, "temp2_input"), 1e-3)
	}
	add(sensor.Load, sensor.Percent, firstOf(device, "gpu_busy_percent"), 1)
	add("memory load", sensor.Percent, firstOf(device, "mem_busy_percent"), 1)
	add(sensor.MemoryUsed, sensor.Bytes, firstOf(device, "mem_info_vram_used"), 1)
	g.consumer = sensor.Sensor{Device: g.name, DeviceID: address}
	if g.isAPU() {
		g.consumer = sensor.Sensor{Device: "AMD APU, CPU and GPU together (" + address + ")"}
		add("shared memory used", sensor.Bytes, firstOf(device, "mem_info_gtt_used"), 1)
	}
	return g
}

// isAPU reports whether amdgpu's power is that of a whole processor. Only APUs have a northbridge voltage, and all have
// one but the MI300A.
func (g sysfsGPU) isAPU() bool {
	const mi300A = "0x74a0"
	return text(g.chip, "in1_label") == "vddnb" || text(g.chip, "name") == "amdgpu" && text(g.device, "device") == mi300A
}

func (g sysfsGPU) read() []Reading {
	if text(g.device, "power/runtime_status") == "suspended" { // a read would wake it
		return nil
	}
	readings := g.readPower()
	for i := range readings {
		readings[i].DeviceID = g.consumer.DeviceID
	}
	return append(readings, readAll(g.attributes)...)
}

func (g sysfsGPU) readPower() []Reading {
	const nearLimit = 0.98
	if g.power == "" {
		return energyReadings(g.consumer.Device, g.energy)
	}
	watts, limit := number(g.power)/1e6, number(filepath.Join(g.chip, "power1_cap"))/1e6
	readings := []Reading{{sensorOf(g.consumer.Device, sensor.Power, sensor.Watts), Level, watts}}
	if limit > 0 && !math.IsNaN(watts) {
		readings = append(readings, flag(g.consumer.Device, sensor.AtPowerLimit, Level, watts >= nearLimit*limit))
	}
	return readings
}

// firstOf returns the path of the first of some files that a folder has, or "".
func firstOf(dir string, files ...string) string {
	for _, file := range files {
		if path := filepath.Join(dir, file); exists(path) {
			return path
		}
	}
	return ""
}
