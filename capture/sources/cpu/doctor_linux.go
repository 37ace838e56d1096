package cpu

import (
	"errors"
	"strings"

	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/sources/source"
)

func examine(e *source.Exam) {
	config := perf.Config{Events: perf.Counters, Frequency: 1000, StackBytes: 8 << 10}
	abilities, err := perf.Probe(config)
	if refusal, ok := errors.AsType[*perf.Refusal](err); ok {
		e.Warn("Permission", refusal.Cause, strings.ToUpper(refusal.Fix[:1])+refusal.Fix[1:])
		return
	} else if err != nil {
		e.Warn("Permission", err.Error(), "Capture GPU work alone, with the Profiling workflow.")
		return
	}
	if abilities.Kernel {
		e.OK("Permission", "programs can be sampled, with their time in the kernel")
	} else {
		e.OK("Permission", "programs can be sampled in user space; "+
			"kernel.perf_event_paranoid=1 would add their time in the kernel")
	}
	if len(abilities.Missing) == len(perf.Counters) {
		e.Info("Events", "no hardware counters, as is usual in a virtual machine; the software clock is sampled")
	} else {
		e.OK("Events", perf.List(abilities.Events))
	}
	config.PID = perf.WholeSystem
	if _, err := perf.Probe(config); err != nil {
		e.Info("Whole system", err.Error())
	} else {
		e.OK("Whole system", "can be sampled")
	}
}
