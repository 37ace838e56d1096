package analyze

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/trace"
	"tracedeck/internal/self"
)

func TestMain(m *testing.M) {
	self.Dispatch(compile.Host)
	m.Run()
}

func runOn(t *testing.T, r Request, play func(*analysistest.Program)) ([]*Build, error) {
	r.Paths = []string{analysistest.Build(t, play).Path()}
	return Run(t.Context(), new(compile.Machine), r, func([]string) {})
}

func TestOnlyStandardOptionsOfACaptureReachTheCompiler(t *testing.T) {
	written := filepath.Join(t.TempDir(), "written")
	builds, err := runOn(t, Request{Options: []string{"-UN", "-DN=100"}}, func(p *analysistest.Program) {
		p.Code("ab", `-D N=1 -D "TYPE=long int" -cl-nv-verbose -cl-mad-enable -MD -MF `+written,
			"kernel void k(global int *x) { local volatile TYPE a[N]; a[*x] = 1; }")
		p.Launch("k", 1000)
	})
	if err != nil || builds[0].Err != nil {
		t.Fatal(err, Messages(builds))
	}
	if _, err := os.Stat(written); err == nil || builds[0].Kernels[0].LocalBytes != 800 || !strings.Contains(Remarks(builds)[0], ": -cl-nv-verbose -MD -MF") {
		t.Errorf("got %v, %+v, %v", err, builds[0].Kernels[0].Needs, Remarks(builds))
	}
}

func TestOneOfManyProgramsIsChosen(t *testing.T) {
	tuner := func(p *analysistest.Program) {
		for i := range mostPrograms + 1 {
			p.Code(fmt.Sprintf("%02x", i), fmt.Sprint("-DK=k", i), "kernel void K() {}")
			p.Launch(fmt.Sprint("k", i), 1000)
		}
	}
	if _, err := runOn(t, Request{}, tuner); err == nil || !strings.Contains(err.Error(), "--program") {
		t.Errorf("got %v", err)
	}
	for _, r := range []Request{{Program: "0A"}, {Kernel: regexp.MustCompile("k10")}} {
		builds, err := runOn(t, r, tuner)
		if rows := Rows(builds, Launch{}); err != nil || len(rows) != 1 || rows[0].Kernel.Name != "k10" {
			t.Errorf("%+v: got %v, %v", r, rows, err)
		}
	}
	if _, err := runOn(t, Request{}, analysistest.Empty); err == nil || !strings.Contains(err.Error(), "holds no OpenCL C source") {
		t.Errorf("got %v", err)
	}
}

func TestAShaderIsAnalyzedWithEachSetOfItsConstants(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shader.spv")
	glslang := exec.Command("glslangValidator", "-V", "--stdin", "-S", "comp", "-o", path)
	glslang.Stdin = strings.NewReader(`#version 450
		layout(local_size_x_id = 0) in;
		layout(constant_id = 5) const int length = 256;
		layout(constant_id = 6) const bool shares = false;
		layout(binding = 0) buffer B { int n[]; };
		shared int tile[length];
		void main() { if (shares) { tile[n[0]] = n[1]; barrier(); n[2] = tile[n[3]]; } }`)
	out, err := glslang.CombinedOutput()
	binary, _ := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	play := func(p *analysistest.Program) {
		trace.Codes.Put(p.W, trace.Code{Hash: "c0de", Language: "spirv", Binary: binary})
		for i, constants := range []string{"0=64 5=1024 6=1", "0=64 5=1024 6=1", "0=128 5=2048 6=1"} {
			trace.PipelineStages.Put(p.W, trace.PipelineStage{Pipeline: fmt.Sprint("a", i), CodeHash: "c0de", Constants: constants})
		}
	}
	for program, want := range map[string]string{"": "64 4096;128 8192;", "c0": "64 4096;128 8192;", "a2": "128 8192;"} {
		builds, err := runOn(t, Request{Program: program}, play)
		got := ""
		for _, row := range Rows(builds, Launch{}) {
			got += fmt.Sprintf("%d %d;", row.Kernel.GroupSize, row.Kernel.LocalBytes)
		}
		if err != nil || got != want || strings.Contains(fmt.Sprint(Remarks(builds)), "default") {
			t.Errorf("%q: got %q, %v, %v", program, got, err, Remarks(builds))
		}
	}
}
