package probe

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static void die_plainly(void) {
	static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
	for (unsigned i = 0; i < sizeof faults / sizeof *faults; i++) signal(faults[i], SIG_DFL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static const char *path_of(void *library) {
	struct link_map *map;
	return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}
*/
import "C"

import (
	"errors"
	"os/exec"
	"path/filepath"
	"unsafe"
)

func prepare(*exec.Cmd) {}

// crashQuietly lets a fault in a driver end the probe by its signal, without Go's traceback or a core file.
func crashQuietly() { C.die_plainly() }

// Library is a library that a probe has loaded. It stays loaded, since the probe is about to end.
type Library struct{ handle unsafe.Pointer }

// Load loads a library. Call it only in a probe.
func Load(name string) (Library, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	handle := C.dlopen(text, C.RTLD_LAZY)
	if handle == nil {
		return Library{}, errors.New(C.GoString(C.dlerror())) // a probe runs on one thread, where the error is
	}
	return Library{handle}, nil
}

// Symbol returns nil if the library has no such function.
func (l Library) Symbol(name string) unsafe.Pointer {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.dlsym(l.handle, text)
}

// Path returns the file that was loaded, behind any links.
func (l Library) Path() string {
	path := C.GoString(C.path_of(l.handle))
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
