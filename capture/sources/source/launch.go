package source

import (
	"slices"
	"strings"
)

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
