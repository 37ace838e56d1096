package cuda_test

import (
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// expectRoofline checks a capture of roofline.cu.
func expectRoofline(t *testing.T, capture *trace.Trace) {
	t.Helper()
	tracetest.Expect(t, capture, "SELECT d.name, c.name, CAST(value AS INT) FROM counters c JOIN dispatches d ON d.id = dispatch_id "+
		"WHERE c.name IN ('fp32_fma', 'fp64_fma') AND value > 0 ORDER BY idx",
		"saxpy|fp32_fma|67108864\nchain32|fp32_fma|34359738368\nchain64|fp64_fma|34359738368")
	tracetest.Expect(t, capture, "SELECT message FROM findings WHERE rule = 'bound_by' AND message NOT LIKE 'saxpy%' ORDER BY 1",
		"chain32 is bound by compute.\nchain64 is bound by compute.")
	expectReport(t, capture, "roofline", "saxpy fp32 0.1")
}

func TestRooflineRecordedOnAnH200(t *testing.T) {
	capture, err := trace.Open(testkit.Path("capture/sources/cuda/testdata/roofline.tdk"))
	if err != nil {
		t.Fatal(err)
	}
	defer capture.Close()
	expectRoofline(t, capture)
	expectReport(t, capture, "roofline", "chain32 fp32 261 62,278 239 GB/s compute 93.1%")
}

func TestGPURoofline(t *testing.T) {
	expectRoofline(t, onGPU(t).Record("--counters", "roofline", "--", testkit.Path("build/cuda/roofline")))
}
