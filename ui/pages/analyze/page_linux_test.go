package analyze

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/app/apptest"
	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/kernel/compile/compiletest"
	"tracedeck/ui/codeview"
	"tracedeck/ui/uitest"
)

func open(t *testing.T) (*uitest.UI, *Page) {
	u := uitest.New(t)
	content := New(u, apptest.New(t))
	t.Cleanup(content.Closed)
	u.Show(content.Object)
	return u, content.Object.(*Page)
}

// clickLine clicks the line on show that holds a text.
func clickLine(t *testing.T, v *codeview.View, text string) {
	t.Helper()
	for i, line := range v.Texts() {
		if strings.Contains(line, text) {
			v.MouseDown(&desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: fyne.NewPos(100, float32(i)*19+10)}})
			return
		}
	}
	t.Fatalf("no line has %q in %q", text, v.Texts())
}

func TestFromAFileToItsInstructionsAnErrorAndAComparison(t *testing.T) {
	u, p := open(t)
	dir, text := t.TempDir(), compiletest.Read(t, "tile.cl")
	u.Type("gfx1030, or sm_86 for CUDA", "gfx906")
	u.Type("-DTILE=16 -I include -cl-std=CL2.0", "-I '"+compiletest.Sample("include")+"'")
	u.Type("A kernel's file, or a capture", compiletest.Save(t, dir, "tile.cl", text))
	u.Tap("Analyze again")
	u.WaitForText("Click a line")
	code := p.results.code
	clickLine(t, code.source, "barrier(")
	if at := code.own.view.Selected(); at < 0 || code.own.lines[at].Source != 12 || !u.Shows("Line 12 has") {
		t.Errorf("the barrier's line leads to %d:\n%s", at, u.Text())
	}
	if clickLine(t, code.own.view, "ds_read"); code.source.Selected() != 12 {
		t.Errorf("the read leads to the index %d", code.source.Selected())
	}

	if clickLine(t, code.source, "uint counts"); p.results.selected.Kernel.Name != "histogram" {
		t.Error("a line of the other kernel does not select it")
	}
	clickLine(t, code.source, "barrier(")

	u.Tap("Occupancy")
	u.WaitForText("now 16,384, the limit")
	u.Type("auto", "512")
	u.WaitForText("Occupancy is 80.0%")
	u.Type("auto", "5000")
	u.WaitForText("1 to 1024")
	u.Type("auto", "")

	u.Tap(keepLabel)
	compiletest.Save(t, dir, "tile.cl", strings.Replace(text, "in[1]", "oops", 1))
	u.WaitForText("undeclared identifier 'oops'")
	if code.source.Selected() != 20 || !strings.Contains(strings.Join(code.source.Texts(), ""), "oops") {
		t.Errorf("the error leads to the index %d", code.source.Selected())
	}
	compiletest.Save(t, dir, "tile.cl", strings.Replace(text, "4096", "1024", 1))
	u.WaitFor("the mended source", func() bool { return len(p.results.rows) == 4 })
	u.Choose(nothingBeside, "Beside baseline tile.cl gfx906")
	if len(code.other.lines) == 0 {
		t.Error("the baseline's instructions are not shown")
	}
	u.Tap("Side by side")
	u.WaitForText("4,096\n-12,288")
}

func TestAFailedBuildDoesNotPassItsSourceOffAsTheSelectedKernels(t *testing.T) {
	u, p := open(t)
	dir := t.TempDir()
	u.Type("gfx1030, or sm_86 for CUDA", "gfx906,gfx1200") // Debian's device libraries lack the second
	u.Type("Another version", compiletest.Save(t, dir, "old.cl", "kernel void k(global int *v) { *v = 1; }"))
	u.Type("A kernel's file, or a capture", compiletest.Save(t, dir, "new.cl", "kernel void k(global int *v) { *v = 2; }"))
	u.Tap("Analyze again")
	u.WaitFor("both versions", func() bool { return len(p.results.rows) >= 2 })
	if code := p.results.code; code.shown != code.row.Build.Source {
		t.Errorf("%s is shown beside the instructions of %s", code.shown.Name, code.row.Build.Source.Name)
	}
	compiletest.Save(t, dir, "old.cl", "kernel void k(global int *v) { *v = oops; }")
	u.WaitForText("undeclared identifier 'oops'")
	u.WaitForText("These are the instructions of new.cl")
}

func TestACapturesKernelOnChosenChips(t *testing.T) {
	u, p := open(t)
	capture := analysistest.Build(t, func(p *analysistest.Program) {
		p.Code("aa", "", "kernel void other() {}")
		p.Code("bb", "-DSECOND=second", "kernel void first() {}\nkernel void SECOND() {}")
	})
	p.Open(capture.Path(), "bb", "second")
	if u.WaitForText("only if you trust its author"); p.builds != nil {
		t.Error("a capture from elsewhere was compiled unasked")
	}
	u.Tap("Trust it and compile")
	u.WaitForText("Analyzed at")
	u.Tap("Choose chips")
	u.Tap("gfx900")
	u.Tap("gfx90a")
	u.Tap("Analyze")
	u.WaitFor("both chips", func() bool { return len(p.results.rows) == 4 })
	if row := p.results.selected; row.Kernel.Name != "second" || row.Build.Chip.Name != "gfx900" {
		t.Errorf("%s on %s is selected", row.Kernel.Name, row.Build.Chip.Name)
	}
}
