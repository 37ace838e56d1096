package tables

import (
	"cmp"
	"testing"

	"pgregory.net/rapid"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
	"tracedeck/ui/viewer/viewertest"
)

func TestKernelsHaveCounterColumns(t *testing.T) {
	u, c := viewertest.Open(t, analysistest.Counted(1), Kernels)
	u.WaitForText("600,000,000") // the mean
	u.WaitForText("900,000,000")
	events := uitest.All[*grid.Table](u.Window().Content())[1]
	events.SortBy(len(kernels.columns))
	u.WaitFor("the launch that reads most to lead", func() bool { events.Choose(0); return c.Selection().Event.ID == 2 })
	c.Select(func(s *viewer.Selection) { s.Range = viewer.Range{StartNS: 0, EndNS: 1_500_000} })
	u.WaitFor("the mean of the range", func() bool { return !u.Shows("600,000,000") && u.Shows("300,000,000") })
}

func TestOrderedKeepsOrderAndValue(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		a, b := rapid.Float64().Draw(r, "a"), rapid.Float64().Draw(r, "b")
		if cmp.Compare(ordered(a), ordered(b)) != cmp.Compare(a, b) || spellOrdered(ordered(a)) != units.Quantity(a, "") {
			r.Fatalf("%v and %v become %v and %v", a, b, ordered(a), ordered(b))
		}
	})
}
