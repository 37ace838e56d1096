// Package cuda gets the agent into CUDA programs, through the driver's and NVTX's own ways of loading a tool. It also
// names CUDA's errors and works out kernels' theoretical occupancy.
package cuda

import (
	"fmt"
	"path/filepath"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

const (
	driverVariable = "CUDA_INJECTION64_PATH"
	nvtxVariable   = "NVTX_INJECTION64_PATH"
)

// Driver is the library of NVIDIA's driver.
const Driver = "libcuda.so.1"

// Source is CUDA.
var Source = source.Source{
	Bit: spool.CUDA, API: trace.APICUDA, Name: "cuda", Title: "CUDA",
	Prepare: prepare, NoDriver: noDriver, ResultName: resultName, ConstantName: constantName, Fit: fit,
	LostAtKill: "All its CUDA calls and launches are in the capture, but work that ended in its last 100 ms may be " +
		"shown as unfinished, as CUDA gives out its times only later.",
}

// prepare leaves another tool in its place: each variable has room for one, and the program may depend on it.
func prepare(l *source.Launch) error {
	for _, variable := range []string{driverVariable, nvtxVariable} {
		if otherTool(l, variable) == "" {
			l.Env.Set(variable, l.Agent)
		}
	}
	return nil
}

func otherTool(l *source.Launch, variable string) string {
	if tool := l.Env.Get(variable); filepath.Base(tool) != filepath.Base(l.Agent) {
		return tool
	}
	return ""
}

func noDriver(l *source.Launch) string {
	if tool := otherTool(l, driverVariable); tool != "" {
		return fmt.Sprintf("CUDA cannot be captured: another profiler holds it, since %s names %s. Run without that tool, or unset the variable.",
			driverVariable, tool)
	}
	if l.FindLibrary(Driver) == "" {
		return "No CUDA driver is installed: " + Driver + " was not found. Install NVIDIA's driver, or give the container the GPU."
	}
	return ""
}
