package replay

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

typedef uintptr_t word;

// Every parameter of OpenCL is passed as a word, and a function ignores those past its own.
static word call(void *function, const word *a) {
	return ((word(*)(word, word, word, word, word, word, word, word, word, word, word))function)(
		a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

// A kernel's fault ends the child by its signal, and a kernel that never ends goes with the parent.
static void become_child(void) {
	signal(SIGSEGV, SIG_DFL), signal(SIGBUS, SIG_DFL), signal(SIGILL, SIG_DFL), signal(SIGFPE, SIG_DFL), signal(SIGABRT, SIG_DFL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}
*/
import "C"

import (
	"errors"
	"unsafe"
)

var loader unsafe.Pointer

func loadOpenCL() error {
	C.become_child()
	name := C.CString("libOpenCL.so.1")
	defer C.free(unsafe.Pointer(name))
	loader = C.dlopen(name, C.RTLD_NOW)
	if loader == nil {
		return errors.New("no OpenCL loader is installed: the package is ocl-icd-libopencl1 on Debian and Ubuntu")
	}
	return nil
}

// call runs a function of OpenCL 1.2, which every loader has.
//
//go:uintptrescapes
func call(function string, args ...uintptr) uintptr {
	name := C.CString(function)
	defer C.free(unsafe.Pointer(name))
	var words [11]uintptr
	copy(words[:], args)
	return uintptr(C.call(C.dlsym(loader, name), (*C.word)(unsafe.Pointer(&words))))
}
