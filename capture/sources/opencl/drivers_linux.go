package opencl

import (
	"os"

	"tracedeck/capture/agent"
	"tracedeck/capture/sources/source"
)

// Drivers returns those that the loader at a path would find in this process's environment, without the agent.
func Drivers(loaderPath string) (drivers []Driver) {
	env := source.Env(os.Environ())
	for _, library := range env.List(driversVariable, agent.Library) {
		drivers = append(drivers, Driver{library, driversVariable})
	}
	loader, _ := os.ReadFile(loaderPath) // without it the usual folder is searched
	dir, libraries := vendorDrivers(env, loader)
	for _, library := range libraries {
		drivers = append(drivers, Driver{library, dir})
	}
	return drivers
}
