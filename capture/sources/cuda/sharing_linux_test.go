package cuda_test

import (
	"fmt"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const (
	timedByName = "SELECT name, count(*), count(end_ns) FROM dispatches GROUP BY 1 ORDER BY 1"
	// stretches gives the number in each notice that names the start or the end of a stretch without times.
	stretches = `SELECT group_concat(CAST(substr(message, instr(message, 'its dispatch ') + 13) AS INT)) FROM notices
		WHERE message LIKE '%its dispatch %'`
)

func TestGPUProgramsOwnProfilerComesFirst(t *testing.T) {
	for _, c := range []struct{ when, timed, stretches string }{
		{"later", "inside|10|0\noutside|9|9", "3,8,11,16"},
		{"first", "inside|5|0\noutside|3|3", "0,5"},
	} {
		t.Run(c.when, func(t *testing.T) {
			u, guest := onGPU(t), testkit.Path("build/cuda/guest")
			capture, outcome := u.TryRecord("--", guest, c.when)
			if bare := u.Start(guest, c.when).Wait(); outcome.Stdout != bare.Stdout || printed(t, bare.Stdout, "records") < 5 {
				t.Errorf("captured, it gave %+v; alone, %+v", outcome, bare)
			}
			tracetest.Expect(t, capture, timedByName, c.timed)
			tracetest.Expect(t, capture, stretches, c.stretches)
			tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message NOT LIKE '%its dispatch %'", "0")
			tracetest.Expect(t, capture, `SELECT count(call_id) = count(*), min(d.start_ns > c.start_ns), max(d.end_ns - d.start_ns) < 30e6
				FROM dispatches d LEFT JOIN calls c ON c.id = call_id`, "1|1|1")
		})
	}
}

func TestGPUTorchProfilerComesFirst(t *testing.T) {
	u, script := onGPU(t), testkit.Path("capture/sources/cuda/testdata/train.py")
	bare := u.Start(python(t, "torch"), script, "count").Wait()
	capture, outcome := u.TryRecord("--", "python3", script, "count")
	if outcome.Stdout != bare.Stdout {
		t.Errorf("captured, it gave %+v; alone, %+v", outcome, bare)
	}
	step := printed(t, bare.Stdout, "kernels")
	total := printed(t, tracetest.Query(t, capture, "SELECT 'total ' || count(*) FROM dispatches"), "total")
	tracetest.Expect(t, capture, "SELECT count(*) FROM dispatches WHERE end_ns IS NULL", fmt.Sprint(2*step))
	tracetest.Expect(t, capture, stretches, fmt.Sprintf("%d,%d,%d,%d", total-4*step, total-3*step, total-2*step, total-step))
}

func TestGPUCountersLeaveKernelsThatWaitAlone(t *testing.T) {
	const counted = "SELECT name, count(*), count(*) FILTER (WHERE timing = 'replayed') FROM dispatches GROUP BY 1 ORDER BY 1"
	for _, c := range []struct {
		flags []string
		want  string
	}{
		{nil, "empty()|3|2\nleft|3|0\nright|3|0"},
		{[]string{"--kernel", "right"}, "right|3|0"},
		{[]string{"--kernel", "empty", "--count", "1"}, "empty()|1|1"},
	} {
		t.Run(fmt.Sprint(c.flags), func(t *testing.T) {
			capture, outcome := onGPU(t).TryRecord(append(c.flags, "--counters", "instructions", "--", scenes, "paired")...)
			if outcome.Stdout != "met\n" {
				t.Errorf("%+v", outcome)
			}
			tracetest.Expect(t, capture, counted, c.want)
			tracetest.Expect(t, capture, "SELECT count(*) > 0 FROM notices WHERE message LIKE '%counters%'", "1")
		})
	}
}
