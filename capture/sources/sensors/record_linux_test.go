package sensors_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/capture/sources/sensors/sensorstest"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func newUser(t *testing.T) (*testkit.User, *sensorstest.Machine) {
	t.Parallel()
	u, m := testkit.NewUser(t), sensorstest.New(t)
	u.Setenv(m.Env...)
	return u, m
}

func expectOutput(t *testing.T, got testkit.Outcome, status int, wants ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(got.Stdout+got.Stderr), " ")
	for _, want := range wants {
		if got.Status != status || !strings.Contains(text, want) {
			t.Errorf("want status %d and %q, got %d:\n%s%s", status, want, got.Status, got.Stdout, got.Stderr)
		}
	}
}

func TestEverySourceIsRecordedInItsUnit(t *testing.T) {
	u, _ := newUser(t)
	u.Setenv("LD_BIND_NOW=1")
	capture := u.Record("--interval-ms", "20", "--", "sleep", "0.5")
	const values = "SELECT DISTINCT name, value, unit FROM sensors WHERE value IS NOT NULL AND name NOT IN ('energy', 'load') AND device = "
	tracetest.Expect(t, capture, values+"'"+sensorstest.NVIDIA+"' AND unit IS NOT NULL ORDER BY 1",
		"clock|1980|MHz\nmemory clock|2619|MHz\nmemory load|40|%\nmemory used|1.073741824e+09|B\npower|250|W\ntemperature|61|°C")
	tracetest.Expect(t, capture, values+"'"+sensorstest.AMD+"' ORDER BY 1",
		"at power limit|0|NULL\nclock|2400|MHz\nmemory used|5.36870912e+08|B\npower|120|W\ntemperature|55.5|°C")
	tracetest.Expect(t, capture, values+"'CPU' ORDER BY 1", "clock|3000|MHz\nhighest clock|4000|MHz\ntemperature|48|°C\nthrottled by heat|0|NULL")
	tracetest.Expect(t, capture, "SELECT DISTINCT device FROM sensors WHERE name = 'energy' ORDER BY 1", "CPU package 0\nMemory of CPU package 0\n"+sensorstest.NVIDIA)
	tracetest.Expect(t, capture, "SELECT DISTINCT device, device_id FROM sensors WHERE device LIKE '%GPU%' OR device_id NOT NULL ORDER BY 1",
		sensorstest.AMD+"|0000:03:00.0\n"+sensorstest.NVIDIA+"|0000:3b:00.0")
	tracetest.Expect(t, capture, "SELECT min(value) >= 0 AND max(value) <= 100 FROM sensors WHERE device = 'CPU' AND name = 'load'", "1")
	tracetest.Expect(t, capture, "SELECT count(*) FROM findings UNION ALL SELECT count(*) FROM notices", "0\n0")
	tracetest.Expect(t, capture, "SELECT value LIKE 'It has only the sensors%' FROM meta WHERE key = 'empty_reason'", "1")

	expectOutput(t, u.Run("report", capture.Path()), 0, "estimated", "counted")
	expectOutput(t, u.Run("report", capture.Path(), "--view", "sensors"), 0, sensorstest.NVIDIA+" power 250 W 250 W 250 W")
	expectOutput(t, u.Run("sensors", capture.Path(), "--energy", "--format", "csv"), 0, "device,host,joules,mean_watts,measured_ns,method", ",estimated")
	expectOutput(t, u.Run("sensors", capture.Path(), "--from", "1h"), 0, "no sensor readings in that range")
	expectOutput(t, u.Run("sensors", capture.Path(), "--from", "2s", "--to", "1s"), 2, "--to must be later")
}

func TestTheProgramsMemoryAndIOIncludeItsChildren(t *testing.T) {
	u, _ := newUser(t)
	const child = `import time; held = b"x" * (200 << 20); time.sleep(0.5); open("/dev/null", "wb").write(held); time.sleep(0.5)`
	capture := u.Record("--sensors", "--", "sh", "-c", `python3 -c "$0"; true`, child)
	tracetest.Expect(t, capture, "SELECT max(value) / 1048576 BETWEEN 200 AND 240 FROM sensors WHERE device = 'Program' AND name = 'memory used'", "1")
	tracetest.Expect(t, capture, `SELECT CAST(round(sum(bytes) / 1048576) AS INT) FROM (SELECT value * (lead(time_ns) OVER (ORDER BY time_ns) - time_ns) / 1e9 AS bytes
		FROM sensors WHERE name = 'written')`, "200")
}

func TestPagesThatWorkersShareCountOnce(t *testing.T) {
	u, _ := newUser(t)
	const program = `import os, time
held = b"x" * (50 << 20)
if os.fork() and os.fork() and os.fork():
    time.sleep(4); os._exit(0)
time.sleep(4)`
	capture := u.Record("--sensors", "--", "python3", "-c", program)
	tracetest.Expect(t, capture, `SELECT min(value) / 1048576 BETWEEN 50 AND 90 FROM sensors
		WHERE device = 'Program' AND name = 'memory used' AND time_ns BETWEEN 1.5e9 AND 3.5e9`, "1")
}

