package vulkan

import (
	"context"
	"fmt"
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
)

// Statistics lists the pipeline statistics that the layer reads, under their names in the counters table.
// They are read all together.
var Statistics = []source.Counter{
	statistic("compute_invocations", "invocations", "runs of the compute shader in a dispatch"),
	statistic("input_vertices", "vertices", "vertices that a draw's input assembly read"),
	statistic("input_primitives", "primitives", "points, lines or triangles that a draw's input assembly made"),
	statistic("vertex_invocations", "invocations", "runs of the vertex shader in a draw"),
	statistic("clipping_invocations", "primitives", "primitives of a draw that reached clipping"),
	statistic("clipping_primitives", "primitives", "primitives of a draw that came out of clipping"),
	statistic("fragment_invocations", "invocations", "runs of the fragment shader in a draw"),
}

func statistic(name, unit, meaning string) source.Counter {
	return source.Counter{Name: name, Unit: unit, Meaning: meaning, Presets: []string{"pipeline"}}
}

// takeStatistics has them all read if any is asked for.
func takeStatistics(request *source.Request) (func() source.Collector, error) {
	for _, c := range Statistics {
		if slices.ContainsFunc(request.Counters, c.IsNamed) {
			request.Plan.Modules |= spool.PipelineStatistics
			request.Counters = slices.DeleteFunc(request.Counters, c.IsNamed)
		}
	}
	return nil, nil
}

func countingDevices(ctx context.Context, _ source.Machine) (names []string, own []source.Counter, err error) {
	system, err := devicesProbe.Run(ctx, "")
	if err != nil {
		return nil, nil, fmt.Errorf("the Vulkan loader cannot list its devices: %w", err)
	}
	for _, device := range system.Devices {
		if device.Statistics {
			names = append(names, device.Name)
		}
	}
	return names, nil, nil
}
