package compile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile/compiletest"
	"tracedeck/internal/testkit"
)

// privateTemp gives the compilers a temporary folder, which must be empty again when the test ends.
func privateTemp(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%v is left behind", left)
		}
	})
}

func TestACrashIsReported(t *testing.T) {
	dir := t.TempDir()
	privateTemp(t)
	for name, text := range map[string]string{
		"k.cl": "#pragma clang __debug parser_crash\n", "k.hip": "#pragma clang __debug parser_crash\n",
		// A compute shader whose function is missing.
		"k.spv": "\x03\x02\x23\x07\x00\x00\x01\x00\x00\x00\x00\x00\x09\x00\x00\x00\x00\x00\x00\x00" +
			"\x0f\x00\x04\x00\x05\x00\x00\x00\x01\x00\x00\x00k\x00\x00\x00" +
			"\x10\x00\x06\x00\x01\x00\x00\x00\x11\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00",
	} {
		if b := build(t, compiletest.Save(t, dir, name, text), "", "gfx1030"); b.Err == nil || !strings.Contains(b.Err.Error(), " crashed (") {
			t.Errorf("%s: %v", name, b.Err)
		}
	}
}

func TestAHangIsStopped(t *testing.T) {
	dir := t.TempDir()
	privateTemp(t)
	compiletest.UseToolkits(t)
	pipe := filepath.Join(dir, "never-written")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	source, _ := NewSource("k.cl", OpenCL, []byte(`#include "`+pipe+`"`))
	target, _ := chip.Find("gfx906")
	if b := machine.Compile(t.Context(), source, target, 200*time.Millisecond); b.Err == nil || !strings.Contains(b.Err.Error(), "clang hung") {
		t.Errorf("got %v", b.Err)
	}

	// nvcc leaves the work to programs of its own, which must end with it. This one stands for its preprocessor.
	pidFile := filepath.Join(dir, "pid")
	source, _ = NewSource("k.cu", CUDA, nil)
	source.Options = []string{"-ccbin", compiletest.Save(t, dir, "gcc", "#!/bin/sh\necho $$ >"+pidFile+"\nexec sleep 600\n")}
	target, _ = chip.Find("sm_90")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- machine.Compile(ctx, source, target, 0).Err }()
	pid := 0
	testkit.Eventually(t, "the preprocessor", func() bool {
		text, _ := os.ReadFile(pidFile)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	cancel()
	if !errors.Is(<-done, context.Canceled) {
		t.Error("the build was not cancelled")
	}
	testkit.Eventually(t, "its end", func() bool {
		command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
		return len(command) == 0
	})
}

func TestMissingAndBrokenToolsAreNamed(t *testing.T) {
	dir := t.TempDir()
	compiletest.Save(t, filepath.Join(dir, "lib"), "libhiprtc.so", "not a library")
	for _, variable := range []string{"PATH", "ROCM_PATH", "CUDA_HOME"} {
		t.Setenv(variable, dir)
	}
	for language, want := range map[Language]string{
		OpenCL: "not installed. Install the packages clang", GLSL: "glslang-tools", CUDA: "cuda-nvcc", HIP: "libhiprtc.so: file too short",
	} {
		if _, err := new(Machine).Compiler(t.Context(), language); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", language, err)
		}
	}
}

func TestDebiansOwnLibrariesServeOlderChips(t *testing.T) {
	t.Setenv("ROCM_PATH", t.TempDir())
	var m Machine
	kernels(t, buildOn(t, &m, compiletest.Sample("tile.cl"), "", "gfx1030"), 2)
	if b := buildOn(t, &m, compiletest.Sample("tile.cl"), "", "gfx1201"); b.Err != nil && !strings.Contains(b.Err.Error(), "here for gfx803, ") {
		t.Errorf("got %v", b.Err)
	}
}

func TestFilesThatAreNoSource(t *testing.T) {
	dir := t.TempDir()
	large := compiletest.Save(t, dir, "large.cl", "")
	if err := os.Truncate(large, mostSourceBytes+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		dir: "not a file", large: "larger than", compiletest.Save(t, dir, "k.txt", "x"): "does not tell its language",
		compiletest.Save(t, dir, "k.cl", "\x7fELF\x00"): "not text", compiletest.Save(t, dir, "k.spv", "text"): "not SPIR-V",
		compiletest.Save(t, dir, "cut.spv", "\x03\x02\x23\x07\x00"): "cut short",
	} {
		if _, err := ReadFile(path, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if s, err := ReadFile(compiletest.Save(t, dir, "wide.cl", "\xff\xfea\x00\r\x00\n\x00"), ""); err != nil || s.Text != "a\n" {
		t.Errorf("UTF-16 gives %+v, %v", s, err)
	}
}
