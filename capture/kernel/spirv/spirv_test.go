package spirv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"tracedeck/capture/kernel/compile/compiletest"
)

func compiled(t *testing.T, environment string) []byte {
	path := filepath.Join(t.TempDir(), "tile.spv")
	glslang := exec.Command("glslangValidator", "--target-env", environment, "-DTILE=64", "-Iinclude", "-o", path, "tile.comp")
	glslang.Dir = compiletest.Sample("")
	if out, err := glslang.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Versions of SPIR-V spell storage buffers and group sizes in different ways.
func TestReadsEveryVersionAlike(t *testing.T) {
	want := Module{Entries: []Entry{{"main", 256}}, Specialized: true, Bindings: []Binding{
		{0, 0, storageBuffer, 1}, {2, 1, combinedImageSampler, 2}, {2, 2, storageImage, 1}, {0, 3, uniformBuffer, 1},
	}}
	for _, environment := range []string{"vulkan1.0", "vulkan1.3"} {
		got, err := Read(compiled(t, environment))
		slices.SortFunc(got.Bindings, func(a, b Binding) int { return int(a.Number) - int(b.Number) })
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", environment, err, diff)
		}
	}
}

func TestDamageGivesAnErrorOrSaneValues(t *testing.T) {
	whole := compiled(t, "vulkan1.2")
	rapid.Check(t, func(t *rapid.T) {
		data := slices.Clone(whole[:len(whole)-4*rapid.IntRange(0, len(whole)/4-1).Draw(t, "cut")])
		for range 4 {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		module, _ := Read(data)
		if special, err := Specialize(data, "0=7 1=1"); err == nil && len(special) > len(data) {
			t.Fatalf("%d bytes became %d", len(data), len(special))
		}
		if slices.ContainsFunc(module.Entries, func(e Entry) bool { return e.GroupSize < 0 }) ||
			slices.ContainsFunc(module.Bindings, func(b Binding) bool { return b.Count == 0 }) {
			t.Fatalf("got %+v", module)
		}
	})
}
