package buffers

import (
	"testing"

	"tracedeck/capture/kernel/kerneltest"
	"tracedeck/internal/testkit"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
)

func TestShowsWhatADispatchChangedAsValuesAndAsAnImage(t *testing.T) {
	capture := testkit.NewUser(t).Record("--save-buffers", "--", kerneltest.Program(t, "arguments"))
	u := uitest.New(t)
	content := viewer.New(u, capture, View)
	t.Cleanup(content.Closed)
	u.Show(content.Object)
	u.WaitForText("128 elements of float · 112 changed · 1 NaN · from 1,000 to 1,257")
	u.WaitForText("float · 0.5")
	u.Choose("All elements", "NaN")
	u.WaitFor("only the NaN", func() bool { return u.Shows("20\n1000\nNaN\nchanged, NaN") && !u.Shows("1035") })
	u.Choose("As declared", "uchar4")
	u.WaitForText("128 elements of uchar4 · 112 changed · from")
	u.Tap("room")
	u.WaitForText("room has no contents: it is local memory")
	u.Tap("mirror")
	u.Tap("Image")
	u.WaitForText("16 × 8 · black is 0, full is 255")
	u.Type("Width", "32")
	u.WaitForText("32 × 4")
}
