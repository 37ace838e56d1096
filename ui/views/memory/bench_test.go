package memory

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
)

const spanNS = 100e9

// BenchmarkMoment measures what another moment costs in a capture of a million allocations, against one of ten thousand.
func BenchmarkMoment(b *testing.B) {
	for name, longestNS := range map[string]func(count int64) int64{
		"a quarter live": func(int64) int64 { return spanNS / 2 },
		"500 live":       func(count int64) int64 { return 1000 * spanNS / count },
	} {
		u := uitest.New(b)
		var views [2]fyne.CanvasObject
		for i, count := range []int64{10_000, 1_000_000} {
			content := viewer.New(u, tracetest.Build(b, allocations(count, longestNS(count))), View)
			b.Cleanup(content.Closed)
			views[i] = content.Object
		}
		for _, pane := range []string{resourcesTitle, "Treemap"} {
			// The two take turns, and the best round of each counts, so that a busy machine favours neither.
			best, random := [2]time.Duration{time.Hour, time.Hour}, rand.New(rand.NewPCG(2, 2))
			for round := range 20 {
				u.Show(views[round%2])
				u.Tap(pane)
				best[round%2] = min(best[round%2], wander(u, random))
			}
			fmt.Printf("another moment in %s, %s: %v for 1,000,000, %v for 10,000: %.2f×\n",
				pane, name, best[1], best[0], float64(best[1])/float64(best[0]))
		}
	}
}

func allocations(count, longestNS int64) func(*trace.Writer) {
	return func(w *trace.Writer) {
		random, row := rand.New(rand.NewPCG(1, 1)), trace.Allocations.Blank()
		row.Kind, row.State = w.Str("buffer"), trace.StateFreed
		for i := range count {
			row.Heap, row.Bytes = w.Str(fmt.Sprint("heap ", random.IntN(3))), 1+random.Int64N(1<<random.IntN(24))
			row.CreatedNS = i * (spanNS / count)
			row.FreedNS = row.CreatedNS + 1 + random.Int64N(longestNS)
			trace.Allocations.Add(w, &row)
		}
	}
}

// wander returns the mean time from a drag to a random moment until the chart and the pane have been drawn.
func wander(u *uitest.UI, random *rand.Rand) time.Duration {
	const moments = 20
	ch, sheets := first[*chart](u), uitest.All[interface{ Texts() []string }](u.Window().Content())
	began := time.Now()
	for range moments {
		ch.Dragged(&fyne.DragEvent{PointEvent: fyne.PointEvent{Position: fyne.NewPos(ch.xOf(spanNS/10+random.Int64N(spanNS*9/10)), 60)}})
		for _, sheet := range sheets {
			sheet.Texts()
		}
	}
	return time.Since(began) / moments
}
