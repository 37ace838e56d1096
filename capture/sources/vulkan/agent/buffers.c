// The life of command buffers and their twins. Each of the program's pools has a twin too, which the
// program's own locking covers. In one pool the two would be interleaved in memory, and NVIDIA's driver would
// take twice as long to submit the original.
#include "vulkan.h"

struct td_vk_pool {
    VkCommandPool twin; // null when its commands cannot be timed
    struct td_vk_buffer *buffers;
};

struct td_map td_vk_buffers;
static struct td_map pools;

void td_vk_release_script(struct td_vk_device *device, struct td_vk_script *script) {
    if (!script || td_add(script->references, -1) > 1)
        return;
    for (uint32_t i = 0; i < script->secondaries.count; i++)
        td_vk_release_script(device, script->secondaries.at[i]);
    for (int i = 0; i < TD_VK_LANES; i++) {
        struct td_vk_lane *lane = &script->lanes[i];
        td_vk_release_blocks(device, i, &lane->cells);
        td_vk_release_blocks(device, i, &lane->queries);
        free(lane->cells.at);
        free(lane->queries.at);
        free(lane->pending.at);
    }
    for (uint32_t i = 0; i < script->builds.count; i++)
        td_vk_release_builds(device, script->builds.at[i]);
    free(script->builds.at);
    free(script->secondaries.at);
    free(script->steps.at);
    free(script);
}

void td_vk_pool_created(struct td_vk_device *device, VkCommandPool handle,
                        const VkCommandPoolCreateInfo *info) {
    struct td_vk_pool *pool = td_map_add(&pools, td_vk_key(device, handle), sizeof *pool);
    if (!pool)
        return;
    *pool = (struct td_vk_pool){0};
    if (!(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) &&
        td_vk_can_time(device, info->queueFamilyIndex) &&
        device->next.vkCreateCommandPool(device->handle, info, NULL, &pool->twin) != VK_SUCCESS)
        pool->twin = VK_NULL_HANDLE;
}

VkCommandPool td_vk_twin_pool(struct td_vk_device *device, VkCommandPool handle) {
    struct td_vk_pool *pool = td_map_find(&pools, td_vk_key(device, handle));
    return pool ? pool->twin : VK_NULL_HANDLE;
}

static void forget(struct td_vk_buffer *buffer) {
    td_vk_release_script(buffer->device, buffer->script);
    buffer->script = NULL;
    if (buffer->next)
        buffer->next->link = buffer->link;
    *buffer->link = buffer->next;
}

void td_vk_pool_destroyed(struct td_vk_device *device, VkCommandPool handle) {
    struct td_vk_pool *pool = td_map_find(&pools, td_vk_key(device, handle));
    if (!pool)
        return;
    while (pool->buffers)
        forget(pool->buffers);
    device->next.vkDestroyCommandPool(device->handle, pool->twin, NULL);
    pool->twin = VK_NULL_HANDLE;
}

VkResult td_vk_allocate_buffers(struct td_vk_device *device, const VkCommandBufferAllocateInfo *info,
                                VkCommandBuffer *handles) {
    VkResult result = device->next.vkAllocateCommandBuffers(device->handle, info, handles);
    if (result != VK_SUCCESS)
        return result;
    struct td_vk_pool *pool = td_map_find(&pools, td_vk_key(device, info->commandPool));
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        if (!pool || !td_map_add(&td_vk_buffers, (uintptr_t)handles[i], sizeof(struct td_vk_buffer))) {
            device->next.vkFreeCommandBuffers(device->handle, info->commandPool, info->commandBufferCount,
                                              handles);
            memset(handles, 0, info->commandBufferCount * sizeof *handles);
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        struct td_vk_buffer *buffer = td_vk_buffer(handles[i]);
        *buffer = (struct td_vk_buffer){.device = device,
                                        .handle = handles[i],
                                        .pool = pool,
                                        .next = pool->buffers,
                                        .link = &pool->buffers,
                                        .secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY};
        if (buffer->next)
            buffer->next->link = &buffer->next;
        pool->buffers = buffer;
    }
    return result;
}

