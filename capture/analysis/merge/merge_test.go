package merge_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracedeck/capture/analysis/merge"
	"tracedeck/capture/analysis/readings"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// part is a capture of one rank that runs one kernel for each of its durations.
type part struct {
	host      string
	rank      int64
	meta      map[string]any
	durations []int64
}

func (p part) save(t *testing.T) string {
	return tracetest.Build(t, func(w *trace.Writer) {
		w.SetMeta(trace.MetaHost, p.host)
		for key, value := range p.meta {
			w.SetMeta(key, fmt.Sprint(value))
		}
		process := trace.Processes.Put(w, trace.Process{PID: 40, Host: p.host, Rank: p.rank})
		queue := trace.Queues.Put(w, trace.Queue{Process: process, Device: "GPU"})
		name, now := w.Str(fmt.Sprint("step", p.rank)), int64(0)
		for i, ns := range p.durations {
			call := w.AddCall(&trace.Call{Process: process, ArgFormat: w.Str("100%% n=%d kernel=%s"), StartNS: now, EndNS: now}, 64, int64(name))
			trace.Dispatches.Add(w, &trace.Dispatch{Process: process, Queue: queue, Index: int64(i), Name: name, Call: call, StartNS: now, EndNS: now + ns})
			now += ns
		}
	}).Path()
}

func merged(t *testing.T, job merge.Job, parts ...part) *trace.Trace {
	t.Helper()
	for _, p := range parts {
		job.Inputs = append(job.Inputs, p.save(t))
	}
	job.Output = filepath.Join(t.TempDir(), "merged.tdk")
	if err := job.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return tracetest.Open(t, job.Output)
}

func clock(id string, originNS, startUnixNS, errorNS int64) map[string]any {
	meta := map[string]any{
		trace.MetaClockID: id, trace.MetaClockOriginNS: originNS, trace.MetaStartUnixNS: startUnixNS, trace.MetaDurationNS: 1_000_000, trace.MetaDropped: 1,
	}
	if errorNS > 0 {
		meta[trace.MetaClockErrorNS], meta[trace.MetaClockDriftPPB] = errorNS, 10_000
	}
	return meta
}

func TestClocksAreAlignedWithTheirUncertainty(t *testing.T) {
	one := []int64{5}
	// The time of day was set back between the two captures of node2, which their shared clock does not mind.
	parts := []part{
		{"node10", 3, clock("b", 77, 9_000, 500), one}, {"node2", 2, clock("a", 1_300, 4_000, 200), one},
		{"node10", 1, clock("b", 70, 8_000, 500), one}, {"node2", 0, clock("a", 1_000, 5_000, 200), one},
	}
	job := merged(t, merge.Job{}, parts...)
	tracetest.Expect(t, job, "select host, rank, start_ns, aligned_by, uncertainty_ns from merged_captures",
		"node2|0|0|shared_clock|0\nnode2|2|300|shared_clock|0\nnode10|1|3000|wall_clock|720\nnode10|3|3007|wall_clock|720")
	tracetest.Expect(t, job, "select group_concat(start_ns) from dispatches", "0,300,3000,3007")
	const facts = "select value from meta where key in ('alignment_uncertainty_ns', 'dropped_events', 'duration_ns', 'start_unix_ns') order by key"
	tracetest.Expect(t, job, facts, "720\n4\n1003007\n5000")

	tracetest.Expect(t, merged(t, merge.Job{FromStart: true}, parts...), "select distinct start_ns from dispatches", "0")
	for want, other := range map[string]part{"uncertainty is unknown": {"c", 4, clock("c", 0, 6_000, 0), one}, "no time of day": {"c", 4, nil, one}} {
		job := merged(t, merge.Job{}, parts[0], other)
		if said := job.Meta(trace.MetaAlignment); !strings.Contains(said, want) || job.MetaInt(trace.MetaAlignmentNS) != trace.Null {
			t.Errorf("want %q and no figure: %s", want, said)
		}
	}
	again := merged(t, merge.Job{Inputs: []string{job.Path()}}, part{"c", 4, clock("c", 0, 4_900, 1), one})
	tracetest.Expect(t, again, "select group_concat(start_ns) from dispatches", "100,400,3100,3107,0")
}

func TestEveryEventKeepsItsOwnersAndTheDeviceTimeIsRight(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var parts []part
		var want []string
		busy := map[int64]bool{}
		for rank := range rapid.Int64Range(1, 4).Draw(r, "ranks") {
			now := min(rank, 1) * rapid.Int64Range(0, 60).Draw(r, "start")
			parts = append(parts, part{"node", rank, clock("a", now, 1, 0), rapid.SliceOfN(rapid.Int64Range(1, 9), 1, 6).Draw(r, "durations")})
			for i, ns := range parts[rank].durations {
				want = append(want, fmt.Sprintf("%d|%d|%d|100%% n=64 kernel=step%[1]d|step%[1]d", rank, i, now))
				for end := now + ns; now < end; now++ {
					busy[now] = true
				}
			}
		}
		job := merged(t, merge.Job{}, parts...)
		defer job.Close()
		got := tracetest.Query(t, job, `select rank, idx, d.start_ns, args, d.name from dispatches d join processes p on p.id = d.process_id
			join calls c on c.id = call_id and c.start_ns = d.start_ns join queues q on q.id = queue_id and q.process_id = p.id order by d.id`)
		if got += "\n" + tracetest.Query(t, job, "select busy_ns from device_usage"); got != strings.Join(append(want, fmt.Sprint(len(busy))), "\n") {
			r.Fatalf("got\n%s\nwant %q and %d", got, want, len(busy))
		}
	})
}

