// Package source says what a source of data is. Each has a folder beside this one, which declares one Source, and a
// line in sources.All. Flags, workflows, the panel's forms, the doctor's report and the reasons for an empty capture
// are all derived from those declarations.
package source

import (
	"context"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/accel"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/option"
	"tracedeck/internal/probe"
)

// Source is one API, or one kind of reading. It needs a Title, and every other field may be left out.
type Source struct {
	Title string
	// Systems lists those that it runs on, as GOOS names them. With none it runs on all. Needs says why the others lack
	// its module, as in "it samples through Linux's perf events".
	Systems []string
	Needs   string

	// API is its name in the tables and in an application's filter, if it is an API.
	API string
	// Libraries holds the starts of the names by which a program is seen to use the API, on any system.
	Libraries []string
	// Obstacle says what keeps the API from being captured, such as a missing driver, and what to do. It returns ""
	// if it knows of nothing.
	Obstacle func(launch *Launch) string
	// Calls says what the API's calls mean to the analysis.
	Calls *api.Calls
	// Agent is set if the agent records the API.
	Agent *Agent

	// Modules and Options are what it adds to workflows. An option may also belong to Profiling.
	Modules []option.Module
	Options []option.Option
	// Tables lists those that it brings. Every capture then has them, empty where nothing applies.
	Tables []trace.Declaration
	// Counters is set if it can count on each dispatch under names of Tracedeck's own.
	Counters *Counters

	// Plan is called before every capture, with its module on or off. It may refuse the request or add to its plan.
	// If something is to run beside the program, it returns the function that makes that for each run.
	Plan func(request *Request) (func() Collector, error)
	// Salvage completes what its collector had stored when the recorder was interrupted, as Close would have.
	Salvage func(w *trace.Writer) error

	// Examine does its section of "tracedeck doctor".
	Examine func(exam *Exam)
	// Probes lists those that it runs.
	Probes []probe.Any
}

// Agent says how the agent gets into an API's programs, and what its records mean.
type Agent struct {
	Bit spool.API
	// Prepare changes a program's environment so that it loads the agent. Doing so twice must change nothing more.
	Prepare func(launch *Launch) error
	// Overriding names the variables that make a loader ignore those which Prepare sets in an empty environment.
	Overriding []string
	// ResultName names a call's result, and ConstantName an argument with the verb %e. Both give "" when they cannot.
	ResultName   func(function string, result int64) string
	ConstantName func(function string, value uint64) string
	// StageNames names a set of pipeline stages, for an API whose barriers have them.
	StageNames func(stages uint64) string
	// Fit works out the occupancy in a row of resources.
	Fit func(needs *spool.Resources, row *trace.Resources)
	// Stacks tells the API's part of a call stack from the program's.
	Stacks StackRules
	// IncludingLanguage names the language whose programs the agent sends with their included files, not with a binary.
	IncludingLanguage string
	// Rays is set for the API whose acceleration structures the agent records.
	Rays *RayNames
	// LostAtKill says what is missing when a program ends without calling exit, if anything is.
	LostAtKill string
}

// StackRules says which frames of a call stack are an API's. Libraries go by the names of their files.
type StackRules struct {
	// Between holds the starts of the libraries that lie between a program's call and the agent.
	Between []string
	// Entries matches the functions through which a program enters a runtime that may be linked into it.
	Entries *regexp.Regexp
	// Vendor matches the libraries that take memory on behalf of whoever called them.
	Vendor *regexp.Regexp
}

// RayNames names the constants in the records of acceleration structures.
type RayNames struct {
	BuildFlags, GeometryFlags accel.Flags
	VertexFormat              func(format uint32) string
}

// Counters says what a source can count on each dispatch.
type Counters struct {
	// Portable lists those whose names are Tracedeck's own.
	Portable []Counter
	// Offered names this machine's devices that have the portable counters, and lists the devices' own.
	Offered func(ctx context.Context, machine Machine) (devices []string, own []Counter, err error)
	// TakeRest is called after every source's Plan, with the names that none has taken. It may be nil.
	TakeRest func(request *Request) error
	// Check refuses a name that has the form of the devices' own, and that they lack. It may be nil.
	Check func(ctx context.Context, machine Machine, names []string) error
}

// LinuxOnly is a value for Systems.
var LinuxOnly = []string{"linux"}

// RunsHere reports whether the source runs on this system.
func (s Source) RunsHere() bool { return s.Systems == nil || slices.Contains(s.Systems, runtime.GOOS) }

// HasLibrary reports whether a library of this name is the API's.
func (s Source) HasLibrary(name string) bool {
	return slices.ContainsFunc(s.Libraries, func(start string) bool { return strings.HasPrefix(name, start) })
}

// ObstacleTo calls Obstacle, if there is one.
func (s Source) ObstacleTo(launch *Launch) string {
	if s.Obstacle == nil {
		return ""
	}
	return s.Obstacle(launch)
}

// SystemName is this system's name for people.
func SystemName() string {
	if runtime.GOOS == "windows" {
		return "Windows"
	}
	return "Linux"
}
