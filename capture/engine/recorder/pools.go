package recorder

import (
	"regexp"

	"tracedeck/capture/trace"
)

var (
	// vendorLibrary matches the libraries that take memory on behalf of whoever called them.
	vendorLibrary = regexp.MustCompile(`/lib(cu(da|dart|pti|blas|blasLt|dnn\w*|fft|rand|solver|sparse|sparseLt|tensor)|nccl|nvshmem\w*|c|pthread|stdc\+\+)\.so[^/]*$`)
	// framework matches those of the frameworks that keep what they take until the process ends.
	framework = regexp.MustCompile(`/lib(c10|torch|tensorflow|onnxruntime|rmm|nvinfer)[^/]*$|` +
		`/(site|dist)-packages/(torch|triton|cupy|cupy_backends|jaxlib|jax_plugins|tensorflow|rmm|onnxruntime|paddle)/`)
)

// pooledStacks returns the ids of the stacks whose memory the program has no way to free: a framework asked for it,
// or a vendor's library on a thread of its own. A program's code that a framework calls is still the program's.
func (p *process) pooledStacks() map[trace.ID]bool {
	pooled := map[trace.ID]bool{}
	for _, s := range p.Memory.Stacks {
		if s.ID != 0 {
			pooled[s.ID] = isPooled(s.Frames, p.r.w.Text)
		}
	}
	return pooled
}

func isPooled(frames []frame, text func(trace.Str) string) bool {
	for _, f := range frames {
		if path := text(f.Module.Path); !vendorLibrary.MatchString(path) {
			return framework.MatchString(path)
		}
	}
	return len(frames) > 1
}
