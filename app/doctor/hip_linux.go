package doctor

import (
	"os"

	"tracedeck/capture/sources/hip"
)

func init() { register(section{"HIP", 45, checkHIP}) }

func checkHIP(e *exam) {
	const driver = "/dev/kfd"
	tool := hip.FindTool(os.Environ())
	device, err := os.OpenFile(driver, os.O_RDWR, 0)
	if err == nil {
		device.Close()
	}
	switch {
	case tool != "":
		e.ok("rocprofv3", "%s", tool)
	case os.IsNotExist(err):
		e.info("rocprofv3", "not installed; only HIP programs on an AMD GPU need it")
	default:
		e.warn("rocprofv3", "not found, so HIP programs cannot be captured", hip.InstallAdvice)
	}
	if os.IsPermission(err) {
		e.warn("Driver", "you may not open "+driver+", so HIP programs find no GPU", "Join the group that owns it, usually render, and log in again.")
	}
}
