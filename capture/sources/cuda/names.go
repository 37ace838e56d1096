package cuda

import "strings"

// failures holds the runtime's and the driver's names for the errors that programs meet. The two number them alike.
var failures = map[int64]struct{ runtime, driver string }{
	1:   {"InvalidValue", "INVALID_VALUE"},
	2:   {"MemoryAllocation", "OUT_OF_MEMORY"},
	3:   {"InitializationError", "NOT_INITIALIZED"},
	4:   {"CudartUnloading", "DEINITIALIZED"},
	9:   {"InvalidConfiguration", ""},
	12:  {"InvalidPitchValue", ""},
	13:  {"InvalidSymbol", ""},
	21:  {"InvalidMemcpyDirection", ""},
	34:  {"StubLibrary", "STUB_LIBRARY"},
	35:  {"InsufficientDriver", ""},
	46:  {"DevicesUnavailable", "DEVICE_UNAVAILABLE"},
	98:  {"InvalidDeviceFunction", ""},
	100: {"NoDevice", "NO_DEVICE"},
	101: {"InvalidDevice", "INVALID_DEVICE"},
	200: {"InvalidKernelImage", "INVALID_IMAGE"},
	201: {"DeviceUninitialized", "INVALID_CONTEXT"},
	209: {"NoKernelImageForDevice", "NO_BINARY_FOR_GPU"},
	214: {"ECCUncorrectable", "ECC_UNCORRECTABLE"},
	217: {"PeerAccessUnsupported", "PEER_ACCESS_UNSUPPORTED"},
	218: {"InvalidPtx", "INVALID_PTX"},
	222: {"UnsupportedPtxVersion", "UNSUPPORTED_PTX_VERSION"},
	300: {"InvalidSource", "INVALID_SOURCE"},
	301: {"FileNotFound", "FILE_NOT_FOUND"},
	304: {"OperatingSystem", "OPERATING_SYSTEM"},
	400: {"InvalidResourceHandle", "INVALID_HANDLE"},
	401: {"IllegalState", "ILLEGAL_STATE"},
	500: {"SymbolNotFound", "NOT_FOUND"},
	600: {"NotReady", "NOT_READY"},
	700: {"IllegalAddress", "ILLEGAL_ADDRESS"},
	701: {"LaunchOutOfResources", "LAUNCH_OUT_OF_RESOURCES"},
	702: {"LaunchTimeout", "LAUNCH_TIMEOUT"},
	704: {"PeerAccessAlreadyEnabled", "PEER_ACCESS_ALREADY_ENABLED"},
	705: {"PeerAccessNotEnabled", "PEER_ACCESS_NOT_ENABLED"},
	709: {"ContextIsDestroyed", "CONTEXT_IS_DESTROYED"},
	710: {"Assert", "ASSERT"},
	712: {"HostMemoryAlreadyRegistered", "HOST_MEMORY_ALREADY_REGISTERED"},
	713: {"HostMemoryNotRegistered", "HOST_MEMORY_NOT_REGISTERED"},
	714: {"HardwareStackError", "HARDWARE_STACK_ERROR"},
	715: {"IllegalInstruction", "ILLEGAL_INSTRUCTION"},
	716: {"MisalignedAddress", "MISALIGNED_ADDRESS"},
	717: {"InvalidAddressSpace", "INVALID_ADDRESS_SPACE"},
	718: {"InvalidPc", "INVALID_PC"},
	719: {"LaunchFailure", "LAUNCH_FAILED"},
	720: {"CooperativeLaunchTooLarge", "COOPERATIVE_LAUNCH_TOO_LARGE"},
	800: {"NotPermitted", "NOT_PERMITTED"},
	801: {"NotSupported", "NOT_SUPPORTED"},
	802: {"SystemNotReady", "SYSTEM_NOT_READY"},
	803: {"SystemDriverMismatch", "SYSTEM_DRIVER_MISMATCH"},
	804: {"CompatNotSupportedOnDevice", "COMPAT_NOT_SUPPORTED_ON_DEVICE"},
	900: {"StreamCaptureUnsupported", "STREAM_CAPTURE_UNSUPPORTED"},
	901: {"StreamCaptureInvalidated", "STREAM_CAPTURE_INVALIDATED"},
	902: {"StreamCaptureMerge", "STREAM_CAPTURE_MERGE"},
	903: {"StreamCaptureUnmatched", "STREAM_CAPTURE_UNMATCHED"},
	904: {"StreamCaptureUnjoined", "STREAM_CAPTURE_UNJOINED"},
	905: {"StreamCaptureIsolation", "STREAM_CAPTURE_ISOLATION"},
	906: {"StreamCaptureImplicit", "STREAM_CAPTURE_IMPLICIT"},
	907: {"CapturedEvent", "CAPTURED_EVENT"},
	908: {"StreamCaptureWrongThread", "STREAM_CAPTURE_WRONG_THREAD"},
	910: {"GraphExecUpdateFailure", "GRAPH_EXEC_UPDATE_FAILURE"},
	912: {"InvalidClusterSize", "INVALID_CLUSTER_SIZE"},
	999: {"Unknown", "UNKNOWN"},
}

func resultName(function string, result int64) string {
	runtime := strings.HasPrefix(strings.TrimLeft(function, "_"), "cuda")
	names := failures[result]
	switch {
	case runtime && result == 0:
		return "cudaSuccess"
	case result == 0:
		return "CUDA_SUCCESS"
	case runtime && names.runtime != "":
		return "cudaError" + names.runtime
	case !runtime && names.driver != "":
		return "CUDA_ERROR_" + names.driver
	}
	return ""
}

// constantName names the direction of a copy, which is the only constant that the agent records.
func constantName(_ string, value uint64) string {
	directions := []string{"HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"}
	if value >= uint64(len(directions)) {
		return ""
	}
	return "cudaMemcpy" + directions[value]
}
