package app

import (
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/kernel/replay"
	"tracedeck/capture/sources"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/internal/option"
	"tracedeck/internal/probe"
	"tracedeck/internal/self"
	"tracedeck/workflows"
)

// Offer is what the sources let workflows and applications choose from.
var Offer = workflows.Offer{Modules: sources.All.Modules(), APIs: apiNames(sources.All)}

func apiNames(list source.List) (names []string) {
	for _, s := range list.APIs() {
		names = append(names, s.API)
	}
	return names
}

// Init must be called from the init function of a main package. It turns this process into one of Tracedeck's own
// children if it was started as one, and otherwise makes the sources' tables known.
func Init() {
	self.Dispatch(append(program.Roles(), compile.Host, replay.Role, probe.Role(sources.All.Probes()...))...)
	if err := trace.UseTables(sources.All.Tables()...); err != nil {
		panic(err)
	}
}

// Machine returns what sources may use of this installation.
func (a *App) Machine() source.Machine {
	return source.Machine{Unpack: a.unpack, SpoolDir: a.Paths.SpoolDir, StateDir: a.Paths.State, Log: a.Log}
}

func (a *App) unpack(name string) (string, error) {
	config, err := a.engine()
	if err != nil {
		return "", err
	}
	return config.Unpack(name)
}

func (a *App) engine() (engine.Config, error) {
	spoolDir, err := a.Paths.SpoolDir()
	if err != nil {
		return engine.Config{}, err
	}
	runtimeDir, err := a.Paths.RuntimeDir()
	return engine.Config{
		Folders:     engine.Folders{Spool: spoolDir, Runtime: runtimeDir, Cache: a.Paths.Cache},
		Sources:     sources.All,
		Unsupported: sources.Unsupported,
		Analyse:     func(w *trace.Writer) error { return analysis.Annotate(w, sources.All.Calls()...) },
		Saved:       a.Catalogue,
		Log:         a.Log,
	}, err
}

// Samples reports whether a workflow can fill a capture without an agent in the program.
func Samples(w workflows.Workflow) bool {
	return slices.ContainsFunc(Offer.ModulesOf(w), func(m option.Module) bool { return m.Samples })
}
