package vulkan

/*
#include <vulkan/vulkan_core.h>

enum { MOST = 16 };

struct found {
	uint32_t count, families[MOST], timed[MOST];
	VkPhysicalDeviceProperties devices[MOST];
	VkPhysicalDeviceFeatures features[MOST];
};

#define CALL(name) ((PFN_##name)((PFN_vkGetInstanceProcAddr)find)(instance, #name))

static VkResult list_vulkan_devices(void *find, struct found *found) {
	VkInstance instance = NULL;
	VkPhysicalDevice devices[MOST];
	VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
	uint32_t count = MOST;
	VkResult result = CALL(vkCreateInstance)(&info, NULL, &instance);
	if (result < 0 || (result = CALL(vkEnumeratePhysicalDevices)(instance, &count, devices)) < 0)
		return result;
	for (uint32_t i = 0; i < count; i++) {
		VkQueueFamilyProperties families[MOST];
		found->families[i] = MOST;
		CALL(vkGetPhysicalDeviceProperties)(devices[i], &found->devices[i]);
		CALL(vkGetPhysicalDeviceFeatures)(devices[i], &found->features[i]);
		CALL(vkGetPhysicalDeviceQueueFamilyProperties)(devices[i], &found->families[i], families);
		for (uint32_t j = 0; j < found->families[i]; j++)
			found->timed[i] += families[j].timestampValidBits &&
				families[j].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
	}
	found->count = count;
	return VK_SUCCESS;
}
*/
import "C"

import (
	"fmt"

	"tracedeck/internal/probe"
)

func askDevices(string) (systemFacts, error) {
	loader, err := probe.Load("libvulkan.so.1")
	if err != nil {
		return systemFacts{}, nil //nolint:nilerr // a machine without Vulkan is no fault
	}
	system := systemFacts{Loader: loader.Path()}
	var found C.struct_found
	switch result := C.list_vulkan_devices(loader.Symbol("vkGetInstanceProcAddr"), &found); result {
	case C.VK_SUCCESS, C.VK_ERROR_INCOMPATIBLE_DRIVER, C.VK_ERROR_INITIALIZATION_FAILED: // the last two mean that there is none
	default:
		return system, fmt.Errorf("error %d", result)
	}
	for i := range found.count {
		d := &found.devices[i]
		system.Devices = append(system.Devices, deviceFacts{
			Name: C.GoString(&d.deviceName[0]), Version: fmt.Sprintf("%d.%d", d.apiVersion>>22&127, d.apiVersion>>12&1023),
			Families: int(found.families[i]), Timed: int(found.timed[i]), TickNS: float32(d.limits.timestampPeriod),
			Statistics: found.features[i].pipelineStatisticsQuery != 0,
		})
	}
	return system, nil
}
