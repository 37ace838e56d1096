// Tells the core of device memory and of the buffers and images in it. A resource that gets its memory in a
// way that one parent cannot describe (sparsely, by planes or from a swapchain) stays without one, and counts
// as used.
#include "objects.h"

#include <stdio.h>

void td_vk_memory_allocated(struct td_vk_device *device, VkDeviceMemory memory,
                            const VkMemoryAllocateInfo *info) {
    static const char *const names[] = {"device_local", "host_visible",     "host_coherent",
                                        "host_cached",  "lazily_allocated", "protected"};
    VkMemoryType type = device->memory.memoryTypes[info->memoryTypeIndex % VK_MAX_MEMORY_TYPES];
    bool local = device->memory.memoryHeaps[type.heapIndex].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT;
    bool exported = td_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
    char heap[32], usage[TD_USAGE_MAX];
    snprintf(heap, sizeof heap, "%s heap %u", local ? "device" : "host", type.heapIndex);
    td_memory_create(&(struct td_allocation){
        .key = TD_VK_OBJECT(DEVICE_MEMORY, memory),
        .kind = "device_memory",
        .heap = heap,
        .usage = td_memory_usage(usage, type.propertyFlags, names, TD_LENGTH(names)),
        .bytes = info->allocationSize,
        .flags = exported ? 0 : TD_MEMORY_WATCHED,
    });
}

static void create_resource(struct td_key key, const char *kind, const char *usage, uint64_t bytes,
                            bool in_parts) {
    td_memory_create(&(struct td_allocation){
        .key = key, .kind = kind, .usage = usage, .bytes = bytes, .flags = TD_MEMORY_RESOURCE});
    if (in_parts)
        td_memory_use(key);
}

void td_vk_buffer_created(struct td_vk_device *device, VkBuffer buffer, const VkBufferCreateInfo *info) {
    static const char *const names[] = {
        "transfer_src",
        "transfer_dst",
        "uniform_texel",
        "storage_texel",
        "uniform",
        "storage",
        "index",
        "vertex",
        "indirect",
        "conditional_rendering",
        "shader_binding_table",
        "transform_feedback",
        "transform_feedback_counter",
        "video_decode_src",
        "video_decode_dst",
        "video_encode_dst",
        "video_encode_src",
        "device_address",
        NULL,
        "acceleration_structure_input",
        "acceleration_structure",
        "sampler_descriptor",
        "resource_descriptor",
    };
    char usage[TD_USAGE_MAX];
    create_resource(TD_VK_OBJECT(BUFFER, buffer), "buffer",
                    td_memory_usage(usage, info->usage, names, TD_LENGTH(names)), info->size,
                    info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT);
}

static uint64_t image_bytes(struct td_vk_device *device, VkImage image) {
    VkMemoryRequirements needs;
    device->next.vkGetImageMemoryRequirements(device->handle, image, &needs);
    return needs.size;
}

void td_vk_image_created(struct td_vk_device *device, VkImage image, const VkImageCreateInfo *info) {
    static const char *const names[] = {
        "transfer_src",
        "transfer_dst",
        "sampled",
        "storage",
        "color_attachment",
        "depth_stencil_attachment",
        "transient_attachment",
        "input_attachment",
        "shading_rate",
        "density_map",
        "video_decode_dst",
        "video_decode_src",
        "video_decode_dpb",
    };
    bool disjoint = info->flags & VK_IMAGE_CREATE_DISJOINT_BIT; // and so has no size as a whole
    char usage[TD_USAGE_MAX];
    create_resource(TD_VK_OBJECT(IMAGE, image), "image",
                    td_memory_usage(usage, info->usage, names, TD_LENGTH(names)),
                    disjoint ? TD_UNLIMITED : image_bytes(device, image),
                    disjoint || info->flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT);
}

static void bind(struct td_key resource, struct td_key memory, uint64_t offset, uint64_t bytes) {
    if (bytes && td_memory_bind(resource, memory, offset, bytes))
        return;
    td_memory_use(resource);
    td_memory_use(memory);
}

void td_vk_buffer_bound(struct td_vk_device *device, VkBuffer buffer, VkDeviceMemory memory,
                        VkDeviceSize offset) {
    VkMemoryRequirements needs;
    device->next.vkGetBufferMemoryRequirements(device->handle, buffer, &needs);
    bind(TD_VK_OBJECT(BUFFER, buffer), TD_VK_OBJECT(DEVICE_MEMORY, memory), offset, needs.size);
}

void td_vk_image_bound(struct td_vk_device *device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset,
                       const void *chain) {
    bool whole = memory && !td_vk_find_in_chain(chain, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO);
    bind(TD_VK_OBJECT(IMAGE, image), TD_VK_OBJECT(DEVICE_MEMORY, memory), offset,
         whole ? image_bytes(device, image) : 0);
}

#define USE_ALL(count, resources)                                                                            \
    for (uint32_t i = 0; i < (count); i++)                                                                   \
        for (uint32_t j = 0; j < (resources)[i].bindCount; j++)                                              \
    td_memory_use(TD_VK_OBJECT(DEVICE_MEMORY, (resources)[i].pBinds[j].memory))

void td_vk_sparsely_bound(struct td_vk_device *device, const VkBindSparseInfo *info) {
    USE_ALL(info->bufferBindCount, info->pBufferBinds);
    USE_ALL(info->imageOpaqueBindCount, info->pImageOpaqueBinds);
    USE_ALL(info->imageBindCount, info->pImageBinds);
}
