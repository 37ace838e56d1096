package program

import (
	"cmp"
	"os"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

const largestEnvironment = 16 << 20

// Environment returns the variables of a process. They are not known for another user's.
func Environment(pid int) (env []string, known bool) {
	process, err := openToRead(pid)
	if err != nil {
		return nil, false
	}
	defer windows.Close(process)
	var text, bytes uintptr
	address, err := parametersAddress(process)
	err = cmp.Or(err, read(process, address+unsafe.Offsetof(parameters.Environment), &text, 1))
	err = cmp.Or(err, read(process, address+unsafe.Offsetof(parameters.EnvironmentSize), &bytes, 1))
	if err != nil || bytes < 2 || bytes > largestEnvironment {
		return nil, false
	}
	units := make([]uint16, bytes/2)
	if read(process, text, &units[0], len(units)) != nil {
		return nil, false
	}
	entries, _, _ := strings.Cut(string(utf16.Decode(units)), "\x00\x00")
	return strings.Split(entries, "\x00"), true
}

// Lacks is always false: every process sees the same files.
func Lacks(int, string) bool { return false }

// younger lists the processes that began no earlier than this one.
func younger() (pids []int) {
	own := began(os.Getpid())
	for pid := range parents() {
		if began(pid) >= own {
			pids = append(pids, pid)
		}
	}
	return pids
}

// began is 0 for a process that is not ours to look at.
func began(pid int) int64 {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0
	}
	defer windows.Close(process)
	return creationTime(process)
}
