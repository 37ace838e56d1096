package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tracedeck/app/apptest"
	"tracedeck/capture/library"
	"tracedeck/capture/sources/opencl"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/tabular"
	"tracedeck/internal/testkit"
	"tracedeck/settings"
	"tracedeck/workflows"
)

func expect(t *testing.T, report Report, status source.Status, name, detail string) {
	t.Helper()
	for _, c := range report {
		if c.Status == status && c.Name == name && strings.Contains(c.Detail+" "+c.Fix, detail) {
			return
		}
	}
	t.Errorf("no check %q is %s with %q in\n%s", name, status, detail, report)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// only runs one check, and makes sure that whatever it faults has a fix.
func only(t *testing.T, check func(*exam)) (report Report) {
	section{"test", check}.run(t.Context(), apptest.New(t), func(c Check) {
		report = append(report, c)
		if (c.Status == source.Failed || c.Status == source.Warning) != (c.Fix != "") {
			t.Errorf("%+v has the wrong fix", c)
		}
	})
	return report
}

func brokenDriver(t *testing.T, flags ...string) string {
	return testkit.Compile(t, "app/doctor/testdata/driver.c", append(flags, "-shared", "-fPIC")...)
}

func TestThisMachine(t *testing.T) {
	t.Setenv("POCL_CACHE_DIR", t.TempDir())
	a := apptest.New(t)
	t.Setenv("HOME", filepath.Dir(a.Paths.State))
	a.Log.Info("the last thing logged")
	report := Run(t.Context(), a, nil)
	expect(t, report, source.OK, "Loader", "libOpenCL")
	expect(t, report, source.OK, "Device", "compute unit")
	expect(t, report, source.OK, "Test capture", "dispatches, which took")
	if listed, err := a.Library().List(t.Context(), library.Query{}); len(listed) > 0 || err != nil {
		t.Errorf("the test capture is in the library: %+v, %v", listed, err)
	}
	expect(t, report, source.OK, "Spool", "free")
	expect(t, report, source.Info, "OS", "kernel")

	var text bytes.Buffer
	var rows []Check
	if err := errors.Join(report.Write(&text, tabular.JSON), json.Unmarshal(text.Bytes(), &rows)); err != nil || !slices.Equal(rows, report) {
		t.Errorf("the JSON reads back as %+v, %v", rows, err)
	}
	if bug := report.BugReport(a); !strings.Contains(bug, "the last thing logged") || !strings.Contains(bug, "~/data/captures") {
		t.Errorf("the bug report is\n%s", bug)
	}
}

func TestBrokenDriversAreNamed(t *testing.T) {
	checkOpenCL := func(e *exam) { opencl.Source.Examine(&e.Exam) }
	vendors := t.TempDir()
	t.Setenv("OCL_ICD_VENDORS", vendors+"/")
	t.Setenv("OCL_ICD_FILENAMES", "")
	expect(t, only(t, checkOpenCL), source.Failed, "Devices", "pocl-opencl-icd")

	write(t, filepath.Join(vendors, "crash.icd"), brokenDriver(t)+"\n")
	write(t, filepath.Join(vendors, "gone.icd"), "libgone.so\n")
	write(t, filepath.Join(vendors, "other.icd"), "libm.so.6\n")
	report := only(t, checkOpenCL)
	expect(t, report, source.Failed, "Driver", "driver: it crashed (signal: segmentation fault): driver: last words")
	expect(t, report, source.Failed, "Driver", "libgone.so: cannot open")
	expect(t, report, source.Failed, "Driver", "not an OpenCL driver")
	expect(t, report, source.Failed, "Devices", "crashed")
}

func TestAFailedTestCaptureSaysWhy(t *testing.T) {
	for script, want := range map[string]string{"echo no luck >&2; exit 3": "no luck", "true": "nothing was recorded"} {
		report := only(t, func(e *exam) {
			checkCapture(e, func() (workflows.Application, error) {
				return workflows.Application{Program: "sh", Args: []string{"-c", script}}, nil
			})
		})
		expect(t, report, source.Failed, "Test capture", want)
	}
}

func TestAHungDriverIsGivenUp(t *testing.T) {
	driver := brokenDriver(t, "-DHANG")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := opencl.DriverProbe.Run(ctx, driver); err == nil || !strings.Contains(err.Error(), "it hung") {
		t.Errorf("got %v", err)
	}
}

func TestStorageFaults(t *testing.T) {
	report := only(t, func(e *exam) {
		file := filepath.Join(e.app.Paths.Config, "workflows", "lab.toml")
		write(t, file, "name = 'lab'\nmodules = profiling")
		if _, err := e.app.EditSettings(func(s *settings.Settings) error { return s.Set("captures-folder", file+"/below") }); err != nil {
			t.Fatal(err)
		}
		checkStorage(e)
	})
	expect(t, report, source.Warning, "Stored files", "lab.toml:2:")
	expect(t, report, source.Failed, "Captures", "settings set captures-folder")
	if want := "1 check failed, and 1 has a warning."; report.Count(source.Warning) == 1 && report.Verdict() != want {
		t.Errorf("the verdict is %q", report.Verdict())
	}
}

func TestGPUsOnTheBus(t *testing.T) {
	bus := t.TempDir()
	for address, facts := range map[string][3]string{
		"0000:03:00.0": {"0x030000", "0x1002", "0x73bf"}, "0000:04:00.0": {"0x030200", "0x10de", "0x2330"}, "0000:05:00.0": {"0x020000", "0x8086", "0x1521"},
	} {
		for i, name := range []string{"class", "vendor", "device"} {
			write(t, filepath.Join(bus, address, name), facts[i]+"\n")
		}
	}
	if err := os.Symlink("../drivers/amdgpu", filepath.Join(bus, "0000:03:00.0", "driver")); err != nil {
		t.Fatal(err)
	}
	report := only(t, func(e *exam) {
		checkGPUs(e, bus)
		checkDeviceFiles(e, []string{filepath.Join(bus, "closed")})
	})
	expect(t, report, source.Info, "GPU", "AMD device 0x73bf at 0000:03:00.0, driver amdgpu")
	expect(t, report, source.Warning, "GPU", "NVIDIA device 0x2330")
	expect(t, report, source.Warning, "GPU access", "closed")
	if len(report) != 3 {
		t.Errorf("a network card counts as a GPU:\n%s", report)
	}
}
