package doctor

import (
	"runtime"

	"tracedeck/capture/sources/check"
)

func init() { register(section{"Check", 48, checkOclgrind}) }

func checkOclgrind(e *exam) {
	driver, err := check.FindDriver()
	switch {
	case runtime.GOOS != "linux":
		e.info("Oclgrind", "%v", err)
		return
	case err != nil:
		e.warn("Oclgrind", "not found, so OpenCL kernels cannot be checked or debugged", check.InstallAdvice)
		return
	}
	if _, err := probeOpenCLDriver(e.ctx, driver); err != nil {
		e.warn("Oclgrind", driver+" does not load: "+err.Error(), check.InstallAdvice)
		return
	}
	e.ok("Oclgrind", "%s", driver)
}
