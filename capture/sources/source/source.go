// Package source says what the engine must know about an API whose calls the agent records. Each API has a package
// that fills in a Source, and one line in package capture that lists it.
package source

import (
	"slices"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// Source is one API.
type Source struct {
	Bit   spool.API
	API   trace.Str
	Name  string // as in an application's API filter
	Title string
	// Prepare changes a program's environment so that it loads the agent. Doing so twice must change nothing more.
	Prepare func(launch *Launch) error
	// Overriding names the variables that make a loader ignore those which Prepare sets in an empty environment.
	Overriding []string
	// NoDriver says that no driver is installed and how to get one, or returns "" when there is one.
	NoDriver func(launch *Launch) string
	// ResultName names a call's result, and ConstantName an argument with the verb %e. Both give "" when they cannot.
	ResultName   func(function string, result int64) string
	ConstantName func(function string, value uint64) string
	// StageNames names a set of pipeline stages, for an API whose barriers have them.
	StageNames func(stages uint64) string
	// Fit works out the occupancy in a row of resources. It may be nil.
	Fit func(needs *spool.Resources, row *trace.Resources)
	// LostAtKill says what is missing when a program ends without calling exit, if anything is.
	LostAtKill string
}

// Launch is a program about to be started, or a shell that will start programs.
type Launch struct {
	Env      Env
	Agent    string // the library's path
	CacheDir string // for files that must last as long as the program may
	// FindLibrary returns the file that the program would load for a library's name, or "".
	FindLibrary func(name string) string
}

// Env is an environment, as NAME=VALUE.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Set gives a variable its only value.
func (e *Env) Set(name, value string) {
	others := slices.DeleteFunc(slices.Clone(*e), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	*e = append(others, name+"="+value) //nolint:gocritic // others is a copy of e
}

// List returns a variable's colon-separated paths, less any whose file has the given name.
func (e Env) List(name, without string) []string {
	return slices.DeleteFunc(strings.Split(e.Get(name), ":"), func(path string) bool {
		return path == "" || strings.HasSuffix(path, "/"+without)
	})
}