func TestImbalanceNeedsARankThatStandsOut(t *testing.T) {
	const ms, found = 1_000_000, "select message, stake_ns, evidence like '%is in step1.' from findings where rule = 'rank_imbalance'"
	for _, c := range []struct {
		slowNS int64
		want   string
	}{{11 * ms, ""}, {25 * ms, "Rank 1 spent 1.7 times as long in dispatches as the mean of 3 ranks.|10000000|1"}} {
		job := merged(t, merge.Job{}, part{"a", 0, nil, []int64{10 * ms}}, part{"a", 1, nil, []int64{c.slowNS}},
			part{"b", 2, nil, []int64{5 * ms, 5 * ms}}, part{"b", 3, map[string]any{trace.MetaEmptyReason: "It only reads files."}, nil})
		tracetest.Expect(t, job, found, c.want)
		tracetest.Expect(t, job, "select message from notices", "Nothing was recorded in test.tdk. It only reads files.")
	}
}

func TestWaitingInACollectiveIsNotWork(t *testing.T) {
	const ms = 1_000_000
	job := merge.Job{}
	for rank, workNS := range []int64{10 * ms, 30 * ms, 10 * ms} {
		job.Inputs = append(job.Inputs, tracetest.Build(t, func(w *trace.Writer) {
			process := trace.Processes.Put(w, trace.Process{Rank: int64(rank)})
			trace.Dispatches.Add(w, &trace.Dispatch{Process: process, Name: w.Str("gemm"), EndNS: workNS})
			trace.Dispatches.Add(w, &trace.Dispatch{Process: process, Index: 1, Name: w.Str("ncclDevKernel_AllReduce"), StartNS: workNS, EndNS: 31 * ms})
		}).Path())
	}
	tracetest.Expect(t, merged(t, job), "select substr(message, 1, 22) from findings where rule = 'rank_imbalance'", "Rank 1 spent 1.8 times")
}

func TestSeparateCapturesShareNoGapsAndNoOverlap(t *testing.T) {
	const usage = "select busy_ns, idle_ns from device_usage"
	early, late := part{"a", trace.Null, clock("a", 0, 1, 0), []int64{5}}, part{"a", trace.Null, clock("a", 9e9, 9e9, 0), []int64{7}}
	tracetest.Expect(t, merged(t, merge.Job{}, early, late), usage, "12|0")
	late.meta = clock("a", 105, 106, 0)
	tracetest.Expect(t, merged(t, merge.Job{}, early, late), usage, "12|100")
	tracetest.Expect(t, merged(t, merge.Job{FromStart: true}, early, late), usage, "5|0\n7|0")
}

func TestASharedCardsEnergyCountsOnce(t *testing.T) {
	const second, watts = 1_000_000_000, 100
	job := merge.Job{}
	for rank, startNS := range []int64{5*second + 7, 0, 2*second + 3} {
		job.Inputs = append(job.Inputs, tracetest.Build(t, func(w *trace.Writer) {
			for key, value := range clock("a", startNS, 1, 0) {
				w.SetMeta(key, fmt.Sprint(value))
			}
			trace.Processes.Put(w, trace.Process{Host: "a", Rank: int64(rank)})
			row := trace.Sensor{Host: w.Str("a"), Device: w.Str("GPU"), DeviceID: w.Str("0000:01:00.0"), Name: w.Str("energy"), Unit: w.Str("J")}
			for ; row.TimeNS <= 10*second; row.TimeNS += second / 10 {
				row.Value = watts * float64(row.TimeNS) / second
				trace.Sensors.Add(w, &row)
			}
			row.TimeNS, row.Value = 10*second+1, math.NaN()
			trace.Sensors.Add(w, &row)
		}).Path())
	}
	set, err := readings.Read(merged(t, job))
	if all := set.Energy(readings.All); err != nil || len(all) != 1 || math.Abs(all[0].Watts()-watts) > 1e-6 || all[0].MeasuredNS < 14*second {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestNothingIsMergedTwice(t *testing.T) {
	first, second := part{"a", 0, clock("a", 0, 1, 0), []int64{5, 6}}, part{"a", 1, clock("a", 40, 41, 0), []int64{5, 6}}
	earlier := merged(t, merge.Job{}, first, second).Path()
	for _, inputs := range [][]string{{second.save(t), earlier}, {first.save(t), first.save(t)}} {
		err := merge.Job{Inputs: inputs, Output: filepath.Join(t.TempDir(), "job.tdk")}.Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "would count twice") {
			t.Errorf("got %v", err)
		}
	}
	first.durations = []int64{5, 7} // another run with the same pid
	tracetest.Expect(t, merged(t, merge.Job{Inputs: []string{earlier}}, first), "select count(*) from dispatches", "6")
}

func TestAFailureLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	good, output, text := part{durations: []int64{1}}.save(t), filepath.Join(dir, "out.tdk"), filepath.Join(t.TempDir(), "notes.tdk")
	if err := os.WriteFile(text, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, job := range map[string]merge.Job{
		"named twice":                  {Inputs: []string{good, good}, Output: output},
		"one of the captures to merge": {Inputs: []string{good}, Output: good},
		"not a Tracedeck capture":      {Inputs: []string{good, text}, Output: output},
		"nothing to merge":             {Output: output},
	} {
		if err := job.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := (merge.Job{Inputs: []string{good}, Output: output, Progress: func(float64) { cancel() }}).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled merge gave %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
