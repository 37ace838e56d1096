// What the hooks of memory.txt call.
#ifndef TD_VULKAN_OBJECTS_H
#define TD_VULKAN_OBJECTS_H

#include "core/tracker.h"
#include "vulkan.h"

#pragma GCC visibility push(hidden)

#define TD_VK_TRACK(call) (td_unlikely(td_memory_tracked()) ? (void)(call) : (void)0)
#define TD_VK_OBJECT(TYPE, handle) td_vk_object(device, VK_OBJECT_TYPE_##TYPE, (uint64_t)(handle))

// Objects of different types or devices may have the same handle.
static inline struct td_key td_vk_object(const struct td_vk_device *device, VkObjectType type,
                                         uint64_t handle) {
    return (struct td_key){TD_API_VULKAN | (uint64_t)type << 8 | (uint64_t)device->id << 40, handle};
}

void td_vk_memory_allocated(struct td_vk_device *device, VkDeviceMemory memory,
                            const VkMemoryAllocateInfo *info);
void td_vk_buffer_created(struct td_vk_device *device, VkBuffer buffer, const VkBufferCreateInfo *info);
void td_vk_image_created(struct td_vk_device *device, VkImage image, const VkImageCreateInfo *info);
void td_vk_buffer_bound(struct td_vk_device *device, VkBuffer buffer, VkDeviceMemory memory,
                        VkDeviceSize offset);
void td_vk_image_bound(struct td_vk_device *device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset,
                       const void *chain);
void td_vk_sparsely_bound(struct td_vk_device *device, const VkBindSparseInfo *info);

#pragma GCC visibility pop

#endif
