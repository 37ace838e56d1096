package app

import (
	"os"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/cuda"
	"tracedeck/capture/sources/hip"
)

// OptionKernelsOnly is the workflow's option that leaves out CUDA's calls and transfers.
const OptionKernelsOnly = "profiling.kernels-only"

// HasCUDA reports whether NVIDIA's driver is installed.
func HasCUDA() bool {
	return program.Inspect("", os.Getenv("LD_LIBRARY_PATH")).FindLibrary(cuda.Driver) != ""
}

// ReadsCUDACounters reports whether a request's counters are for an NVIDIA GPU, and not for rocprofv3.
func ReadsCUDACounters(request Request) bool {
	return request.Workflow.Option(OptionCounters) != "" && HasCUDA() && hipTool(request) == ""
}

func planCUDA(request Request, plan *spool.Plan) error {
	if request.Workflow.Option(OptionKernelsOnly) == "true" {
		plan.Modules |= spool.KernelsOnly
	}
	if !ReadsCUDACounters(request) {
		return nil
	}
	names, err := hip.ParseCounters(request.Workflow.Option(OptionCounters))
	if err == nil {
		plan.Counters, err = cuda.PlanCounters(names)
	}
	return err
}

// AgentLibrary returns the path of the unpacked agent.
func (a *App) AgentLibrary() (string, error) {
	config, err := a.engine()
	if err != nil {
		return "", err
	}
	return engine.Unpack(config.Folders, agent.Library)
}