func TestTheProgramHasMemoryAfterItsFirstThreadHasEnded(t *testing.T) {
	u, _ := newUser(t)
	const program = `import ctypes, os, threading, time
def work():
    while open("/proc/self/stat").read().split()[2] != "Z": time.sleep(0.01)
    held = b"x" * (100 << 20); time.sleep(1); os._exit(0)
threading.Thread(target=work).start(); ctypes.CDLL(None).pthread_exit(None)`
	capture := u.Record("--sensors", "--", "python3", "-c", program)
	tracetest.Expect(t, capture, "SELECT max(value) > 1e8 FROM sensors WHERE device = 'Program' AND name = 'memory used'", "1")
}

func TestThrottlingAndACrashingDriverAreTold(t *testing.T) {
	u, m := newUser(t)
	m.Set("nvml/reasons", "4")
	m.Set(sensorstest.AMDChip+"power1_average", "199000000")
	capture := u.Record("--interval-ms", "20", "--", "sh", "-c", "sleep 0.5; echo 1 > $FAKE_NVML_DIR/crash; sleep 0.5")
	tracetest.Expect(t, capture, "SELECT message FROM findings ORDER BY 1",
		sensorstest.AMD+" was at power limit for 100.0% of the time.\nStand-in (GPU 0, 0000:3b:00.0) was throttled by power for 100.0% of the time.")
	tracetest.Expect(t, capture, "SELECT message FROM notices", "NVIDIA's GPUs cannot be read: its process ended (signal: killed). Check that nvidia-smi lists them.")
	tracetest.Expect(t, capture, "SELECT value FROM sensors WHERE device LIKE 'Stand-in%' AND name = 'power' ORDER BY time_ns DESC LIMIT 1", "NULL")
}

func TestSamplingFollowsTheTrigger(t *testing.T) {
	u, _ := newUser(t)
	tracetest.Expect(t, u.Record("--sensors", "--paused", "--", "sleep", "0.3"), "SELECT count(*) FROM sensors", "0")
	tracetest.Expect(t, u.Record("--sensors", "--keep-last", "300ms", "--", "sleep", "1"), "SELECT max(time_ns) - min(time_ns) <= 3e8 FROM sensors", "1")
}

func TestAWorkflowOfSensorsAloneIsNotEmpty(t *testing.T) {
	u, _ := newUser(t)
	expectOutput(t, u.Run("workflow", "new", "Power", "--modules", "sensors"), 0, "")
	tracetest.Expect(t, u.Record("-w", "Power", "--require-data", "--", "sleep", "0.2"), "SELECT value FROM meta WHERE key = 'empty_reason'", "NULL")
}

func TestTheCommandShowsTheMachine(t *testing.T) {
	u, m := newUser(t)
	expectOutput(t, u.Run("sensors"), 0, sensorstest.NVIDIA+" power 250 W", "throttled by heat no", sensorstest.AMD+" memory used 512 MiB")
	if got := u.Run("sensors", "--every", "50ms", "--count", "10", "--format", "csv"); strings.Count(got.Stdout, "device,name,unit,unix_ns,value\n") != 1 ||
		!strings.Contains(got.Stdout, "CPU,highest clock,MHz,") {
		t.Errorf("as CSV: %+v", got)
	}
	m.Set("nvml/init_error", "18")
	expectOutput(t, u.Run("sensors"), 0, `NVIDIA's GPUs cannot be read: NVML says "Driver/library version mismatch"`, "CPU clock 3,000 MHz")
	expectOutput(t, u.Run("sensors", "--every", "1ms"), 2, "at least 10ms")
	expectOutput(t, u.Run("sensors", "--from", "1s"), 2, "--from needs a capture")
	expectOutput(t, u.Run("record", "--interval-ms", "0", "--", "true"), 125, "--interval-ms: \"0\" is not a whole number from 10")
}

func TestWhatSysfsLacksIsLeftOut(t *testing.T) {
	m := sensorstest.New(t)
	m.Install()
	sources := meter.Open(meter.Config{Helper: func() (string, error) { return "", os.ErrNotExist }})
	m.Set(sensorstest.AMDDevice+"power/runtime_status", "suspended")
	m.Set(sensorstest.CPUs+"cpufreq/policy1/scaling_cur_freq", "<unknown>")
	if err := os.RemoveAll(filepath.Join(m.Dir, sensorstest.RAPL)); err != nil {
		t.Fatal(err)
	}
	sampler := meter.Start(sources, time.Hour, func() int64 { return time.Now().UnixNano() })
	sampler.Enable(true)
	values := map[string]float64{}
	for _, g := range meter.Glance(sampler).Gauges {
		values[g.Device+" "+g.Name] = g.Now()
		if g.Device == sensorstest.AMD || g.Device == "CPU package 0" {
			t.Errorf("%v is %v", g.Sensor, g.Now())
		}
	}
	if values["CPU clock"] != 2000 {
		t.Errorf("the values are %v", values)
	}
}
