package compile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile/compiletest"
)

// needy returns kernels with random needs. An empty statement that claims a register makes a kernel need all below it.
func needy(count int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for i := range count {
		size := 32 * (1 + random.IntN(32))
		registers := 4 + random.IntN(min(252, 32768/size-4))
		fmt.Fprintf(&text, `kernel __attribute__((reqd_work_group_size(%d, 1, 1))) void k%d(global int *x) {
			local volatile char tile[%d];
			__asm__ volatile("" ::: "v%d", "s%d");
			tile[*x] = 1;
		}
`, size, i, 512*(1+random.IntN(1<<random.IntN(8))), registers-1, 10+random.IntN(90))
	}
	return text.String()
}

func TestOccupancyAgreesWithClangOnEveryChip(t *testing.T) {
	const count = 40
	path := compiletest.Save(t, t.TempDir(), "needy.cl", needy(count))
	limits := map[string]bool{}
	check := func(target string, options ...string) {
		b := build(t, path, "", target, options...)
		for _, k := range kernels(t, b, count) {
			fit := b.Chip.Fit(k.Needs)
			limits[fit.LimitedBy] = true
			if fit.WavesPerSIMD != k.CompilerWaves {
				t.Errorf("%s %v: %+v gives %+v, and %s says %d", target, options, k.Needs, fit, b.Tool.Title(), k.CompilerWaves)
			}
		}
	}
	for _, c := range chip.All {
		if c.Vendor == chip.AMD {
			check(c.Name)
		}
	}
	check("gfx1100", "-mwavefrontsize64")
	check("gfx1030", "-mcumode")
	if len(limits) < 5 {
		t.Errorf("the kernels meet only these limits: %v", limits)
	}
}

func TestOccupancyAgreesWithRADVOnRegisters(t *testing.T) {
	var loads, stores strings.Builder
	for i := range 120 {
		fmt.Fprintf(&loads, "float v%d = x[i];\n", i)
		fmt.Fprintf(&stores, "x[i] = v%d;\n", i)
	}
	path := compiletest.Save(t, t.TempDir(), "needy.comp", `#version 450
		layout(local_size_x = 256) in;
		layout(binding = 0) volatile buffer B { float x[]; };
		void main() { uint i = gl_LocalInvocationIndex;`+loads.String()+stores.String()+"}")
	compiletest.UseToolkits(t)
	radv := machine.Tool(t.Context(), toolRADV)
	if len(radv.Chips) < 10 {
		t.Fatalf("%+v", radv)
	}
	for _, c := range radv.Chips {
		k := kernels(t, build(t, path, "", c.Name), 1)[0]
		if fit := c.Fit(k.Needs); fit.LimitedBy != chip.Registers || fit.WavesPerSIMD != k.CompilerWaves {
			t.Errorf("%s: %+v gives %+v, and RADV says %d", c.Name, k.Needs, fit, k.CompilerWaves)
		}
	}
}
