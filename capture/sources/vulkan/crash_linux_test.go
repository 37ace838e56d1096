package vulkan_test

import (
	"regexp"
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func expectStuck(t *testing.T, u *testkit.User) *trace.Trace {
	t.Helper()
	capture, _ := u.TryRecord("--", program(t, "compute"), "hung")
	tracetest.Expect(t, capture, "SELECT status, count(*), count(end_ns) FROM dispatches GROUP BY status", lines("done|1|1", "unfinished|5|0"))
	report := u.Run("report", capture.Path(), "--view", "crash").Stdout
	var got []string
	for _, m := range regexp.MustCompile(`(?m)^( *\S+) +(?:submit|label|kernel) +(\w+)`).FindAllStringSubmatch(report, -1) {
		got = append(got, m[1]+" "+m[2])
	}
	want := lines("vkQueueSubmit in_flight", "  job in_flight", "    first finished", "    stuck in_flight", "      spin in_flight",
		"    last not_begun", "vkQueueSubmit not_begun", "  outer not_begun", "    inner not_begun")
	if lines(got...) != want {
		t.Errorf("got\n%s\nwant\n%s", report, want)
	}
	if summary := u.Run("report", capture.Path()).Stdout; !strings.Contains(summary, "Unfinished work") {
		t.Errorf("the summary does not show it:\n%s", summary)
	}
	return capture
}

func TestKilledWhileHung(t *testing.T) {
	expectStuck(t, newUser(t))
}

func TestDeviceLost(t *testing.T) {
	u := withStandIn(t)
	u.Setenv("TEST_LOSE=1")
	capture := expectStuck(t, u)
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%device was lost%'", "1")
}
