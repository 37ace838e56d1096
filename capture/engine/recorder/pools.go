package recorder

import (
	"path/filepath"
	"regexp"
	"slices"

	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

var (
	// languageLibrary matches the names of the libraries that start threads, and so end the stack of any.
	languageLibrary = regexp.MustCompile(`^lib(c|pthread|stdc\+\+)\.so`)
	// framework matches the paths of the frameworks that keep what they take until the process ends.
	framework = regexp.MustCompile(`/lib(c10|torch|tensorflow|onnxruntime|rmm|nvinfer)[^/]*$|` +
		`/(site|dist)-packages/(torch|triton|cupy|cupy_backends|jaxlib|jax_plugins|tensorflow|rmm|onnxruntime|paddle)/`)
)

// actsForItsCaller reports whether a library takes memory on behalf of whoever called it.
func (rules stackRules) actsForItsCaller(path string) bool {
	name := filepath.Base(path)
	return languageLibrary.MatchString(name) ||
		slices.ContainsFunc(rules, func(r source.StackRules) bool { return r.Vendor != nil && r.Vendor.MatchString(name) })
}

// pooledStacks returns the ids of the stacks whose memory the program has no way to free: a framework asked for it,
// or a vendor's library on a thread of its own. A program's code that a framework calls is still the program's.
func (p *process) pooledStacks() map[trace.ID]bool {
	pooled := map[trace.ID]bool{}
	for _, s := range p.Memory.Stacks {
		if s.ID != 0 {
			pooled[s.ID] = p.r.isPooled(s)
		}
	}
	return pooled
}

func (r *Recorder) isPooled(s *stack) bool {
	depth := 0
	for location := range r.Stacks.Walk(s.Number) {
		path := r.Stacks.ModuleOf(location).Path
		if !r.stackRules.actsForItsCaller(path) {
			return framework.MatchString(path)
		}
		depth++
	}
	return depth > 1
}
