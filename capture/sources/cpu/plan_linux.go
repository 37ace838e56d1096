package cpu

import (
	"fmt"
	"os"

	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/sources/source"
)

func plan(request *source.Request) (func() source.Collector, error) {
	if !request.Has(cpuModule) {
		return nil, nil
	}
	chosen := request.Options
	options := Options{
		Frequency:   chosen.Int(frequencyOption),
		StackBytes:  chosen.Int(stackOption) << 10,
		WholeSystem: chosen.On(systemWideOption),
		KeepLast:    request.KeepLast,
	}
	switch event := chosen.Text(eventOption); event {
	case "auto":
	case "counters":
		options.Events = perf.Counters
	default:
		options.Events = []perf.Event{perf.Event(event)}
	}
	for _, folder := range chosen.Folders(symbolsOption) {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s, which is to hold debug files, is no folder", folder)
		}
		options.SymbolFolders = append(options.SymbolFolders, folder)
	}
	// Without an agent, the capture would have no point without samples.
	if request.Lenient && request.HasAgent {
		return func() source.Collector { return Optional(NewCollector(options)) }, nil
	}
	return func() source.Collector { return NewCollector(options) }, nil
}
