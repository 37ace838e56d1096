package compile

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile/compiletest"
	"tracedeck/capture/kernel/isa"
	"tracedeck/capture/trace"
	"tracedeck/internal/self"
)

func TestMain(m *testing.M) {
	self.Dispatch(Host)
	m.Run()
}

// machine is shared by the tests that use the toolkits as they are installed.
var machine Machine

func buildOn(t *testing.T, m *Machine, path string, l Language, target string, options ...string) *Build {
	t.Helper()
	c, err := chip.Find(target)
	if err != nil {
		t.Fatal(err)
	}
	s, err := ReadFile(path, l)
	if err == nil {
		err = s.AddOptions(append(options, "-I", "include"), compiletest.Sample(""))
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Compile(t.Context(), s, c, 0)
}

func build(t *testing.T, path string, l Language, target string, options ...string) *Build {
	t.Helper()
	compiletest.UseToolkits(t)
	return buildOn(t, &machine, path, l, target, options...)
}

func kernels(t *testing.T, b *Build, count int) []Kernel {
	t.Helper()
	if b.Err != nil || len(b.Kernels) != count {
		t.Fatalf("got %d kernels, want %d: %v\n%v", len(b.Kernels), count, b.Err, b.Messages)
	}
	return b.Kernels
}

// expectInstruction checks the class and the line of the first instruction that holds a text.
func expectInstruction(t *testing.T, k Kernel, text string, class isa.Class, line int) {
	t.Helper()
	at := slices.IndexFunc(k.Listing, func(l isa.Line) bool { return strings.Contains(l.Text, text) })
	if at < 0 {
		t.Errorf("%s has no %s in %v", k.Name, text, k.Listing)
	} else if got := k.Listing[at]; got.Class != class || got.Source != line {
		t.Errorf("got %+v, want class %d and line %d", got, class, line)
	}
}

const scaleBits = "0x449a5000" // 1234.5

func TestOpenCLForEachFamily(t *testing.T) {
	for _, want := range []struct {
		chip, load, store string
		wave              int64
	}{
		{"gfx803", "flat_load", "ds_write", 64}, {"gfx942", "global_load", "ds_write", 64},
		{"gfx1030", "global_load", "ds_write", 32}, {"gfx1201", "global_load", "ds_store", 32},
	} {
		b := build(t, compiletest.Sample("tile.cl"), "", want.chip, "-D", "TILE=2048")
		all := kernels(t, b, 2)
		stencil, histogram := all[0], all[1]
		if stencil.Name != "stencil" || stencil.LocalBytes != 8192 || stencil.WaveSize != want.wave || stencil.ScratchBytes != 0 || stencil.TakesLocalMemory || b.Messages != nil {
			t.Errorf("%s: %+v %v", want.chip, stencil, b.Messages)
		}
		if total := stencil.Listing.Mix().Total(); stencil.CodeBytes < 4*total || stencil.CodeBytes > 12*total {
			t.Errorf("%s: %d instructions take %d bytes", want.chip, total, stencil.CodeBytes)
		}
		if histogram.ScratchBytes < 1024 || !histogram.TakesLocalMemory {
			t.Errorf("%s: %+v", want.chip, histogram)
		}
		expectInstruction(t, stencil, want.load, isa.Memory, 11)
		expectInstruction(t, stencil, want.store, isa.Local, 11)
		expectInstruction(t, stencil, "s_barrier", isa.Wait, 12)
		expectInstruction(t, stencil, scaleBits, isa.Vector, 14) // inlined from the header
		expectInstruction(t, stencil, "s_endpgm", isa.Branch, 15)
	}
}

func TestTheOpenCLVersionIsAnOption(t *testing.T) {
	path := compiletest.Save(t, t.TempDir(), "generic.CL", "__attribute__((noinline)) void set(int *p) { *p = 1; }\n"+
		"kernel void k(global int *g, local int *l) { set(g); set(l); }\n")
	if b := build(t, path, "", "gfx906"); !errors.Is(b.Err, ErrRejected) {
		t.Errorf("OpenCL 1.2 has no generic pointers, but got %v", b.Err)
	}
	expectInstruction(t, kernels(t, build(t, path, "", "gfx906", "-cl-std=CL2.0"), 1)[0], "flat_store", isa.Memory, 1)
}

func TestHIP(t *testing.T) {
	b := build(t, compiletest.Sample("tile.cu"), HIP, "gfx942", "-DTILE=4096")
	all := kernels(t, b, 2)
	stencil, crowded := all[0], all[1]
	if stencil.Name != "void stencil<4096>(float const*, float*)" || stencil.LocalBytes != 16384 || stencil.MaxGroupSize != 128 || stencil.CompilerWaves != 2 || b.Messages != nil {
		t.Errorf("%+v %v", stencil, b.Messages)
	}
	expectInstruction(t, stencil, "s_barrier", isa.Wait, 11)
	expectInstruction(t, stencil, scaleBits, isa.Vector, 13)
	if crowded.Registers != 128 || crowded.Spills == 0 || crowded.ScratchBytes < 4*crowded.Spills || len(b.Notes) != 1 {
		t.Errorf("%+v", crowded)
	}
	expectInstruction(t, crowded, "s_setpc", isa.Branch, 17) // in the function that it calls
}

func TestHostCodeInHIPIsExplained(t *testing.T) {
	path := compiletest.Save(t, t.TempDir(), "whole.hip", "__global__ void k() {}\nint main() { void *p; hipMalloc(&p, 4); }\n")
	if b := build(t, path, "", "gfx1100"); b.Err == nil || !strings.Contains(fmt.Sprint(b.Notes), "__HIPCC_RTC__") {
		t.Errorf("got %v %v", b.Err, b.Notes)
	}
}

func TestCUDA(t *testing.T) {
	b := build(t, compiletest.Sample("tile.cu"), "", "sm_90", "-DTILE=4096")
	all := kernels(t, b, 2)
	slices.SortFunc(all, func(a, b Kernel) int { return strings.Compare(a.Name, b.Name) })
	crowded, stencil := all[0], all[1]
	if stencil.LocalBytes != 16384 || stencil.MaxGroupSize != 128 || stencil.TakesLocalMemory || stencil.Spills != trace.Null || b.Messages != nil {
		t.Errorf("%+v %v", stencil, b.Messages)
	}
	expectInstruction(t, stencil, "LDG", isa.Memory, 10)
	expectInstruction(t, stencil, "STS", isa.Local, 10)
	expectInstruction(t, stencil, "BAR.SYNC", isa.Wait, 11)
	expectInstruction(t, stencil, "1234.5", isa.Vector, 13)
	if last := stencil.Listing[len(stencil.Listing)-1]; last.Text != "EXIT" {
		t.Errorf("the listing ends in %q", last.Text)
	}
	if crowded.Registers > 64 || crowded.SpillStoreBytes < 4*96 || crowded.ScratchBytes < 4*96 || !crowded.TakesLocalMemory {
		t.Errorf("%+v", crowded)
	}
}

func TestGLSLAndItsSPIRV(t *testing.T) {
	source, binary := compiletest.Sample("tile.comp"), filepath.Join(t.TempDir(), "tile.bin")
	if out, err := exec.Command("glslangValidator", "-V", "-g", "-DTILE=4096", "-I"+compiletest.Sample("include"), "-o", binary, source).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, target := range []string{"polaris10", "gfx1030", "gfx1100"} {
		for _, path := range []string{source, binary} {
			b := build(t, path, "", target, "-DTILE=4096")
			k := kernels(t, b, 1)[0]
			if k.GroupSize != 256 || k.LocalBytes != 16384 || k.CompilerWaves != b.Chip.Fit(k.Needs).WavesPerSIMD || len(b.Notes) != 1 || b.Messages != nil {
				t.Errorf("%s on %s: %+v %v %v", path, target, k, b.Notes, b.Messages)
			}
			if !strings.Contains(b.Source.Text, "shared float tile") {
				t.Errorf("%s has the text %q", path, b.Source.Text)
			}
			expectInstruction(t, k, "image_sample", isa.Memory, 0)
			expectInstruction(t, k, "image_store", isa.Memory, 0)
			expectInstruction(t, k, "s_barrier", isa.Wait, 0)
		}
	}
}

// small is a kernel in each language, with the name VALUE on line 3.
var small = []struct{ name, chip, text string }{
	{"k.cl", "gfx1030", "#include \"h.inc\"\nkernel void k(global int *x) {\n *x = VALUE;\n}\n"},
	{"k.hip", "gfx1030", "#include \"h.inc\"\n__global__ void k(int *x) {\n *x = VALUE;\n}\n"},
	{"k.cu", "sm_86", "#include \"h.inc\"\n__global__ void k(int *x) {\n *x = VALUE;\n}\n"},
	{"k.comp", "gfx1030", "#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = VALUE; }\n"},
}

func TestErrorsHaveTheirLineInAFileFromWindows(t *testing.T) {
	for _, s := range small {
		dir := filepath.Join(t.TempDir(), "my lab")
		compiletest.Save(t, dir, "h.inc", "\ufeff// nothing\r\n")
		path := compiletest.Save(t, dir, s.name, "\ufeff"+strings.ReplaceAll(s.text, "\n", "\r\n"))
		b := build(t, path, "", s.chip)
		first := firstError(b.Messages)
		if !errors.Is(b.Err, ErrRejected) || first == nil || first.Line != 3 || !strings.Contains(b.Err.Error(), path) || !strings.Contains(first.Text, "VALUE") {
			t.Errorf("%s: %v %+v", s.name, b.Err, b.Messages)
		}
		if log := fmt.Sprint(b.Messages); strings.Contains(log, "tracedeck-") {
			t.Errorf("%s: the log names a temporary file: %s", s.name, log)
		}
	}
}

func TestAnErrorInAHeaderLeadsToItsInclude(t *testing.T) {
	dir := t.TempDir()
	compiletest.Save(t, dir, "h.inc", "\n\nnonsense;\n")
	b := build(t, compiletest.Save(t, dir, "k.cl", "\n"+small[0].text), "", "gfx906", "-DVALUE=1")
	if first := firstError(b.Messages); first == nil || first.Line != 2 || !strings.Contains(first.Text, "h.inc:3:") {
		t.Errorf("got %+v", b.Messages)
	}
}

func TestFoldersAndDefinesStayText(t *testing.T) {
	for _, s := range small {
		dir := filepath.Join(t.TempDir(), "a \"b\" $(false) `c` 'd', é")
		compiletest.Save(t, dir, "h.inc", "#define SECOND(a, b) b\n")
		value := `-DVALUE=SECOND("$(x) \" ,", 0x7abc)`
		if s.name == "k.comp" {
			value = "-DVALUE=(0x7abc + 0)"
		}
		k := kernels(t, build(t, compiletest.Save(t, dir, "-"+s.name, s.text), "", s.chip, value), 1)[0]
		if !strings.Contains(fmt.Sprint(k.Listing), "0x7abc") {
			t.Errorf("%s: %v", s.name, k.Listing)
		}
	}
}

func TestASourceWithoutAKernelSaysSo(t *testing.T) {
	for _, name := range []string{"empty.cl", "empty.hip", "empty.cu"} {
		target := "gfx906"
		if name == "empty.cu" {
			target = "sm_80"
		}
		if b := build(t, compiletest.Save(t, t.TempDir(), name, ""), "", target); b.Err == nil || !strings.Contains(b.Err.Error(), "no kernel") {
			t.Errorf("%s: %v", name, b.Err)
		}
	}
}
