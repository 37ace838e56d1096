package charts

import (
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"pgregory.net/rapid"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/uitest"
)

func TestBinsCountEveryMeasuredValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.OneOf(rapid.Int64Range(-5, 1<<50), rapid.Just(trace.Null))).Draw(t, "values")
		_, _, want := bounds(values)
		bins := Bin(values)
		for _, count := range bins.counts {
			want -= int(count)
		}
		if want != 0 || bins.counts != nil && len(bins.axis.ticks(8)) > 12 {
			t.Fatalf("%d values are missing; the ticks are %v", want, bins.axis.ticks(8))
		}
	})
}

func TestAnOutlierAmongAMillionCanBeClicked(t *testing.T) {
	values := slices.Repeat([]int64{1000}, 1_000_000)
	values[654_321] = 5_000_000
	u, plot, picked := uitest.New(t), NewPlot("Launches", "Launch", units.Duration), -1
	plot.Set(Thin(values))
	plot.OnPick = func(index int) { picked = index }
	u.Show(plot)
	u.WaitForText("logarithmic")
	plot.Tapped(&fyne.PointEvent{Position: plot.place(point{654_000, 4_900_000})})
	if picked != 654_321 || len(plot.points.kept) > 1000 {
		t.Errorf("picked %d among %d points", picked, len(plot.points.kept))
	}
}
