package program

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// Environment returns the variables with which a process was started. They are not known for another user's, nor for
// one that has written over them, as a process does to change its title. One that is ending has none.
func Environment(pid int) (env []string, known bool) {
	content, err := os.ReadFile(procPath(pid, "environ"))
	if len(content) > 0 {
		env = strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
	}
	overwritten := slices.ContainsFunc(env, func(entry string) bool { return !strings.Contains(entry, "=") })
	return env, err == nil && !overwritten
}

// Lacks reports whether a process sees no file at an absolute path, as in a container.
func Lacks(pid int, path string) bool {
	_, err := os.Stat(procPath(pid, "root"+path))
	return errors.Is(err, fs.ErrNotExist)
}

// younger lists the processes that began no earlier than this one.
func younger() (pids []int) {
	began := func(pid int) uint64 {
		proc, _ := procfs.NewProc(pid) // one that has ended has no time
		stat, _ := proc.Stat()
		return stat.Starttime
	}
	own := began(os.Getpid())
	procs, _ := procfs.AllProcs() // none, without /proc
	for _, proc := range procs {
		if began(proc.PID) >= own {
			pids = append(pids, proc.PID)
		}
	}
	return pids
}
