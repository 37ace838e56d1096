package replay

import (
	"fmt"

	"golang.org/x/sys/windows"
)

var loader = windows.NewLazySystemDLL("OpenCL.dll")

func loadOpenCL() error {
	if err := loader.Load(); err != nil {
		return fmt.Errorf("no OpenCL loader is installed; a GPU's driver brings one: %w", err)
	}
	return nil
}

// call runs a function of OpenCL 1.2, which every loader has.
//
//go:uintptrescapes
func call(function string, args ...uintptr) uintptr {
	result, _, _ := loader.NewProc(function).Call(args...) // OpenCL reports its errors itself
	return result
}
