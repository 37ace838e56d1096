package vulkan

import (
	"cmp"
	"fmt"
	"strings"
)

// resultName gives no name to a zero from a function that returns nothing.
func resultName(function string, result int64) string {
	for _, prefix := range []string{"vkCmd", "vkDestroy", "vkUpdate", "vkFreeMemory", "vkUnmapMemory"} {
		if result == 0 && strings.HasPrefix(function, prefix) {
			return ""
		}
	}
	return results[result]
}

var results = map[int64]string{
	0: "VK_SUCCESS", 1: "VK_NOT_READY", 2: "VK_TIMEOUT", 3: "VK_EVENT_SET", 4: "VK_EVENT_RESET", 5: "VK_INCOMPLETE",
	-1: "VK_ERROR_OUT_OF_HOST_MEMORY", -2: "VK_ERROR_OUT_OF_DEVICE_MEMORY", -3: "VK_ERROR_INITIALIZATION_FAILED",
	-4: "VK_ERROR_DEVICE_LOST", -5: "VK_ERROR_MEMORY_MAP_FAILED", -6: "VK_ERROR_LAYER_NOT_PRESENT",
	-7: "VK_ERROR_EXTENSION_NOT_PRESENT", -8: "VK_ERROR_FEATURE_NOT_PRESENT", -9: "VK_ERROR_INCOMPATIBLE_DRIVER",
	-10: "VK_ERROR_TOO_MANY_OBJECTS", -11: "VK_ERROR_FORMAT_NOT_SUPPORTED", -12: "VK_ERROR_FRAGMENTED_POOL",
	-13: "VK_ERROR_UNKNOWN", -1000069000: "VK_ERROR_OUT_OF_POOL_MEMORY", -1000072003: "VK_ERROR_INVALID_EXTERNAL_HANDLE",
	-1000161000: "VK_ERROR_FRAGMENTATION", -1000257000: "VK_ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS",
	1000297000: "VK_PIPELINE_COMPILE_REQUIRED", -1000000000: "VK_ERROR_SURFACE_LOST_KHR",
	-1000000001: "VK_ERROR_NATIVE_WINDOW_IN_USE_KHR", 1000001003: "VK_SUBOPTIMAL_KHR", -1000001004: "VK_ERROR_OUT_OF_DATE_KHR",
	-1000003001: "VK_ERROR_INCOMPATIBLE_DISPLAY_KHR", -1000011001: "VK_ERROR_VALIDATION_FAILED_EXT",
	-1000174001: "VK_ERROR_NOT_PERMITTED", 1000268000: "VK_THREAD_IDLE_KHR", 1000268001: "VK_THREAD_DONE_KHR",
	1000268002: "VK_OPERATION_DEFERRED_KHR", 1000268003: "VK_OPERATION_NOT_DEFERRED_KHR",
}

// stages names the bits of VkPipelineStageFlags2.
var stages = [64]string{
	"top of pipe", "draw indirect", "vertex input", "vertex shader", "tessellation control", "tessellation evaluation",
	"geometry shader", "fragment shader", "early fragment tests", "late fragment tests", "color output", "compute shader",
	"transfer", "bottom of pipe", "host", "all graphics", "all commands", "command preprocess", "conditional rendering",
	"task shader", "mesh shader", "ray tracing shader", "shading rate attachment", "fragment density", "transform feedback",
	"acceleration structure build", "video decode", "video encode", "acceleration structure copy",
	32: "copy", "resolve", "blit", "clear", "index input", "vertex attribute input", "pre-rasterization shaders",
}

func stageNames(mask uint64) string {
	var names []string
	for bit, name := range stages {
		if mask>>bit&1 != 0 {
			names = append(names, cmp.Or(name, fmt.Sprintf("stage %#x", uint64(1)<<bit)))
		}
	}
	return cmp.Or(strings.Join(names, " + "), "none")
}
