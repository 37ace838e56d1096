// Package sources lists everything that Tracedeck can record. CONTRIBUTING.md says how to add to it.
package sources

import (
	"tracedeck/capture/sources/check"
	"tracedeck/capture/sources/cpu"
	"tracedeck/capture/sources/cuda"
	"tracedeck/capture/sources/hip"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/sources/sensors"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/sources/vulkan"
)

// All is in the order of every list that users see. A program that has loaded several APIs is taken to use the first,
// since drivers load other APIs' libraries themselves.
var All = source.List{
	opencl.Source,
	vulkan.Source,
	cuda.Source,
	hip.Source,
	cpu.Source,
	sensors.Source,
	check.Source,
}

// Unsupported lists the APIs that no source captures, so that an empty capture can say which one the program used.
var Unsupported = source.List{
	{Title: "Level Zero", Libraries: []string{"libze_loader.so", "ze_loader.dll"}},
	{Title: "HSA", Libraries: []string{"libhsa-runtime64.so"}},
	{Title: "Direct3D", Libraries: []string{"d3d11.dll", "d3d12.dll"}},
	{Title: "OpenGL", Libraries: []string{"libGL.so", "libOpenGL.so", "libEGL.so", "libGLESv2.so", "opengl32.dll"}},
}
