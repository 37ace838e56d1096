// Package opencl gets the agent into OpenCL programs, whichever loader they use, and names the API's constants.
package opencl

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/option"
	"tracedeck/internal/probe"
)

// Source is OpenCL.
var Source = source.Source{
	Title:     "OpenCL",
	API:       "opencl",
	Libraries: []string{"libOpenCL.so", "opencl.dll"},
	Obstacle:  noDriver,
	Calls:     &Calls,
	Agent: &source.Agent{
		Bit: spool.OpenCL, Prepare: prepare, ResultName: resultName, ConstantName: constantName,
		Stacks: source.StackRules{Between: []string{"libOpenCL.so"}}, IncludingLanguage: "opencl-c",
	},
	Options: []option.Option{SaveBuffers, SaveCap},
	Plan:    plan,
	Examine: examine,
	Probes:  []probe.Any{loaderProbe, DriverProbe, platformsProbe},
}

// The options for saving the buffers of dispatches.
var (
	SaveBuffers = option.Option{
		Name: "profiling.save-buffers", Label: "Save buffers", Default: "false",
		Help: "Save the arguments and buffers of each OpenCL dispatch, to view and replay them",
	}
	SaveCap = option.Option{
		Name: "profiling.save-cap", Label: "Save at most", Default: "256MB", Size: true, Value: "SIZE",
		Help: "The most that saved buffers may take", Implies: SaveBuffers.Name,
	}
)

func plan(request *source.Request) (func() source.Collector, error) {
	if request.Options.On(SaveBuffers) {
		request.Plan.SaveBytes = request.Options.Bytes(SaveCap)
	}
	return nil, nil
}

// Driver is a library that a loader would start, and the folder, key or variable that names it.
type Driver struct{ Library, NamedIn string }
