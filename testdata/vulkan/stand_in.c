// A layer that stands in for what lavapipe lacks. Its card has a PCI address, its queues may be used by
// several threads at once, and it describes pipelines. With $TEST_LOSE, a wait that times out reports a lost
// device.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#define NEXT(name) ((PFN_##name)next_for_device(device, #name))
#define NEXT_OF_INSTANCE(name) ((PFN_##name)next_for_instance(instance, #name))

static PFN_vkGetInstanceProcAddr next_for_instance;
static PFN_vkGetDeviceProcAddr next_for_device;
static PFN_vkGetPhysicalDeviceProperties2 next_properties;
static VkInstance instance;
static VkDevice device;
static VkPipelineCreateFlags pipeline_flags;

// Both kinds of loader structure begin alike.
static void *find_link(const VkLayerDeviceCreateInfo *info, VkStructureType type) {
    while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
        info = info->pNext;
    return (void *)info;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *made) {
    VkLayerInstanceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_for_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = NEXT_OF_INSTANCE(vkCreateInstance)(info, allocator, made);
    instance = *made;
    next_properties = NEXT_OF_INSTANCE(vkGetPhysicalDeviceProperties2);
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *made) {
    VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_for_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkDeviceCreateInfo plain = *info;
    const VkBaseInStructure *first = info->pNext;
    if (first->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)
        plain.pNext = first->pNext;
    VkResult result = NEXT_OF_INSTANCE(vkCreateDevice)(physical, &plain, allocator, made);
    device = *made;
    return result;
}

static VkResult list_extensions(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                VkExtensionProperties *list) {
    static const VkExtensionProperties offered[] = {{VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 1},
                                                    {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, 1},
                                                    {"VK_KHR_pipeline_binary", 1}};
    (void)physical, (void)layer;
    *count = sizeof offered / sizeof *offered;
    if (list)
        memcpy(list, offered, sizeof offered);
    return VK_SUCCESS;
}

static void describe_card(VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *all) {
    next_properties(physical, all);
    for (VkPhysicalDevicePCIBusInfoPropertiesEXT *link = all->pNext; link; link = link->pNext)
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT)
            *link = (VkPhysicalDevicePCIBusInfoPropertiesEXT){link->sType, link->pNext, 0, 0x3b, 0, 1};
}

static VkResult wait(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout) {
    VkResult result = NEXT(vkWaitForFences)(device, count, fences, all, timeout);
    return result == VK_TIMEOUT && getenv("TEST_LOSE") ? VK_ERROR_DEVICE_LOST : result;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
    static pthread_mutex_t turn;
    pthread_mutex_lock(&turn);
    VkResult result = NEXT(vkQueueSubmit)(queue, count, infos, fence);
    pthread_mutex_unlock(&turn);
    return result;
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *infos,
                                 const VkAllocationCallbacks *allocator, VkPipeline *made) {
    pipeline_flags = infos->flags;
    fprintf(stderr, "pipeline flags 0x%x\n", pipeline_flags);
    return NEXT(vkCreateComputePipelines)(device, cache, count, infos, allocator, made);
}

static VkResult list_executables(VkDevice device, const VkPipelineInfoKHR *info, uint32_t *count,
                                 VkPipelineExecutablePropertiesKHR *list) {
    (void)device, (void)info;
    *count = 1;
    if (list)
        strcpy(list->name, "CS");
    return VK_SUCCESS;
}

static VkResult list_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                                VkPipelineExecutableStatisticKHR *list) {
    (void)device, (void)info;
    if (!list)
        *count = 100;
    for (uint32_t i = 0; list && i < *count; i++) {
        sprintf(list[i].name, "Figure %u", i);
        list[i].format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
    }
    return VK_SUCCESS;
}

static VkResult list_listings(VkDevice device, const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                              VkPipelineExecutableInternalRepresentationKHR *list) {
    (void)device, (void)info;
    if (!(pipeline_flags & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR))
        abort();
    *count = 1;
    if (!list)
        return VK_SUCCESS;
    strcpy(list->name, "Assembly");
    list->isText = VK_TRUE;
    list->dataSize = sizeof "s_endpgm";
    if (list->pData)
        strcpy(list->pData, "s_endpgm");
    return VK_SUCCESS;
}

static PFN_vkVoidFunction find_for_device(VkDevice handle, const char *name);
static PFN_vkVoidFunction find_for_instance(VkInstance handle, const char *name);

static PFN_vkVoidFunction own(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } all[] = {
        {"vkGetInstanceProcAddr", find_for_instance},
        {"vkGetDeviceProcAddr", find_for_device},
        {"vkCreateInstance", create_instance},
        {"vkCreateDevice", create_device},
        {"vkEnumerateDeviceExtensionProperties", list_extensions},
        {"vkGetPhysicalDeviceProperties2", describe_card},
        {"vkWaitForFences", wait},
        {"vkQueueSubmit", submit},
        {"vkCreateComputePipelines", create_pipelines},
        {"vkGetPipelineExecutablePropertiesKHR", list_executables},
        {"vkGetPipelineExecutableStatisticsKHR", list_statistics},
        {"vkGetPipelineExecutableInternalRepresentationsKHR", list_listings},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(name, all[i].name) == 0)
            return all[i].function;
    return NULL;
}

static PFN_vkVoidFunction find_for_device(VkDevice handle, const char *name) {
    return own(name) ? own(name) : next_for_device(handle, name);
}

static PFN_vkVoidFunction find_for_instance(VkInstance handle, const char *name) {
    return own(name) ? own(name) : next_for_instance(handle, name);
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
    interface->pfnGetInstanceProcAddr = find_for_instance;
    interface->pfnGetDeviceProcAddr = find_for_device;
    return VK_SUCCESS;
}
