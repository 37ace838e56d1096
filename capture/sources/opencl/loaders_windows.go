package opencl

import (
	"golang.org/x/sys/windows/registry"

	"tracedeck/capture/sources/source"
)

// prepare has nothing to change: the agent is put into the process, and stands before the loader's exports.
func prepare(*source.Launch) error { return nil }

// noDriver goes by the loader, which every vendor's driver installs.
func noDriver(l *source.Launch) string {
	if l.FindLibrary("opencl.dll") != "" {
		return ""
	}
	return "No OpenCL driver is installed: OpenCL.dll was not found. Install your GPU vendor's driver."
}

// Drivers returns those that are listed for the whole machine. The loader also asks each display adapter for its own.
func Drivers(string) (drivers []Driver) {
	const vendors = `SOFTWARE\Khronos\OpenCL\Vendors`
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, vendors, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer key.Close()
	libraries, _ := key.ReadValueNames(0) // none, if they cannot be read
	for _, library := range libraries {
		if disabled, _, err := key.GetIntegerValue(library); err == nil && disabled == 0 {
			drivers = append(drivers, Driver{library, `HKLM\` + vendors})
		}
	}
	return drivers
}
