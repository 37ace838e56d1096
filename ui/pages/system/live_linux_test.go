package system

import (
	"testing"

	"tracedeck/app/apptest"
	"tracedeck/capture/sources/sensors/sensorstest"
	"tracedeck/ui/uitest"
)

func TestSensorsAreLiveOnlyWhileOnShow(t *testing.T) {
	m := sensorstest.New(t)
	m.Install()
	u, l := uitest.New(t), newLive(apptest.New(t))
	t.Cleanup(l.halt)
	u.Show(l.object)
	l.start(l.object)
	u.WaitForText("250 W\npower")
	if u.Shows("throttled") {
		t.Errorf("nothing is throttled:\n%s", u.Text())
	}
	m.Set("nvml/reasons", "32")
	m.Set("nvml/power", "unknown")
	u.WaitForText("yes\nthrottled by heat")
	u.WaitForText("–\npower")
	l.object.Hide()
	u.WaitFor("sampling to stop", func() bool { return l.stop == nil })
}
