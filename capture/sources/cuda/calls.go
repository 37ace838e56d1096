package cuda

import (
	"tracedeck/capture/sources/internal/cudastyle"
	"tracedeck/capture/trace/api"
)

// Calls says what the calls of CUDA's runtime and driver mean.
var Calls = api.Calls{
	API: "cuda", Errors: cudastyle.Errors, Causes: causesByName(), Lanes: 32, Group: "block",
	Functions: map[string]api.Function{
		"cudaThreadSynchronize": {Role: api.Waits, Deprecated: "CUDA 4.0", Instead: "cudaDeviceSynchronize"},
		"cudaThreadExit":        {Deprecated: "CUDA 4.0", Instead: "cudaDeviceReset"},
	},
	Describe: describeCall,
}

func describeCall(name string) api.Function {
	f := api.Function{Role: cudastyle.Role(name)}
	if f.Role&api.Launches != 0 {
		f.Args.Queue = "stream"
	}
	return f
}

// errorCauses has each error's name in the runtime and, if it has one, in the driver, without their prefixes.
var errorCauses = []struct{ runtime, driver, cause string }{
	{"InvalidValue", "INVALID_VALUE",
		"Check the call's pointers and sizes. A launch needs a grid with no zero in it, at most 1024 threads " +
			"a block, and shared memory that fits."},
	{"InvalidConfiguration", "",
		"A launch needs a grid with no zero in it and at most 1024 threads a block."},
	{"MemoryAllocation", "OUT_OF_MEMORY",
		"The device is out of memory. Free what is no longer used, or work in parts."},
	{"LaunchOutOfResources", "LAUNCH_OUT_OF_RESOURCES",
		"The block needs more registers than a multiprocessor has. Use fewer threads, or __launch_bounds__."},
	{"IllegalAddress", "ILLEGAL_ADDRESS",
		"An earlier kernel accessed memory out of bounds, and every later call fails too. compute-sanitizer " +
			"finds the line."},
	{"MisalignedAddress", "MISALIGNED_ADDRESS",
		"An earlier kernel accessed a value that is not aligned to its size. compute-sanitizer finds the line."},
	{"Assert", "ASSERT",
		"An assertion failed in an earlier kernel; the program's error output says which."},
	{"NoKernelImageForDevice", "NO_BINARY_FOR_GPU",
		"The program was not built for this GPU. Build it with -arch=native."},
	{"UnsupportedPtxVersion", "UNSUPPORTED_PTX_VERSION",
		"The toolkit is newer than the driver. Update the driver, or build with -arch=native."},
	{"InsufficientDriver", "",
		"The driver is older than the CUDA runtime. Update the driver."},
	{"InvalidResourceHandle", "INVALID_HANDLE",
		"The stream or event was destroyed, or belongs to another device."},
	{"StreamCaptureUnsupported", "STREAM_CAPTURE_UNSUPPORTED",
		"This call is not allowed while a stream records a graph. Move it before or after."},
}

func causesByName() map[string]string {
	causes := map[string]string{}
	for _, c := range errorCauses {
		causes["cudaError"+c.runtime] = c.cause
		if c.driver != "" {
			causes["CUDA_ERROR_"+c.driver] = c.cause
		}
	}
	return causes
}
