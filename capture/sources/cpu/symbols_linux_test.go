package cpu_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/sources/cpu/cputest"
	"tracedeck/capture/trace/tracetest"
)

const (
	named   = `^_start;.*;main;(heavy|light);spin`
	unnamed = `^split\+0x[0-9a-f]+;.*;split\+0x[0-9a-f]+;split\+0x[0-9a-f]+$`
)

// strip moves a program's symbols into another file.
func strip(t *testing.T, program, debugFile string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(debugFile), 0o755))
	cputest.Run(t, "objcopy", "--only-keep-debug", program, debugFile)
	cputest.Run(t, "strip", program)
}

func TestStrippedCodeIsGroupedByFunction(t *testing.T) {
	program := cputest.Build(t, "split.c")
	heavy := strings.TrimLeft(strings.Fields(cputest.Run(t, "sh", "-c", `nm "$0" | grep ' heavy$'`, program))[0], "0")
	cputest.Run(t, "strip", program)
	capture := cputest.Record(t, program, "300")
	expectMost(t, capture, unnamed)
	expectShare(t, capture, `;split\+0x`+heavy+`(;|$)`, 0.55, 0.9)
}

func TestSeparateDebugFiles(t *testing.T) {
	record := func(t *testing.T, program, pattern string, folders ...string) {
		options := cputest.Options()
		options.SymbolFolders = folders
		expectMost(t, cputest.Launch(t, options, program, "100").Finish(), pattern)
	}
	t.Run("debug link", func(t *testing.T) {
		program := cputest.Build(t, "split.c", "-Wl,--build-id=none")
		debugFile := filepath.Join(filepath.Dir(program), ".debug", "other name")
		strip(t, program, debugFile)
		cputest.Run(t, "objcopy", "--add-gnu-debuglink="+debugFile, program)
		record(t, program, named)
	})
	t.Run("build id", func(t *testing.T) {
		program, folder := cputest.Build(t, "split.c", "-Wl,--build-id"), t.TempDir()
		file, err := elf.Open(program)
		check(t, err)
		id := symbols.BuildID(file)
		file.Close()
		strip(t, program, filepath.Join(folder, ".build-id", id[:2], id[2:]+".debug"))
		record(t, program, named, "/no/such/folder", folder)
	})
	t.Run("by name", func(t *testing.T) {
		program, folder := cputest.Build(t, "split.c", "-Wl,--build-id"), t.TempDir()
		strip(t, program, filepath.Join(folder, "split.debug"))
		record(t, program, named, folder)
	})
	t.Run("of another build", func(t *testing.T) {
		program := cputest.Build(t, "split.c", "-Wl,--build-id")
		cputest.Run(t, "strip", program)
		record(t, program, unnamed, filepath.Dir(cputest.Build(t, "split.c", "-O1", "-Wl,--build-id")))
	})
	t.Run("shared by dwz", func(t *testing.T) {
		program := cputest.Build(t, "split.c")
		cputest.Run(t, "dwz", "-m", filepath.Join(t.TempDir(), "common.debug"), program, cputest.Build(t, "split.c", "-O1"))
		record(t, program, named)
	})
}

func TestDeletedProgramKeepsItsSymbols(t *testing.T) {
	program := cputest.Build(t, "shapes.c")
	s := cputest.Start(t, program, "obey")
	s.Await()
	check(t, os.Remove(program))
	s.Open(cputest.Options(), false)
	s.Send("a")
	capture := s.Finish()
	expectMost(t, capture, `;obey;phase_a;`)
	tracetest.Expect(t, capture, "SELECT module FROM functions WHERE name = 'phase_a'", "shapes")
	if !strings.Contains(strings.Join(s.Steps, "\n"), "symbols of shapes") {
		t.Errorf("progress was %q", s.Steps)
	}
}
