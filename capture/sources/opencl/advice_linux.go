package opencl

const (
	loaderLibrary = "libOpenCL.so.1"
	installLoader = "Install an OpenCL loader: the package is ocl-icd-libopencl1 on Debian and Ubuntu."
	installDriver = "Install your GPU's OpenCL driver, or pocl-opencl-icd to run kernels on the CPU."
)
