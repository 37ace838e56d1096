package ui

import (
	"testing"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/ui/host"
)

func TestACapturesProgramOpensOnTheAnalyzePage(t *testing.T) {
	u, f := openFrame(t, newApp(t))
	capture := analysistest.Build(t, func(p *analysistest.Program) {
		p.Code("aa", "-DN=300", "kernel void k(global int *x) { local volatile int a[N]; a[*x] = 1; }")
	})
	host.Analyzer(f).AnalyzeProgram(capture.Path(), "aa", "k")
	u.Tap("Trust it and compile")
	u.WaitForText("1,200")
}
