package workflows

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	interpreter = regexp.MustCompile(`^(i?python|pypy|py|node|ruby|perl|lua|julia|[Rr]script|` +
		`(ba|da|z)?sh|pwsh|dotnet|mono|wine)[\d.]*[wt]?$`)
	scriptName = regexp.MustCompile(`(?i)\.(py[wz]?|sh|[mc]?js|rb|pl|lua|jl|r|jar|ps1)$`)
)

func (a Application) interprets() bool { return interpreter.MatchString(plainName(a.Program)) }

// scriptAt returns the index of the argument that says what the program runs, or -1. That is the first one named like
// a script or, for an interpreter, a module after -m or a first argument that is no flag.
func (a Application) scriptAt() int {
	interprets := a.interprets()
	for i, arg := range a.Args {
		switch {
		case interprets && arg == "-c":
			return -1
		case interprets && arg == "-m" && i+1 < len(a.Args):
			return i + 1
		case strings.HasPrefix(arg, "-"):
		case scriptName.MatchString(arg), interprets && i == 0:
			return i
		}
	}
	return -1
}

// Script returns the script or module that the program is given to run, or "". It is a path from the entry's folder
// where it has one.
func (a Application) Script() string {
	at := a.scriptAt()
	switch {
	case at < 0:
		return ""
	case a.runsModule() || filepath.IsAbs(a.Args[at]) || strings.HasPrefix(a.Args[at], "/") || strings.HasPrefix(a.Args[at], "~"):
		return a.Args[at]
	}
	return filepath.Join(a.Dir, a.Args[at])
}

func (a Application) runsModule() bool {
	at := a.scriptAt()
	return at > 0 && a.Args[at-1] == "-m"
}

// withScript returns the entry with another word in the place of its script.
func (a Application) withScript(script string) Application {
	if at := a.scriptAt(); at >= 0 && !a.runsModule() {
		a.Args = slices.Clone(a.Args)
		a.Args[at] = script
	}
	return a
}

// atHome returns the entry with a home folder in the place of "~".
func (a Application) atHome(home string) Application {
	expand := func(path string) string {
		if path == "~" || strings.HasPrefix(path, "~/") {
			return home + path[1:]
		}
		return path
	}
	a.Program = expand(a.Program)
	a.Dir = expand(a.Dir)
	if at := a.scriptAt(); at >= 0 {
		return a.withScript(expand(a.Args[at]))
	}
	return a
}

// runs reports whether the entry is for a script. One with a relative path stands for every script whose path ends so.
func (a Application) runs(script string) bool {
	own := a.Script()
	if own == "" || script == "" {
		return false
	}
	return a.target(own) == a.target(script) || strings.HasSuffix(foldName(script), string(filepath.Separator)+foldName(own))
}
