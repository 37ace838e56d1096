// Package vulkan gets the agent into Vulkan programs as a layer, and names the API's constants.
package vulkan

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace/accel"
	"tracedeck/internal/option"
	"tracedeck/internal/probe"
)

// Source is Vulkan.
var Source = source.Source{
	Title:     "Vulkan",
	Systems:   source.LinuxOnly,
	Needs:     "it needs the Vulkan layer, which runs only on Linux",
	API:       "vulkan",
	Libraries: []string{"libvulkan.so", "vulkan-1.dll"},
	Obstacle:  noDriver,
	Calls:     &Calls,
	Agent: &source.Agent{
		Bit: spool.Vulkan, Prepare: prepare, Overriding: []string{"VK_LAYER_PATH"},
		ResultName: resultName, StageNames: stageNames,
		Stacks: source.StackRules{Between: []string{"libvulkan.so", "libVkLayer"}},
		Rays: &source.RayNames{
			BuildFlags:    accel.Flags{"allow_update", accel.AllowCompaction, "fast_trace", "fast_build", "low_memory", "motion"},
			GeometryFlags: accel.Flags{"opaque", "no_duplicate_any_hit"},
			VertexFormat:  accel.FormatName,
		},
	},
	Modules:  []option.Module{Raytracing},
	Options:  []option.Option{statisticsOption, geometryCap},
	Counters: &source.Counters{Portable: Statistics, Offered: countingDevices},
	Plan:     takeStatistics,
	Examine:  examine,
	Probes:   []probe.Any{devicesProbe},
}

// Raytracing is the module that records acceleration structures.
var Raytracing = option.Module{
	Name: "raytracing", Label: "Raytracing", Help: "Acceleration structures and their geometry",
	Workflow: "Raytracing", Purpose: "Records acceleration structures and their geometry.",
}

var statisticsOption = option.Option{
	Name: "profiling.statistics", Label: "Vulkan statistics", Default: "false", Bits: spool.PipelineStatistics,
	Help: "Count the vertices, primitives and shader invocations of each draw and dispatch",
}

// The agent takes each choice to be four times the one before.
var geometryCap = option.Option{
	Name: "raytracing.cap", Label: "Geometry cap", Flag: "geometry-cap", Value: "SIZE", Bits: spool.GeometrySteps,
	Default: "1GiB", Choices: []string{"1MiB", "4MiB", "16MiB", "64MiB", "256MiB", "1GiB", "4GiB"},
	Help: "How much distinct geometry each process may store; the capture says what was left out",
}
