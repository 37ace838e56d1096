package hip

import (
	"os"

	"tracedeck/capture/sources/source"
)

func examine(e *source.Exam) {
	const driver = "/dev/kfd"
	tool := FindTool(os.Environ())
	device, err := os.OpenFile(driver, os.O_RDWR, 0)
	if err == nil {
		device.Close()
	}
	switch {
	case tool != "":
		e.OK("rocprofv3", tool)
	case os.IsNotExist(err):
		e.Info("rocprofv3", "not installed; only HIP programs on an AMD GPU need it")
	default:
		e.Warn("rocprofv3", "not found, so HIP programs cannot be captured", InstallAdvice)
	}
	if os.IsPermission(err) {
		e.Warn("Driver", "you may not open "+driver+", so HIP programs find no GPU",
			"Join the group that owns it, usually render, and log in again.")
	}
}
