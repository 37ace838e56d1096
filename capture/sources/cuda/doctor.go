package cuda

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"tracedeck/capture/agent"
	"tracedeck/capture/sources/source"
)

func examine(e *source.Exam) {
	if !hasDriver() {
		e.Info("Driver", "not installed; only CUDA programs on an NVIDIA GPU need it")
		return
	}
	found, err := driverProbe.Run(e.Context, "")
	if err != nil {
		e.Warn("Driver", err.Error(), "Check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it.")
		return
	}
	e.OK("Driver", fmt.Sprintf("%s, for CUDA %d.%d", found.Library, found.Version/1000, found.Version%1000/10))
	for _, name := range found.Devices {
		e.OK("Device", name)
	}
	library, err := e.Unpack(agent.Library)
	path := ""
	if err == nil {
		path, err = cuptiProbe.Run(e.Context, library)
	}
	if err != nil {
		path = err.Error()
	}
	if filepath.IsAbs(path) {
		e.OK("CUPTI", fmt.Sprintf("%s, unless a program brings its own", path))
	} else {
		e.Warn("CUPTI", "none for programs that do not bring their own, as PyTorch does", path)
	}
	parameters, _ := os.ReadFile("/proc/driver/nvidia/params") // without it, nothing is known to be restricted
	if regexp.MustCompile(`RmProfilingAdminOnly:\s*1`).Match(parameters) && os.Geteuid() != 0 {
		e.Warn("Counters", "the driver keeps hardware counters for administrators",
			`Put "options nvidia NVreg_RestrictProfilingToAdminUsers=0" in /etc/modprobe.d/nvidia-profiling.conf and restart.`)
	}
}

type driverFacts struct {
	Library string
	Version int
	Devices []string
}
