package opencl

import (
	"strings"

	"tracedeck/capture/trace/api"
)

// Calls says what OpenCL's calls mean.
var Calls = api.Calls{API: "opencl", Causes: errorCauses, Describe: describeCall}

var (
	contextObject       = api.Object{One: "context", Many: "contexts", Release: "clReleaseContext"}
	queueObject         = api.Object{One: "command queue", Many: "command queues", Release: "clReleaseCommandQueue"}
	memoryObject        = api.Object{One: "memory object", Many: "memory objects", Release: "clReleaseMemObject", Memory: true}
	samplerObject       = api.Object{One: "sampler", Many: "samplers", Release: "clReleaseSampler"}
	programObject       = api.Object{One: "program", Many: "programs", Release: "clReleaseProgram"}
	kernelObject        = api.Object{One: "kernel", Many: "kernels", Release: "clReleaseKernel"}
	eventObject         = api.Object{One: "event", Many: "events", Release: "clReleaseEvent"}
	commandBufferObject = api.Object{One: "command buffer", Many: "command buffers", Release: "clReleaseCommandBufferKHR"}
)

// objectKinds gives the kind of object by what follows clCreate, clRetain or clRelease.
var objectKinds = map[string]api.Object{
	"Context": contextObject, "ContextFromType": contextObject,
	"CommandQueue": queueObject, "CommandQueueWithProperties": queueObject, "CommandQueueWithPropertiesKHR": queueObject,
	"MemObject": memoryObject, "Buffer": memoryObject, "BufferWithProperties": memoryObject,
	"SubBuffer": memoryObject, "Pipe": memoryObject,
	"Image": memoryObject, "ImageWithProperties": memoryObject, "Image2D": memoryObject, "Image3D": memoryObject,
	"FromGLBuffer": memoryObject, "FromGLTexture": memoryObject, "FromGLTexture2D": memoryObject, "FromGLTexture3D": memoryObject,
	"FromGLRenderbuffer": memoryObject, "FromEGLImageKHR": memoryObject,
	"Sampler": samplerObject, "SamplerWithProperties": samplerObject,
	"Program": programObject, "ProgramWithSource": programObject,
	"ProgramWithBinary": programObject, "ProgramWithIL": programObject,
	"ProgramWithILKHR": programObject, "ProgramWithBuiltInKernels": programObject,
	"Kernel": kernelObject,
	"Event":  eventObject, "UserEvent": eventObject, "EventFromGLsyncKHR": eventObject, "EventFromEGLSyncKHR": eventObject,
	"CommandBufferKHR": commandBufferObject,
}

const deviceNotFound = -1

// irregularCalls has what cannot be told from the form of a function's name.
var irregularCalls = map[string]api.Function{
	"clEnqueueNDRangeKernel":    {Role: api.Launches},
	"clEnqueueCommandBufferKHR": {Role: api.Launches},
	"clFinish":                  {Role: api.Waits},
	"clWaitForEvents":           {Role: api.Waits},
	"clGetEventProfilingInfo":   {Role: api.NeedsWait},
	"clSVMAlloc":                {Role: api.SharesMemory},
	"clBuildProgram":            {Role: api.Builds},
	"clCompileProgram":          {Role: api.Builds},
	"clLinkProgram":             {References: 1, Object: programObject, Args: api.Args{Handle: "returned"}},
	"clCloneKernel":             {References: 1, Object: kernelObject, Args: api.Args{Handle: "returned"}},
	"clGetDeviceIDs":            {Answer: deviceNotFound},
	"clCreateContextFromType":   {Answer: deviceNotFound},

	"clSetCommandQueueProperty":     {Deprecated: "OpenCL 1.1", Instead: "the properties of clCreateCommandQueueWithProperties"},
	"clCreateImage2D":               {Deprecated: "OpenCL 1.2", Instead: "clCreateImage"},
	"clCreateImage3D":               {Deprecated: "OpenCL 1.2", Instead: "clCreateImage"},
	"clCreateFromGLTexture2D":       {Deprecated: "OpenCL 1.2", Instead: "clCreateFromGLTexture"},
	"clCreateFromGLTexture3D":       {Deprecated: "OpenCL 1.2", Instead: "clCreateFromGLTexture"},
	"clEnqueueMarker":               {Deprecated: "OpenCL 1.2", Instead: "clEnqueueMarkerWithWaitList"},
	"clEnqueueBarrier":              {Deprecated: "OpenCL 1.2", Instead: "clEnqueueBarrierWithWaitList"},
	"clEnqueueWaitForEvents":        {Deprecated: "OpenCL 1.2", Instead: "clEnqueueBarrierWithWaitList"},
	"clUnloadCompiler":              {Deprecated: "OpenCL 1.2", Instead: "clUnloadPlatformCompiler"},
	"clGetExtensionFunctionAddress": {Deprecated: "OpenCL 1.2", Instead: "clGetExtensionFunctionAddressForPlatform"},
	"clCreateCommandQueue":          {Deprecated: "OpenCL 2.0", Instead: "clCreateCommandQueueWithProperties"},
	"clCreateSampler":               {Deprecated: "OpenCL 2.0", Instead: "clCreateSamplerWithProperties"},
	"clEnqueueTask": {
		Deprecated: "OpenCL 2.0", Instead: "clEnqueueNDRangeKernel with one work-item", Role: api.Launches,
	},
	"clSetProgramReleaseCallback": {Deprecated: "OpenCL 3.0", Instead: "your own clean-up after clReleaseProgram"},
}

