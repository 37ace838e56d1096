// What a driver says of a compiled pipeline, through VK_KHR_pipeline_executable_properties.
#include "vulkan.h"

// VkPipelineCreateFlags2CreateInfo, which older headers lack.
#define FLAGS2_TYPE ((VkStructureType)1000470005)
struct flags2 {
    VkBaseInStructure base;
    uint64_t flags;
};

bool td_vk_ask_description(const struct td_vk_device *device, const void **chain,
                           VkPipelineCreateFlags *flags, td_vk_copies *copies) {
    struct flags2 *flags2 = td_vk_own_in_chain(chain, FLAGS2_TYPE, sizeof *flags2, copies);
    if (flags2)
        flags2->flags |= device->describing;
    *flags |= device->describing;
    return flags2 || !td_vk_find_in_chain(*chain, FLAGS2_TYPE);
}

// An array of structures for the driver to fill in. When out of memory, the count becomes zero.
static void *blanks(uint32_t *count, size_t size, VkStructureType type, td_vk_copies *copies) {
    char *all = td_vk_copy(NULL, *count * size, copies);
    if (!all)
        *count = 0;
    for (uint32_t i = 0; i < *count; i++)
        ((VkBaseOutStructure *)(all + i * size))->sType = type;
    return all;
}

static void define_statistics(struct td_vk_device *device, uint32_t id,
                              const VkPipelineExecutableInfoKHR *info, const char *executable,
                              td_vk_copies *copies) {
    PFN_vkGetPipelineExecutableStatisticsKHR get = device->next.vkGetPipelineExecutableStatisticsKHR;
    uint32_t count = 0;
    get(device->handle, info, &count, NULL);
    VkPipelineExecutableStatisticKHR *all =
        blanks(&count, sizeof *all, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR, copies);
    if (!count || get(device->handle, info, &count, all) < 0)
        return;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t values[4] = {all[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR
                                  ? all[i].value.b32
                                  : all[i].value.u64,
                              all[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR};
        struct td_text texts[TD_DEFINITION_TEXTS] = {td_text(executable), td_text(all[i].name),
                                                     td_text(all[i].description)};
        td_define(TD_PIPELINE_FACT, id, values, texts);
    }
}

static void define_listings(struct td_vk_device *device, uint32_t id, const VkPipelineExecutableInfoKHR *info,
                            const char *executable, td_vk_copies *copies) {
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR get =
        device->next.vkGetPipelineExecutableInternalRepresentationsKHR;
    uint32_t count = 0;
    get(device->handle, info, &count, NULL);
    VkPipelineExecutableInternalRepresentationKHR *all = blanks(
        &count, sizeof *all, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR, copies);
    if (!count || get(device->handle, info, &count, all) < 0)
        return;
    for (uint32_t i = 0; i < count; i++)
        all[i].pData = td_vk_copy(NULL, all[i].dataSize + 1, copies);
    if (get(device->handle, info, &count, all) < 0)
        return;
    for (uint32_t i = 0; i < count; i++) {
        struct td_text texts[TD_DEFINITION_TEXTS] = {td_text(executable), td_text(all[i].name),
                                                     td_text(all[i].description),
                                                     td_text(all[i].isText ? all[i].pData : NULL)};
        if (texts[3].length)
            td_define(TD_PIPELINE_FACT, id, NULL, texts);
    }
}

void td_vk_define_description(struct td_vk_device *device, VkPipeline handle, uint32_t id) {
    PFN_vkGetPipelineExecutablePropertiesKHR get = device->next.vkGetPipelineExecutablePropertiesKHR;
    VkPipelineInfoKHR whole = {.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = handle};
    td_vk_copies copies = {0};
    uint32_t count = 0;
    get(device->handle, &whole, &count, NULL);
    VkPipelineExecutablePropertiesKHR *all =
        blanks(&count, sizeof *all, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR, &copies);
    if (count && get(device->handle, &whole, &count, all) < 0)
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkPipelineExecutableInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                            .pipeline = handle,
                                            .executableIndex = i};
        define_statistics(device, id, &info, all[i].name, &copies);
        if (device->describing & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR)
            define_listings(device, id, &info, all[i].name, &copies);
    }
    td_vk_free_copies(&copies);
}
