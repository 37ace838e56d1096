package opencl

const (
	loaderLibrary = "OpenCL.dll"
	installLoader = "Install your GPU vendor's driver, which brings OpenCL.dll."
	installDriver = "Install your GPU vendor's driver, or a CPU runtime for OpenCL."
)
