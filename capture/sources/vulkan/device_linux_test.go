package vulkan_test

import (
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
)

func TestQueuesNameTheirCard(t *testing.T) {
	const identity = "SELECT device_id, wave_size >= 4 FROM queues"
	t.Run("with an address", func(t *testing.T) {
		tracetest.Expect(t, withStandIn(t).Record(program(t, "compute"), "reused"), identity, "0000:3b:00.1|1")
	})
	t.Run("in Vulkan 1.0", func(t *testing.T) {
		capture := recordLikeBare(t, newUser(t, validation), nil, program(t, "oldest"))
		tracetest.Expect(t, capture, "SELECT length(device_id) > 1, wave_size >= 4 FROM queues", "1|1")
	})
}

func TestPipelinesAreDescribedOnlyAsFarAsIsHarmless(t *testing.T) {
	const facts = "SELECT count(value), max(listing), (SELECT count(*) FROM notices WHERE message LIKE '%pipeline_binary%') FROM pipeline_facts"
	for name, c := range map[string]struct{ flags, pipelineFlags, facts string }{
		"by default":      {"", "0x40", "100|NULL|0"},
		"with statistics": {"--counters pipeline", "0xc0", "100|s_endpgm|0"},
		"beside binaries": {"--counters pipeline --env TEST_EXTENSION=VK_KHR_pipeline_binary", "0x0", "0|NULL|1"},
	} {
		t.Run(name, func(t *testing.T) {
			capture, outcome := withStandIn(t).TryRecord(append(strings.Fields(c.flags), program(t, "compute"), "reused")...)
			if !strings.Contains(outcome.Stderr, "pipeline flags "+c.pipelineFlags+"\n") {
				t.Errorf("%+v", outcome)
			}
			tracetest.Expect(t, capture, facts, c.facts)
		})
	}
}

func TestThreadsSubmitToOneQueueAtOnce(t *testing.T) {
	capture := recordLikeBare(t, withStandIn(t), nil, program(t, "compute"), "crowd")
	tracetest.Expect(t, capture, "SELECT count(DISTINCT idx), count(DISTINCT end_ns) FROM dispatches", "1200|1200")
}

func TestExitRunsNothingOnFreedMemory(t *testing.T) {
	capture, outcome := newUser(t).TryRecord(program(t, "compute"), "careless")
	if outcome.Status != 0 || !strings.Contains(outcome.Stderr, "memory that the program had freed") {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, capture, timed, "1|0")
}
