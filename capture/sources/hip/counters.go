package hip

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

// remarkOnCounters names the counters that were asked for and say nothing, of which rocprofv3 gives no sign. Counted
// has a key for each counter with values, which is true if one of them is not zero.
func remarkOnCounters(w *trace.Writer, wanted []string, counted map[string]bool) {
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		_, has := counted[name]
		return has
	})
	if len(missing) > 0 {
		w.Notice(fmt.Sprintf(`rocprofv3 gave no values for %s. `+
			`It ignores a counter that the GPU lacks; "rocprofv3 --list-avail" lists them.`,
			strings.Join(missing, ", ")))
	}
	zero := slices.DeleteFunc(slices.Sorted(maps.Keys(counted)), func(name string) bool { return counted[name] })
	if len(zero) > 0 {
		w.Notice(fmt.Sprintf("Every value of %s is 0. On Radeon RX 7000 and 9000 (gfx11 and gfx12), counters work only "+
			"in a stable power state: record with --stable-clocks.", strings.Join(zero, ", ")))
	}
	if len(counted) > 0 {
		w.Notice("rocprofv3 runs dispatches one at a time while it reads counters, so none overlap and the run takes longer.")
	}
}
