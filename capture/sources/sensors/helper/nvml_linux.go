package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/capture/trace/sensor"
)

type gpu struct {
	nvml.Device
	name, id string
}

var library = nvml.New(nvml.WithLibraryPath(os.Getenv("TRACEDECK_NVML")))

// nvidiaGPUs has no problem to tell on a machine without NVIDIA's driver.
var nvidiaGPUs = sync.OnceValues(func() (gpus []gpu, problems []meter.Problem) {
	result, count := library.Init(), 0
	if result == nvml.ERROR_LIBRARY_NOT_FOUND {
		return nil, nil
	}
	if result == nvml.SUCCESS {
		count, result = library.DeviceGetCount()
	}
	failed := func(what string, result nvml.Return) {
		cause := fmt.Sprintf("%s cannot be read: NVML says %q.", what, result)
		problems = append(problems, meter.Problem{Cause: cause, Fix: "Check what nvidia-smi says."})
	}
	if result != nvml.SUCCESS {
		failed("NVIDIA's GPUs", result)
	}
	for i := range count {
		device, result := library.DeviceGetHandleByIndex(i)
		if result != nvml.SUCCESS {
			failed(fmt.Sprint("GPU ", i), result)
			continue
		}
		model, _ := device.GetName() // its number will do
		gpus = append(gpus, gpu{device, fmt.Sprintf("%s (GPU %d)", model, i), identify(device)})
	}
	return gpus, problems
})

// identify gives what CUDA knows a GPU by too. Its number is no such thing: CUDA orders and hides GPUs in its own way.
func identify(device nvml.Device) string {
	if pci, result := device.GetPciInfo(); result == nvml.SUCCESS {
		return meter.PCIAddress(pci.Domain, pci.Bus, pci.Device, 0)
	}
	uuid, _ := device.GetUUID() // NULL will do
	return strings.TrimPrefix(uuid, "GPU-")
}

var throttles = []struct {
	name    string
	reasons uint64
}{
	{sensor.ThrottledByPower, nvml.ClocksEventReasonSwPowerCap},
	{sensor.ThrottledByHeat, nvml.ClocksEventReasonSwThermalSlowdown | nvml.ClocksThrottleReasonHwThermalSlowdown},
	{sensor.ThrottledByHardware, nvml.ClocksThrottleReasonHwSlowdown | nvml.ClocksThrottleReasonHwPowerBrakeSlowdown},
}

func (g gpu) read() (readings []meter.Reading) {
	add := func(name, unit string, kind meter.Kind, value float64, result nvml.Return) {
		if result == nvml.SUCCESS {
			named := sensor.Sensor{Device: g.name, DeviceID: g.id, Name: name, Unit: unit}
			readings = append(readings, meter.Reading{Sensor: named, Kind: kind, Value: value})
		}
	}
	milliwatts, result := g.power()
	add(sensor.Power, sensor.Watts, meter.Level, float64(milliwatts)/1e3, result)
	clock, result := g.GetClockInfo(nvml.CLOCK_SM)
	add(sensor.Clock, sensor.Megahertz, meter.Level, float64(clock), result)
	clock, result = g.GetClockInfo(nvml.CLOCK_MEM)
	add(sensor.MemoryClock, sensor.Megahertz, meter.Level, float64(clock), result)
	degrees, result := g.GetTemperature(nvml.TEMPERATURE_GPU)
	add(sensor.Temperature, sensor.Celsius, meter.Level, float64(degrees), result)
	use, result := g.GetUtilizationRates()
	add(sensor.Load, sensor.Percent, meter.Level, float64(use.Gpu), result)
	add("memory load", sensor.Percent, meter.Level, float64(use.Memory), result)
	used, result := g.memoryUsed()
	add(sensor.MemoryUsed, sensor.Bytes, meter.Level, float64(used), result)
	reasons, result := g.GetCurrentClocksThrottleReasons()
	for _, t := range throttles {
		add(t.name, "", meter.Level, float64(min(reasons&t.reasons, 1)), result)
	}
	millijoules, result := g.GetTotalEnergyConsumption() // last, to be nearest to the time that the readings get
	add(sensor.Energy, sensor.Joules, meter.Sum, float64(millijoules)/1e3, result)
	return readings
}

// power prefers the newest reading. On GPUs that have one, the usual call gives the mean of the last second.
func (g gpu) power() (milliwatts uint32, _ nvml.Return) {
	field := []nvml.FieldValue{{FieldId: nvml.FI_DEV_POWER_INSTANT}}
	if g.GetFieldValues(field) == nvml.SUCCESS && nvml.Return(field[0].NvmlReturn) == nvml.SUCCESS {
		return binary.NativeEndian.Uint32(field[0].Value[:]), nvml.SUCCESS
	}
	return g.GetPowerUsage()
}

// memoryUsed leaves out what the driver reserves, as nvidia-smi does, where the driver is new enough to tell.
func (g gpu) memoryUsed() (uint64, nvml.Return) {
	if library.Extensions().LookupSymbol("nvmlDeviceGetMemoryInfo_v2") == nil {
		memory, result := g.GetMemoryInfo_v2()
		return memory.Used, result
	}
	memory, result := g.GetMemoryInfo()
	return memory.Used, result
}
