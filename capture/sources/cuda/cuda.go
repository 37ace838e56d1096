// Package cuda gets the agent into CUDA programs, through the driver's and NVTX's own ways of loading a tool. It also
// names CUDA's errors and works out kernels' theoretical occupancy.
package cuda

import (
	"fmt"
	"os"
	"path/filepath"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/option"
	"tracedeck/internal/probe"
)

const (
	driverVariable = "CUDA_INJECTION64_PATH"
	nvtxVariable   = "NVTX_INJECTION64_PATH"
)

const driverLibrary = "libcuda.so.1"

// Source is CUDA.
var Source = source.Source{
	Title:     "CUDA",
	Systems:   source.LinuxOnly,
	API:       "cuda",
	Libraries: []string{"libcuda.so", "libcudart.so", "nvcuda.dll", "cudart64"},
	Obstacle:  noDriver,
	Calls:     &Calls,
	Agent: &source.Agent{
		Bit: spool.CUDA, Prepare: prepare, ResultName: resultName, ConstantName: constantName, Fit: fit, Stacks: stackRules,
		LostAtKill: "All its CUDA calls and launches are in the capture, but work that ended in its last 100 ms may be " +
			"shown as unfinished, as CUDA gives out its times only later.",
	},
	Options: []option.Option{{
		Name: "profiling.kernels-only", Label: "CUDA kernels only", Default: "false", Bits: spool.KernelsOnly,
		Help: "Leave out CUDA's calls, copies and fills, which slows the program less",
	}},
	Counters: &source.Counters{
		Portable: portableCounters(), Offered: offeredCounters, TakeRest: takeCounters, Check: checkCounters,
	},
	Examine: examine,
	Probes:  []probe.Any{driverProbe, cuptiProbe, countersProbe},
}

func hasDriver() bool {
	return program.Inspect("", os.Getenv("LD_LIBRARY_PATH")).FindLibrary(driverLibrary) != ""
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
		return fmt.Sprintf("CUDA cannot be captured: another profiler holds it, since %s names %s. "+
			"Run without that tool, or unset the variable.",
			driverVariable, tool)
	}
	if l.FindLibrary(driverLibrary) == "" {
		return "No CUDA driver is installed: " + driverLibrary +
			" was not found. Install NVIDIA's driver, or give the container the GPU."
	}
	return ""
}
