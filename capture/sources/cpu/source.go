package cpu

import (
	"tracedeck/capture/sources/source"
	"tracedeck/internal/option"
)

// Source is CPU sampling.
var Source = source.Source{
	Title:   "CPU sampling",
	Systems: source.LinuxOnly,
	Needs:   "it samples through Linux's perf events",
	Modules: []option.Module{cpuModule},
	Options: []option.Option{frequencyOption, eventOption, stackOption, symbolsOption, systemWideOption},
	Plan:    plan,
	Salvage: Salvage,
	Examine: examine,
}

var cpuModule = option.Module{
	Name: "cpu", Label: "CPU", Help: "Sampled call stacks of the program's threads", Samples: true,
	Workflow: "CPU", Purpose: "Samples the program's threads beside its GPU work.",
}

var (
	frequencyOption = option.Option{
		Name: "cpu.frequency", Label: "Rate (Hz)", Value: "HZ", Default: "1000", Min: 1, Max: 100_000,
		Help: "Samples in a second of a busy thread",
	}
	eventOption = option.Option{
		Name: "cpu.event", Label: "Event", Value: "EVENT", Default: "auto",
		Choices: []string{"auto", "clock", "cycles", "instructions", "cache-misses", "branch-misses", "counters", "page-faults"},
		Help:    "What to sample: auto is cycles, or else the clock; counters is all four hardware events",
	}
	stackOption = option.Option{
		Name: "cpu.stack-kb", Label: "Stack (KiB)", Value: "KIB", Default: "32", Min: 1, Max: 63,
		Help: "How much of the stack each sample may unwind",
	}
	symbolsOption = option.Option{
		Name: "cpu.symbols", Label: "Symbol folders", Value: "DIR", Folders: true,
		Help: "Folders with debug files. A workflow has colons between them",
	}
	systemWideOption = option.Option{
		Name: "cpu.system-wide", Label: "Whole system", Default: "false",
		Help: "Sample every process while the program runs",
	}
)
