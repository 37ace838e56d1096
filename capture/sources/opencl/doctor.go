package opencl

import (
	"fmt"

	"tracedeck/capture/sources/source"
	"tracedeck/internal/units"
)

type platformFacts struct {
	Name, Version string
	Devices       []deviceFacts
}

type deviceFacts struct {
	Name, Kind, Driver                 string
	ComputeUnits, MemoryBytes, TimerNS int64
}

func examine(e *source.Exam) {
	loader, err := loaderProbe.Run(e.Context, "")
	if err != nil {
		e.Fail("Loader", err.Error(), installLoader)
		return
	}
	e.OK("Loader", loader)
	for _, d := range Drivers(loader) {
		switch platforms, err := DriverProbe.Run(e.Context, d.Library); {
		case err != nil:
			e.Fail("Driver", fmt.Sprintf("%s: %v", d.Library, err),
				"Reinstall this driver, or remove its entry from "+d.NamedIn+".")
		case platforms == 0:
			e.Info("Driver", fmt.Sprintf("%s, named in %s, finds no hardware of its kind", d.Library, d.NamedIn))
		default:
			e.OK("Driver", fmt.Sprintf("%s, named in %s", d.Library, d.NamedIn))
		}
	}
	if examineDevices(e) {
		e.CaptureSample()
	}
}

// examineDevices reports whether there is a device to capture from.
func examineDevices(e *source.Exam) (found bool) {
	platforms, err := platformsProbe.Run(e.Context, "")
	if err != nil {
		e.Fail("Devices", "the loader cannot list them: "+err.Error(),
			"Mend any driver that failed above. Every OpenCL program fails in the same way.")
		return false
	}
	for _, p := range platforms {
		e.Info("Platform", fmt.Sprintf("%s: %s", p.Name, p.Version))
		for _, d := range p.Devices {
			found = true
			e.OK("Device", fmt.Sprintf("%s: %s with %s and %s, timer step %s, driver %s", d.Name, d.Kind,
				units.Counted(d.ComputeUnits, "compute unit", "compute units"),
				units.Bytes(d.MemoryBytes), units.Duration(d.TimerNS), d.Driver))
		}
	}
	if !found {
		e.Fail("Devices", "there is no OpenCL device", installDriver)
	}
	return found
}
