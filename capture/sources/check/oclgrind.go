// Package check runs an unchanged OpenCL program on the Oclgrind simulator, and turns what that reports into findings,
// one for each distinct fault, and into counters on each dispatch.
package check

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/cespare/xxhash/v2"

	"tracedeck/capture/sources/source"
)

// DriverVariable names Oclgrind's driver where it is not found by itself.
const DriverVariable = "TRACEDECK_OCLGRIND"

const driverFile = "liboclgrind-rt-icd.so"

// InstallAdvice says how to get Oclgrind.
const InstallAdvice = "Install the package oclgrind, or set " + DriverVariable + " to the path of its " + driverFile + "."

// FindDriver returns the path of Oclgrind's OpenCL driver. Its package does not register that with the loader.
func FindDriver() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("kernels are checked and debugged on Oclgrind, which Tracedeck drives on Linux only")
	}
	if path := os.Getenv(DriverVariable); path != "" {
		if _, err := os.Stat(path); err != nil {
			return "", fmt.Errorf("%s: %w", DriverVariable, err)
		}
		return filepath.Abs(path)
	}
	prefixes := []string{"/usr/local", "/usr"}
	if command, err := exec.LookPath("oclgrind"); err == nil {
		prefixes = append([]string{filepath.Dir(filepath.Dir(command))}, prefixes...)
	}
	for _, prefix := range prefixes {
		for _, pattern := range []string{"lib*", "lib*/oclgrind"} {
			if found, _ := filepath.Glob(filepath.Join(prefix, pattern, driverFile)); found != nil {
				return found[0], nil
			}
		}
	}
	return "", fmt.Errorf("kernels are checked and debugged on Oclgrind, which was not found. %s", InstallAdvice)
}

// Simulate makes Oclgrind the only OpenCL driver of an environment. What the loader must read goes under cache.
func Simulate(env *source.Env, cache string) error {
	driver, err := FindDriver()
	if err != nil {
		return err
	}
	dir := filepath.Join(cache, "opencl-vendors", fmt.Sprintf("oclgrind-%016x", xxhash.Sum64String(driver)))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Another run may be reading the file, so it is never emptied: the same bytes are written over it.
	file, err := os.OpenFile(filepath.Join(dir, "oclgrind.icd"), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(driver + "\n")
	env.Set("OCL_ICD_VENDORS", dir+"/")
	env.Set("OCL_ICD_FILENAMES", "")
	return errors.Join(err, file.Close())
}
