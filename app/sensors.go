package app

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/engine"
	"tracedeck/capture/sources/sensors"
	"tracedeck/capture/sources/sensors/collector"
	"tracedeck/workflows"
)

// The sensors open first, since the clocks must be stable before anything else measures.
func init() { collectorMakers = slices.Insert(collectorMakers, 0, sensorsCollector) }

func sensorsCollector(a *App, request Request) (func() engine.Collector, error) {
	a.RestoreClocks() // or this capture would run under those of one that was killed
	w := request.Workflow
	if !w.Has(workflows.ModuleSensors) {
		return nil, nil
	}
	options := collector.Options{
		Interval: time.Duration(w.IntOption(workflows.SensorsInterval)) * time.Millisecond, KeepLast: w.Trigger.KeepLast,
		Helper: a.sensorsHelper, Alone: len(w.Modules) == 1,
	}
	if w.Option(workflows.SensorsStableClocks) == "true" {
		options.StableClocks = a.Paths.State
	}
	return func() engine.Collector { return collector.New(options) }, nil
}

func (a *App) sensorsHelper() (string, error) {
	config, err := a.engine()
	if err != nil {
		return "", err
	}
	return engine.Unpack(config.Folders, sensors.HelperName)
}

// WatchSensors samples the machine, and a process unless pid is 0, until the sampler is stopped. Times count from the
// call, which returns once the drivers answer.
func (a *App) WatchSensors(pid int, interval time.Duration) *sensors.Sampler {
	start := time.Now()
	sampler := sensors.Start(sensors.Open(sensors.Config{PID: pid, Helper: a.sensorsHelper}), interval, func() int64 { return int64(time.Since(start)) })
	sampler.Enable(true)
	return sampler
}

// RestoreClocks puts back the clocks that a capture left stable, which takes its guard's being killed too.
func (a *App) RestoreClocks() sensors.Answer {
	restored := sensors.RestoreClocks(a.sensorsHelper, a.Paths.State)
	if restored.Changes != nil {
		a.Log.Info("clocks put back", zap.Strings("from", restored.Changes))
	}
	for _, problem := range restored.Problems {
		a.Log.Warn("clocks not put back", zap.Error(problem))
	}
	return restored
}
