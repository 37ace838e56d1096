// Package clock says how far this machine's time of day can be trusted. A capture stores that, so that merging it
// with another machine's can state an uncertainty.
package clock

import (
	"crypto/sha256"
	"fmt"
	"strconv"

	"tracedeck/capture/trace"
)

// Meta returns the entries of the meta table for a capture that starts now, at originNS on the monotonic clock of
// the boot that bootID names.
func Meta(bootID string, originNS int64) map[string]string {
	meta := map[string]string{}
	if bootID != "" {
		meta[trace.MetaClockID] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(bootID)))
		meta[trace.MetaClockOriginNS] = strconv.FormatInt(originNS, 10)
	}
	if errorNS, driftPPB, kept := discipline(); kept {
		meta[trace.MetaClockErrorNS] = strconv.FormatInt(errorNS, 10)
		meta[trace.MetaClockDriftPPB] = strconv.FormatInt(driftPPB, 10)
	}
	return meta
}
