package cuda_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/cuda"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func headers(t *testing.T, major string) string {
	t.Helper()
	return testkit.Installed(t, "build/cuda"+major+"/targets/x86_64-linux/include")
}

func TestDeclarationsAgreeWithTheHeaders(t *testing.T) {
	// CUDA 12's profiler headers include this one of C++, and use nothing from it.
	extra := t.TempDir()
	if err := os.WriteFile(filepath.Join(extra, "string"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, major := range []string{"12", "13"} {
		said, err := exec.Command("cc", "-fsyntax-only", "-isystem", headers(t, major), "-isystem", extra,
			"-I", testkit.Path("capture/sources/cuda/agent"), testkit.Path("capture/sources/cuda/testdata/layout.c")).CombinedOutput()
		if err != nil {
			t.Errorf("CUDA %s: %v\n%s", major, err, said)
		}
	}
}

func TestErrorNamesAgreeWithTheHeaders(t *testing.T) {
	for function, header := range map[string]string{"cudaFree": "driver_types.h", "cuMemFree": "cuda.h"} {
		text, err := os.ReadFile(filepath.Join(headers(t, "13"), header))
		if err != nil {
			t.Fatal(err)
		}
		named := 0
		for result := range int64(1000) {
			if name := cuda.Source.Agent.ResultName(function, result); name != "" {
				if named++; !regexp.MustCompile(name + ` += +` + strconv.FormatInt(result, 10) + `\b`).Match(text) {
					t.Errorf("%s does not say that %s is %d", header, name, result)
				}
			}
		}
		if named < 40 {
			t.Errorf("only %d results of %s have names", named, function)
		}
	}
}

// TestOccupancyAgreesWithNVIDIAs compares with the calculator in NVIDIA's headers, for an H100.
func TestOccupancyAgreesWithNVIDIAs(t *testing.T) {
	table, err := exec.Command(testkit.Compile(t, "capture/sources/cuda/testdata/occupancy.c", "-isystem", headers(t, "13"))).Output()
	if err != nil {
		t.Fatal(err)
	}
	limits := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		needs := spool.Resources{
			Local: [3]uint32{0, 1, 1}, Generation: 9, UnitThreads: 2048, UnitGroups: 32, UnitRegisters: 65536, UnitBytes: 233472, ReservedBytes: 1024,
		}
		var blocks int64
		if _, err := fmt.Sscan(line, &needs.Local[0], &needs.Registers, &needs.StaticBytes, &blocks); err != nil {
			t.Fatal(err)
		}
		var row trace.Resources
		if cuda.Source.Agent.Fit(&needs, &row); row.GroupsPerUnit != blocks {
			t.Fatalf("%+v gives %+v, not %d blocks", needs, row, blocks)
		}
		limits[row.LimitedBy] = true
	}
	if len(limits) != 4 {
		t.Errorf("only these limits were met: %v", limits)
	}
}

func TestNVTXRangesBecomeMarkers(t *testing.T) {
	program := testkit.Compile(t, "capture/sources/cuda/testdata/ranges.c", "-isystem", headers(t, "13"), "-ldl")
	u := testkit.NewUser(t)
	const names = "SELECT name FROM markers WHERE status = 'done' AND end_ns >= start_ns ORDER BY start_ns"
	capture, outcome := u.TryRecord("--", program)
	tracetest.Expect(t, capture, names, "outer\nwide é世😀\nregistered\nacross\nmoment")
	if bare := u.Start(program).Wait(); outcome.Stdout != bare.Stdout || outcome.Status != 0 {
		t.Errorf("captured, it gave %+v; alone, %+v", outcome, bare)
	}
	tracetest.Expect(t, u.Record("--marker", "across", "--", program), names, "across\nmoment")
}

func TestAnotherProfilerKeepsItsPlace(t *testing.T) {
	launch := &source.Launch{Agent: "/new/agent.so", Env: source.Env{"CUDA_INJECTION64_PATH=/opt/tool.so", "NVTX_INJECTION64_PATH=/old/agent.so"}}
	if err := cuda.Source.Agent.Prepare(launch); err != nil {
		t.Fatal(err)
	}
	if launch.Env.Get("CUDA_INJECTION64_PATH") != "/opt/tool.so" || launch.Env.Get("NVTX_INJECTION64_PATH") != launch.Agent {
		t.Errorf("the environment became %q", launch.Env)
	}
	if reason := cuda.Source.Obstacle(launch); !strings.Contains(reason, "/opt/tool.so") {
		t.Errorf("the reason is %q", reason)
	}
}

// The drivers are stand-ins that only have the names of NVIDIA's. The program is killed with OpenCL work in flight.
func TestOtherDriversThatStartCUDACauseNoNotice(t *testing.T) {
	injector, err := os.ReadFile(testkit.Compile(t, "capture/sources/cuda/testdata/injector.c", "-shared", "-fPIC", "-ldl"))
	if err != nil {
		t.Fatal(err)
	}
	program := testkit.Compile(t, "testdata/opencl/puppet.c", "-lOpenCL", "-ldl")
	for driver, notices := range map[string]string{"libcuda.so.1": "1|1", "libnvidia-opencl.so.1": "0|0", "libnvidia-eglcore.so.580": "0|0"} {
		t.Run(driver, func(t *testing.T) {
			u := testkit.NewUser(t)
			path := filepath.Join(u.Dir, driver)
			if err := os.WriteFile(path, injector, 0o600); err != nil {
				t.Fatal(err)
			}
			capture, _ := u.TryRecord("--env", "LD_PRELOAD="+path, "--env", "TRACEDECK_CUPTI=/nowhere", "--", program, "blocked", "9", "raise")
			tracetest.Expect(t, capture, "SELECT count(*) > 0 FROM dispatches WHERE status = 'unfinished'", "1")
			tracetest.Expect(t, capture, "SELECT count(*), count(*) FILTER (WHERE message LIKE 'CUDA cannot be captured%') FROM notices", notices)
		})
	}
}

func TestCounterNames(t *testing.T) {
	for names, want := range map[string]string{
		"Instructions sm__x.sum INSTRUCTIONS": "instructions smsp__inst_executed.sum\nsm__x.sum sm__x.sum\n",
		"bound occupancy":                     "memory_busy gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed\n",
		"byte_read":                           `there is no counter "byte_read"; did you mean bytes_read`,
		"zzz":                                 `there is no counter "zzz"; "tracedeck counters" lists them`,
	} {
		got, err := cuda.PlanCounters(strings.Fields(names), cuda.Source.Counters.Portable)
		if !strings.HasSuffix(got, want) && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%s gives %q, %v", names, got, err)
		}
	}
	offered := []source.Counter{{Name: "dram__bytes_read.sum"}, {Name: "sm__cycles_active.sum"}}
	if err := cuda.CheckNative("dram__bytes_read.max", offered); err != nil {
		t.Error(err)
	}
	if err := cuda.CheckNative("dram__bytes_read", offered); err == nil || !strings.Contains(err.Error(), "did you mean dram__bytes_read.sum?") {
		t.Errorf("a name with no ending gives %v", err)
	}
}

// The counts of clusters are an H200's, which has 132 multiprocessors.
func TestOccupancyAllowsForClusters(t *testing.T) {
	for _, c := range []struct {
		size, most uint32
		want       string
	}{{0, 0, "1.000"}, {1, 0, "NaN"}, {2, 528, "0.500"}, {8, 124, "0.470"}} {
		needs := spool.Resources{
			Local: [3]uint32{128, 1, 1}, Registers: 16, Generation: 9, UnitThreads: 2048, UnitGroups: 32, UnitRegisters: 65536,
			ClusterGroups: c.size, MostClusters: c.most, Units: 132,
		}
		row := trace.KernelResources.Blank()
		cuda.Source.Agent.Fit(&needs, &row)
		if got := fmt.Sprintf("%.3f", row.Occupancy); got != c.want {
			t.Errorf("clusters of %d: got %s, want %s", c.size, got, c.want)
		}
	}
}
