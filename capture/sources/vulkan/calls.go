package vulkan

import (
	"strings"

	"tracedeck/capture/trace/api"
)

const (
	formatNotSupported = -11
	outOfPoolMemory    = -1000069000
	outOfDate          = -1000001004
)

// Calls says what Vulkan's calls mean.
var Calls = api.Calls{
	API: "vulkan",
	// By these a program learns that a window was resized or a pool is full.
	Errors: api.Errors{Except: []int64{outOfDate, outOfPoolMemory}},
	Causes: errorCauses,
	Group:  "workgroup",
	Functions: map[string]api.Function{
		"vkQueueWaitIdle":       {Role: api.Waits},
		"vkDeviceWaitIdle":      {Role: api.Waits},
		"vkWaitForFences":       {Role: api.Waits},
		"vkGetQueryPoolResults": {Role: api.NeedsWait},
		"vkQueuePresentKHR":     {Role: api.NeedsWait},
		"vkBeginCommandBuffer":  {Role: api.NeedsWait},
		"vkAllocateMemory":      {References: 1, Object: memoryObject, Args: api.Args{Handle: "returned", Bytes: "size"}},
		"vkFreeMemory":          {References: -1, Object: memoryObject, Args: api.Args{Handle: "memory"}},
	},
	Describe: describeCall,
}

var memoryObject = api.Object{One: "memory allocation", Many: "memory allocations", Release: "vkFreeMemory", Memory: true}

// objectKinds is by what follows vkCreate and vkDestroy. The parameter is the one of vkDestroy that names the object.
var objectKinds = map[string]struct{ noun, parameter string }{
	"Buffer":       {"buffer", "buffer"},
	"Image":        {"image", "image"},
	"ImageView":    {"image view", "imageView"},
	"Fence":        {"fence", "fence"},
	"Semaphore":    {"semaphore", "semaphore"},
	"CommandPool":  {"command pool", "commandPool"},
	"Framebuffer":  {"framebuffer", "framebuffer"},
	"ShaderModule": {"shader module", "shaderModule"},
}

// describeCall covers the families of functions whose names start alike.
func describeCall(name string) api.Function {
	switch {
	case strings.HasPrefix(name, "vkQueueSubmit"):
		return api.Function{Role: api.Submits | api.Launches, Args: api.Args{Queue: "queue"}}
	case strings.HasPrefix(name, "vkWaitSemaphores"):
		return api.Function{Role: api.Waits}
	case strings.HasPrefix(name, "vkMapMemory"):
		return api.Function{Role: api.SharesMemory}
	case strings.HasPrefix(name, "vkReset"):
		return api.Function{Role: api.NeedsWait}
	case strings.HasPrefix(name, "vkGetPhysicalDevice"):
		return api.Function{Answer: formatNotSupported}
	}
	for typeName, kind := range objectKinds {
		object := api.Object{One: kind.noun, Many: kind.noun + "s", Release: "vkDestroy" + typeName}
		switch name {
		case "vkCreate" + typeName:
			return api.Function{References: 1, Object: object, Args: api.Args{Handle: "returned"}}
		case object.Release:
			return api.Function{References: -1, Object: object, Args: api.Args{Handle: kind.parameter}}
		}
	}
	return api.Function{}
}

var errorCauses = map[string]string{
	"VK_ERROR_DEVICE_LOST":           "A command faulted or ran too long. report --view crash shows what was in flight.",
	"VK_ERROR_OUT_OF_DEVICE_MEMORY":  "The heap is full. Free what is no longer used, or choose another memory type.",
	"VK_ERROR_TOO_MANY_OBJECTS":      "Place many resources in one allocation: a device allows only maxMemoryAllocationCount.",
	"VK_ERROR_MEMORY_MAP_FAILED":     "Map only memory of a host-visible type, and only once at a time.",
	"VK_ERROR_EXTENSION_NOT_PRESENT": "Enable only the extensions that the device lists.",
	"VK_ERROR_FEATURE_NOT_PRESENT":   "Enable only the features that the device reports.",
	"VK_ERROR_INCOMPATIBLE_DRIVER":   "Install a Vulkan driver; tracedeck doctor lists the devices that are found.",
	"VK_ERROR_FRAGMENTED_POOL":       "Reset the descriptor pool, or allocate from a new one.",
}
