package hip

import (
	"tracedeck/capture/sources/internal/cudastyle"
	"tracedeck/capture/trace/api"
)

// Calls says what HIP's calls mean. It gives no lanes: AMD's devices run 32 or 64 work-items in step, so only the
// device can say.
var Calls = api.Calls{API: "hip", Errors: cudastyle.Errors, Group: "block", Describe: describeCall}

func describeCall(name string) api.Function { return api.Function{Role: cudastyle.Role(name)} }
