package analysis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// seat is a process with one queue.
type seat struct {
	host           string
	rank           int64
	name, id, kind string
}

func TestDevicesAreKnownByTheirIdentity(t *testing.T) {
	const none, card, twin = trace.Null, "0000:3b:00.0", "0000:5e:00.0"
	for want, seats := range map[string][]seat{
		"H100 (0000:3b:00.0); H100 (0000:5e:00.0)":           {{"a", none, "H100", card, "gpu"}, {"a", none, "H100", twin, "gpu"}},
		"H100 (0000:3b:00.0) on a; H100 (0000:3b:00.0) on b": {{"a", 0, "H100", card, "gpu"}, {"b", 1, "H100", card, "gpu"}},
		"H100 (0000:3b:00.0)":                                {{"a", 0, "H100", card, "gpu"}, {"a", 1, "H100", card, "gpu"}},
		"gfx1030 (0000:3b:00.0)":                             {{"a", none, "gfx1030", card, "gpu"}, {"a", none, "Radeon", card, "gpu"}},
		"H100 of rank 0; H100 of rank 1":                     {{"a", 0, "H100", "#0", "gpu"}, {"a", 1, "H100", "#0", "gpu"}},
		"GPU of rank 0; GPU of rank 8":                       {{"", 0, "GPU", "", ""}, {"", 8, "GPU", "", ""}},
		"pthread":                                            {{"a", 0, "pthread", "#0", "cpu"}, {"a", 1, "pthread", "#0", "cpu"}},
		"pthread (#0); pthread (#1)":                         {{"a", none, "pthread", "#0", "cpu"}, {"a", none, "pthread", "#1", "cpu"}},
		"pthread; llvmpipe":                                  {{"a", none, "pthread", "#0", "cpu"}, {"a", none, "llvmpipe", "#0", "cpu"}},
	} {
		s := summarize(t, tracetest.Build(t, func(w *trace.Writer) {
			for _, at := range seats {
				process := trace.Processes.Put(w, trace.Process{Host: at.host, Rank: at.rank})
				queue := trace.Queues.Put(w, trace.Queue{Process: process, Device: at.name, DeviceID: at.id, DeviceType: at.kind})
				trace.Dispatches.Add(w, &trace.Dispatch{Process: process, Queue: queue, EndNS: 10})
			}
		}))
		var titles []string
		for _, d := range s.Devices {
			titles = append(titles, s.DeviceTitle(d))
		}
		if got := strings.Join(titles, "; "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyAGapWithNothingInItIsIdle(t *testing.T) {
	// A launch follows the one before by this much more than the pause between them.
	const callNS = analysistest.CallNS
	skip := func(p *program) { p.Index++ }
	upload := func(p *program) { p.Transfer(trace.KindUpload, 1<<20, callNS) }
	step := launch(callNS)
	for name, c := range map[string]struct {
		play              func(*program)
		idleNS, unknownNS int64
	}{
		"a pause":              {then(step, pause(ms), step), ms, 0},
		"between runs":         {then(step, pause(ms), step, pause(90*ms), nextRun, step, pause(ms), step), 2 * ms, 0},
		"filtered out":         {then(step, pause(ms), step, skip, pause(7*ms), step), ms, 7 * ms},
		"around a transfer":    {then(step, skip, pause(3*ms), upload, pause(4*ms), step, pause(ms), step), ms, 7 * ms},
		"untimed":              {then(step, launch(trace.Null), pause(7*ms), step, pause(ms), step), ms, 7*ms + callNS},
		"untimed at the start": {then(upload, launch(trace.Null), pause(7*ms), step, pause(ms), step), ms, 7*ms + callNS},
		"untimed at the end":   {then(step, pause(ms), step, pause(7*ms), launch(trace.Null), upload), ms, 7*ms + callNS},
	} {
		capture := analysistest.Build(t, c.play)
		s := summarize(t, capture)
		d := s.Devices[0]
		if d.IdleNS != c.idleNS || d.UnknownNS != c.unknownNS {
			t.Errorf("%s: got %+v", name, d)
		}
		if blind := c.unknownNS > 0; math.IsNaN(d.Utilization()) != blind || (s.DescribeUnrecorded() != "") != blind || s.Clean() == blind {
			t.Errorf("%s: %v busy, clean %v: %s", name, d.Utilization(), s.Clean(), s.DescribeUnrecorded())
		}
	}
}

func TestMergedRepeatsAreNotIdleBetweenTheirRuns(t *testing.T) {
	capture := tracetest.Build(t, func(w *trace.Writer) {
		for _, startNS := range []int64{0, 1000} {
			part := trace.MergedCapture{StartNS: startNS, EndNS: startNS + 300}
			for run := range int64(3) {
				part.LastProcess = trace.Processes.Put(w, trace.Process{Rank: trace.Null, Run: run})
				part.FirstProcess = part.LastProcess - trace.ID(run)
				queue := trace.Queues.Put(w, trace.Queue{Process: part.LastProcess, Device: "a"})
				ns := startNS + 100*run
				trace.Dispatches.Add(w, &trace.Dispatch{Process: part.LastProcess, Queue: queue, StartNS: ns, EndNS: ns + 10})
			}
			trace.MergedCaptures.Put(w, part)
		}
	})
	if busyNS, idleNS := summarize(t, capture).DeviceTime(); busyNS != 60 || idleNS != 0 {
		t.Errorf("busy for %d ns and idle for %d", busyNS, idleNS)
	}
}

func TestDispatchesInAnyOrderLeaveTheSameGaps(t *testing.T) {
	const count = 20_000
	random := rand.New(rand.NewPCG(7, 8))
	var missing int64
	capture := tracetest.Build(t, func(w *trace.Writer) {
		queue := trace.Queues.Put(w, trace.Queue{Device: "a"})
		for _, i := range random.Perm(count) {
			if i%10 == 5 && random.IntN(2) == 0 {
				missing++
				continue
			}
			trace.Dispatches.Add(w, &trace.Dispatch{Queue: queue, Index: int64(i), StartNS: int64(10 * i), EndNS: int64(10*i + 6)})
		}
	})
	s := summarize(t, capture)
	if d := s.Devices[0]; s.Unrecorded != missing || d.UnknownNS != 14*missing || d.IdleNS != 4*(count-1-2*missing) {
		t.Errorf("%d are missing: got %d and %+v", missing, s.Unrecorded, d)
	}
}

func TestRangesAddUpToTheWhole(t *testing.T) {
	capture := tracetest.Build(t, func(w *trace.Writer) { scattered(w) })
	var busyNS, idleNS int64
	for _, cut := range [][2]int64{{0, 333_333}, {333_333, 333_340}, {333_340, 2 * ms}} {
		part, err := analysis.SummarizeBetween(t.Context(), capture, cut[0], cut[1])
		if err != nil {
			t.Fatal(err)
		}
		busy, idle := part.DeviceTime()
		busyNS, idleNS = busyNS+busy, idleNS+idle
		count, _, _ := analysis.Sum(part.Kernels)
		tracetest.Expect(t, capture, fmt.Sprintf("SELECT count(*) FROM dispatches WHERE end_ns >= %d AND start_ns <= %d", cut[0], cut[1]), fmt.Sprint(count))
	}
	if busy, idle := summarize(t, capture).DeviceTime(); busy != busyNS || idle != idleNS {
		t.Errorf("the parts have %d and %d, the whole %d and %d", busyNS, idleNS, busy, idle)
	}
}

func TestWhatWasNotExaminedIsNotClean(t *testing.T) {
	for want, play := range map[string]func(*program){
		"No GPU work was examined":      analysistest.Empty,
		"No dispatch was examined":      call("clGetPlatformIDs", us, 0, ""),
		"no work has a measured time":   launch(trace.Null),
		"left out 1 dispatch without a": then(launch(ms), func(p *program) { p.Timing = trace.TimingReplayed }, launch(ms)),
		"ranks were not compared":       then(rank(0), launch(ms), nextRun, rank(1), launch(trace.Null)),
		"only in the first 200,000":     then(launch(ms), repeat(200_001, then(pause(ms), call("clFlush", us, 0, "")))),
		"did not reach a successful":    then(launch(ms), vanish),
		"how many lanes":                then(local("1x1x1"), launch(ms)),
		"Leaks were not looked for, wh": then(launch(ms), meta(trace.MetaWholeRun, "")),
	} {
		if s := summarize(t, analysistest.Build(t, play)); s.Clean() || !strings.Contains(s.DescribeExamined(), want) {
			t.Errorf("want %q: clean %v, %s", want, s.Clean(), s.DescribeExamined())
		}
	}
	if s := summarize(t, analysistest.Build(t, analysistest.Lab)); !s.Clean() {
		t.Error(s.DescribeExamined())
	}
}

func TestThrottlingIsAboutTheCardThatWasUsed(t *testing.T) {
	capture := analysistest.Build(t, func(p *program) {
		for i, id := range []string{"0000:01:00.0", "0000:02:00.0/GPU-5"} {
			p.Queue = trace.Queues.Put(p.W, trace.Queue{ID: trace.ID(i + 1), Process: p.Process, Device: "H100", DeviceID: id})
			p.Launch("on "+id, ms)
		}
		for _, id := range []string{"0000:02:00.0", "0000:03:00.0"} {
			for _, ns := range []int64{0, 3 * ms} {
				trace.Sensors.Add(p.W, &trace.Sensor{Device: p.W.Str("H100"), DeviceID: p.W.Str(id), Name: p.W.Str("throttled by heat"), TimeNS: ns, Value: 1})
			}
		}
	})
	tracetest.Expect(t, capture, "SELECT message, name FROM findings LEFT JOIN finding_events ON finding_id = id",
		"H100 (0000:02:00.0) was throttled by heat for 100.0% of the time.|on 0000:02:00.0/GPU-5")
}
