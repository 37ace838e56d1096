package spool

// #include "wire.h"
import "C"

// API is a bit that stands for an API, or a set of them.
type API uint32

// The APIs.
const (
	Markers API = C.TD_API_MARKERS
	OpenCL  API = C.TD_API_OPENCL
	Vulkan  API = C.TD_API_VULKAN
	CUDA    API = C.TD_API_CUDA
)

// The bits of Plan.Modules. wire.h allots them, and says what each means.
const (
	MemoryModule       uint32 = C.TD_MODULE_MEMORY
	PipelineStatistics uint32 = C.TD_MODULE_STATISTICS
	KernelsOnly        uint32 = C.TD_MODULE_KERNELS_ONLY
	GeometrySteps      uint32 = C.TD_MODULE_RAYS_STEPS << C.TD_MODULE_RAYS_SHIFT
)
