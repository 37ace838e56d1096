// The features that the layer turns on for itself, and the names that a program gives its objects.
#include "vulkan.h"

#define DESCRIPTIONS VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME
#define BINARIES "VK_KHR_pipeline_binary"
#define UNDESCRIBED "The register counts of Vulkan pipelines are missing: "

static struct td_map names;

static bool enable_statistics(struct td_vk_device *device, VkDeviceCreateInfo *info, td_vk_copies *copies) {
    VkPhysicalDeviceFeatures offered;
    VkPhysicalDeviceFeatures *features = NULL;
    device->instance->next.vkGetPhysicalDeviceFeatures(device->physical, &offered);
    if (!offered.pipelineStatisticsQuery)
        return false;
    VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    if (td_vk_find_in_chain(info->pNext, type)) {
        VkPhysicalDeviceFeatures2 *own = td_vk_own_in_chain(&info->pNext, type, 0, copies);
        features = own ? &own->features : NULL;
    } else {
        features = td_vk_copy(info->pEnabledFeatures, sizeof *features, copies);
        if (features)
            info->pEnabledFeatures = features;
    }
    if (features)
        features->pipelineStatisticsQuery = VK_TRUE;
    return features;
}

bool td_vk_offers(const struct td_vk_instance *instance, VkPhysicalDevice physical, const char *extension) {
    PFN_vkEnumerateDeviceExtensionProperties list = instance->next.vkEnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    list(physical, NULL, &count, NULL);
    VkExtensionProperties *offered = calloc(count + 1, sizeof *offered);
    if (!offered || list(physical, NULL, &count, offered) < 0)
        count = 0;
    while (count && strcmp(offered[count - 1].extensionName, extension) != 0)
        count--;
    free(offered);
    return count;
}

bool td_vk_lists(uint32_t count, const char *const *extensions, const char *wanted) {
    while (count && strcmp(extensions[count - 1], wanted) != 0)
        count--;
    return count;
}

bool td_vk_enable(uint32_t *count, const char *const **extensions, const char *wanted, td_vk_copies *copies) {
    if (td_vk_lists(*count, *extensions, wanted))
        return true;
    const char **longer = td_vk_copy(NULL, (*count + 1) * sizeof *longer, copies);
    if (!longer)
        return false;
    for (uint32_t i = 0; i < *count; i++)
        longer[i] = (*extensions)[i];
    longer[(*count)++] = wanted;
    *extensions = longer;
    return true;
}

static bool enable_descriptions(struct td_vk_device *device, VkDeviceCreateInfo *info, td_vk_copies *copies) {
    VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR;
    bool chained = td_vk_find_in_chain(info->pNext, type);
    bool asked = td_vk_lists(info->enabledExtensionCount, info->ppEnabledExtensionNames, DESCRIPTIONS);
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR *feature =
        chained ? td_vk_own_in_chain(&info->pNext, type, 0, copies)
                : td_vk_copy(NULL, sizeof *feature, copies);
    if (!feature ||
        !td_vk_enable(&info->enabledExtensionCount, &info->ppEnabledExtensionNames, DESCRIPTIONS, copies))
        return false;
    if (!chained) {
        feature->sType = type;
        feature->pNext = (void *)info->pNext;
        info->pNext = feature;
    }
    feature->pipelineExecutableInfo = VK_TRUE;
    device->hides_descriptions = !asked;
    return true;
}

// A described pipeline has another key in a driver's cache, which a dormant agent should not cause, and which
// does not match a stored binary. One with listings bypasses Mesa's cache altogether.
static void choose_descriptions(struct td_vk_device *device, VkDeviceCreateInfo *info, td_vk_copies *copies) {
    struct td_recording *recording = td_recording();
    if (!device->instance->has_features2 || !td_vk_offers(device->instance, device->physical, DESCRIPTIONS))
        return;
    if (!recording) {
        device->undescribed = UNDESCRIBED "the program made its device before the capture began.";
    } else if (td_vk_lists(info->enabledExtensionCount, info->ppEnabledExtensionNames, BINARIES)) {
        device->undescribed = UNDESCRIBED "asking for them is not safe in a program that uses " BINARIES ".";
    } else if (enable_descriptions(device, info, copies)) {
        device->describing = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
        if (recording->plan->modules & TD_MODULE_STATISTICS)
            device->describing |= VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    }
}

VkDeviceCreateInfo td_vk_extend_device(struct td_vk_device *device, const VkDeviceCreateInfo *info,
                                       td_vk_copies *copies) {
    const struct td_vk_next *next = &device->instance->next;
    uint32_t families = TD_LENGTH(device->families);
    next->vkGetPhysicalDeviceProperties(device->physical, &device->properties);
    td_vk_identify(device);
    next->vkGetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
    next->vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &families, NULL);
    families = td_min(families, TD_LENGTH(device->families));
    next->vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &families, device->families);
    const VkDeviceGroupDeviceCreateInfo *group =
        td_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    device->is_group = group && group->physicalDeviceCount > 1;

    VkDeviceCreateInfo extended = *info;
    struct td_recording *recording = td_recording();
    device->can_count = recording && recording->plan->modules & TD_MODULE_STATISTICS &&
                        enable_statistics(device, &extended, copies);
    choose_descriptions(device, &extended, copies);
    return extended;
}

void td_vk_close_device(struct td_vk_device *device) {
    td_vk_give_up(device, TD_BATCH_RUNNING);
    td_vk_close_queues(device);
    td_vk_destroy_slabs(device);
    td_vk_close_rays(device);
}

void td_vk_set_name(struct td_vk_device *device, uint64_t handle, const char *name) {
    struct td_string **place = td_map_add(&names, td_vk_key(device, handle), sizeof *place);
    if (place)
        td_store(*place, name && *name ? td_intern(name) : NULL);
}

struct td_string *td_vk_name(struct td_vk_device *device, uint64_t handle) {
    struct td_string **place = td_map_find(&names, td_vk_key(device, handle));
    return place ? td_load(*place) : NULL;
}

void td_vk_forget_name(struct td_vk_device *device, uint64_t handle) {
    if (td_vk_name(device, handle))
        td_vk_set_name(device, handle, NULL);
}
