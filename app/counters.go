package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/engine"
	"tracedeck/capture/sources"
	"tracedeck/capture/sources/source"
	"tracedeck/workflows"
)

// CountersOf returns the counters and presets that a workflow asks for.
func CountersOf(w workflows.Workflow) ([]string, error) {
	return source.ParseCounters(w.Options.Text(source.CountersOption))
}

// Counters lists what this machine's devices can count on each dispatch: the portable names, then each GPU's own.
// Problems says why a driver that is installed offers none.
func (a *App) Counters(ctx context.Context) (offered []source.Counter, problems []error) {
	counting := sources.All.Here().Counting()
	if len(counting) == 0 {
		return nil, []error{fmt.Errorf("counters are unavailable on %s: they are read only on Linux", source.SystemName())}
	}
	var native []source.Counter
	for _, s := range counting {
		devices, own, err := s.Counters.Offered(ctx, a.Machine())
		if err != nil {
			problems = append(problems, err)
		}
		slices.Sort(devices)
		devices = slices.Compact(devices)
		for _, c := range s.Counters.Portable {
			for _, device := range devices {
				c.API = s.API
				c.Device = device
				offered = append(offered, c)
			}
		}
		for _, c := range own {
			c.API = s.API
			native = append(native, c)
		}
	}
	return append(offered, native...), problems
}

// CheckCounters asks the devices about the vendors' own names in a workflow, which takes a moment.
func (a *App) CheckCounters(ctx context.Context, w workflows.Workflow) error {
	names, err := CountersOf(w)
	for _, s := range sources.All.Here().Counting() {
		if err == nil && s.Counters.Check != nil {
			err = s.Counters.Check(ctx, a.Machine(), names)
		}
	}
	return err
}

// tellOfUnreadCounters deals with the names that no source took. It refuses one that is spelt like a portable name and
// is none.
func tellOfUnreadCounters(config *engine.Config, names []string) error {
	known := sources.All.PortableCounters()
	for _, name := range names {
		looksPortable := name == strings.ToLower(name) && !strings.Contains(name, "__")
		if looksPortable && !slices.ContainsFunc(known, func(c source.Counter) bool { return c.IsNamed(name) }) {
			return source.UnknownCounter(name, known)
		}
	}
	if len(names) > 0 {
		addNotice(config, "Counters are unavailable: they are read only from CUDA programs, and from HIP programs that run "+
			"under AMD's rocprofv3. For Vulkan there is --counters pipeline.")
	}
	return nil
}
