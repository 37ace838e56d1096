// How the loader finds the layer and its functions, and the instances and devices that calls belong to.
#include "vulkan.h"

static struct td_map instances, devices;

bool td_vk_grow(void *items, uint32_t *capacity, size_t size) {
    void *memory;
    uint32_t larger = *capacity ? 2 * *capacity : 8;
    memcpy(&memory, items, sizeof memory);
    memory = larger > *capacity ? realloc(memory, larger * size) : NULL;
    if (!memory) {
        td_drop(TD_LACK_MEMORY);
        return false;
    }
    memcpy(items, &memory, sizeof memory);
    *capacity = larger;
    return true;
}

void td_vk_call_begin(struct td_call *call, struct td_vk_function *function, const uint64_t *args,
                      size_t known, size_t count) {
    td_call_begin(call, &function->core, args, known, count);
}

void td_vk_call_end(struct td_call *call, int64_t result) {
    td_call_end(call, result);
}

// The loader starts every dispatchable object with a pointer that all those of an instance or device share.
static uintptr_t family_of(const void *handle) {
    return *(const uintptr_t *)handle;
}

struct td_vk_instance *td_vk_instance(const void *handle) {
    return td_map_find(&instances, family_of(handle));
}

struct td_vk_device *td_vk_device(const void *handle) {
    return td_map_find(&devices, family_of(handle));
}

static void classify_all(void) {
    static bool done;
    td_lock(&td_vk_lock);
    for (size_t i = 0; i < TD_VK_FUNCTIONS && !done; i++)
        td_vk_classify(&td_vk_functions[i]);
    done = true;
    td_unlock(&td_vk_lock);
}

// Both kinds of loader structure begin alike.
static void *loader_info(const void *chain, VkStructureType type, VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *info = td_vk_find_in_chain(chain, type);
    while (info && info->function != function)
        info = td_vk_find_in_chain(info->pNext, type);
    return (void *)info;
}

VkResult td_vk_create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                               VkInstance *handle) {
    VkLayerInstanceCreateInfo *link =
        loader_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    PFN_vkGetInstanceProcAddr find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    uint32_t version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;
    // Vulkan 1.0 cannot ask which card a device is without this extension, which the loader always offers.
    td_vk_copies copies = {0};
    VkInstanceCreateInfo extended = *info;
    bool has_features2 = version >= VK_API_VERSION_1_1 ||
                         td_vk_enable(&extended.enabledExtensionCount, &extended.ppEnabledExtensionNames,
                                      VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, &copies);
    VkResult result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&extended, allocator, handle);
    td_vk_free_copies(&copies);
    if (result != VK_SUCCESS)
        return result;
    struct td_vk_instance *instance = td_map_add(&instances, family_of(*handle), sizeof *instance);
    if (!instance) {
        ((PFN_vkDestroyInstance)find(*handle, "vkDestroyInstance"))(*handle, allocator);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    *instance = (struct td_vk_instance){
        .handle = *handle,
        .find = find,
        .version = version,
        .has_features2 = has_features2,
    };
    for (size_t i = 0; i < TD_VK_FUNCTIONS; i++)
        if (!td_vk_functions[i].of_device)
            instance->next.all[i] = find(*handle, td_vk_functions[i].core.name);
    classify_all();
    return result;
}

// Debug labels belong to an instance extension, so some layers offer them only through the instance.
static void find_functions(struct td_vk_device *device) {
    for (size_t i = 0; i < TD_VK_FUNCTIONS; i++) {
        const char *name = td_vk_functions[i].core.name;
        if (!td_vk_functions[i].of_device)
            continue;
        device->next.all[i] = device->find(device->handle, name);
        if (!device->next.all[i] && strstr(name, "DebugUtils"))
            device->next.all[i] = device->instance->find(device->instance->handle, name);
    }
}

VkResult td_vk_create_device(struct td_vk_instance *instance, VkPhysicalDevice physical,
                             const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                             VkDevice *handle) {
    VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = loader_info(info->pNext, type, VK_LAYER_LINK_INFO);
    VkLayerDeviceCreateInfo *callback = loader_info(info->pNext, type, VK_LOADER_DATA_CALLBACK);
    if (!link || !callback)
        return VK_ERROR_INITIALIZATION_FAILED;
    VkLayerDeviceLink *next = link->u.pLayerInfo;
    link->u.pLayerInfo = next->pNext;
    struct td_vk_device made = {.instance = instance,
                                .physical = physical,
                                .id = td_new_id(),
                                .find = next->pfnNextGetDeviceProcAddr,
                                .adopt = callback->u.pfnSetDeviceLoaderData};
    td_vk_copies copies = {0};
    VkDeviceCreateInfo extended = td_vk_extend_device(&made, info, &copies);
    VkResult result = ((PFN_vkCreateDevice)next->pfnNextGetInstanceProcAddr(
        instance->handle, "vkCreateDevice"))(physical, &extended, allocator, handle);
    td_vk_free_copies(&copies);
    if (result != VK_SUCCESS)
        return result;
    made.handle = *handle;
    find_functions(&made);
    struct td_vk_device *device = td_map_add(&devices, family_of(*handle), sizeof *device);
    if (!device) {
        made.next.vkDestroyDevice(*handle, allocator);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    *device = made;
    td_vk_open_rays(device);
    td_vk_frame_begins();
    return result;
}

static int compare_name(const void *name, const void *function) {
    return strcmp(name, ((const struct td_vk_function *)function)->core.name);
}

static PFN_vkVoidFunction wrapper_of(const char *name, PFN_vkVoidFunction next) {
    if (!next)
        return NULL;
    struct td_vk_function *known =
        bsearch(name, td_vk_functions, TD_VK_FUNCTIONS, sizeof *known, compare_name);
    PFN_vkVoidFunction wrapper = known ? known->wrapper : td_vk_wrap_newer(name);
    return wrapper ? wrapper : next;
}

static PFN_vkVoidFunction VKAPI_CALL find_for_device(VkDevice handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)find_for_device;
    struct td_vk_device *device = td_vk_device(handle);
    if (device->hides_descriptions && strstr(name, "vkGetPipelineExecutable"))
        return NULL;
    return wrapper_of(name, device->find(handle, name));
}

static PFN_vkVoidFunction VKAPI_CALL find_for_instance(VkInstance handle, const char *name) {
    PFN_vkVoidFunction self = (PFN_vkVoidFunction)find_for_instance;
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return self;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)find_for_device;
    if (strcmp(name, "vkCreateInstance") == 0 || strcmp(name, "vkCreateDevice") == 0)
        return wrapper_of(name, self);
    struct td_vk_instance *instance = handle ? td_vk_instance(handle) : NULL;
    return instance ? wrapper_of(name, instance->find(handle, name)) : NULL;
}

// The layer's manifest names this function.
TD_EXPORT VkResult VKAPI_CALL tracedeck_vulkan_negotiate(VkNegotiateLayerInterface *interface) {
    if (interface->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = find_for_instance;
    interface->pfnGetDeviceProcAddr = find_for_device;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    td_start(&td_vk_module);
    return VK_SUCCESS;
}
