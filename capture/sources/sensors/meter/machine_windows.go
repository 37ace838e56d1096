package meter

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/windows"

	"tracedeck/capture/trace/sensor"
)

const (
	cpuLoad        = `\Processor Information(_Total)\% Processor Time`
	cpuNominal     = `\Processor Information(_Total)\Processor Frequency`
	cpuPerformance = `\Processor Information(_Total)\% Processor Performance`
	meterPower     = `\Energy Meter(*)\Power`
	zoneKelvin     = `\Thermal Zone Information(*)\Temperature`
	gpuEngines     = `\GPU Engine(*)\Utilization Percentage`
	gpuMemory      = `\GPU Adapter Memory(*)\Dedicated Usage`
)

// An engine has an instance for each process, such as pid_42_luid_0x00000000_0x0000C3A1_phys_0_eng_3_engtype_Compute.
var (
	gpuInstance = regexp.MustCompile(`luid_0x(\w{8}_0x\w{8})_phys_\d+(_eng_\d+)?`)
	cpuPackage  = regexp.MustCompile(`(?i)^rapl_package(\d+)_pkg$`)
)

// machineReader reads the performance counters. It opens them at its first read, since that can take a second.
type machineReader struct {
	query    *query
	answered bool
	adapters map[string]sensor.Sensor // by LUID
}

func (m *machineReader) Read() (readings []Reading, err error) {
	if m.query == nil {
		m.query, err = openQuery(cpuLoad, cpuNominal, cpuPerformance, meterPower, zoneKelvin, gpuEngines, gpuMemory)
		if err != nil {
			return nil, Problem{Cause: "The performance counters cannot be opened: " + err.Error() + "."}
		}
	}
	q := m.query
	if _, has := q.counters[cpuLoad]; !has {
		err = Problem{Cause: "The CPU's load and clock are unavailable: Windows does not offer their performance counters.",
			Fix: `An administrator can rebuild the list of counters with "lodctr /R".`}
	}
	if !q.collect() {
		if err == nil && !m.answered {
			err = Problem{Cause: "The performance counters gave no data: Windows may withhold them from this user.",
				Fix: `An administrator can add you to the group "Performance Monitor Users".`}
		}
		return nil, err
	}
	m.answered = true
	readings = []Reading{
		{sensorOf(sensor.CPU, sensor.Load, sensor.Percent), Mean, min(q.value(cpuLoad), 100)},
		{sensorOf(sensor.CPU, sensor.Clock, sensor.Megahertz), Mean, q.value(cpuNominal) * q.value(cpuPerformance) / 100},
	}
	for name, milliwatts := range q.values(meterPower) {
		if found := cpuPackage.FindStringSubmatch(name); found != nil {
			readings = append(readings, Reading{sensorOf("CPU package "+found[1], sensor.Power, sensor.Watts), Mean, milliwatts / 1e3})
		}
	}
	for name, kelvin := range q.values(zoneKelvin) {
		if zone := name[strings.LastIndexByte(name, '.')+1:]; kelvin > 0 {
			readings = append(readings, Reading{sensorOf("Thermal zone "+zone, sensor.Temperature, sensor.Celsius), Level, kelvin - 273.15})
		}
	}
	return append(readings, m.gpuReadings()...), err
}

// gpuSensor is a sensor of the adapter with a LUID, as the counters spell it.
func (m *machineReader) gpuSensor(luid, name, unit string) sensor.Sensor {
	named, known := m.adapters[luid]
	if !known {
		var id windows.LUID
		var high uint32
		_, _ = fmt.Sscanf(luid, "%x_0x%x", &high, &id.LowPart) // no adapter has the LUID 0
		id.HighPart = int32(high)
		named = sensor.Sensor{Device: fmt.Sprintf("GPU %X", id.LowPart), DeviceID: adapterAddress(id)}
		m.adapters[luid] = named
	}
	named.Name, named.Unit = name, unit
	return named
}

// gpuReadings takes an adapter's busiest engine for its load, as Task Manager does. A process's first sample is always
// bad, and counts as nothing.
func (m *machineReader) gpuReadings() (readings []Reading) {
	q := m.query
	type engine struct{ adapter, number string }
	engines, loads := map[engine]float64{}, map[string]float64{}
	for name, percent := range q.values(gpuEngines) {
		if found := gpuInstance.FindStringSubmatch(name); found != nil && percent >= 0 {
			e := engine{found[1], found[2]}
			engines[e] += percent
			loads[e.adapter] = max(loads[e.adapter], engines[e])
		}
	}
	for _, adapter := range slices.Sorted(maps.Keys(loads)) {
		readings = append(readings, Reading{m.gpuSensor(adapter, sensor.Load, sensor.Percent), Mean, min(loads[adapter], 100)})
	}
	for name, bytes := range q.values(gpuMemory) {
		if found := gpuInstance.FindStringSubmatch(name); found != nil {
			readings = append(readings, Reading{m.gpuSensor(found[1], sensor.MemoryUsed, sensor.Bytes), Level, bytes})
		}
	}
	return readings
}

func (m *machineReader) Close() {
	if m.query != nil {
		m.query.Close()
	}
}

func openMachine(Config) Reader { return &machineReader{adapters: map[string]sensor.Sensor{}} }
