package app

import (
	"fmt"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/spool"
	"tracedeck/internal/field"
	"tracedeck/workflows"
)

func planRaytracing(w workflows.Workflow, plan *spool.Plan) {
	if w.Has(workflows.ModuleRaytracing) {
		capBytes, _ := field.ParseSize(w.Option(workflows.RaytracingCap)) // it is one of the option's choices
		plan.Modules |= spool.RaysModule(capBytes)
	}
}

// RaytracingSample returns the request that captures the bundled Vulkan program, whose scene has planted faults.
func (a *App) RaytracingSample() (request Request, err error) {
	config, err := a.engine()
	if err != nil {
		return request, err
	}
	if request.Workflow, err = a.Store.Workflow("Raytracing"); err != nil {
		return request, err
	}
	if err := request.Workflow.Available(); err != nil {
		return request, fmt.Errorf("the %w", err)
	}
	request.Application.Program, err = engine.Unpack(config.Folders, agent.RaytracingSample)
	return request, err
}
