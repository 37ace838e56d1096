package check_test

import (
	"strconv"
	"strings"
	"testing"

	"tracedeck/capture/kernel/kerneltest"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const faultRows = "SELECT kernel, rule, line, work_item, dispatch_id FROM kernel_faults ORDER BY dispatch_id, line"

func TestAMissingBarrierIsOneFindingAndTheFixNone(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	faulty := u.Record(kerneltest.Sum(t, "sum", "-w", "check", "--repeat", "2")...)
	tracetest.Expect(t, faulty, "SELECT rule, severity, message FROM findings", "data_race|error|sum has a data race on local memory at line 8.")
	tracetest.Expect(t, faulty, faultRows, "sum|data_race|8|2,0,0|1")
	tracetest.Expect(t, faulty, "SELECT timing, count(*), (SELECT count(DISTINCT dispatch_id) FROM counters) FROM dispatches GROUP BY 1", "simulated|20|20")
	tracetest.Expect(t, faulty, "SELECT count(*), count(start_ns) FROM transfers", "4|0")

	fixed, outcome := u.TryRecord(kerneltest.Sum(t, "fixed", "-w", "Check")...)
	if outcome.Stdout != "sum 11440, expected 11440\n" {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, fixed, "SELECT count(*) FROM findings", "0")
	// Four groups of 64 load a number each, make 63 additions in each group, and pass 7 barriers each.
	tracetest.Expect(t, fixed, "SELECT name, CAST(value AS INT) FROM counters WHERE dispatch_id = 10 AND name != 'instructions'",
		"global_loads|256\nglobal_stores|4\nglobal_bytes|1040\nlocal_loads|508\nlocal_stores|508\nbarriers|1792\natomics|0")

	measured := u.Record(kerneltest.Sum(t, "fixed")...)
	kerneltest.Expect(t, u.Run("compare", measured.Path(), fixed.Path()), 0, "not comparable")
	kerneltest.Expect(t, u.Run("compare", faulty.Path(), fixed.Path()), 0, "(simulated)", "+600.0%")
}

func TestEachFaultIsFoundOnceAndTheOutputIsTheProgramsOwn(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("LC_ALL=xx_XX.UTF-8") // not installed, which Oclgrind alone does not survive
	u.Sanitize("address")
	program := kerneltest.Program(t, "faults", "-fsanitize=address,undefined")
	capture, outcome := u.TryRecord(append([]string{"-w", "Check", "--", program}, strings.Fields("overrun twice unset diverge collide talk vectors gated overrun")...)...)
	want := "before overrun\nafter overrun\nbefore twice\nafter twice\nbefore unset\nafter unset\nbefore diverge\nafter diverge\nbefore collide\n" +
		"after collide\nbefore talk\nthe kernel says 1 - 2\nand goes onafter talk\nbefore vectors\nafter vectors\nbefore overrun\nafter overrun\n"
	if outcome.Stdout != want || outcome.Status != 0 {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, capture, faultRows, `overrun|out_of_bounds|2|127,0,0|1
twice|out_of_bounds|6|0,0,0|2
twice|out_of_bounds|7|0,0,0|2
unset|uninitialised|12|0,0,0|3
diverge|barrier_divergence|16|NULL|4
collide|data_race|20|0,0,0|5`)
	tracetest.Expect(t, capture, "SELECT count(*), sum(count) FROM findings JOIN kernel_faults USING (message)", "6|7")
	tracetest.Expect(t, capture, "SELECT dispatch_id, name, CAST(value AS INT) FROM counters WHERE dispatch_id > 5 AND name != 'instructions' AND value",
		"6|atomics|128\n7|global_loads|32\n7|global_stores|32\n7|global_bytes|1024")
}

func TestTheTriggerChoosesWhatIsReported(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	capture, outcome := u.TryRecord("-w", "Check", "--dispatches", "1:2", "--", kerneltest.Program(t, "faults"), "overrun", "collide", "unset")
	tracetest.Expect(t, capture, faultRows, "collide|data_race|20|0,0,0|1")
	if outcome.Stdout != "before overrun\nafter overrun\nbefore collide\nafter collide\nbefore unset\nafter unset\n" {
		t.Errorf("%+v", outcome)
	}
}

// The CUDA toolkit's loader has no layers, and the old one reads nothing but a folder.
func TestOtherLoadersLeadToOclgrindToo(t *testing.T) {
	t.Parallel()
	for _, loader := range []string{"build/loader-cuda/targets/x86_64-linux", "build/loader-old"} {
		u := testkit.NewUser(t)
		u.Setenv("LD_LIBRARY_PATH="+testkit.Installed(t, loader+"/lib"), "OCL_ICD_FILENAMES=libpocl.so.2")
		tracetest.Expect(t, u.Record(kerneltest.Sum(t, "sum", "-w", "Check")...), faultRows, "sum|data_race|8|2,0,0|1")
	}
}

func TestPyOpenCLIsCheckedFromSourceEveryTime(t *testing.T) {
	t.Parallel()
	capture := testkit.NewUser(t).Record("-w", "Check", "--repeat", "2", "--", "/usr/bin/python3", "-c", `import pyopencl as cl
c = cl.create_some_context(False)
cl.Program(c, "kernel void k(global int *a) { a[1] = 0; }").build().k(cl.CommandQueue(c), (1,), None, cl.Buffer(c, 0, 4)).wait()`)
	tracetest.Expect(t, capture, faultRows, "k|out_of_bounds|1|0,0,0|1")
	tracetest.Expect(t, capture, "SELECT language FROM dispatches JOIN code ON hash = code_hash", "opencl-c\nopencl-c")
}

func TestWhatCannotBeCheckedSaysWhy(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	kerneltest.Expect(t, u.Run("record", "-w", "Check", "--pid", strconv.Itoa(u.Start("sleep", "600").PID)), 125, "only from its start")
	u.Setenv("TRACEDECK_OCLGRIND=/no/such/driver.so")
	kerneltest.Expect(t, u.Run("record", "-w", "Check", "--", "true"), 125, "TRACEDECK_OCLGRIND", "no such file")
}
