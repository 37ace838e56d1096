// Finding the buffer behind a device address, since a copy needs a buffer.
#include "rays.h"

// VkBufferUsageFlags2CreateInfo, which is newer than some headers. It overrides the plain usage.
#define WIDE_USAGE ((VkStructureType)1000470006)
struct wide_usage {
    VkBaseInStructure link;
    uint64_t usage;
};

static struct td_map handles;

static bool has_address(const struct td_vk_device *device, const VkBufferCreateInfo *info) {
    const struct wide_usage *wide = device->rays ? td_vk_find_in_chain(info->pNext, WIDE_USAGE) : NULL;
    return device->rays && (wide ? wide->usage : info->usage) & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
}

// Every buffer with an address is taken, because drivers do not insist on the usage for build inputs.
static const VkBufferCreateInfo *readable(const struct td_vk_device *device, const VkBufferCreateInfo *info,
                                          td_vk_copies *copies) {
    VkBufferCreateInfo *own = has_address(device, info) ? td_vk_copy(info, sizeof *info, copies) : NULL;
    if (!own)
        return info;
    if (td_vk_find_in_chain(info->pNext, WIDE_USAGE)) {
        struct wide_usage *wide = td_vk_own_in_chain(&own->pNext, WIDE_USAGE, sizeof *wide, copies);
        if (!wide)
            return info;
        wide->usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    } else {
        own->usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    }
    return own;
}

static void add_source(struct td_vk_device *device, VkBuffer handle, uint64_t bytes) {
    struct td_vk_source **place = td_map_add(&handles, td_vk_key(device, handle), sizeof *place);
    if (!place)
        return;
    *place = malloc(sizeof **place);
    if (*place)
        **place = (struct td_vk_source){.references = 1, .handle = handle, .bytes = bytes};
}

VkResult td_vk_create_buffer(struct td_vk_device *device, const VkBufferCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkBuffer *handle) {
    td_vk_copies copies = {0};
    const VkBufferCreateInfo *own = readable(device, info, &copies);
    VkResult result = device->next.vkCreateBuffer(device->handle, own, allocator, handle);
    if (own != info && result == VK_SUCCESS)
        add_source(device, *handle, info->size);
    td_vk_free_copies(&copies);
    return result;
}

// The answer must hold for the buffer as it will be created.
void td_vk_buffer_needs(struct td_vk_device *device, PFN_vkGetDeviceBufferMemoryRequirements next,
                        const VkDeviceBufferMemoryRequirements *info, VkMemoryRequirements2 *needs) {
    td_vk_copies copies = {0};
    VkDeviceBufferMemoryRequirements own = *info;
    own.pCreateInfo = readable(device, info->pCreateInfo, &copies);
    next(device->handle, &own, needs);
    td_vk_free_copies(&copies);
}

static struct td_vk_source *source_of(struct td_vk_device *device, VkBuffer handle) {
    struct td_vk_source **place = td_map_find(&handles, td_vk_key(device, handle));
    return place ? *place : NULL;
}

void td_vk_source_bound(struct td_vk_device *device, VkBuffer handle, VkDeviceMemory memory) {
    struct td_vk_source *source = source_of(device, handle);
    if (source)
        source->memory = memory;
}

// How many sources begin at or before an address.
static uint32_t count_up_to(const struct td_vk_rays *rays, uint64_t address) {
    uint32_t low = 0;
    uint32_t high = rays->sources.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (rays->sources.at[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void td_vk_source_addressed(struct td_vk_device *device, VkBuffer handle, uint64_t address) {
    struct td_vk_rays *rays = device->rays;
    struct td_vk_source *source = source_of(device, handle);
    td_lock(&rays->lock);
    uint32_t at = count_up_to(rays, address);
    uint32_t after = rays->sources.count - at;
    if (source && address && !source->address && td_vk_append(rays->sources, source)) {
        source->address = address;
        memmove(rays->sources.at + at + 1, rays->sources.at + at, after * sizeof source);
        rays->sources.at[at] = source;
    }
    td_unlock(&rays->lock);
}

static void withdraw(struct td_vk_rays *rays, uint32_t at) {
    struct td_vk_source **place = rays->sources.at + at;
    td_store((*place)->gone, true);
    memmove(place, place + 1, (--rays->sources.count - at) * sizeof *place);
}

void td_vk_source_destroyed(struct td_vk_device *device, VkBuffer handle) {
    struct td_vk_rays *rays = device->rays;
    struct td_vk_source **place = td_map_find(&handles, td_vk_key(device, handle));
    if (!place || !*place)
        return;
    td_lock(&rays->lock);
    if ((*place)->address && !(*place)->gone) {
        uint32_t at = count_up_to(rays, (*place)->address) - 1;
        while (rays->sources.at[at] != *place)
            at--;
        withdraw(rays, at);
    }
    td_unlock(&rays->lock);
    td_vk_release_source(*place);
    *place = NULL;
}

// A buffer may outlive its memory, whose addresses then go to another.
void td_vk_sources_freed(struct td_vk_device *device, VkDeviceMemory memory) {
    struct td_vk_rays *rays = device->rays;
    td_lock(&rays->lock);
    for (uint32_t i = rays->sources.count; memory && i--;)
        if (rays->sources.at[i]->memory == memory)
            withdraw(rays, i);
    td_unlock(&rays->lock);
}

static uint64_t end_of(const struct td_vk_source *source) {
    return source->address + source->bytes;
}

// Buffers may alias. The nearest that holds all the bytes is taken, or else the one that holds the most.
struct td_vk_source *td_vk_find_source(struct td_vk_rays *rays, uint64_t address, uint64_t bytes) {
    struct td_vk_source *found = NULL;
    td_lock(&rays->lock);
    for (uint32_t i = count_up_to(rays, address); i-- && !(found && end_of(found) - address >= bytes);)
        if (end_of(rays->sources.at[i]) > (found ? end_of(found) : address))
            found = rays->sources.at[i];
    if (found)
        td_add(found->references, 1);
    td_unlock(&rays->lock);
    return found;
}

void td_vk_release_source(struct td_vk_source *source) {
    if (source && td_add(source->references, -1) == 1)
        free(source);
}
