package analysis_test

import (
	"testing"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/analysis/merge"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/capture/trace/tracetest"
)

const toyBusy = 7

// toy is an API that no source knows.
var (
	toyFunctions = analysistest.Functions{Launch: "toyRun", Wait: "toyWait"}
	toy          = api.Calls{
		API: "toy", Errors: api.Errors{Positive: true, Except: []int64{toyBusy}}, Lanes: 32, Group: "team",
		Causes: map[string]string{"TOY_FULL": "Make room."},
		Functions: map[string]api.Function{
			"toyRun":  {Role: api.Submits | api.Launches},
			"toyWait": {Role: api.Waits},
			"toyOpen": {
				References: 1, Args: api.Args{Handle: "returned"},
				Object: api.Object{One: "box", Many: "boxes", Release: "toyClose"},
			},
		},
	}
)

func TestAMergeNeedsOnlyWhatItsCapturesSayOfTheirAPIs(t *testing.T) {
	fail := func(p *program) {
		p.W.AddCall(&trace.Call{Process: p.Process, API: p.API, Name: p.W.Str("toyPush"), Result: 3, ResultName: p.W.Str("TOY_FULL")})
	}
	job := merge.Job{Output: t.TempDir() + "/job.tdk", FromStart: true}
	for _, play := range []func(*program){
		then(useToy, fail, call("toyPoll", us, toyBusy, ""), call("toyOpen", us, 0, "returned=%x", 1)),
		then(useToy, local("8x1x1"), repeat(11, then(launch(100*us), finish))),
	} {
		job.Inputs = append(job.Inputs, analysistest.Build(t, play).Path())
	}
	if err := job.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	merged := tracetest.Open(t, job.Output)
	tracetest.Expect(t, merged, "SELECT message FROM findings ORDER BY rule", `toyPush failed once with TOY_FULL (3).
The program leaked 1 box.
The host waited for the device 10 times, only to launch again.
k has a team size of 8x1x1, which leaves 75.0% of the device's lanes empty.`)
	tracetest.Expect(t, merged, "SELECT remedy FROM findings WHERE rule = 'failed_call'", "Make room. Check the result of every call.")
}

func TestAnImporterDescribesItsOwnAPI(t *testing.T) {
	capture := tracetest.Build(t, func(w *trace.Writer) {
		api.Store(w, toy)
		w.AddCall(&trace.Call{API: w.Str("toy"), Name: w.Str("toyPush"), Result: 3})
		if err := analysis.Annotate(w); err != nil {
			t.Fatal(err)
		}
	})
	tracetest.Expect(t, capture, "SELECT message FROM findings", "toyPush failed once with error 3.")
}

func TestErrorsAreKnownInCapturesThatDescribeNoAPI(t *testing.T) {
	for _, c := range []struct {
		api            trace.Str
		result, failed int64
	}{
		{trace.APIOpenCL, -5, 1}, {trace.APIOpenCL, 2, 0},
		{trace.APIVulkan, -4, 1}, {trace.APIVulkan, 2, 0}, {trace.APIVulkan, -1000001004, 0},
		{trace.APICUDA, 2, 1}, {trace.APICUDA, 600, 0}, {trace.APIHIP, 2, 1},
	} {
		capture := tracetest.Build(t, func(w *trace.Writer) {
			w.AddCall(&trace.Call{API: c.api, Name: w.Str("f"), Result: c.result})
		})
		stats, err := analysis.StatsBetween(t.Context(), capture, analysis.Calls, 0, 1)
		if err != nil || stats[0].Failed != c.failed {
			t.Errorf("%d from %s: got %+v, %v", c.result, capture.Text(c.api), stats, err)
		}
	}
}
