package analysis_test

import (
	"fmt"
	"slices"
	"testing"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

type program = analysistest.Program

func repeat(n int, body func(*program)) func(*program) {
	return func(p *program) {
		for range n {
			body(p)
		}
	}
}

func then(steps ...func(*program)) func(*program) {
	return func(p *program) {
		for _, step := range steps {
			step(p)
		}
	}
}

func launch(ns int64) func(*program) { return func(p *program) { p.Launch("k", ns) } }
func pause(ns int64) func(*program)  { return func(p *program) { p.NowNS += ns } }

func call(name string, ns, result int64, format string, args ...int64) func(*program) {
	return func(p *program) { p.Call(name, ns, result, format, args...) }
}

func meta(key, value string) func(*program) { return func(p *program) { p.W.SetMeta(key, value) } }
func local(size string) func(*program)      { return func(p *program) { p.Local = size } }

// vanish ends the process without a word, as the kill of a script's child does.
func vanish(p *program) {
	process := trace.Processes.Blank()
	process.ID = p.Process
	trace.Processes.Put(p.W, process)
}

func rank(n int64) func(*program) {
	return func(p *program) { trace.Processes.Put(p.W, trace.Process{ID: p.Process, Rank: n}) }
}

func waves(size int64) func(*program) {
	return func(p *program) {
		trace.Queues.Put(p.W, trace.Queue{ID: p.Queue, Process: p.Process, WaveSize: size})
	}
}

var (
	finish   = (*program).Finish
	nextRun  = (*program).NextRun
	useToy   = func(p *program) { p.Use(toy, toyFunctions) }
	download = func(p *program) { p.Transfer(trace.KindDownload, 4, 2*us) }
	create   = call("clCreateBuffer", us, 0, "size=%u returned=%x", 1024, 0xb0)
	release  = call("clReleaseMemObject", us, 0, "memory=%x", 0xb0)
	build    = then(
		call("clCreateProgramWithSource", us, 0, "hash=%x returned=%x", 0x5eed, 0xc0),
		call("clBuildProgram", 80*ms, 0, "program=%x options=%s", 0xc0, 0),
		call("clReleaseProgram", us, 0, "program=%x", 0xc0))
)

// TestRules checks the exact figures of findings, and the cases that only look like faults.
func TestRules(t *testing.T) {
	const gapNS = 2*analysistest.CallNS + analysistest.LatencyNS // after a wait
	for name, c := range map[string]struct {
		play func(*program)
		want string
	}{
		"well written": {analysistest.Lab, ""},

		"failure":          {repeat(2, call("clFlush", us, -36, "")), "failed_call|error|2|NULL"},
		"a positive error": {then(useToy, call("toyAllocate", us, 2, "")), "failed_call|error|1|NULL"},
		"a mere state":     {then(useToy, call("toyPoll", us, toyBusy, "")), ""},
		"absent device":    {call("clGetDeviceIDs", us, -1, ""), ""},

		"leak":                        {create, "leaked_objects|warning|1|NULL"},
		"leak at a reused address":    {then(create, release, create), "leaked_objects|warning|1|NULL"},
		"release stored before":       {then(release, func(p *program) { p.TID++ }, create), ""},
		"release by another process":  {then(create, nextRun, release), "leaked_objects|warning|1|NULL"},
		"live in a partial capture":   {then(create, meta(trace.MetaWholeRun, "")), ""},
		"live after drops":            {then(create, meta(trace.MetaDropped, "1")), ""},
		"live at a death":             {then(create, analysistest.Crash, meta(trace.MetaDropped, "0")), ""},
		"live at an unseen end":       {then(create, vanish), ""},
		"leak beside a death":         {then(create, nextRun, create, vanish), "leaked_objects|warning|1|NULL"},
		"more leaks than are tracked": {leakEvents, "leaked_objects|warning|120000|NULL"},

		"idle":                     {then(launch(ms), finish, pause(50*ms), launch(ms)), "device_idle|warning|1|50000000"},
		"partly overlapped":        {then(launch(20*ms-analysistest.LatencyNS), pause(50*ms), launch(ms)), "device_idle|warning|1|30000000"},
		"overlapped":               {then(launch(60*ms), pause(50*ms), launch(ms)), ""},
		"idle before the result":   {then(launch(ms), pause(50*ms), download), ""},
		"briefly idle":             {then(launch(ms), finish, pause(5*ms), launch(ms)), ""},
		"idle during set-up":       {then(download, pause(50*ms), launch(ms)), ""},
		"idle during a build":      {then(launch(ms), build, launch(ms)), ""},
		"idle between runs":        {then(launch(ms), nextRun, create, release, pause(50*ms), launch(ms)), ""},
		"idle beside long kernels": {then(launch(500*ms), finish, pause(50*ms), launch(ms)), ""},
		"idle while untimed":       {then(launch(ms), launch(trace.Null), pause(50*ms), launch(ms)), ""},
		"idle through a filter":    {then(launch(ms), pause(50*ms), func(p *program) { p.Index++ }, launch(ms)), ""},

		"waits":       {repeat(11, then(launch(100*us), finish)), fmt.Sprintf("needless_sync|warning|10|%d", 10*gapNS)},
		"cheap waits": {then(useToy, repeat(11, then(launch(10*ms), finish))), fmt.Sprintf("needless_sync|info|10|%d", 10*gapNS)},
		"waits after a blocking upload": {
			repeat(10, then(call("clEnqueueWriteBuffer", us, 0, "blocking=%u", 1), launch(100*us), finish, launch(100*us), finish)),
			fmt.Sprintf("needless_sync|warning|10|%d", 10*gapNS),
		},
		"waits while stepped": {then(meta(trace.MetaStepped, "1"), repeat(11, then(launch(100*us), finish))), ""},
		"waits without times": {then(func(p *program) { p.Timing = trace.TimingReplayed }, repeat(11, then(launch(ms), finish))), ""},
		"waits for results":   {repeat(20, then(launch(ms), download, finish)), ""},
		"waits, then reads":   {repeat(20, then(launch(ms), finish, download)), ""},
		"waits for times":     {repeat(20, then(launch(ms), finish, call("clGetEventProfilingInfo", us, 0, ""))), ""},
		"waits with SVM":      {then(call("clSVMAlloc", us, 0, ""), repeat(20, then(launch(ms), finish))), ""},
		"few waits each run":  {repeat(10, then(nextRun, repeat(4, then(launch(ms), finish)))), ""},

		"tiny launches":            {repeat(200, launch(3*us)), "tiny_launches|warning|200|600000"},
		"tiny beside large":        {repeat(200, then(launch(3*us), launch(ms))), ""},
		"tiny transfers":           {repeat(100, download), "tiny_transfers|warning|100|200000"},
		"a residual for each step": {repeat(200, then(launch(ms), download)), ""},

		"poor block":            {then(useToy, local("4x4x1"), launch(ms), local("8x1x1"), launch(2*ms)), "work_group_size|warning|1|2000000"},
		"nearly full block":     {then(useToy, local("250x1x1"), launch(ms)), ""},
		"single task":           {then(useToy, local("1x1x1"), func(p *program) { p.Global = "1x1x1" }, launch(ms)), ""},
		"half a wave":           {then(waves(64), local("32x1x1"), launch(ms)), "work_group_size|warning|1|1000000"},
		"a whole wave":          {then(waves(32), local("32x1x1"), launch(ms)), ""},
		"half a very wide wave": {then(waves(128), launch(ms)), "work_group_size|warning|1|1000000"},
		"lanes unknown":         {then(local("1x1x1"), launch(ms)), ""},

		"a slow rank": {then(rank(0), launch(10*ms), nextRun, rank(1), launch(30*ms)), "rank_imbalance|warning|1|10000000"},
		"a rank with launches left out": {
			then(rank(0), launch(5*ms), func(p *program) { p.Index++ }, launch(5*ms), nextRun, rank(1), launch(30*ms)), "",
		},

		"rebuilds":           {repeat(3, build), "repeated_builds|warning|2|160000000"},
		"one build each run": {repeat(3, then(nextRun, build)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			capture := analysistest.Build(t, c.play)
			tracetest.Expect(t, capture, "SELECT rule, severity, count, stake_ns FROM findings", c.want)
			for _, f := range summarize(t, capture).Findings {
				if slices.Contains([]string{f.Message, f.Evidence, f.Remedy}, "") || len(f.Events) == 0 {
					t.Errorf("incomplete: %+v", f)
				}
			}
		})
	}
}

func leakEvents(p *program) {
	for handle := range int64(130_000) {
		p.Call("clCreateUserEvent", us, 0, "returned=%x", handle+1)
	}
	for handle := range int64(10_000) {
		p.Call("clReleaseEvent", us, 0, "event=%x", 13*handle+1)
	}
}

func TestFailedDispatchIsFound(t *testing.T) {
	capture := analysistest.Build(t, func(p *program) {
		d := trace.Dispatches.Blank()
		d.Name, d.Status = p.W.Str("k"), trace.StatusFailed
		trace.Dispatches.Add(p.W, &d)
	})
	tracetest.Expect(t, capture, "SELECT rule, message FROM findings", "failed_command|1 dispatch failed after being queued.")
}
