package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"tracedeck/capture/sources/sensors/clocks"
	"tracedeck/capture/sources/sensors/meter"
)

// The values of an NVIDIA GPU, as a target of a change.
const (
	unlocked = "unlocked"
	locked   = "locked"
)

// files has the settings in sysfs. Disturbs gives patterns, from the setting's folder, of the files that it resets.
var files = []struct {
	what, pattern, stable string
	disturbs              []string
}{
	{"an AMD GPU at its standard profiling clocks", "class/hwmon/hwmon*/device/power_dpm_force_performance_level", "profile_standard", nil},
	{"the CPU without turbo", "devices/system/cpu/intel_pstate/no_turbo", "1", nil},
	{"the CPU without turbo", "devices/system/cpu/cpufreq/boost", "0", []string{"policy*/boost"}},
	{"the CPU under the performance governor", "devices/system/cpu/cpufreq/policy*/scaling_governor", "performance", []string{
		"energy_performance_preference",
		// A governor forgets its tuning when it is left. That is kept for each policy, or once for all.
		"schedutil/*", "ondemand/*", "conservative/*", "../schedutil/*", "../ondemand/*", "../conservative/*",
	}},
}

// wanted leaves alone a GPU whose clocks someone has set, since those could not be put back.
func wanted() (changes []clocks.Change) {
	gpus, _ := nvidiaGPUs() // the sampler tells of problems
	for _, g := range gpus {
		reasons, _ := g.GetCurrentClocksThrottleReasons() // none, if it cannot say
		if uuid, result := g.GetUUID(); result == nvml.SUCCESS && reasons&nvml.ClocksEventReasonApplicationsClocksSetting == 0 {
			changes = append(changes, clocks.Change{What: g.name + " at its base clock", Target: uuid, Old: unlocked, New: locked})
		}
	}
	for _, f := range files {
		for _, s := range settings(meter.Sysfs(), f.pattern) {
			if !slices.Contains([]string{"manual", "perf_determinism", "userspace"}, s.Value) {
				disturbed := settings(filepath.Dir(s.Target), f.disturbs...)
				changes = append(changes, clocks.Change{What: f.what, Target: s.Target, Old: s.Value, New: f.stable, Disturbs: disturbed})
			}
		}
	}
	return changes
}

// settings reads the files in a folder that match patterns.
func settings(dir string, patterns ...string) (found []clocks.Setting) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern)) // the patterns are well formed
		for _, path := range paths {
			if value, err := get(path); err == nil {
				path, _ = filepath.EvalSymlinks(path) // it was just read; hwmon's numbers can change
				found = append(found, clocks.Setting{Target: path, Value: value})
			}
		}
	}
	return found
}

func get(path string) (string, error) {
	content, err := os.ReadFile(path)
	return strings.TrimSpace(string(content)), err
}

func set(target, value string) error {
	if value == locked || value == unlocked {
		return setNVIDIA(target, value == locked)
	}
	if now, err := get(target); err == nil && now == value { // it may be one that cannot be written
		return nil
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_TRUNC, 0)
	if err == nil {
		_, err = fmt.Fprintln(file, value)
		err = errors.Join(err, file.Close())
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err // so that the refusals of many processors read as one
	}
	return err
}

func setNVIDIA(uuid string, lock bool) error {
	gpus, _ := nvidiaGPUs()
	at := slices.IndexFunc(gpus, func(g gpu) bool {
		id, _ := g.GetUUID() // one that cannot say is not the one
		return id == uuid
	})
	if at < 0 {
		return errors.New("NVML does not find it")
	}
	var result nvml.Return
	if base := nvml.CLOCK_LIMIT_ID_TDP; lock {
		result = gpus[at].SetGpuLockedClocks(uint32(base), uint32(base))
	} else {
		result = gpus[at].ResetGpuLockedClocks()
	}
	switch result {
	case nvml.SUCCESS:
		return nil
	case nvml.ERROR_NO_PERMISSION:
		return fs.ErrPermission
	}
	return result
}

func stabilise(ledger *clocks.Ledger) meter.Answer {
	held, refusals := ledger.Hold(wanted, set)
	a := describe(held, refusals, "Stable clocks could not put %v.", "Changing clocks needs root.")
	if held == nil && refusals == nil {
		const cause = "Stable clocks changed nothing: this machine has no clock to set, or someone has set them already."
		a.Problems = []meter.Problem{{Cause: cause}}
	}
	return a
}

func release(ledger *clocks.Ledger) meter.Answer {
	undone, failures := ledger.Release(set)
	a := describe(undone, failures, "Stable clocks left %v.", "")
	for i := range a.Problems {
		a.Problems[i].Fix = meter.RestoreAdvice
	}
	if slices.ContainsFunc(undone, func(c clocks.Change) bool { return c.New == locked }) {
		a.Remark = `NVML cannot read a lock back, so NVIDIA's GPUs were left unlocked. If you had run "nvidia-smi -lgc", run it again.`
	}
	return a
}

func describe(changes []clocks.Change, errs []error, format, forPermission string) (a meter.Answer) {
	for _, c := range changes {
		a.Changes = append(a.Changes, c.What)
	}
	for _, err := range errs {
		p := meter.Problem{Cause: fmt.Sprintf(format, err)}
		if errors.Is(err, fs.ErrPermission) {
			p.Fix = forPermission
		}
		a.Problems = append(a.Problems, p)
	}
	a.Changes, a.Problems = slices.Compact(a.Changes), slices.Compact(a.Problems)
	return a
}
