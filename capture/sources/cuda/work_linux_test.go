package cuda_test

import (
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestGPUConditionalGraphs(t *testing.T) {
	for flags, want := range map[string]string{
		"":                "again|15|15\nspin|15|15",
		"--marker middle": "again|5|5\nspin|5|5",
		"--kernel again":  "again|15|15",
	} {
		t.Run(flags, func(t *testing.T) {
			capture := onGPU(t).Record(append(strings.Fields(flags), "--", scenes, "looped")...)
			tracetest.Expect(t, capture, timedByName, want)
			tracetest.Expect(t, capture, "SELECT message FROM notices", "")
		})
	}
}

func TestGPULaunchesFromTheDeviceAreSaidToBeMissing(t *testing.T) {
	capture := onGPU(t).Record("--", testkit.Path("build/cuda/nested"))
	tracetest.Expect(t, capture, timedByName, "parent|1|1")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%from the device%'", "1")
}

func TestGPUFaultBlamesOnlyItsCause(t *testing.T) {
	const byName = "SELECT substr(name, 1, 10), status FROM dispatches ORDER BY idx"
	u := onGPU(t)
	tracetest.Expect(t, u.Record("--", scenes, "faulty_in_line"), byName, "spin|done\nvoid scale|failed\nempty()|unfinished")

	capture := u.Record("--", scenes, "faulty_in_company")
	tracetest.Expect(t, capture, byName, "spin|unfinished\nvoid scale|unfinished")
	tracetest.Expect(t, capture, "SELECT count(*), min(message LIKE '%spin, void scale%BLOCKING%') FROM notices", "1|1")

	capture = u.Record("--env", "CUDA_LAUNCH_BLOCKING=1", "--", scenes, "faulty_in_company")
	tracetest.Expect(t, capture, byName, "spin|done\nvoid scale|failed")
}

func TestGPUOccupancyAllowsForClusters(t *testing.T) {
	capture, outcome := onGPU(t).TryRecord("--", scenes, "clustered")
	// The driver does not say how many clusters of one block fit, and fewer do than plain blocks.
	_, measured, _ := strings.Cut(strings.TrimSpace(outcome.Stdout), "\n")
	tracetest.Expect(t, capture, `SELECT CAST(occupancy * 1000 AS INT) FROM dispatches d JOIN kernel_resources r ON r.id = resources_id ORDER BY idx`,
		"NULL\n"+measured)
}

func TestGPUDeviceIsKnownByItsAddress(t *testing.T) {
	capture, outcome := onGPU(t).TryRecord("--", scenes, "identified")
	tracetest.Expect(t, capture, "SELECT device_id, wave_size FROM queues", strings.ToLower(strings.TrimSpace(outcome.Stdout))+"|32")
}
