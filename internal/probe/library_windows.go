package probe

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func prepare(child *exec.Cmd) {
	child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
	// Go preempts by suspending a thread, which hangs under Wine once PoCL's compiler has set its signal handlers.
	child.Env = append(os.Environ(), "GODEBUG=asyncpreemptoff=1")
}

// crashQuietly lets a fault in a driver end the probe without a dialog.
func crashQuietly() {
	windows.SetErrorMode(windows.SEM_FAILCRITICALERRORS | windows.SEM_NOGPFAULTERRORBOX)
}

// Library is a library that a probe has loaded. It stays loaded, since the probe is about to end.
type Library struct{ handle windows.Handle }

// Load loads a library. Call it only in a probe.
func Load(name string) (Library, error) {
	handle, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return Library{}, fmt.Errorf("cannot load %s: %w", name, err)
	}
	return Library{handle}, nil
}

// Symbol returns nil if the library has no such function.
func (l Library) Symbol(name string) unsafe.Pointer {
	address, _ := windows.GetProcAddress(l.handle, name)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// Path returns the file that was loaded.
func (l Library) Path() string {
	path := make([]uint16, windows.MAX_LONG_PATH)
	length, _ := windows.GetModuleFileName(l.handle, &path[0], uint32(len(path))) // it is loaded
	return windows.UTF16ToString(path[:length])
}
