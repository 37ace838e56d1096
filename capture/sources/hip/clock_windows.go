package hip

import "tracedeck/capture/engine/spool"

// Now reads the host's clock. There is no rocprofv3 here to have another.
func Now() int64 { return spool.Now() }
