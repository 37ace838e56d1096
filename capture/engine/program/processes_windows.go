package program

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"tracedeck/internal/account"
)

const longestPath = 32768

// Describe reads one process.
func Describe(pid int) (Running, error) {
	r, _, err := describe(pid)
	return r, err
}

// describe also returns when the process was created, which unlike its pid tells its age.
func describe(pid int) (r Running, createdNS int64, err error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return Running{PID: pid, Name: "the process"}, 0, nil
	} else if err != nil || pid != int(uint32(pid)) {
		return r, 0, fmt.Errorf("there is no process %d", pid)
	}
	defer windows.Close(process)
	if state, _ := windows.WaitForSingleObject(process, 0); state == windows.WAIT_OBJECT_0 {
		return r, 0, fmt.Errorf("process %d has ended", pid)
	}
	r = Running{PID: pid, Ours: account.Owns(pid)}
	path, length := make([]uint16, longestPath), uint32(longestPath)
	if windows.QueryFullProcessImageName(process, 0, &path[0], &length) == nil {
		r.Path = windows.UTF16ToString(path[:length])
		r.Name, r.Args = filepath.Base(r.Path), []string{r.Path}
	}
	if basic, err := basicInformation(process); err == nil {
		r.Parent = int(basic.parent)
	}
	if line, err := parameter(pid, unsafe.Offsetof(parameters.CommandLine)); err == nil && line != "" {
		r.Args, _ = windows.DecomposeCommandLine(line) // the text holds no zero
	}
	return r, creationTime(process), nil
}

// creationTime is in nanoseconds, or 0 if it is not known.
func creationTime(process windows.Handle) int64 {
	var created, unused windows.Filetime
	if windows.GetProcessTimes(process, &created, &unused, &unused, &unused) != nil {
		return 0
	}
	return created.Nanoseconds()
}

// These only give the layout. An address in another process must not be held in a Go pointer.
var (
	block      windows.PEB
	parameters windows.RTL_USER_PROCESS_PARAMETERS
)

type basics struct{ _, block, _, _, _, parent uintptr }

func basicInformation(process windows.Handle) (b basics, err error) {
	err = windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&b),
		uint32(unsafe.Sizeof(b)), nil)
	return b, err
}

func read[T any](process windows.Handle, address uintptr, into *T, count int) error {
	size := uintptr(count) * unsafe.Sizeof(*into)
	return windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(into)), size, nil)
}

func openToRead(pid int) (windows.Handle, error) {
	return windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.PROCESS_VM_READ, false, uint32(pid))
}

// parametersAddress returns where a process keeps its command line, folder and environment.
func parametersAddress(process windows.Handle) (address uintptr, err error) {
	basic, err := basicInformation(process)
	if err != nil {
		return 0, err
	}
	err = read(process, basic.block+unsafe.Offsetof(block.ProcessParameters), &address, 1)
	return address, err
}

// parameter reads the string at an offset in a process's parameters.
func parameter(pid int, offset uintptr) (string, error) {
	process, err := openToRead(pid)
	if err != nil {
		return "", err
	}
	defer windows.Close(process)
	var text struct {
		bytes   uint16
		address uintptr
	}
	address, err := parametersAddress(process)
	if err != nil {
		return "", err
	}
	if err := read(process, address+offset, &text, 1); err != nil || text.bytes < 2 {
		return "", err
	}
	units := make([]uint16, text.bytes/2)
	err = read(process, text.address, &units[0], len(units))
	return windows.UTF16ToString(units), err
}

func workingDir(pid int) (string, error) {
	return parameter(pid, unsafe.Offsetof(parameters.CurrentDirectory))
}

// parents maps each process to the pid that started it, which may since have gone to another.
func parents() map[int]int {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil
	}
	defer windows.Close(snapshot)
	all := map[int]int{}
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		all[int(entry.ProcessID)] = int(entry.ParentProcessID)
	}
	return all
}

// All lists the processes that run a program, the newest first.
func All() []Running {
	var all []Running
	created := map[int]int64{}
	for pid := range parents() {
		if r, ns, err := describe(pid); err == nil && len(r.Args) > 0 {
			all = append(all, r)
			created[pid] = ns
		}
	}
	slices.SortFunc(all, func(a, b Running) int {
		return cmp.Or(cmp.Compare(created[b.PID], created[a.PID]), b.PID-a.PID)
	})
	return all
}

// Family returns a process and its descendants. One that is older than its parent was an earlier process's child.
func Family(pid int) []int {
	family := []int{pid}
	all := parents()
	for i := 0; i < len(family); i++ {
		_, parentNS, _ := describe(family[i])
		for child, parent := range all {
			if parent != family[i] || parentNS == 0 || slices.Contains(family, child) {
				continue
			}
			if _, ns, _ := describe(child); ns >= parentNS {
				family = append(family, child)
			}
		}
	}
	return family
}

// Loaded returns the names of the libraries in a process, in lower case.
func Loaded(pid int) (names []string) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPMODULE|windows.TH32CS_SNAPMODULE32, uint32(pid))
	if err != nil {
		return nil // it may be starting, have ended, or be another user's
	}
	defer windows.Close(snapshot)
	entry := windows.ModuleEntry32{Size: uint32(unsafe.Sizeof(windows.ModuleEntry32{}))}
	for err = windows.Module32First(snapshot, &entry); err == nil; err = windows.Module32Next(snapshot, &entry) {
		names = append(names, strings.ToLower(windows.UTF16ToString(entry.Module[:])))
	}
	return names
}

// BootID changes when the machine restarts, and with that its clocks. It is the time of the start, less the changes
// that were since made to the time of day, and the time spent asleep: with Fast Startup, a shutdown only hibernates
// the kernel, and the processors' counters do not run meanwhile.
func BootID() string {
	var times struct{ boot, _, _, _, changes, asleep int64 }
	// Without it every boot looks alike.
	_ = windows.NtQuerySystemInformation(windows.SystemTimeOfDayInformation, unsafe.Pointer(&times),
		uint32(unsafe.Sizeof(times)), nil)
	return fmt.Sprintf("%x-%x", times.boot-times.changes, times.asleep)
}
