// Package cudastyle describes the calls of APIs that share CUDA's names and error numbers, as HIP does.
package cudastyle

import (
	"strings"

	"tracedeck/capture/trace/api"
)

const notReady = 600

// Errors are all results but success and "not ready".
var Errors = api.Errors{Positive: true, Except: []int64{notReady}}

// actions is searched in order for the start of what follows the prefix of a function's name.
var actions = []struct {
	start string
	role  api.Role
}{
	{"LaunchHostFunc", api.NeedsWait},
	{"Launch", api.Submits | api.Launches},
	{"ExtLaunch", api.Submits | api.Launches},
	{"ModuleLaunch", api.Submits | api.Launches},
	{"ExtModuleLaunch", api.Submits | api.Launches},
	{"GraphLaunch", api.Submits | api.Launches},
	{"Memcpy", api.Submits | api.NeedsWait},
	{"Memset", api.Submits},
	{"DeviceSynchronize", api.Waits},
	{"CtxSynchronize", api.Waits},
	{"StreamSynchronize", api.Waits},
	{"EventSynchronize", api.Waits},
	{"ThreadSynchronize", api.Waits},
	{"EventElapsedTime", api.NeedsWait},
	{"MallocManaged", api.SharesMemory},
	{"MemAllocManaged", api.SharesMemory},
	{"HostGetDevicePointer", api.SharesMemory},
	{"MemHostGetDevicePointer", api.SharesMemory},
}

// Role says what a function does. It takes any of the prefixes, since other tools file one API's calls under the other.
func Role(function string) api.Role {
	for _, prefix := range []string{"cuda", "cu", "hip"} {
		for _, action := range actions {
			if strings.HasPrefix(function, prefix+action.start) {
				return action.role
			}
		}
	}
	return 0
}
