// Package opencl gets the agent into OpenCL programs, whichever loader they use, and names the API's constants.
package opencl

import (
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

// Source is OpenCL.
var Source = source.Source{
	Bit: spool.OpenCL, API: trace.APIOpenCL, Name: "opencl", Title: "OpenCL",
	Prepare: prepare, NoDriver: noDriver, ResultName: resultName, ConstantName: constantName,
}

// Driver is a library that a loader would start, and the folder, key or variable that names it.
type Driver struct{ Library, NamedIn string }
