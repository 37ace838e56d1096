package cuda_test

import (
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// expectAllocations checks a capture of testdata/allocations.cu, whose last three allocations end in a state.
func expectAllocations(t *testing.T, capture *trace.Trace, state string) {
	t.Helper()
	forgotten := "\ndevice_memory|device 0|7000|" + state
	tracetest.Expect(t, capture, "SELECT kind, heap, bytes, state FROM allocations WHERE api = 'cuda' ORDER BY created_ns", `device_memory|device 0|1000|freed
managed|managed|2000|freed
pinned|host|3000|freed
registered|host|16384|freed
pitched|device 0|20480|freed
pooled|device 0|4000|freed
array|device 0|8000|freed
array|device 0|344|freed
physical|device 0|2097152|freed
physical|device 0|2097152|freed`+forgotten+forgotten+forgotten)
	tracetest.Expect(t, capture, "SELECT max(created_ns) < min(freed_ns), (SELECT count(end_ns) FROM memory_maps) FROM allocations WHERE kind = 'physical'", "1|2")
}

func TestGPUMemoryTrace(t *testing.T) {
	for ending, state := range map[string]string{"return": "leaked", "kill": "live_at_stop", "reset": "freed"} {
		t.Run(ending, func(t *testing.T) {
			capture, _ := onGPU(t).TryRecord("-w", "Memory Trace", "--", testkit.Path("build/cuda/allocations"), ending)
			expectAllocations(t, capture, state)
			tracetest.Expect(t, capture, `SELECT DISTINCT substr(function, 1, 6), file LIKE '%allocations.cu' FROM allocations
				JOIN allocation_frames USING (stack_id) WHERE depth = 0 ORDER BY 1`, "arrays|1\nforget|1\nlinear|1\nphysic|1\npooled|1")
		})
	}
}

func TestGPUMemoryOfAGraphIsSaidToBeMissing(t *testing.T) {
	capture := onGPU(t).Record("-w", "Memory Trace", "--", scenes, "graph_allocation")
	tracetest.Expect(t, capture, "SELECT message LIKE 'Memory that a CUDA graph allocates%' FROM notices", "1")
}

func TestGPUMemoryAgreesWithPyTorch(t *testing.T) {
	capture, outcome := onGPU(t).TryRecord("-w", "Memory Trace", "--", python(t, "torch"), testkit.Path("capture/sources/cuda/testdata/train.py"), "reserved")
	const segments = "SELECT 'bytes ' || sum(bytes) FROM allocations WHERE state = 'in_pool' AND stack_id IN " +
		"(SELECT stack_id FROM allocation_frames WHERE depth = 0 AND module LIKE '%libc10_cuda%')"
	if ours, theirs := printed(t, tracetest.Query(t, capture, segments), "bytes"), printed(t, outcome.Stdout, "reserved"); ours != theirs {
		t.Errorf("PyTorch has reserved %d bytes, and the capture holds %d", theirs, ours)
	}
	tracetest.Expect(t, capture, "SELECT rule, message FROM findings WHERE rule LIKE '%leak%'", "")
}
