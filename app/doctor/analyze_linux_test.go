package doctor

import (
	"testing"

	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/kernel/compile/compiletest"
	"tracedeck/capture/sources/source"
)

func TestCompilersAreFoundOrTheirPackagesNamed(t *testing.T) {
	compiletest.UseToolkits(t)
	report := only(t, checkCompilers)
	for _, tool := range compile.Tools {
		expect(t, report, source.OK, tool, "version ")
	}

	dir := t.TempDir()
	compiletest.Save(t, dir, "nvcc", "#!/bin/sh\nkill -SEGV $$\n")
	for _, variable := range []string{"PATH", "ROCM_PATH", "CUDA_HOME"} {
		t.Setenv(variable, dir)
	}
	report = only(t, checkCompilers)
	expect(t, report, source.Info, "clang", "rocm-device-libs")
	expect(t, report, source.Info, "glslang", "glslang-tools")
	expect(t, report, source.Warning, "nvcc", "crashed")
}
