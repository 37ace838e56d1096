package analysis

import "strings"

// HIP copies CUDA's names and error numbers, so one description serves both.
var (
	cuda = api{failed: failedCUDA, describe: describeCUDAWithArgs, causes: cudaCauses(), lanes: 32, group: "block"}
	// AMD's devices run 32 or 64 work-items in step, so only the device can say.
	hip = api{failed: failedCUDA, describe: describeCUDA, group: "block"}
)

func failedCUDA(result int64) bool {
	const notReady = 600
	return result != notReady
}

// cudaFunctions is searched in order for the start of what follows cuda, cu or hip in a function's name.
var cudaFunctions = []struct {
	prefix string
	function
}{
	{"LaunchHostFunc", function{role: needsWait}},
	{"Launch", function{role: submits | launches}},
	{"ExtLaunch", function{role: submits | launches}},
	{"ModuleLaunch", function{role: submits | launches}},
	{"ExtModuleLaunch", function{role: submits | launches}},
	{"GraphLaunch", function{role: submits | launches}},
	{"Memcpy", function{role: submits | needsWait}},
	{"Memset", function{role: submits}},
	{"DeviceSynchronize", function{role: waits}},
	{"CtxSynchronize", function{role: waits}},
	{"StreamSynchronize", function{role: waits}},
	{"EventSynchronize", function{role: waits}},
	{"EventElapsedTime", function{role: needsWait}},
	{"MallocManaged", function{role: sharesMemory}},
	{"MemAllocManaged", function{role: sharesMemory}},
	{"HostGetDevicePointer", function{role: sharesMemory}},
	{"MemHostGetDevicePointer", function{role: sharesMemory}},
	{"ThreadSynchronize", function{role: waits, deprecated: "CUDA 4.0", instead: "cudaDeviceSynchronize"}},
	{"ThreadExit", function{deprecated: "CUDA 4.0", instead: "cudaDeviceReset"}},
}

func describeCUDA(name string) function {
	action := strings.TrimLeft(name, "cudahip")
	for _, entry := range cudaFunctions {
		if strings.HasPrefix(action, entry.prefix) {
			return entry.function
		}
	}
	return function{}
}

// describeCUDAWithArgs adds what follows from the arguments that the agent records. Imported captures lack them.
func describeCUDAWithArgs(name string) function {
	f := describeCUDA(name)
	if f.role&launches != 0 {
		f.queue.name = "stream"
	}
	return f
}

func cudaCauses() map[string]string {
	causes := map[string]string{}
	for _, c := range []struct{ runtime, driver, cause string }{
		{"InvalidValue", "INVALID_VALUE", "Check the call's pointers and sizes. A launch needs a grid with no zero in it, at most 1024 threads a block, and shared memory that fits."},
		{"InvalidConfiguration", "", "A launch needs a grid with no zero in it and at most 1024 threads a block."},
		{"MemoryAllocation", "OUT_OF_MEMORY", "The device is out of memory. Free what is no longer used, or work in parts."},
		{"LaunchOutOfResources", "LAUNCH_OUT_OF_RESOURCES", "The block needs more registers than a multiprocessor has. Use fewer threads, or __launch_bounds__."},
		{"IllegalAddress", "ILLEGAL_ADDRESS", "An earlier kernel accessed memory out of bounds, and every later call fails too. compute-sanitizer finds the line."},
		{"MisalignedAddress", "MISALIGNED_ADDRESS", "An earlier kernel accessed a value that is not aligned to its size. compute-sanitizer finds the line."},
		{"Assert", "ASSERT", "An assertion failed in an earlier kernel; the program's error output says which."},
		{"NoKernelImageForDevice", "NO_BINARY_FOR_GPU", "The program was not built for this GPU. Build it with -arch=native."},
		{"UnsupportedPtxVersion", "UNSUPPORTED_PTX_VERSION", "The toolkit is newer than the driver. Update the driver, or build with -arch=native."},
		{"InsufficientDriver", "", "The driver is older than the CUDA runtime. Update the driver."},
		{"InvalidResourceHandle", "INVALID_HANDLE", "The stream or event was destroyed, or belongs to another device."},
		{"StreamCaptureUnsupported", "STREAM_CAPTURE_UNSUPPORTED", "This call is not allowed while a stream records a graph. Move it before or after."},
	} {
		if causes["cudaError"+c.runtime] = c.cause; c.driver != "" {
			causes["CUDA_ERROR_"+c.driver] = c.cause
		}
	}
	return causes
}
