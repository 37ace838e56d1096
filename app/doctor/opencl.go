package doctor

import (
	"fmt"

	"tracedeck/capture/sources/opencl"
	"tracedeck/internal/units"
)

func init() { register(section{"OpenCL", 20, checkOpenCL}) }

type openCLPlatform struct {
	Name, Version string
	Devices       []openCLDevice
}

type openCLDevice struct {
	Name, Kind, Driver                 string
	ComputeUnits, MemoryBytes, TimerNS int64
}

func checkOpenCL(e *exam) {
	loader, err := probeOpenCLLoader(e.ctx, "")
	if err != nil {
		e.fail("Loader", err.Error(), installOpenCLLoader)
		return
	}
	e.ok("Loader", "%s", loader)
	for _, d := range opencl.Drivers(loader) {
		switch platforms, err := probeOpenCLDriver(e.ctx, d.Library); {
		case err != nil:
			e.fail("Driver", fmt.Sprintf("%s: %v", d.Library, err), "Reinstall this driver, or remove its entry from "+d.NamedIn+".")
		case platforms == 0:
			e.info("Driver", "%s, named in %s, finds no hardware of its kind", d.Library, d.NamedIn)
		default:
			e.ok("Driver", "%s, named in %s", d.Library, d.NamedIn)
		}
	}
	if checkOpenCLDevices(e) {
		checkCapture(e, e.app.Sample)
	}
}

// checkOpenCLDevices reports whether there is a device to capture from.
func checkOpenCLDevices(e *exam) (found bool) {
	platforms, err := probeOpenCLPlatforms(e.ctx, "")
	if err != nil {
		e.fail("Devices", "the loader cannot list them: "+err.Error(), "Mend any driver that failed above. Every OpenCL program fails in the same way.")
		return false
	}
	for _, p := range platforms {
		e.info("Platform", "%s: %s", p.Name, p.Version)
		for _, d := range p.Devices {
			found = true
			e.ok("Device", "%s: %s with %s and %s, timer step %s, driver %s", d.Name, d.Kind,
				units.Counted(d.ComputeUnits, "compute unit", "compute units"), units.Bytes(d.MemoryBytes), units.Duration(d.TimerNS), d.Driver)
		}
	}
	if !found {
		e.fail("Devices", "there is no OpenCL device", installOpenCLDriver)
	}
	return found
}
