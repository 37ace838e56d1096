package code

import (
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/ui/codeview"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
	"tracedeck/ui/viewer/viewertest"
)

func TestShowsTheSelectedKernelsSourceAndAFailedBuild(t *testing.T) {
	u, c := viewertest.Open(t, viewertest.Sample, View)
	u.WaitForText("-DN=4")
	source := uitest.All[*codeview.View](u.Window().Content())[0]
	c.Select(func(s *viewer.Selection) { s.Kernel = "saxpy" })
	u.WaitFor("the kernel's line", func() bool { return source.Selected() == 3 })
	if u.Type("Find in the source", "FILL"); source.Selected() != 1 {
		t.Errorf("the search found line %d", source.Selected())
	}
	u.Tap("No kernel launched")
	u.WaitForText("error: no kernel")
}

func TestShowsAnIncludedFileAsItWasRecorded(t *testing.T) {
	u, _ := viewertest.Open(t, func(w *trace.Writer) {
		trace.Codes.Put(w, trace.Code{Hash: "abc", Language: "opencl-c", Source: `#include "k.h"`})
		trace.CodeIncludes.Put(w, trace.CodeInclude{CodeHash: "abc", Name: "k.h", Path: "/lab/k.h", Source: "// k.h\n#define ITERS 200\n"})
	}, View)
	u.WaitForText(ownSource)
	source := uitest.All[*codeview.View](u.Window().Content())[0]
	u.Choose(ownSource, "k.h")
	if u.Type("Find in the source", "ITERS"); source.Selected() != 1 {
		t.Errorf("the search found line %d", source.Selected())
	}
}

func TestAShaderThatNoDispatchNamesShowsItsStage(t *testing.T) {
	u, _ := viewertest.Open(t, func(w *trace.Writer) {
		trace.Codes.Put(w, trace.Code{Hash: "def", Language: "spirv", Binary: []byte{3, 2, 35, 7}})
		for _, pipeline := range []string{"sky", "ground"} {
			trace.PipelineStages.Put(w, trace.PipelineStage{Pipeline: pipeline, Stage: "fragment", EntryPoint: "main", CodeHash: "def"})
		}
	}, View)
	u.WaitForText("fragment shader")
	u.Tap("fragment shader")
}
