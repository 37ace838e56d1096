package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Running is a process on this machine.
type Running struct {
	PID, Parent int
	Name        string
	Path        string // of its executable; "" when that cannot be read
	Args        []string
	Ours        bool // it belongs to this user
}

// Script returns the file that the process's first plain argument names, as an interpreter's script is, or "".
func (r Running) Script() string {
	if len(r.Args) == 0 {
		return ""
	}
	at := slices.IndexFunc(r.Args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if at < 0 {
		return ""
	}
	path := r.Args[at+1]
	if dir, err := workingDir(r.PID); err == nil && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}
