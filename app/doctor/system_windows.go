package doctor

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"tracedeck/app"
)

// machineValue returns "" for a fact that the registry does not offer.
func machineValue(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	value, _, _ := key.GetStringValue(name)
	return strings.TrimSpace(value)
}

func checkSystem(e *exam) {
	e.Info("Tracedeck", fmt.Sprintf("%s, built with %s", app.Version, runtime.Version()))
	version := windows.RtlGetVersion()
	e.Info("OS", fmt.Sprintf("Windows %d.%d, build %d, %s", version.MajorVersion,
		version.MinorVersion, version.BuildNumber, runtime.GOARCH))
	model := machineValue(`HARDWARE\DESCRIPTION\System\CentralProcessor\0`, "ProcessorNameString")
	e.Info("CPU", fmt.Sprintf("%s; %d threads available", model, runtime.NumCPU()))
	if path := e.app.RDPSettings(); path != "" {
		e.Info("Import", fmt.Sprintf(`"tracedeck workflow import" can take over Radeon Developer Panel's %s`, path))
	}
}

func checkPermissions(e *exam) {
	if dir, err := e.app.Paths.RuntimeDir(); err != nil {
		e.Fail("Control pipe", err.Error(),
			"Watch, attach and ctl need a private folder: set TRACEDECK_RUNTIME_DIR in every shell.")
	} else {
		e.OK("Control pipe", fmt.Sprintf("admits you alone, and is named in %s", dir))
	}
}

// inspectDisk says what the disk of an existing folder offers. Only trying shows whether it can be written.
func inspectDisk(dir string) (d disk, err error) {
	name, err := windows.UTF16PtrFromString(dir + `\`)
	if err != nil {
		return d, err
	}
	var free uint64
	if err := windows.GetDiskFreeSpaceEx(name, &free, nil, nil); err != nil {
		return d, err
	}
	root := make([]uint16, windows.MAX_LONG_PATH)
	d.freeBytes = int64(free)
	d.remote = windows.GetVolumePathName(name, &root[0], uint32(len(root))) == nil &&
		windows.GetDriveType(&root[0]) == windows.DRIVE_REMOTE
	trial, err := os.CreateTemp(dir, ".tracedeck-")
	if err != nil {
		return d, err
	}
	trial.Close()
	return d, os.Remove(trial.Name())
}
