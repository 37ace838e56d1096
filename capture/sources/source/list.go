package source

import (
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/option"
	"tracedeck/internal/probe"
)

// These modules belong to every API.
var (
	Profiling = option.Module{
		Name: "profiling", Label: "Profiling",
		Help: "API calls, dispatches and transfers, with their times on the device",
	}
	Memory = option.Module{
		Name: "memory", Label: "Memory", Bits: spool.MemoryModule,
		Help:     "Allocations, their lifetimes and leaks",
		Workflow: "Memory Trace", Purpose: "Follows every allocation from its creation to its release.",
	}
)

// List is the sources of a product.
type List []Source

func (l List) where(keep func(Source) bool) List {
	return slices.DeleteFunc(slices.Clone(l), func(s Source) bool { return !keep(s) })
}

// Here returns those that run on this system.
func (l List) Here() List { return l.where(Source.RunsHere) }

// Elsewhere returns those that run only on other systems.
func (l List) Elsewhere() List { return l.where(func(s Source) bool { return !s.RunsHere() }) }

// APIs returns those that are APIs.
func (l List) APIs() List { return l.where(func(s Source) bool { return s.API != "" }) }

// Agents returns those that the agent records on this system.
func (l List) Agents() List { return l.Here().where(func(s Source) bool { return s.Agent != nil }) }

// Counting returns those that declare counters.
func (l List) Counting() List { return l.where(func(s Source) bool { return s.Counters != nil }) }

// Titles returns their titles.
func (l List) Titles() (titles []string) {
	for _, s := range l {
		titles = append(titles, s.Title)
	}
	return titles
}

// Calls returns what the calls of their APIs mean, on whatever system those run.
func (l List) Calls() (all []api.Calls) {
	for _, s := range l {
		if s.Calls != nil {
			all = append(all, *s.Calls)
		}
	}
	return all
}

// Tables returns all their tables.
func (l List) Tables() (tables []trace.Declaration) {
	for _, s := range l {
		tables = append(tables, s.Tables...)
	}
	return tables
}

// Probes returns all their probes.
func (l List) Probes() (probes []probe.Any) {
	for _, s := range l {
		probes = append(probes, s.Probes...)
	}
	return probes
}

// Modules returns the common modules and the sources' own, each with its options.
func (l List) Modules() []option.Module {
	modules := []option.Module{Profiling, Memory}
	options := []option.Option{CountersOption}
	for _, s := range l {
		for _, module := range s.Modules {
			if !s.RunsHere() {
				module.Unavailable = "unavailable on " + SystemName() + ": " + s.Needs
			}
			modules = append(modules, module)
		}
		options = append(options, s.Options...)
	}
	for _, o := range options {
		at := slices.IndexFunc(modules, func(m option.Module) bool { return m.Name == o.Module() })
		if at < 0 {
			panic("no source declares the module of the option " + o.Name)
		}
		modules[at].Options = append(modules[at].Options, o)
	}
	return modules
}

// PortableCounters lists the counters whose names are Tracedeck's own, whatever this machine has.
func (l List) PortableCounters() (all []Counter) {
	for _, s := range l.Counting() {
		for _, c := range s.Counters.Portable {
			c.API = s.API
			all = append(all, c)
		}
	}
	return all
}
