// Package sensorstest gives a test a machine of stand-ins: a sysfs tree and an NVML library. With its environment
// nothing reads or sets a real device.
package sensorstest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/internal/atomicfile"
	"tracedeck/internal/testkit"
)

// The devices' names.
const (
	NVIDIA = "Stand-in (GPU 0)"
	AMD    = "AMD GPU (0000:03:00.0)"
)

// Folders of the machine.
const (
	AMDDevice = "sys/devices/pci/0000:03:00.0/"
	AMDChip   = "sys/class/hwmon/hwmon1/"
	CPUs      = "sys/devices/system/cpu/"
	RAPL      = "sys/class/powercap/intel-rapl:0/"
)

var files = map[string]string{
	"nvml/power": "250000", "nvml/clock": "1980", "nvml/base_clock": "1095", "nvml/memory_clock": "2619", "nvml/temperature": "61",
	"nvml/load": "97", "nvml/memory_load": "40", "nvml/used": "1073741824", "nvml/reasons": "1", "nvml/locked": "0",

	AMDChip + "name": "amdgpu", AMDChip + "power1_average": "120000000", AMDChip + "power1_cap": "200000000",
	AMDChip + "freq1_input": "2400000000", AMDChip + "temp1_input": "55500",
	AMDDevice + "gpu_busy_percent": "80", AMDDevice + "mem_info_vram_used": "536870912",
	AMDDevice + "power/runtime_status": "active", AMDDevice + "power_dpm_force_performance_level": "auto",

	"sys/class/hwmon/hwmon0/name": "coretemp", "sys/class/hwmon/hwmon0/temp1_input": "48000",
	"sys/class/hwmon/hwmon2/name": "drivetemp", "sys/class/hwmon/hwmon2/temp1_input": "99000",
	CPUs + "cpufreq/policy0/scaling_cur_freq": "2000000", CPUs + "cpufreq/policy0/scaling_governor": "powersave",
	CPUs + "cpufreq/policy1/scaling_cur_freq": "4000000", CPUs + "cpufreq/policy1/scaling_governor": "schedutil",
	CPUs + "intel_pstate/no_turbo": "0", CPUs + "cpu0/thermal_throttle/package_throttle_count": "7",
	RAPL + "name": "package-0", RAPL + "energy_uj": "9000000",
	"sys/class/powercap/intel-rapl:0:0/name": "core", "sys/class/powercap/intel-rapl:0:0/energy_uj": "1",
	"sys/class/powercap/intel-rapl:0:1/name": "dram", "sys/class/powercap/intel-rapl:0:1/energy_uj": "1",
}

// Machine is the stand-ins' state, as files under Dir.
type Machine struct {
	Dir string
	// Env has the NAME=VALUE entries that put the stand-ins in place.
	Env []string
	t   testing.TB
}

// New returns a machine with an NVIDIA GPU, an AMD GPU and an Intel CPU.
func New(t testing.TB) *Machine {
	t.Helper()
	m := &Machine{Dir: t.TempDir(), t: t}
	m.Env = []string{
		"TRACEDECK_SYSFS=" + m.Dir + "/sys", "FAKE_NVML_DIR=" + m.Dir + "/nvml",
		"TRACEDECK_NVML=" + testkit.Compile(t, "testdata/sensors/nvml.c", "-shared", "-fPIC"),
	}
	for name, value := range files {
		m.Set(name, value)
	}
	if err := os.Symlink(filepath.Join(m.Dir, AMDDevice), filepath.Join(m.Dir, AMDChip, "device")); err != nil {
		t.Fatal(err)
	}
	return m
}

// Set replaces a file in one step.
func (m *Machine) Set(name, value string) {
	m.t.Helper()
	path := filepath.Join(m.Dir, name)
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = atomicfile.WriteFile(path, []byte(value+"\n"), 0o666)
	}
	if err != nil {
		m.t.Fatal(err)
	}
}

// Get returns the values of files, with spaces between them.
func (m *Machine) Get(names ...string) string {
	var values []string
	for _, name := range names {
		content, _ := os.ReadFile(filepath.Join(m.Dir, name)) // a missing one shows as empty
		values = append(values, strings.TrimSpace(string(content)))
	}
	return strings.Join(values, " ")
}

// Install puts the stand-ins in place for the test's own process.
func (m *Machine) Install() {
	for _, entry := range m.Env {
		name, value, _ := strings.Cut(entry, "=")
		m.t.Setenv(name, value)
	}
}
