package workflows

import (
	"testing"

	"tracedeck/capture/sources/source"
	"tracedeck/ui/grid"
	"tracedeck/ui/uitest"
)

func TestThePickerAddsAndRemovesCounters(t *testing.T) {
	u, a, _ := open(t)
	createLab(u, "Duplicate")
	u.Type("Counters", "BOUND, SQ_WAVES bytes_read")
	u.Tap("Choose…")
	u.WaitForText("5 counters are chosen.")
	for _, search := range []string{"fragment", "bytes_read read from"} {
		u.Type("Search names and meanings", search)
		uitest.All[*grid.Table](uitest.Roots(u.Window().Canvas())[0])[0].Choose(0)
		u.Tap("Add or remove")
	}
	u.Tap("Use these")
	waitForStored(u, a, "Lab", func(w workflow) bool {
		return w.Options.Text(source.CountersOption) == "bound SQ_WAVES fragment_invocations"
	})
}
