package spool

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A process in a container or a sandbox has other pids and thread ids than those by which the recorder and the
// kernel's samples know it. A task here is a folder under /proc.

// pidSpace returns the number of a task's PID namespace, or 0.
func pidSpace(task string) uint32 {
	info, err := os.Stat(filepath.Join(task, "ns/pid"))
	if err != nil {
		return 0
	}
	return uint32(info.Sys().(*syscall.Stat_t).Ino)
}

func ownPIDSpace() uint32 { return pidSpace("/proc/self") }

// innerID returns the id by which a task knows itself, or 0.
func innerID(task string) int {
	status, _ := os.ReadFile(filepath.Join(task, "status")) // it may have ended
	for line := range strings.Lines(string(status)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "NSpid:" {
			id, _ := strconv.Atoi(fields[len(fields)-1])
			return id
		}
	}
	return 0
}

// outerID returns our id of the task in a folder that knows itself by inner in a namespace, or 0.
func outerID(dir string, space uint32, inner int) int {
	entries, _ := os.ReadDir(dir) // the process may have ended
	for _, entry := range entries {
		task := filepath.Join(dir, entry.Name())
		if id, err := strconv.Atoi(entry.Name()); err == nil && pidSpace(task) == space && innerID(task) == inner {
			return id
		}
	}
	return 0
}

func outerThread(pid, inner int) int {
	task := fmt.Sprint("/proc/", pid)
	return outerID(task+"/task", pidSpace(task), inner)
}

// beaconNames returns those that a process's beacon can have. An agent without /proc leaves out the namespace.
func beaconNames(pid int) []string {
	task := fmt.Sprint("/proc/", pid)
	own := ownPIDSpace()
	if space := cmp.Or(pidSpace(task), own); space != own {
		return []string{fmt.Sprintf("%d.%d", innerID(task), space)}
	}
	return []string{fmt.Sprintf("%d.%d", pid, own), strconv.Itoa(pid)}
}

// beaconOwner returns our pid of the process whose beacon has a name, or 0 if we cannot see it.
func beaconOwner(name string) int {
	var pid int
	var space uint32
	if _, err := fmt.Sscanf(name, "%d.%d", &pid, &space); err != nil || space == ownPIDSpace() {
		return pid
	}
	return outerID("/proc", space, pid)
}
