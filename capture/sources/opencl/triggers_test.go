package opencl_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const indices = "SELECT coalesce(group_concat(idx), '') FROM (SELECT idx FROM dispatches WHERE end_ns IS NOT NULL ORDER BY idx)"

// TestTriggersIntersect compares random triggers on random programs with a model of the contract.
func TestTriggersIntersect(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			first, length, skip, count := random.IntN(6), 4+random.IntN(20), random.IntN(3), 1+random.IntN(8)
			onlyTen := random.IntN(2) == 0
			flags := fmt.Sprintf("--dispatches %d:%d --skip %d --count %d", first, first+length, skip, count)
			if onlyTen {
				flags += " --kernel _t(e|x)n$"
			}
			var words, want []string
			for idx, passed := 0, 0; idx < 20; {
				word := []string{"launch", "ten", "ten", "invalid", "finish"}[random.IntN(5)]
				if words = append(words, word); word != "launch" && word != "ten" {
					continue
				}
				if idx >= first && idx < first+length && (!onlyTen || word == "ten") {
					if passed++; passed > skip && passed <= skip+count {
						want = append(want, fmt.Sprint(idx))
					}
				}
				idx++
			}
			capture := recordAlike(t, testkit.NewUser(t), flags, puppet(t, strings.Join(words, " ")+" print")...)
			tracetest.Expect(t, capture, indices, strings.Join(want, ","))
		})
	}
}

func TestRangeIsExactWhileEightThreadsLaunch(t *testing.T) {
	t.Parallel()
	capture := recordAlike(t, testkit.NewUser(t), "--dispatches 1000:1500", puppet(t, "1000 on-8-threads print")...)
	tracetest.Expect(t, capture, "SELECT min(idx), max(idx), count(DISTINCT idx), count(end_ns) FROM dispatches", "1000|1499|500|500")
}

func TestCallsOutsideTheRangeAreLeftOut(t *testing.T) {
	t.Parallel()
	capture := testkit.NewUser(t).Record(append([]string{"--dispatches", "2:4"}, puppet(t, "2 launch 3 ask 2 launch 5 ask launch print")...)...)
	tracetest.Expect(t, capture, "SELECT name, count(*) FROM calls GROUP BY 1", "clEnqueueNDRangeKernel|2\nclGetDeviceInfo|3")
}

func TestUnfinishedRangeIsSavedAsFarAsItGot(t *testing.T) {
	t.Parallel()
	capture, outcome := testkit.NewUser(t).TryRecord(append([]string{"--dispatches", "1:10"}, puppet(t, "3 launch")...)...)
	tracetest.Expect(t, capture, indices, "1,2")
	expectText(t, outcome.Stderr, "ended after 3 dispatches")
}

func TestBoundedCaptureIsSavedWhileTheProgramRunsOn(t *testing.T) {
	t.Parallel()
	l := startLive(t, testkit.NewUser(t), "--count 2", "3 launch")
	l.Await("tracedeck: saved", 1)
	tracetest.Expect(t, tracetest.Open(t, l.path), indices, "0,1")
	l.do("launch print")
	l.Send("6 exit")
	if outcome := l.Wait(); outcome.Status != 6 || !strings.Contains(outcome.Stdout, "counter 4") {
		t.Errorf("%+v", outcome)
	}
}

func TestDelayAndDuration(t *testing.T) {
	t.Parallel()
	l := startLive(t, testkit.NewUser(t), "--paused --delay 300ms --duration 3s", "launch finish")
	l.do("start")
	for !strings.Contains(l.Output().Stderr, "tracedeck: saved") {
		l.do("launch finish 10 sleep")
	}
	capture := l.end()
	tracetest.Expect(t, capture, "SELECT min(idx) > 1, max(queued_ns) - min(queued_ns) < 3.1e9, count(*) = count(end_ns) FROM dispatches", "1|1|1")
	expectText(t, capture.Meta("ending"), "end of its duration")
}

func TestMaxSizeStopsCleanly(t *testing.T) {
	t.Parallel()
	const limit = 200_000
	capture := recordAlike(t, testkit.NewUser(t), "--max-size 200kB", puppet(t, "50 launch finish 600000 ask launch print")...)
	info, err := os.Stat(capture.Path())
	must(t, err)
	if info.Size() > limit || info.Size() < limit/2 {
		t.Errorf("the capture has %d bytes", info.Size())
	}
	tracetest.Expect(t, capture, tally, "done|50|50")
	expectText(t, capture.Meta("ending"), "size limit")
}

func TestMarkersAndTheProgramsOwnStartAndStop(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	steps := puppet(t, "launch push-step launch push-inner launch pop pop launch push-step launch pop push-open print")
	tracetest.Expect(t, recordAlike(t, u, "--marker step", steps...), indices, "1,2,4")
	tracetest.Expect(t, recordAlike(t, u, "", steps...),
		"SELECT name, end_ns > start_ns, queue_id FROM markers ORDER BY start_ns", "step|1|NULL\ninner|1|NULL\nstep|1|NULL\nopen|NULL|NULL")
	tracetest.Expect(t, recordAlike(t, u, "--paused", puppet(t, "launch start 2 launch stop launch start launch print")...), indices, "1,2,4")
}

func TestHeaderCompilesAsStrictCAndCpp(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	program := u.Run("header").Stdout + `int main(void) { tracedeck_start(); tracedeck_push("a"); tracedeck_pop(); tracedeck_stop(); return 0; }`
	write(t, u.Dir+"/main.c", program+"\n", 0o644)
	for _, compiler := range []string{"cc -std=c89", "cc -DTRACEDECK_DISABLE", "c++ -x c++"} {
		if outcome := u.Start("sh", "-c", compiler+" -Wall -Wextra -Werror -pedantic main.c -ldl && ./a.out").Wait(); outcome.Status != 0 {
			t.Errorf("%s: %+v", compiler, outcome)
		}
	}
}

func TestKeepLast(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	l := startLive(t, u, "--keep-last 4s", "3 launch finish 200000 ask")
	time.Sleep(4100 * time.Millisecond)
	l.do("2 launch finish")
	expectText(t, u.Run("ctl", "snapshot").Stdout, "saved "+l.path)
	capture := l.end()
	tracetest.Expect(t, capture, indices, "3,4")
	tracetest.Expect(t, capture, "SELECT count(*) FROM calls", "3")
	expectSound(t, u, capture)
}

func TestRepeat(t *testing.T) {
	t.Parallel()
	capture := testkit.NewUser(t).Record(append([]string{"--repeat", "3", "--dispatches", "1:3"}, puppet(t, "4 launch print")...)...)
	tracetest.Expect(t, capture, "SELECT run, exit_code, (SELECT group_concat(idx) FROM dispatches WHERE process_id = p.id) FROM processes p",
		"0|0|1,2\n1|0|1,2\n2|0|1,2")
}
