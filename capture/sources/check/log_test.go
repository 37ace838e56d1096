package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func race(kernel string, writer, written, read int) string {
	return fmt.Sprintf("\nRead-write data race at local memory address 0x10\n\tKernel: %s\n\t\n"+
		"\tFirst entity:  Global(0,0,0) Local(0,0,0) Group(0,0,0)\n\t  %%1 = load i32\n\tAt line %d (column 2) of input.cl:\n\t  Kernel: x\n\t\n"+
		"\tSecond entity: Global(%d,0,0) Local(1,0,0) Group(0,0,0)\n\t  store i32 1\n\tAt line %d (column 3) of input.cl:\n\t  y\n\t\n", kernel, read, writer, written)
}

func single(heading, kernel, where string) string {
	return fmt.Sprintf("\n%s\n\tKernel: %s\n\tEntity: Global(5,1,0) Local(1,0,0) Group(0,0,0)\n\t  %%1 = load i32\n\t%s\n\t\n", heading, kernel, where)
}

func TestFindingsDoNotDependOnTheOrderOrNumberOfReports(t *testing.T) {
	reports := []string{
		race("a", 10, 4, 7), race("a", 2, 4, 7), race("a", 3, 9, 12), race("a", 3, 7, 9), race("a", 3, 20, 21), race("b", 3, 4, 7),
		single("Uninitialized value written to global memory address 0x1", "a", "At line 30 (column 1) of input.cl:"),
		single("Index (9) exceeds static array size (8)", "c", "At line 2 (column 1) of ./parts.h:"),
		single("Invalid write to read-only buffer", "d", "Debugging information not available."),
		single("OCLGRIND FATAL ERROR (./src/core/WorkItem.cpp:1)\nUnsupported instruction: freeze", "e", "At line 40 (column 1) of input.cl:"),
	}
	want := []string{
		"a has a data race on local memory at line 20 and line 21.",
		"a has a data race on local memory at line 4 and line 7.",
		"b has a data race on local memory at line 4 and line 7.",
		"c indexes an array out of bounds at line 2 of ./parts.h.",
		"d makes an invalid access at an unknown line.",
		"e could not be simulated past line 40, so it was checked only in part.",
	}
	rapid.Check(t, func(t *rapid.T) {
		log := rapid.Permutation(slices.Concat(reports, rapid.SliceOf(rapid.SampledFrom(reports)).Draw(t, "repeats"))).Draw(t, "order")
		all := faults{}
		if err := readLog(strings.NewReader(strings.Join(log, "")), func(r *report) { all.add(r, 1, "") }); err != nil {
			t.Fatal(err)
		}
		var messages []string
		for _, f := range all.distinct() {
			finding := f.finding("")
			const example = "work-item (2,0,0) writes at line 4 what work-item (0,0,0) reads at line 7"
			messages = append(messages, finding.Message)
			if finding.Message == want[1] &&
				(!strings.Contains(finding.Evidence, example) || !strings.Contains(finding.Evidence, "also shows at line 9 and line 12")) {
				t.Error(finding.Evidence)
			}
		}
		slices.Sort(messages)
		if !slices.Equal(messages, want) {
			t.Errorf("got %q", messages)
		}
	})
}

func TestALogCutAnywhereStillReads(t *testing.T) {
	log := race("a", 1, 2, 3) + single("Invalid read of size 4 at global memory address 0x0", "a", "At line 9 (column 1) of input.cl:")
	for cut := range len(log) {
		all := faults{}
		if err := readLog(strings.NewReader(log[:cut]), func(r *report) { all.add(r, 1, "") }); err != nil {
			t.Fatal(err)
		}
		for _, f := range all.distinct() {
			if f.finding("one line").Message == "" {
				t.Errorf("cut at %d: no message", cut)
			}
		}
	}
}

func TestCountsReadInAnyLocale(t *testing.T) {
	for _, separator := range []string{"", ",", ".", "\u202f"} {
		list := strings.ReplaceAll("launch 7 3 0 k\nInstructions executed for kernel 'k':\n  2_000 - load global (8_000 bytes)\n"+
			"  9_000 - store private (9 bytes)\n  1_000 - add\n 5 - call _Z7vstore4Dv4_fmPU3AS3f()\n\n", "_0", separator+"0")
		want := counts{instructions: 3005, globalLoads: 2000, globalBytes: 8000, localStores: 5}
		if got := readLaunches(list); len(got) != 1 || got[0].launchKey != (launchKey{7, 3, "k"}) || *got[0].counts != want {
			t.Errorf("with %q: %+v", separator, got)
		}
	}
}
