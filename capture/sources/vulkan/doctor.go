package vulkan

import (
	"fmt"

	"tracedeck/capture/sources/source"
	"tracedeck/internal/probe"
)

type deviceFacts struct {
	Name, Version string
	// Families counts its kinds of queue, and Timed those whose commands can be timed.
	Families, Timed int
	TickNS          float32
	// Statistics is set if it can count vertices, primitives and shader invocations.
	Statistics bool
}

type systemFacts struct {
	Loader  string
	Devices []deviceFacts
}

var devicesProbe = probe.Probe[systemFacts]{Name: "vulkan", Ask: askDevices}

func examine(e *source.Exam) {
	switch system, err := devicesProbe.Run(e.Context, ""); {
	case err != nil:
		e.Warn("Devices", "the loader cannot list them: "+err.Error(),
			"Reinstall the Vulkan driver. Every Vulkan program fails in the same way.")
	case system.Loader == "":
		e.Info("Loader", "not installed; only Vulkan programs need it")
	case len(system.Devices) == 0:
		e.Info("Devices", fmt.Sprintf("%s finds none; Vulkan programs need your GPU's driver, "+
			"or mesa-vulkan-drivers to run on the CPU", system.Loader))
	default:
		e.OK("Loader", system.Loader)
		for _, d := range system.Devices {
			if d.Timed == 0 {
				e.Warn("Device", d.Name+" has no timestamps, so its commands get no times",
					"Update its driver, or use another device.")
			} else {
				e.OK("Device", fmt.Sprintf("%s: Vulkan %s, timer step %g ns, times on %d of %d queue families",
					d.Name, d.Version, d.TickNS, d.Timed, d.Families))
			}
		}
	}
}