// hostCommands start the names of the commands that involve the host, after clEnqueue.
var hostCommands = []string{"Read", "Write", "Map", "Unmap", "SVM", "Native", "Acquire", "Release"}

// referenceVerbs start the names of the functions that give or take a reference.
var referenceVerbs = []struct {
	prefix, handle string
	references     int64
}{
	{"clCreate", "returned", 1},
	{"clRetain", api.FirstArg, 1},
	{"clRelease", api.FirstArg, -1},
}

func describeCall(name string) api.Function {
	f := irregularCalls[name]
	if command, ok := strings.CutPrefix(name, "clEnqueue"); ok {
		describeCommand(&f, command)
	}
	for _, verb := range referenceVerbs {
		noun, hasVerb := strings.CutPrefix(name, verb.prefix)
		if object, known := objectKinds[noun]; hasVerb && known {
			f.References = verb.references
			f.Object = object
			f.Args.Handle = verb.handle
		}
	}
	switch {
	case strings.HasPrefix(name, "clCreateBuffer"):
		f.Args.Bytes = "size"
	case strings.HasPrefix(name, "clCreateProgram"):
		f.Args.Code = "hash"
	case f.Role&api.Builds != 0:
		f.Args = api.Args{Handle: "program", Code: "hash", Options: "options"}
	}
	return f
}

// describeCommand adds what every clEnqueue function does: it gives a queue work, and may return an event.
func describeCommand(f *api.Function, command string) {
	f.Role |= api.Submits
	f.References = 1
	f.Object = eventObject
	f.Args = api.Args{Handle: "event", Queue: "queue"}
	for _, start := range hostCommands {
		if strings.HasPrefix(command, start) {
			f.Role |= api.NeedsWait
			f.Args.Blocking = "blocking"
		}
	}
}

const rejectedSource = "The compiler rejected the source. Its messages are in the build log: the Code view, or the code table."

var errorCauses = map[string]string{
	"CL_BUILD_PROGRAM_FAILURE":      rejectedSource,
	"CL_COMPILE_PROGRAM_FAILURE":    rejectedSource,
	"CL_INVALID_BUILD_OPTIONS":      "Remove the option that this compiler does not know.",
	"CL_INVALID_PROGRAM_EXECUTABLE": "Build the program successfully for this device first.",
	"CL_INVALID_KERNEL_NAME":        "Spell the name as the __kernel function in the source does.",
	"CL_INVALID_KERNEL_ARGS":        "Set every argument of the kernel before launching it.",
	"CL_INVALID_ARG_INDEX":          "Arguments count from 0 and end with the kernel's last parameter.",
	"CL_INVALID_ARG_SIZE":           "Pass the size of the parameter's type: sizeof(cl_mem) for a buffer.",
	"CL_INVALID_ARG_VALUE":          "Pass the address of the value, or NULL for a __local parameter.",
	"CL_INVALID_WORK_GROUP_SIZE": "The local size must divide the global size " +
		"and stay within the kernel's CL_KERNEL_WORK_GROUP_SIZE.",
	"CL_INVALID_WORK_ITEM_SIZE": "Keep each dimension of the local size within CL_DEVICE_MAX_WORK_ITEM_SIZES.",
	"CL_INVALID_WORK_DIMENSION": "Give 1, 2 or 3 dimensions.",
	"CL_INVALID_BUFFER_SIZE":    "A buffer needs at least one byte, and at most CL_DEVICE_MAX_MEM_ALLOC_SIZE.",
	"CL_INVALID_HOST_PTR": "Pass a host pointer exactly when the flags have " +
		"CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR.",
	"CL_INVALID_MEM_OBJECT":      "Check that the buffer was created, and has not been released.",
	"CL_INVALID_CONTEXT":         "All objects of a call must belong to one live context.",
	"CL_INVALID_EVENT_WAIT_LIST": "The count and the list must agree, and every event must be live.",
	"CL_INVALID_VALUE": "Check the call's sizes, offsets, flags and pointers; " +
		"a transfer must lie inside its buffer.",
	"CL_MEM_OBJECT_ALLOCATION_FAILURE": "The device is out of memory. Release what is no longer used, or work in parts.",
	"CL_OUT_OF_RESOURCES": "Use less local memory or a smaller work-group, " +
		"and check earlier kernels for accesses out of bounds.",
	"CL_PROFILING_INFO_NOT_AVAILABLE": "Create the queue with CL_QUEUE_PROFILING_ENABLE, and wait for the event before asking.",
	"CL_PLATFORM_NOT_FOUND_KHR":       "Install an OpenCL driver; tracedeck doctor lists those that are found.",
}
