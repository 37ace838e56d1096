package app

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/field"
	"tracedeck/internal/option"
	"tracedeck/internal/units"
	"tracedeck/settings"
	"tracedeck/workflows"
)

// plan has every source prepare for a request. The program is nil for an attach.
func (a *App) plan(config *engine.Config, request Request, p *program.Program) (err error) {
	w := request.Workflow
	if err := checkAvailable(request); err != nil {
		return err
	}
	config.Plan, err = agentPlan(request)
	if err != nil {
		return err
	}
	asked := source.Request{
		Machine:      a.Machine(),
		Program:      p,
		HasAgent:     p != nil || hasAgent(config.Runtime, request.PID),
		APIs:         request.Application.APIs,
		Lenient:      w.IsAll(),
		Options:      withAbsoluteFolders(w.Options),
		Known:        sources.All.PortableCounters(),
		TriggerParts: w.Trigger.Parts(),
		KeepLast:     w.Trigger.KeepLast,
		Plan:         &config.Plan,
	}
	asked.Counters, err = CountersOf(w)
	if err != nil {
		return err
	}
	for _, m := range Offer.ModulesOf(w) {
		if m.Unavailable == "" {
			asked.Modules = append(asked.Modules, m.Name)
		} else {
			addNotice(config, fmt.Sprintf("The %s module is %s.", m.Label, m.Unavailable))
		}
	}
	for _, s := range sources.All {
		if s.Plan == nil {
			continue
		}
		newCollector, err := s.Plan(&asked)
		if err != nil {
			return err
		}
		if newCollector != nil {
			config.Collectors = append(config.Collectors, newCollector)
		}
	}
	for _, s := range sources.All.Here().Counting() {
		if s.Counters.TakeRest == nil {
			continue
		}
		if err := s.Counters.TakeRest(&asked); err != nil {
			return err
		}
	}
	return tellOfUnreadCounters(config, asked.Counters)
}

func addNotice(config *engine.Config, text string) {
	config.Collectors = append(config.Collectors, func() source.Collector { return source.Notice(text) })
}

// checkAvailable keeps what this system lacks from becoming an empty capture.
func checkAvailable(request Request) error {
	if err := Offer.Available(request.Workflow); err != nil {
		return fmt.Errorf("the %w", err)
	}
	here := sources.All.Here().APIs()
	if !slices.ContainsFunc(apiNames(here), request.Application.Captures) {
		return fmt.Errorf("the application's entry allows only %s, which is unavailable on %s: only %s is captured here",
			strings.Join(request.Application.APIs, " and "), source.SystemName(), units.Either(here.Titles()))
	}
	return nil
}

// agentPlan holds the trigger, and the bits that modules and options declare.
func agentPlan(request Request) (plan spool.Plan, err error) {
	w := request.Workflow
	t := request.Workflow.Trigger
	plan = spool.Plan{
		FirstDispatch: t.Dispatches.Start, EndDispatch: t.Dispatches.End,
		FirstFrame: t.Frames.Start, EndFrame: t.Frames.End, NextFrames: t.NextFrames,
		Skip: t.Skip, Count: t.Count,
		Delay: t.Delay, Duration: t.Duration,
		Kernel: t.Kernel, Marker: t.Marker,
		Paused: t.Paused, Yields: request.watched,
	}
	Offer.Turn(&w, workflows.ModuleProfiling, true) // agents record calls under every workflow
	for _, m := range Offer.ModulesOf(w) {
		if m.Unavailable != "" {
			continue
		}
		plan.Modules |= m.Bits
		for _, o := range m.Options {
			plan.Modules |= w.Options.Bits(o)
		}
	}
	plan.CapBytes, err = field.ParseSize(os.Getenv("TRACEDECK_SPOOL_CAP"))
	if err != nil {
		return plan, fmt.Errorf("TRACEDECK_SPOOL_CAP: %w", err)
	}
	return plan, nil
}

func hasAgent(runtimeDir string, pid int) bool {
	beacon, err := spool.OpenBeacon(runtimeDir, pid)
	if err != nil {
		return false // the attach reports it
	}
	beacon.Close()
	return true
}

func withAbsoluteFolders(values option.Values) option.Values {
	values = maps.Clone(values)
	for _, o := range Offer.Options() {
		if !o.Folders || values[o.Name] == "" {
			continue
		}
		folders := values.Folders(o)
		for i, folder := range folders {
			folders[i] = settings.Absolute(folder)
		}
		values[o.Name] = strings.Join(folders, string(filepath.ListSeparator))
	}
	return values
}
