package app

import (
	"maps"
	"slices"
	"strings"

	"tracedeck/capture/sources/cuda"
	"tracedeck/capture/sources/hip"
	"tracedeck/capture/sources/vulkan"
	"tracedeck/workflows"
)

// pipelinePreset stands for all of Vulkan's pipeline statistics.
const pipelinePreset = "pipeline"

// Counter is something that can be measured on each dispatch.
type Counter struct {
	cuda.Counter
	API string
	// Presets names those that include it.
	Presets []string
}

// PortableCounters lists the counters whose names are Tracedeck's own, whatever this machine has.
func PortableCounters() (all []Counter) {
	for _, c := range cuda.Portable {
		var presets []string
		for _, preset := range slices.Sorted(maps.Keys(cuda.Presets)) {
			if slices.Contains(cuda.Presets[preset], c.Name) {
				presets = append(presets, preset)
			}
		}
		all = append(all, Counter{c, "cuda", presets})
	}
	for _, s := range vulkan.Statistics {
		all = append(all, Counter{cuda.Counter{Name: s.Name, Unit: s.Unit, Meaning: s.Meaning}, "vulkan", []string{pipelinePreset}})
	}
	return all
}

// SplitCounters reads the value of OptionCounters.
func SplitCounters(text string) ([]string, error) { return hip.ParseCounters(text) }

// withVulkanCounters turns the names of pipeline statistics into the option that reads them, which leaves the names
// that are for CUDA or HIP. It refuses one that is spelt like a portable name and is none.
func withVulkanCounters(request Request) (workflows.Workflow, error) {
	w := request.Workflow
	names, err := SplitCounters(w.Option(OptionCounters))
	if err != nil {
		return w, err
	}
	apis, known := map[string]string{}, []cuda.Counter{}
	for _, c := range PortableCounters() {
		for _, name := range append(c.Presets, c.Name) {
			apis[name], known = c.API, append(known, cuda.Counter{Name: name})
		}
	}
	var rest []string
	for _, name := range names {
		switch api := apis[strings.ToLower(name)]; {
		case api == "vulkan":
			_ = w.SetOption("profiling.statistics", "true") // a valid value
		case api == "" && name == strings.ToLower(name) && !cuda.IsNative(name) && hipTool(request) == "":
			return w, cuda.Unknown(name, known)
		default:
			rest = append(rest, name)
		}
	}
	return w, w.SetOption(OptionCounters, strings.Join(rest, " "))
}
