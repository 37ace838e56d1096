package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"

	"tracedeck/app"
	"tracedeck/capture/sources/cuda"
)

const (
	openCLLoader        = "OpenCL.dll"
	installOpenCLLoader = "Install your GPU vendor's driver, which brings OpenCL.dll."
	installOpenCLDriver = "Install your GPU vendor's driver, or a CPU runtime for OpenCL."
)

func probeCommand(ctx context.Context, args ...string) *exec.Cmd {
	self, _ := os.Executable() // starting it reports the failure
	child := exec.CommandContext(ctx, self, args...)
	child.SysProcAttr = app.Detached()
	// Go preempts by suspending a thread, which hangs under Wine once PoCL's compiler has set its signal handlers.
	child.Env = append(os.Environ(), "GODEBUG=asyncpreemptoff=1")
	return child
}

// prepareProbe lets a fault in a driver end the probe without a dialog.
func prepareProbe() {
	windows.SetErrorMode(windows.SEM_FAILCRITICALERRORS | windows.SEM_NOGPFAULTERRORBOX)
}

// sharedLibrary is a library that a probe has loaded. It stays loaded, since the probe is about to end.
type sharedLibrary struct{ handle windows.Handle }

func loadLibrary(name string) (sharedLibrary, error) {
	handle, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return sharedLibrary{}, fmt.Errorf("cannot load %s: %w", name, err)
	}
	return sharedLibrary{handle}, nil
}

// symbol returns nil if the library has no such function.
func (l sharedLibrary) symbol(name string) unsafe.Pointer {
	address, _ := windows.GetProcAddress(l.handle, name)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// path returns the file that was loaded.
func (l sharedLibrary) path() string {
	path := make([]uint16, windows.MAX_LONG_PATH)
	length, _ := windows.GetModuleFileName(l.handle, &path[0], uint32(len(path))) // it is loaded
	return windows.UTF16ToString(path[:length])
}

var errNoCounters = errors.New("counters are unavailable on Windows: they are read from CUDA, HIP and Vulkan programs, on Linux")

// Counters would list what this machine's devices can count on each dispatch.
func Counters(context.Context, *app.App) (offered []app.Counter, problems []error) {
	return nil, []error{errNoCounters}
}

// CUDACounters would list the hardware counters of the machine's NVIDIA GPUs.
func CUDACounters(context.Context, *app.App) ([]cuda.Counter, error) {
	return nil, errNoCounters
}
