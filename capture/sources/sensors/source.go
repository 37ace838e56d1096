package sensors

import (
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/option"
)

// Source is the sensors.
var Source = source.Source{
	Title:   "Sensors",
	Modules: []option.Module{module},
	Options: []option.Option{intervalOption, stableClocksOption},
	Plan:    plan,
	Examine: examine,
}

var module = option.Module{
	Name: "sensors", Label: "Sensors", Help: "Clocks, power, temperature and load",
	Flag: "sample power, clocks, temperature, load and memory",
}

var (
	intervalOption = option.Option{
		Name: "sensors.interval-ms", Label: "Interval (ms)", Value: "MS", Default: "100", Min: 10, Max: 10_000,
		Help: "The time from one reading to the next",
	}
	stableClocksOption = option.Option{
		Name: "sensors.stable-clocks", Label: "Stable clocks", Default: "false",
		Help: "Fix the clocks of every GPU and the CPU while recording, so that runs can be compared. Needs root",
	}
)

func plan(request *source.Request) (func() source.Collector, error) {
	RestoreClocks(request.Machine) // or this capture would run under those of one that was killed
	if !request.Has(module) {
		return nil, nil
	}
	options := Options{
		Interval: time.Duration(request.Options.Int(intervalOption)) * time.Millisecond,
		KeepLast: request.KeepLast,
		Helper:   helperOn(request.Machine),
		Alone:    len(request.Modules) == 1,
	}
	if request.Options.On(stableClocksOption) {
		options.StableClocks = request.StateDir
	}
	return func() source.Collector { return New(options) }, nil
}

func helperOn(machine source.Machine) func() (string, error) {
	return func() (string, error) { return machine.Unpack(meter.HelperName) }
}

// Watch samples the machine, and a process unless pid is 0, until the sampler is stopped. Times count from the call,
// which returns once the drivers answer.
func Watch(machine source.Machine, pid int, interval time.Duration) *meter.Sampler {
	start := time.Now()
	readers := meter.Open(meter.Config{PID: pid, Helper: helperOn(machine)})
	sampler := meter.Start(readers, interval, func() int64 { return int64(time.Since(start)) })
	sampler.Enable(true)
	return sampler
}

// RestoreClocks puts back the clocks that a capture left stable, which takes its guard's being killed too.
func RestoreClocks(machine source.Machine) meter.Answer {
	restored := meter.RestoreClocks(helperOn(machine), machine.StateDir)
	if restored.Changes != nil {
		machine.Log.Info("clocks put back", zap.Strings("from", restored.Changes))
	}
	for _, problem := range restored.Problems {
		machine.Log.Warn("clocks not put back", zap.Error(problem))
	}
	return restored
}
