package analysis_test

import (
	"slices"
	"testing"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/trace"
)

func TestAMergedCaptureTellsOfARankThatFailed(t *testing.T) {
	merged := analysistest.Build(t, func(p *analysistest.Program) {
		p.W.SetMeta(trace.MetaAlignment, "They line up exactly.")
		trace.Processes.Put(p.W, trace.Process{PID: 7, Name: "solver", Rank: 1, ExitCode: 3, Signal: trace.Null})
	})
	facts, err := analysis.ReadFacts(merged)
	if want := []string{"solver (pid 7) exited with status 3."}; err != nil || !facts.Died || !slices.Equal(facts.Deaths, want) {
		t.Errorf("got %+v, %v", facts, err)
	}
}
