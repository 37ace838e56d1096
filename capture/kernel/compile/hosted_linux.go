package compile

// #cgo CFLAGS: -Wall
// #cgo LDFLAGS: -ldl
// #include "hosted_linux.h"
import "C"

import (
	"context"
	"io"
	"os"
	"os/exec"
	"unsafe"

	"tracedeck/internal/self"
)

// Host is the role in which this program stands for a compiler that is a library.
var Host = self.Role{Name: "tracedeck-compiler", Main: runHosted}

// hosted returns the command that runs such a compiler on its standard input.
func hosted(compiler, library string, args ...string) (*exec.Cmd, error) {
	return self.Command(context.Background(), Host.Name, append([]string{compiler, library}, args...)...), nil
}

// runHosted takes the compiler, its library and its arguments.
func runHosted(given []string) int {
	C.td_prepare()
	input, _ := io.ReadAll(os.Stdin) // it is in memory, or absent
	var args []*C.char
	for _, arg := range given[2:] {
		args = append(args, C.CString(arg))
	}
	library, code, size, count := C.CString(given[1]), C.CString(string(input)), C.size_t(len(input)), C.int(len(args))
	if given[0] == toolRADV {
		C.td_radv(library, unsafe.Pointer(code), size, count, unsafe.SliceData(args))
	} else {
		C.td_hiprtc(library, code, size, count, unsafe.SliceData(args))
	}
	C.td_finish()
	return 0
}
