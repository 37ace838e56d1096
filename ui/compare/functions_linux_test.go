package compare

import (
	"testing"

	"tracedeck/capture/sources/cpu/cputest"
)

func TestFunctionsOfCapturesWithoutKernels(t *testing.T) {
	split := cputest.Build(t, "split.c")
	u := open(t, cputest.Record(t, split, "100").Path(), cputest.Record(t, split, "500").Path())
	for _, text := range []string{"heavy", "× slower"} {
		u.WaitForText(text)
	}
	if u.Shows("Source: ") {
		t.Errorf("there is a table of kernels:\n%s", u.Text())
	}
}
