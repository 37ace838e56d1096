package doctor

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
	"gopkg.in/ini.v1"

	"tracedeck/app"
	"tracedeck/internal/units"
)

func checkSystem(e *exam) {
	e.Info("Tracedeck", fmt.Sprintf("%s, built with %s", app.Version, runtime.Version()))
	release, _ := ini.LooseLoad("/usr/lib/os-release", "/etc/os-release")
	name := "Linux"
	if release != nil {
		name = release.Section("").Key("PRETTY_NAME").MustString(name)
	}
	e.Info("OS", fmt.Sprintf("%s, kernel %s, %s", name, readLine("/proc/sys/kernel/osrelease"), runtime.GOARCH))
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := proc.CPUInfo(); len(cpus) > 0 {
			e.Info("CPU", fmt.Sprintf("%s; %d of %d threads available", cpus[0].ModelName, runtime.NumCPU(), len(cpus)))
		}
		if memory, _ := proc.Meminfo(); memory.MemTotalBytes != nil && memory.MemAvailableBytes != nil {
			total := units.Bytes(int64(*memory.MemTotalBytes))
			available := units.Bytes(int64(*memory.MemAvailableBytes))
			e.Info("Memory", fmt.Sprintf("%s, of which %s is available", total, available))
		}
	}
	checkGPUs(e, "/sys/bus/pci/devices")
	checkDesktop(e)
}

func checkGPUs(e *exam, pciDevices string) {
	vendors := map[string]string{"0x1002": "AMD", "0x10de": "NVIDIA", "0x8086": "Intel"}
	devices, _ := filepath.Glob(filepath.Join(pciDevices, "*"))
	found := false
	for _, device := range devices {
		const displayClass, acceleratorClass = "0x03", "0x12"
		class := readLine(device + "/class")
		if !strings.HasPrefix(class, displayClass) && !strings.HasPrefix(class, acceleratorClass) {
			continue
		}
		found = true
		vendor := readLine(device + "/vendor")
		what := fmt.Sprintf("%s device %s at %s", cmp.Or(vendors[vendor], "Vendor "+vendor),
			readLine(device+"/device"), filepath.Base(device))
		if driver, err := os.Readlink(device + "/driver"); err == nil {
			version := readLine(device + "/driver/module/version")
			e.Info("GPU", strings.TrimSpace(fmt.Sprintf("%s, driver %s %s", what, filepath.Base(driver), version)))
		} else if vendors[vendor] != "" {
			e.Warn("GPU", what+" has no kernel driver",
				"Install the vendor's driver and restart; \"dmesg\" says why one did not load.")
		} else {
			e.Info("GPU", fmt.Sprintf("%s, without a driver", what))
		}
	}
	if !found {
		e.Info("GPU", "none on the PCI bus; drivers that run kernels on the CPU still work")
	}
}

func checkDesktop(e *exam) {
	switch {
	case os.Getenv("WAYLAND_DISPLAY") != "":
		e.Info("Desktop", `Wayland, which has no global hotkeys: `+
			`bind keys to "tracedeck ctl start" and "tracedeck ctl stop" in its settings`)
	case app.HasDisplay():
		e.Info("Desktop", fmt.Sprintf("X11 on %s", os.Getenv("DISPLAY")))
	default:
		e.Info("Desktop", "none: every command works, but the panel needs one")
	}
}

func checkPermissions(e *exam) {
	var nodes []string
	for _, pattern := range []string{"/dev/dri/renderD*", "/dev/kfd", "/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia[0-9]*"} {
		matches, _ := filepath.Glob(pattern)
		nodes = append(nodes, matches...)
	}
	checkDeviceFiles(e, nodes)
	if dir, err := e.app.Paths.RuntimeDir(); err != nil {
		e.Fail("Control socket", err.Error(),
			"Watch, attach and ctl need a private folder: set TRACEDECK_RUNTIME_DIR in every shell.")
	} else {
		e.OK("Control socket", fmt.Sprintf("in %s, which is yours alone", dir))
	}
}

func checkDeviceFiles(e *exam, nodes []string) {
	var usable []string
	for _, node := range nodes {
		if unix.Access(node, unix.R_OK|unix.W_OK) == nil {
			usable = append(usable, node)
			continue
		}
		fix := "Ask the administrator for access to it."
		var stat unix.Stat_t
		if unix.Stat(node, &stat) == nil && stat.Gid != 0 {
			if group, err := user.LookupGroupId(strconv.Itoa(int(stat.Gid))); err == nil {
				fix = fmt.Sprintf(`Run "sudo usermod -aG %s $USER", then log in again.`, group.Name)
			}
		}
		e.Warn("GPU access", "you may not use "+node, fix)
	}
	if len(usable) > 0 {
		e.OK("GPU access", strings.Join(usable, ", "))
	} else if len(nodes) == 0 {
		e.Info("GPU access", "there are no GPU device files; a container needs them passed in")
	}
}

// inspectDisk says what the disk of an existing folder offers.
func inspectDisk(dir string) (d disk, err error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return d, err
	}
	const lustreMagic, gpfsMagic = 0x0bd00bd0, 0x47504653
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, lustreMagic, gpfsMagic:
		d.remote = true
	}
	d.freeBytes = int64(stat.Bavail) * stat.Bsize
	d.noExec = stat.Flags&unix.ST_NOEXEC != 0
	return d, unix.Access(dir, unix.W_OK|unix.X_OK)
}
