package opencl_test

import (
	"fmt"
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
)

// Each borrower would crash if it ran. It is queued behind a launch that takes seconds.
func TestExitRunsNothingOnFreedMemory(t *testing.T) {
	for _, borrower := range []string{"upload", "download", "buffer", "pointer", "native", "callback", "destructor"} {
		for _, flags := range []string{"", "--dispatches 0:1"} {
			t.Run(borrower+" "+flags, func(t *testing.T) {
				t.Parallel()
				capture, outcome := newUser(t).TryRecord(append(strings.Fields(flags), puppet(t, "slow lend-"+borrower)...)...)
				if outcome.Status != 0 {
					t.Errorf("%+v", outcome)
				}
				expectText(t, outcome.Stderr, "memory that the program had freed")
				tracetest.Expect(t, capture, "SELECT count(end_ns) FROM dispatches", "0")
			})
		}
	}
}

// The signal comes at any place in the driver or the agent, often one that holds a lock.
func TestExitFromASignalHandlerEnds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for try := range 12 {
		capture := u.Record(puppet(t, fmt.Sprint("launch finish ", 3000+37*try, " handler-exit"))...)
		tracetest.Expect(t, capture, "SELECT status FROM dispatches WHERE idx = 0", "done")
	}
}

func TestExitWaitsOnceLoansHaveEnded(t *testing.T) {
	t.Parallel()
	capture := newUser(t).Record(puppet(t, "lend-and-wait launch")...)
	tracetest.Expect(t, capture, tally, "done|1|1")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices", "0")
}

func TestWorkLeftAtExitHasItsReason(t *testing.T) {
	for words, reason := range map[string]string{
		"launch finish blocked thread-exit": "only in the program's first thread",
		"launch finish blocked":             "nobody was left to signal",
		"launch finish blocked signal-exit": "from a signal handler",
		"block-at-exit launch finish":       "after exit had begun",
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			capture := newUser(t).Record(puppet(t, words)...)
			tracetest.Expect(t, capture, tally, "done|1|1\nunfinished|1|0")
			expectText(t, tracetest.Query(t, capture, "SELECT message FROM notices"), reason)
		})
	}
}

func TestOnlyALoneCommandIsBlamedForAnError(t *testing.T) {
	const told = "SELECT count(*) FROM notices WHERE message LIKE '%error -5%'"
	for words, want := range map[string][2]string{
		"launch finish":               {"failed|1|0", "0"},
		"3 gated finish":              {"unfinished|3|0", "1"},
		"launch finish launch finish": {"failed|1|0\nunfinished|1|0", "1"},
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			capture := recordOnCards(t, "faulty", puppet(t, words)...)
			tracetest.Expect(t, capture, tally, want[0])
			tracetest.Expect(t, capture, told, want[1])
		})
	}
}

func TestUnrecordedExtensionIsNamed(t *testing.T) {
	t.Parallel()
	capture := recordOnCards(t, "amd", puppet(t, "find-clEnqueueCopyBufferP2PAMD launch")...)
	expectText(t, tracetest.Query(t, capture, "SELECT message FROM notices"), "clEnqueueCopyBufferP2PAMD")
}
