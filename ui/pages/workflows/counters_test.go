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
	toggleFragments := func(chosenBefore, want string) {
		u.Tap("Choose…")
		u.WaitForText(chosenBefore)
		u.Type("Search names and meanings", "fragment_invocations runs of")
		uitest.All[*grid.Table](uitest.Roots(u.Window().Canvas())[0])[0].Choose(0)
		u.Tap("Add or remove")
		u.Tap("Use these")
		waitForStored(u, a, "Lab", func(w workflow) bool { return w.Options.Text(source.CountersOption) == want })
	}
	u.Type("Counters", "PIPELINE, SQ_WAVES input_vertices")
	toggleFragments("8 counters are chosen.",
		"compute_invocations input_vertices input_primitives vertex_invocations clipping_invocations clipping_primitives SQ_WAVES")
	toggleFragments("7 counters are chosen.", "pipeline SQ_WAVES")
}
