package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"tracedeck/app"
	"tracedeck/capture/sources/cuda"
)

func init() { register(section{"CUDA", 40, checkCUDA}) }

func checkCUDA(e *exam) {
	if !app.HasCUDA() {
		e.info("Driver", "not installed; only CUDA programs on an NVIDIA GPU need it")
		return
	}
	found, err := probeCUDA(e.ctx, "")
	if err != nil {
		e.warn("Driver", err.Error(), "Check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it.")
		return
	}
	e.ok("Driver", "%s, for CUDA %d.%d", found.Library, found.Version/1000, found.Version%1000/10)
	for _, name := range found.Devices {
		e.ok("Device", "%s", name)
	}
	library, err := e.app.AgentLibrary()
	path := ""
	if err == nil {
		path, err = probeCUPTI(e.ctx, library)
	}
	if err != nil {
		path = err.Error()
	}
	if filepath.IsAbs(path) {
		e.ok("CUPTI", "%s, unless a program brings its own", path)
	} else {
		e.warn("CUPTI", "none for programs that do not bring their own, as PyTorch does", path)
	}
	parameters, _ := os.ReadFile("/proc/driver/nvidia/params") // without it, nothing is known to be restricted
	if regexp.MustCompile(`RmProfilingAdminOnly:\s*1`).Match(parameters) && os.Geteuid() != 0 {
		e.warn("Counters", "the driver keeps hardware counters for administrators",
			`Put "options nvidia NVreg_RestrictProfilingToAdminUsers=0" in /etc/modprobe.d/nvidia-profiling.conf and restart.`)
	}
}

type cudaDriver struct {
	Library string
	Version int
	Devices []string
}

// CUDACounters lists the hardware counters of the machine's NVIDIA GPUs.
func CUDACounters(ctx context.Context, a *app.App) (counters []cuda.Counter, err error) {
	library, err := a.AgentLibrary()
	if err != nil {
		return nil, err
	}
	list, err := probeCUDACounters(ctx, library)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{} // GPUs of one model have the same
	for line := range strings.Lines(list) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) != 4 {
			return nil, errors.New(list)
		}
		if !seen[line] {
			seen[line], counters = true, append(counters, cuda.Counter{Device: fields[0], Name: fields[1], Unit: fields[2], Meaning: fields[3]})
		}
	}
	return counters, nil
}
