package sensors_test

import (
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"tracedeck/capture/sources/sensors/sensorstest"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const (
	usual  = "0 auto 0 powersave schedutil"
	stable = "1 profile_standard 1 performance performance"
)

func settings(m *sensorstest.Machine) string {
	return m.Get("nvml/locked", sensorstest.AMDDevice+"power_dpm_force_performance_level", sensorstest.CPUs+"intel_pstate/no_turbo",
		sensorstest.CPUs+"cpufreq/policy0/scaling_governor", sensorstest.CPUs+"cpufreq/policy1/scaling_governor")
}

func expectSettings(t *testing.T, m *sensorstest.Machine, want string) {
	t.Helper()
	if got := settings(m); got != want {
		t.Fatalf("the settings are %q, want %q", got, want)
	}
}

// startHolding records a program that ends when it is sent a line.
func startHolding(t *testing.T, u *testkit.User, flag string) *testkit.Process {
	p := u.Start(testkit.Binary(t), "record", flag, "--", "sh", "-c", "echo running; read line")
	p.Await("running", 1)
	return p
}

func finish(p *testkit.Process) testkit.Outcome {
	p.Send("")
	return p.Wait()
}

// killGuard kills the recorder's child that holds the clocks, and waits until it is gone.
func killGuard(t *testing.T, recorder *testkit.Process) {
	t.Helper()
	all, err := procfs.AllProcs()
	for _, p := range all {
		stat, _ := p.Stat()
		if args, _ := p.CmdLine(); stat.PPID == recorder.PID && len(args) == 3 && args[1] == "hold" && syscall.Kill(p.PID, syscall.SIGKILL) == nil {
			testkit.Eventually(t, "the guard to end", func() bool {
				stat, err := p.Stat()
				return err != nil || stat.State == "Z" && stat.NumThreads == 1
			})
			return
		}
	}
	t.Fatalf("there is no guard: %v", err)
}

func TestClocksAreLeftAloneByDefault(t *testing.T) {
	u, m := newUser(t)
	p := startHolding(t, u, "--workflow=All")
	expectSettings(t, m, usual)
	finish(p)
}

func TestClocksAreStableUntilTheLastCaptureEnds(t *testing.T) {
	u, m := newUser(t)
	first, second := startHolding(t, u, "--stable-clocks"), startHolding(t, u, "--stable-clocks")
	expectOutput(t, finish(first), 0, "Recorded with stable clocks: "+sensorstest.NVIDIA+" at its base clock; an AMD GPU")
	expectOutput(t, u.Run("sensors", "--restore-clocks"), 0, "No clocks were left stable")
	expectSettings(t, m, stable)
	expectOutput(t, finish(second), 0, "the CPU without turbo; the CPU under the performance governor.", "nvidia-smi -lgc")
	expectSettings(t, m, usual)
}

func TestWhatTheKernelResetsBesideComesBack(t *testing.T) {
	u, m := newUser(t)
	const cpufreq = sensorstest.CPUs + "cpufreq/"
	names := []string{cpufreq + "policy0/energy_performance_preference", cpufreq + "schedutil/rate_limit_us", cpufreq + "policy1/boost"}
	set := func(values ...string) {
		for i, name := range names {
			m.Set(name, values[i])
		}
	}
	m.Set(cpufreq+"boost", "1")
	set("balance_power", "500", "0")
	p := startHolding(t, u, "--stable-clocks")
	set("performance", "1000", "1")
	finish(p)
	if got := m.Get(names...); got != "balance_power 500 0" {
		t.Errorf("the settings are %q", got)
	}
}

func TestClocksComeBackWhenTheProgramCrashes(t *testing.T) {
	u, m := newUser(t)
	capture, _ := u.TryRecord("--stable-clocks", "--", "sh", "-c", "sleep 0.2; kill -SEGV $$")
	tracetest.Expect(t, capture, "SELECT DISTINCT value FROM sensors WHERE device LIKE 'Stand-in%' AND name = 'clock' AND value IS NOT NULL", "1095")
	tracetest.Expect(t, capture, "SELECT count(*) FROM meta WHERE key = 'stable_clocks'", "1")
	expectSettings(t, m, usual)
}

func TestClocksComeBackWhenTheRecorderIsKilled(t *testing.T) {
	u, m := newUser(t)
	p := startHolding(t, u, "--stable-clocks")
	expectSettings(t, m, stable)
	p.SignalGroup(syscall.SIGKILL)
	testkit.Eventually(t, "the clocks to come back", func() bool { return settings(m) == usual })
}

func TestClocksComeBackWhenTheGuardIsKilled(t *testing.T) {
	u, m := newUser(t)
	p := startHolding(t, u, "--stable-clocks")
	killGuard(t, p)
	expectOutput(t, finish(p), 0, "The guard of the stable clocks failed")
	expectSettings(t, m, usual)
}

func TestTheNextCapturePutsBackClocksWhenBothWereKilled(t *testing.T) {
	u, m := newUser(t)
	p := startHolding(t, u, "--stable-clocks")
	killGuard(t, p)
	p.SignalGroup(syscall.SIGKILL)
	p.Wait()
	expectSettings(t, m, stable)

	m.Set("nvml/denied", "1")
	expectOutput(t, u.Run("sensors", "--restore-clocks"), 2, "Undone: the CPU without turbo", "left "+sensorstest.NVIDIA+" at its base clock: permission denied")
	m.Set("nvml/denied", "0")
	u.Record("--", "true")
	expectSettings(t, m, usual)
}

func TestWhatIsRefusedOrSetByOthersIsLeft(t *testing.T) {
	u, m := newUser(t)
	m.Set("nvml/denied", "1")
	m.Set(sensorstest.AMDDevice+"power_dpm_force_performance_level", "manual")
	p := startHolding(t, u, "--stable-clocks")
	expectSettings(t, m, "0 manual 1 performance performance")
	expectOutput(t, finish(p), 0, "permission denied. Changing clocks needs root.", "Recorded with stable clocks: the CPU without turbo")
	expectSettings(t, m, "0 manual 0 powersave schedutil")
}
