package tables

import (
	"regexp"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"tracedeck/capture/trace"
	"tracedeck/ui/charts"
	"tracedeck/ui/grid"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
	"tracedeck/ui/viewer/viewertest"
	"tracedeck/ui/views/code"
	"tracedeck/ui/views/timeline"
)

func tablesOf(u *uitest.UI) (groups, events *grid.Table) {
	both := uitest.All[*grid.Table](u.Window().Content())
	return both[0], both[1]
}

// waitForSizes waits until the launches on show, known by their global sizes, are the given ones in their order.
func waitForSizes(u *uitest.UI, want string) {
	u.WaitFor("launches "+want, func() bool {
		sizes := regexp.MustCompile(`\d+00x1x1`).FindAllString(u.Text(), -1)
		return strings.ReplaceAll(strings.Join(sizes, " "), "00x1x1", "") == want
	})
}

func TestKernelsFilterAndSort(t *testing.T) {
	u, c := viewertest.Open(t, viewertest.Sample, Kernels)
	waitForSizes(u, "1 2 3 4 5 6 7 8 9 10")
	u.WaitForText("reduce<…>(…)")
	groups, events := tablesOf(u)
	events.SortBy(5) // as text, 900 would come before 1000
	waitForSizes(u, "10 9 8 7 6 5 4 3 2 1")
	groups.Choose(2)
	waitForSizes(u, "8 6 4 2")
	if u.WaitForText("Durations of saxpy"); c.Selection().Kernel != "saxpy" {
		t.Errorf("the selection is %+v", c.Selection())
	}
	c.Select(func(s *viewer.Selection) { s.Range = viewer.Range{StartNS: 4_010_000, EndNS: 7_500_000} })
	waitForSizes(u, "6 4")
	u.WaitForText("saxpy\n2\n100 µs")
	u.Tap("Clear the selected kernel")
	u.Type("Filter launches", "FIL")
	waitForSizes(u, "7 5")
	u.WaitForText("2 of 10 launches")
}

func TestSelectionFollowsBetweenViews(t *testing.T) {
	u, c := viewertest.Open(t, viewertest.Sample, Kernels, timeline.View, code.View)
	u.WaitForText("10 launches")
	_, events := tablesOf(u)
	events.Choose(5)
	u.WaitForText("Durations of saxpy")
	u.Tap("Show on timeline")
	u.WaitForText("Global size\n600x1x1")
	u.Tap("Source")
	u.WaitForText("-DN=4")

	c.Select(func(s *viewer.Selection) { s.Kernel = "fill" })
	c.ShowInTable(viewer.Event{Table: "dispatches", ID: 8})
	u.WaitFor("the row, despite the filter", func() bool { return events.Len() == 10 && events.Selected() == 7 })
	c.Select(func(s *viewer.Selection) {
		s.Set = &viewer.Set{Title: "Tiny", Table: "dispatches", IDs: []trace.ID{3, 1}}
	})
	waitForSizes(u, "1 3")
}

func TestCallsNameErrorsAndTransfersGiveBandwidth(t *testing.T) {
	u, _ := viewertest.Open(t, viewertest.Sample, Calls, Transfers)
	u.WaitForText("12 calls")
	u.Type("Filter calls", "invalid")
	u.WaitForText("1 of 12 calls")
	u.Tap("Copy the listed calls")
	u.WaitFor("the copy", func() bool {
		return fyne.CurrentApp().Clipboard().Content() == "12\tclSetKernelArg\t14.000 000 ms\t20.0 µs\t42\tCL_INVALID_ARG_INDEX (-49)\tqueue=0xbeef\n"
	})
	u.Type("Filter calls", "")
	u.WaitForText("\n12 calls")
	u.Tap("Only failed or unfinished")
	u.WaitForText("1 of 12 calls")
	u.Tap("Transfers")
	u.WaitForText("12.000 000 ms\n1.00 ms\n3.81 MiB\n4.00 GB/s")
}

func TestEveryColumnSortsEventsWithoutValues(t *testing.T) {
	u, _ := viewertest.Open(t, func(w *trace.Writer) {
		d, x, c := trace.Dispatches.Blank(), trace.Transfers.Blank(), trace.Calls.Blank()
		viewertest.Sample(w)
		trace.Dispatches.Add(w, &d)
		trace.Transfers.Add(w, &x)
		w.AddCall(&c)
	}, Kernels, Transfers, Calls)
	for title, status := range map[string]string{"Kernels": "11 launches", "Transfers": "2 transfers", "Calls": "13 calls"} {
		u.Tap(title)
		u.WaitForText(status)
		groups, events := tablesOf(u)
		for column := range 7 {
			groups.SortBy(column)
			events.SortBy(column)
			u.WaitForText(status)
		}
	}
}

func TestADispatchHasOneNumber(t *testing.T) {
	u, _ := viewertest.Open(t, viewertest.Sample, Kernels, timeline.View)
	u.Type("Filter launches", "600x")
	u.WaitForText("\n6\nsaxpy\n")
	groups, events := tablesOf(u)
	groups.Choose(0)
	events.Choose(0)
	u.WaitForText("Durations of saxpy")
	if got := uitest.All[*charts.Plot](u.Window().Content())[0].Number(2); got != 6 {
		t.Errorf("the plot gives the third saxpy the number %d", got)
	}
	u.Tap("Show on timeline")
	u.WaitForText("Id\n6\n")
}
