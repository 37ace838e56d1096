package app

import (
	"fmt"
	"os"
	"path/filepath"

	"tracedeck/capture/engine"
	"tracedeck/capture/sources/cpu"
	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/settings"
	"tracedeck/workflows"
)

func init() { collectorMakers = append(collectorMakers, cpuCollector) }

func cpuCollector(a *App, request Request) (func() engine.Collector, error) {
	w := request.Workflow
	if !w.Has(workflows.ModuleCPU) {
		return nil, nil
	}
	options := cpu.Options{
		Frequency: w.IntOption(workflows.CPUFrequency), StackBytes: w.IntOption(workflows.CPUStackKB) << 10,
		WholeSystem: w.Option(workflows.CPUSystemWide) == "true", KeepLast: w.Trigger.KeepLast,
	}
	switch event := w.Option(workflows.CPUEvent); event {
	case workflows.CPUEventAuto:
	case workflows.CPUEventCounters:
		options.Events = perf.Counters
	default:
		options.Events = []perf.Event{perf.Event(event)}
	}
	for _, folder := range filepath.SplitList(w.Option(workflows.CPUSymbols)) {
		if info, err := os.Stat(settings.Absolute(folder)); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s, which is to hold debug files, is no folder", folder)
		}
		options.SymbolFolders = append(options.SymbolFolders, settings.Absolute(folder))
	}
	optional := w.BuiltIn && w.Name == "All" && a.canRecordGPU(request)
	return func() engine.Collector {
		if optional {
			return cpu.Optional(cpu.NewCollector(options))
		}
		return cpu.NewCollector(options)
	}, nil
}

// canRecordGPU reports whether a capture would have a point without CPU samples.
func (a *App) canRecordGPU(request Request) bool {
	if request.PID == 0 {
		return true
	}
	runtimeDir, _ := a.Paths.RuntimeDir() // the engine reports these errors
	agents, _ := engine.Agents(runtimeDir)
	return agents[request.PID] != engine.NoAgent
}
