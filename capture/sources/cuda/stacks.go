package cuda

import (
	"regexp"

	"tracedeck/capture/sources/source"
)

var stackRules = source.StackRules{
	Between: []string{"libcuda.so", "libcudart.so", "libcupti.so"},
	Entries: regexp.MustCompile(`^(cudaError(_t)? )?cuda(HostAlloc|HostRegister|` +
		`Malloc(Host|Managed|Pitch|Async|FromPoolAsync|Array|3D|3DArray|MipmappedArray)?)(_ptsz)?($|[<(])`),
	Vendor: regexp.MustCompile(`^lib(cu(da|dart|pti|blas|blasLt|dnn\w*|fft|rand|solver|sparse|sparseLt|tensor)|` +
		`nccl|nvshmem\w*)\.so`),
}
