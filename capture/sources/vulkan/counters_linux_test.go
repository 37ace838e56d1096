package vulkan_test

import (
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
)

func TestTheListedStatisticsAreThoseRecorded(t *testing.T) {
	u := newUser(t, validation)
	if listed := u.Run("counters", "vulkan", "draw", "-o", "list.txt"); listed.Status != 0 {
		t.Fatal(listed.Stderr)
	}
	capture := u.Record("--counters", "@list.txt", "--", program(t, "draws"))
	table := u.Run("counters", "pipeline", "--format", "csv").Stdout
	names := strings.Fields(tracetest.Query(t, capture, "SELECT DISTINCT name FROM counters"))
	for _, name := range names {
		if !strings.Contains(table, "\n"+name+",") {
			t.Errorf("%s is not among:\n%s", name, table)
		}
	}
	if len(names) < 6 || !strings.Contains(table, "llvmpipe") {
		t.Errorf("recorded %v of:\n%s", names, table)
	}
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE 'Counters are%'", "0")

	u.Run("export", capture.Path(), "--format", "csv", "-o", "draws.csv")
	if header, _ := u.Command("head", "-1", "draws.csv").Output(); !strings.Contains(string(header), ",input_vertices,") {
		t.Errorf("the export starts with %s", header)
	}
	if got := u.Run("record", "--counters", "fragment_invocation", "--", "true"); got.Status != 125 || !strings.Contains(got.Stderr, "did you mean fragment_invocations") {
		t.Errorf("a misspelt name gives %+v", got)
	}
}
