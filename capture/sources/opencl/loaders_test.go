package opencl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestLoadersThatIgnoreLayers(t *testing.T) {
	for name, dir := range map[string]string{"cuda": "build/loader-cuda/targets/x86_64-linux/lib", "old": "build/loader-old/lib"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := testkit.NewUser(t)
			u.Setenv("LD_LIBRARY_PATH="+testkit.Installed(t, dir), "OPENCL_VENDOR_PATH=/etc/OpenCL/vendors")
			capture := recordAlike(t, u, "", puppet(t, "3 launch print fork-exec blocked 9 raise")...)
			tracetest.Expect(t, capture, tally, "done|5|5\nunfinished|1|0")
			tracetest.Expect(t, capture, "SELECT count(*) FROM calls WHERE name = 'clEnqueueNDRangeKernel'", "6")
			tracetest.Expect(t, capture, "SELECT count(*) FROM calls WHERE name = 'clGetPlatformIDs'", "0") // the loader's own
			recordAlike(t, u, "", testkit.Compile(t, "testdata/opencl/loads.c", "-ldl"), "libOpenCL.so.1")
			recordAlike(t, u, "", compile(t, "features"), "queues")
		})
	}
}

// The CUDA toolkit's loader cuts its list of drivers at the colons before the agent can read it.
func TestDriverThatIsNotFirstInTheLoadersList(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("LD_LIBRARY_PATH="+testkit.Installed(t, "build/loader-cuda/targets/x86_64-linux/lib"),
		"OCL_ICD_VENDORS="+t.TempDir()+"/", "OCL_ICD_FILENAMES=libm.so.6:libpocl.so.2")
	tracetest.Expect(t, recordAlike(t, u, "", puppet(t, "launch print")...), tally, "done|1|1")
	u.Setenv("OCL_ICD_FILENAMES=libpocl.so.2:libm.so.6")
	tracetest.Expect(t, recordAlike(t, u, "", puppet(t, "launch print fork-exec")...), tally, "done|3|3")
}

func TestPython(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", "/usr/bin/python3", testkit.Path("testdata/opencl/launches.py"))
	tracetest.Expect(t, capture, "SELECT name, global_size, count(end_ns) FROM dispatches", "twice|16x1x1|3")
}

func TestProgramThatOpensAndClosesTheLoader(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", testkit.Compile(t, "testdata/opencl/loads.c", "-ldl"), "libOpenCL.so.1")
	tracetest.Expect(t, capture, "SELECT name FROM calls", "clGetPlatformIDs")
	tracetest.Expect(t, capture, "SELECT message FROM notices", "The program made 1 call but launched no kernel.")
}

func TestScriptWithSeveralPrograms(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	script := write(t, filepath.Join(u.Dir, "my script"), "#!/bin/sh\n\"$1\" launch print\n\"$1\" 2 launch print 5 exit\nexit 4\n", 0o755)
	capture := recordAlike(t, u, "", script, compile(t, "puppet"))
	tracetest.Expect(t, capture, "SELECT name, exit_code, (SELECT count(*) FROM dispatches WHERE process_id = p.id) FROM processes p",
		"my script|4|0\npuppet|0|1\npuppet|5|2")
}

func TestUsersLayersAndPreloadsAreKept(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("OPENCL_LAYERS="+testkit.Compile(t, "testdata/opencl/counting_layer.c", "-shared", "-fPIC"), "LD_PRELOAD=libm.so.6")
	capture, outcome := u.TryRecord(puppet(t, "3 launch print fork-exec")...)
	expectText(t, outcome.Stdout, "layer saw 3 launches, 0 with events", "layer saw 2 launches, 0 with events")
	tracetest.Expect(t, capture, tally, "done|5|5")
	expectText(t, u.Run("record", "sh", "-c", "echo preload=$LD_PRELOAD.").Stdout, "preload=libm.so.6.")
}

func TestNothingIsRecordedTwiceInAShellWithADormantAgent(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	script := `eval "$("$0" env)"; eval "$("$0" env)"; echo "$OPENCL_LAYERS"; "$0" record -o out.tdk "$1" 2 launch print`
	outcome := u.Start("sh", "-c", script, testkit.Binary(t), compile(t, "puppet")).Wait()
	if strings.Count(outcome.Stdout, "libtracedeck-agent.so") != 1 {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, tracetest.Open(t, filepath.Join(u.Dir, "out.tdk")), "SELECT count(*) FROM calls WHERE name LIKE '%NDRange%'", "2")
}

func TestEmptyCapturesSayWhy(t *testing.T) {
	loads := testkit.Compile(t, "testdata/opencl/loads.c", "-ldl")
	bare := func(flags ...string) string {
		return testkit.Compile(t, "testdata/opencl/bare.c", append(flags, "-nostdlib", "-static", "-ffreestanding")...)
	}
	setuid := write(t, filepath.Join(t.TempDir(), "privileged"), read(loads), 0o755)
	must(t, os.Chmod(setuid, 0o755|os.ModeSetuid))
	early := testkit.Compile(t, "testdata/opencl/early.c", "-Wl,--no-as-needed", "-lOpenCL")
	for reason, args := range map[string][]string{
		"used no GPU API":                            {"true"},
		"uses OpenGL, which Tracedeck does not":      {testkit.Compile(t, "testdata/opencl/loads.c", "-ldl", "-Wl,--no-as-needed", "-lGL")},
		"No OpenCL driver is installed":              append([]string{"--env", "OCL_ICD_VENDORS=" + t.TempDir(), "--env", "OCL_ICD_FILENAMES="}, puppet(t, "")...),
		"failed before any call":                     {"false"},
		"failed before any OpenCL call":              {early},
		"bare is 32-bit":                             {bare("-m32")},
		"bare is statically linked":                  {bare()},
		"privileged is setuid":                       {setuid},
		"cleared environment":                        append([]string{"env", "-i", "POCL_CACHE_DIR=" + testkit.Path("build/test/pocl")}, puppet(t, "launch finish 1500 sleep")...),
		"made 3 dispatches, and the range begins at": append([]string{"--dispatches", "3:9"}, puppet(t, "3 launch finish")...),
		`matched the kernel filter "^nothing"`:       append([]string{"--kernel", "^nothing"}, puppet(t, "3 launch finish")...),
		"the first 5 are skipped":                    append([]string{"--skip", "5"}, puppet(t, "3 launch finish")...),
		"before its delay of 1h":                     append([]string{"--delay", "1h"}, puppet(t, "launch finish")...),
		"was never started":                          append([]string{"--paused"}, puppet(t, "launch finish")...),
		`no marker range named "step"`:               append([]string{"--marker", "step"}, puppet(t, "push-other launch finish pop")...),
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			capture, outcome := testkit.NewUser(t).TryRecord(append([]string{"--require-data"}, args...)...)
			expectText(t, tracetest.Query(t, capture, "SELECT value FROM meta WHERE key = 'empty_reason'"), reason)
			expectText(t, outcome.Stderr, reason)
			if outcome.Status != 125 {
				t.Errorf("%+v", outcome)
			}
		})
	}
}
