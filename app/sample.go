package app

import (
	"tracedeck/capture/agent"
	"tracedeck/workflows"
)

// Sample returns the bundled OpenCL program, ready to launch.
func (a *App) Sample() (workflows.Application, error) {
	path, err := a.unpack(agent.Sample)
	return workflows.Application{Program: path}, err
}

// RaytracingSample returns the request that captures the bundled Vulkan program, whose scene has planted faults.
func (a *App) RaytracingSample() (request Request, err error) {
	request.Workflow, err = a.Store.Workflow("Raytracing")
	if err != nil {
		return request, err
	}
	if err := checkAvailable(request); err != nil {
		return request, err
	}
	request.Application.Program, err = a.unpack(agent.RaytracingSample)
	return request, err
}
