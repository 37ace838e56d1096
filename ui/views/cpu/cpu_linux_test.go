package cpu

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/sources/cpu/cputest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/ui/grid"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
)

// keeper is a host with a source-root setting.
type keeper struct {
	*uitest.UI
	root string
}

func (k *keeper) SourceRoot() string          { return k.root }
func (k *keeper) SetSourceRoot(folder string) { k.root = folder }

type fixture struct {
	*keeper
	capture *viewer.Capture
}

func show(t *testing.T, capture *trace.Trace) *fixture {
	f := &fixture{keeper: &keeper{UI: uitest.New(t)}}
	view := View
	view.Open = func(c *viewer.Capture) viewer.Pane { f.capture = c; return View.Open(c) }
	content := viewer.New(f.keeper, capture, view)
	t.Cleanup(content.Closed)
	f.Show(content.Object)
	f.WaitForText("samples of the software clock")
	return f
}

func (f *fixture) waitGone(text string) {
	f.WaitFor(text+" to go", func() bool { return !f.Shows(text) && !f.Shows("Summing") })
}

func onShow[T fyne.CanvasObject](f *fixture) (found []T) {
	for _, object := range test.LaidOutObjects(f.Window().Content()) {
		if match, ok := object.(T); ok {
			found = append(found, match)
		}
	}
	return found
}

func TestFromFunctionsToSource(t *testing.T) {
	// The source is said to have been elsewhere, as in a capture from another machine.
	sources := filepath.Dir(cputest.Source("split.c"))
	f := show(t, cputest.Record(t, cputest.Build(t, "split.c", "-fdebug-prefix-map="+sources+"=/build/machine"), "400"))
	f.WaitForText("spin")
	f.WaitFor("the callers of spin", func() bool { return onShow[*grid.Table](f)[1].Len() == 2 })

	f.Tap("Fold inlined")
	f.waitGone("spin")
	f.Tap("Hide system libraries")
	f.waitGone("libc.so")
	f.Tap("Top down")
	f.WaitForText("heavy")
	tree := onShow[*grid.Table](f)[0]
	tree.OnToggle(0)
	if f.Shows("heavy") {
		t.Error("a folded tree shows a callee")
	}
	tree.OnToggle(0)
	tree.Choose(2)

	f.Tap("Source")
	f.WaitForText("/build/machine/split.c is not on this machine")
	f.WaitForText("imul")
	f.root = sources
	f.Tap("Bottom up")
	f.WaitForText("_start")
	f.Tap("Source")
	f.WaitForText("spin(3 * steps);")
}

func TestFlameGraphZoomsAndSearches(t *testing.T) {
	f := show(t, cputest.Record(t, cputest.Build(t, "split.c"), "400"))
	f.Tap("Flame graph")
	f.WaitForText("light")
	graph := onShow[*flame](f)[0]
	light := graph.bars[slices.IndexFunc(graph.bars, func(b bar) bool {
		return graph.tree.Functions[graph.tree.Nodes[b.node].Function].Name == "light"
	})]
	if share := light.W / graph.bars[0].W; share < 0.15 || share > 0.35 {
		t.Errorf("light has %v of the width", share)
	}
	graph.Tapped(&fyne.PointEvent{Position: fyne.NewPos(light.X+1, light.Y+1)})
	f.waitGone("heavy")
	f.Tap("Fold inlined")
	f.waitGone("spin")
	if f.Shows("heavy") || !f.Shows("light") {
		t.Errorf("the zoom did not survive a filter:\n%s", f.Text())
	}
	f.Tap("Show the whole graph (Escape)")
	f.WaitForText("heavy")
	f.Type("Find functions", "no such function")
	f.WaitForText("The search finds 0")
}

func TestRangeAndThreadFilter(t *testing.T) {
	s := cputest.Launch(t, cputest.Options(), cputest.Build(t, "shapes.c"), "obey")
	s.Send("abt")
	capture := s.Finish()
	index, err := lanes.Build(t.Context(), capture)
	if err != nil {
		t.Fatal(err)
	}
	var titles []string
	var phaseA viewer.Range
	for _, lane := range index.Lanes {
		titles = append(titles, lane.Title)
		for i := 0; lane.Title == "CPU samples" && i < lane.Rows[0].Len(); i++ {
			if e := lane.Rows[0].At(i); index.Text(e.Label) == "phase_a" {
				phaseA = viewer.Range{StartNS: e.StartNS, EndNS: e.EndNS + 1}
			}
		}
	}
	if !slices.Contains(titles, "Threads running") || !slices.Contains(titles, "Scheduling") || phaseA.Empty() {
		t.Fatalf("the lanes are %q, with phase_a at %v", titles, phaseA)
	}
	worker := tracetest.Query(t, capture, "SELECT tid FROM threads WHERE name = 'worker'")

	f := show(t, capture)
	f.Type("Find functions", "shapes")
	f.WaitForText("phase_b")
	f.capture.Select(func(s *viewer.Selection) { s.Range = phaseA })
	f.waitGone("phase_b")
	f.WaitForText("phase_a")
	f.capture.Select(func(s *viewer.Selection) { s.Range = viewer.Range{} })
	f.WaitForText("phase_b")

	f.Tap("Threads")
	f.WaitForText(worker)
	threads := onShow[*grid.Table](f)[0]
	threads.SortBy(0)
	threads.OnActivate(threads.Len() - 1)
	f.waitGone("phase_a")
	if text := f.Text(); !strings.Contains(text, "worker (thread "+worker+")") || !strings.Contains(text, "leaf") {
		t.Errorf("the worker is not what is shown:\n%s", text)
	}
}
