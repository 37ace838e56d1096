package program

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// liveThread returns the id under which /proc describes a process. That is its pid, unless its first thread has ended:
// the program, mappings, environment and owner are then known only of the others.
func liveThread(pid int) int {
	if _, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); err == nil {
		return pid
	}
	threads, _ := procfs.AllThreads(pid) // it may have ended
	for _, thread := range threads {
		if stat, err := thread.Stat(); err == nil && stat.State != "Z" {
			return thread.PID
		}
	}
	return pid
}

func procPath(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", liveThread(pid), name) }

// Describe reads one process. A zombie counts as ended.
func Describe(pid int) (Running, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return Running{}, fmt.Errorf("there is no process %d", pid)
	}
	stat, err := proc.Stat()
	if err != nil || stat.State == "Z" && stat.NumThreads <= 1 {
		return Running{}, fmt.Errorf("process %d has ended", pid)
	}
	r := Running{PID: pid, Parent: stat.PPID, Name: stat.Comm}
	if live, err := procfs.NewProc(liveThread(pid)); err == nil {
		proc = live
	}
	r.Args, _ = proc.CmdLine()    // a kernel thread has none
	r.Path, _ = proc.Executable() // another user's is hidden
	r.Path = strings.TrimSuffix(r.Path, " (deleted)")
	// The kernel keeps only 15 bytes of the name.
	if len(r.Args) > 0 && strings.HasPrefix(filepath.Base(r.Args[0]), r.Name) && len(r.Name) == 15 {
		r.Name = filepath.Base(r.Args[0])
	}
	if info, err := os.Stat(fmt.Sprintf("/proc/%d", proc.PID)); err == nil {
		r.Ours = int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
	}
	return r, nil
}

// All lists the processes that run a program, the newest first.
func All() []Running {
	procs, _ := procfs.AllProcs() // none, without /proc
	var all []Running
	for _, proc := range procs {
		if r, err := Describe(proc.PID); err == nil && len(r.Args) > 0 {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b Running) int { return b.PID - a.PID })
	return all
}

// Family returns a process and its descendants.
func Family(pid int) []int {
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", family[i])) // the pattern is valid
		for _, list := range lists {
			children, _ := os.ReadFile(list) // the thread may have ended
			for field := range strings.FieldsSeq(string(children)) {
				var child int
				if _, err := fmt.Sscan(field, &child); err == nil {
					family = append(family, child)
				}
			}
		}
	}
	return family
}

// Loaded returns the names of the files that a process has mapped.
func Loaded(pid int) []string {
	maps, _ := os.ReadFile(procPath(pid, "maps")) // it may have ended, or be another user's
	var names []string
	for line := range strings.Lines(string(maps)) {
		if at := strings.LastIndexByte(line, '/'); at >= 0 {
			names = append(names, strings.TrimSpace(line[at+1:]))
		}
	}
	return slices.Compact(names)
}

// BootID changes when the machine restarts, and with that its clocks.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it every boot looks alike
	return strings.TrimSpace(string(id))
}

func workingDir(pid int) (string, error) { return os.Readlink(procPath(pid, "cwd")) }