void td_vk_free_buffers(struct td_vk_device *device, uint32_t count, const VkCommandBuffer *handles) {
    for (uint32_t i = 0; i < count; i++) {
        struct td_vk_buffer *buffer = handles[i] ? td_vk_buffer(handles[i]) : NULL;
        if (!buffer)
            continue;
        if (buffer->spare)
            device->next.vkFreeCommandBuffers(device->handle, buffer->pool->twin, 1, &buffer->spare);
        forget(buffer);
    }
}

VkCommandBuffer td_vk_allocate_own(struct td_vk_device *device, VkCommandPool pool, bool secondary) {
    VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .level = secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1,
    };
    VkCommandBuffer handle;
    if (device->next.vkAllocateCommandBuffers(device->handle, &info, &handle) != VK_SUCCESS)
        return NULL;
    device->adopt(device->handle, handle);
    return handle;
}

static VkCommandBuffer begin_twin(struct td_vk_buffer *buffer, const VkCommandBufferBeginInfo *info) {
    if (!buffer->spare)
        buffer->spare = td_vk_allocate_own(buffer->device, buffer->pool->twin, buffer->secondary);
    if (!buffer->spare || buffer->device->next.vkBeginCommandBuffer(buffer->spare, info) != VK_SUCCESS)
        return NULL;
    return buffer->spare;
}

static bool wants_counters(struct td_vk_device *device) {
    static struct td_recording *told;
    struct td_recording *recording = td_recording();
    if (!recording || !(recording->plan->modules & TD_MODULE_STATISTICS))
        return false;
    if (!td_load(device->can_count))
        td_notice_once(
            &told, "Pipeline statistics are missing: the device has none, the program queries them itself, "
                   "or it made its device before the capture began.");
    return td_load(device->can_count);
}

void td_vk_buffer_begun(struct td_vk_buffer *buffer, const VkCommandBufferBeginInfo *info) {
    bool simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    bool runs_once = info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT || buffer->submits == 1;
    uint32_t steps_before = buffer->script ? buffer->script->steps.count : 0;
    td_vk_release_script(buffer->device, buffer->script);
    *buffer = (struct td_vk_buffer){
        .device = buffer->device,
        .handle = buffer->handle,
        .spare = buffer->spare,
        .pool = buffer->pool,
        .next = buffer->next,
        .link = buffer->link,
        .secondary = buffer->secondary,
        .views = 1,
        .script = calloc(1, sizeof *buffer->script),
        .counts = wants_counters(buffer->device),
    };
    if (!buffer->script) {
        td_drop(TD_LACK_MEMORY);
        return;
    }
    buffer->script->references = 1;
    if (steps_before)
        buffer->script->steps.at = malloc(steps_before * sizeof(struct td_vk_step));
    if (buffer->script->steps.at)
        buffer->script->steps.capacity = steps_before;
    buffer->script->simultaneous = simultaneous;
    if (buffer->secondary && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT)
        td_vk_inherit_pass(buffer, info->pInheritanceInfo);
    if (!buffer->pool->twin || td_load(td_vk_twins_unsafe))
        return;
    // One that is about to run just once, within the capture, needs no plain version, unless it may come to
    // copy from a buffer that is gone by then.
    if (runs_once && !buffer->device->rays && !simultaneous && !buffer->secondary && td_armed(TD_API_VULKAN))
        buffer->timed = buffer->handle;
    else
        buffer->timed = buffer->twin = begin_twin(buffer, info);
}

void td_vk_buffer_ending(struct td_vk_buffer *buffer) {
    td_vk_checkpoint(buffer);
    if (buffer->timed && !buffer->secondary)
        buffer->script->lacks_cells |= !td_vk_provide_cells(buffer->device, buffer->script->lanes);
    if (buffer->twin && buffer->device->next.vkEndCommandBuffer(buffer->twin) != VK_SUCCESS)
        buffer->timed = buffer->twin = NULL;
}
