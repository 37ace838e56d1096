package opencl_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestTransfersBarriersAndSizes(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", compile(t, "features"), "transfers")
	tracetest.Expect(t, capture, `SELECT t.kind, t.bytes, c.name, t.queued_ns <= t.submit_ns AND t.start_ns <= t.end_ns
		FROM transfers t JOIN calls c ON c.id = t.call_id WHERE status = 'done' ORDER BY t.id`, `upload|4|clCreateBuffer|NULL
upload|4096|clCreateBuffer|NULL
upload|1000|clEnqueueWriteBuffer|1
copy|500|clEnqueueCopyBuffer|1
fill|256|clEnqueueFillBuffer|1
upload|128|clEnqueueWriteImage|1
download|128|clEnqueueReadBufferRect|1
map|64|clEnqueueMapBuffer|1
map|NULL|clEnqueueUnmapMemObject|1
download|4|clEnqueueReadBuffer|1`)
	tracetest.Expect(t, capture, "SELECT name, queue_id, end_ns > 0 FROM barriers",
		"clEnqueueBarrierWithWaitList|1|1\nclEnqueueMarkerWithWaitList|1|1")
	tracetest.Expect(t, capture, "SELECT api, kind, name, global_size, local_size, timing FROM dispatches",
		"opencl|kernel|add_one|8x6x1|4x2x1|measured\nopencl|kernel|add_one|32x1x1|NULL|measured\nopencl|kernel|add_ten|1x1x1|1x1x1|measured")
	tracetest.Expect(t, capture, "SELECT api, length(device) > 3, count(*) FROM queues", "opencl|1|1")
	tracetest.Expect(t, capture, "SELECT count(DISTINCT kernel) FROM kernel_properties WHERE name = 'max_group_size' AND value > 0", "2")
}

func TestProfilingThatWeTurnOnIsHidden(t *testing.T) {
	t.Parallel()
	tracetest.Expect(t, recordAlike(t, testkit.NewUser(t), "", compile(t, "features"), "queues"), tally, "done|5|5")
}

func TestDurationsAreTheDevicesOwn(t *testing.T) {
	t.Parallel()
	capture, outcome := testkit.NewUser(t).TryRecord(compile(t, "features"), "durations")
	tracetest.Expect(t, capture, "SELECT end_ns - start_ns FROM dispatches ORDER BY idx", strings.TrimSpace(outcome.Stdout))
	// Each launch is followed by its wait, which cannot return before the kernel has ended.
	tracetest.Expect(t, capture, `SELECT count(*) FROM dispatches d JOIN calls c ON c.id = d.call_id + 1
		WHERE c.name = 'clWaitForEvents' AND d.end_ns <= c.end_ns + 2000`, "50")
}

func TestCodeIsKeptWithItsOptionsAndLog(t *testing.T) {
	t.Parallel()
	const codes = `SELECT dense_rank() OVER (ORDER BY c.options), c.options, c.source LIKE '%void add_one%'
		FROM dispatches d JOIN code c ON c.hash = d.code_hash ORDER BY d.idx`
	capture := recordAlike(t, testkit.NewUser(t), "", compile(t, "features"), "programs")
	tracetest.Expect(t, capture, codes, "1|-DTEST=1|1\n1|-DTEST=1|1\n2|-DTEST=2|1\n3|-DTEST=3|1")
	tracetest.Expect(t, capture, "SELECT count(DISTINCT code_hash) FROM dispatches", "3")
	tracetest.Expect(t, capture, "SELECT build_log LIKE '%undeclared%' FROM code WHERE source LIKE '%oops%'", "1")

	late := testkit.NewUser(t).Record("--dispatches", "2:3", compile(t, "features"), "programs")
	tracetest.Expect(t, late, codes, "1|-DTEST=2|1")
}

func TestCommandBufferMembersCount(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", compile(t, "features"), "command-buffer")
	tracetest.Expect(t, capture, "SELECT idx, name, status, end_ns > 0 FROM dispatches",
		"0|add_one|done|NULL\n1|add_ten|done|NULL\n2|add_one|done|NULL\n3|add_ten|done|NULL\n4|add_one|done|1")
	tracetest.Expect(t, capture, "SELECT name, count(end_ns) FROM markers", "clEnqueueCommandBufferKHR|2")
	part := recordAlike(t, testkit.NewUser(t), "--dispatches 1:3", compile(t, "features"), "command-buffer")
	tracetest.Expect(t, part, "SELECT idx, name, status FROM dispatches", "1|add_ten|done\n2|add_one|done")
}

func TestCallsHaveResultsAndArguments(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "", puppet(t, "invalid launch finish")...)
	tracetest.Expect(t, capture, "SELECT name, result, result_name FROM calls WHERE result != 0",
		`clEnqueueNDRangeKernel|-54|CL_INVALID_WORK_GROUP_SIZE
clEnqueueNDRangeKernel|-53|CL_INVALID_WORK_DIMENSION
clEnqueueReadBuffer|-30|CL_INVALID_VALUE
clSetKernelArg|-49|CL_INVALID_ARG_INDEX
clCreateKernel|-46|CL_INVALID_KERNEL_NAME
clCreateBuffer|-61|CL_INVALID_BUFFER_SIZE
clFinish|-36|CL_INVALID_COMMAND_QUEUE`)
	args := tracetest.Query(t, capture, `SELECT args FROM calls WHERE result = 0
		AND name IN ('clGetPlatformInfo', 'clBuildProgram', 'clCreateBuffer', 'clEnqueueNDRangeKernel') GROUP BY name`)
	want := `program=H devices=1 options=-DTEST=1
context=H flags=0x20 size=4 host_ptr=H returned=H
queue=H kernel=H dimensions=1 waits=0 name=add_one global=1 local=1 event=0x0
platform=H param=CL_PLATFORM_NAME size=256`
	if got := regexp.MustCompile(`0x\w{6,}`).ReplaceAllString(args, "H"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEveryFunctionOfTheDispatchTableIsWrapped(t *testing.T) {
	header, err := os.ReadFile("/usr/include/CL/cl_icd.h")
	must(t, err)
	_, table, _ := strings.Cut(string(header), "struct _cl_icd_dispatch")
	names := regexp.MustCompile(`\b(cl[A-Z]\w+);`).FindAllStringSubmatch(table, -1)
	if len(names) < 130 {
		t.Fatalf("found only %d functions in the header", len(names))
	}
	wrapped := read(testkit.Path("capture/sources/opencl/agent/calls.txt"))
	for _, name := range names {
		if windows := regexp.MustCompile("D3D|DX9").MatchString(name[1]); !windows && !strings.Contains(wrapped, " "+name[1]+"(") {
			t.Errorf("%s is not wrapped", name[1])
		}
	}
}

func TestClpeak(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	capture := u.Record("--", "clpeak", "-p", "0", "-d", "0", "--kernel-latency")
	tracetest.Expect(t, capture, tally, "done|20002|20002")
	expectSound(t, u, capture)
}

func TestSample(t *testing.T) {
	t.Parallel()
	outcome := testkit.NewUser(t).Run("sample")
	if outcome.Status != 0 {
		t.Fatalf("%+v", outcome)
	}
	expectText(t, outcome.Stdout, "reduce_naive", "reduce_tuned", "upload", "download")
}
