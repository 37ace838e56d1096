// Queues, the batches that they reuse, and frames. A queue's turn guards all but what other threads collect.
#include <stdio.h>

#include "vulkan.h"

#define FENCE_PATIENCE_NS (5000 * TD_MS)

static uint64_t frame_began_ns;

void td_vk_frame_begins(void) {
    uint64_t never = 0;
    td_swap_if(frame_began_ns, never, td_os_now());
}

void td_vk_presented(void) {
    uint64_t now = td_os_now();
    struct td_frame frame = {.ticks = td_ticks(),
                             .duration_ns =
                                 now - __atomic_exchange_n(&frame_began_ns, now, __ATOMIC_SEQ_CST)};
    // The ticket keeps the recorder from ending at the last frame before its record is written.
    struct td_ticket ticket = td_command_begin(TD_API_VULKAN);
    frame.index = td_frame_end();
    if (ticket.recording)
        td_write(TD_FRAME, &frame, sizeof frame, (struct td_text){0});
    td_abandon(&ticket);
    td_vk_collect();
}

struct td_vk_queue *td_vk_queue(struct td_vk_device *device, VkQueue handle) {
    struct td_vk_queue *queue = td_load(device->queues);
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

void td_vk_queue_found(struct td_vk_device *device, VkQueue handle, uint32_t family, uint32_t index) {
    td_lock(&td_vk_lock);
    struct td_vk_queue *queue = handle && !td_vk_queue(device, handle) ? malloc(sizeof *queue) : NULL;
    if (queue) {
        *queue = (struct td_vk_queue){.device = device,
                                      .next = device->queues,
                                      .handle = handle,
                                      .family = family,
                                      .index = index,
                                      .id = td_new_id()};
        td_store(device->queues, queue);
    }
    td_unlock(&td_vk_lock);
}

static VkQueueFamilyProperties family_of(const struct td_vk_device *device, uint32_t family) {
    return family < TD_LENGTH(device->families) ? device->families[family] : (VkQueueFamilyProperties){0};
}

// Other queues cannot reset or copy queries.
bool td_vk_can_time(const struct td_vk_device *device, uint32_t index) {
    VkQueueFamilyProperties family = family_of(device, index);
    return !device->is_group && family.timestampValidBits &&
           family.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
}

static const char *purpose_of(VkQueueFlags flags) {
    if (flags & VK_QUEUE_GRAPHICS_BIT)
        return "Graphics";
    return flags & VK_QUEUE_COMPUTE_BIT ? "Compute" : "Transfer";
}

uint32_t td_vk_queue_id(struct td_vk_queue *queue) {
    struct td_recording *recording = td_recording();
    if (queue->defined == recording)
        return queue->id;
    struct td_vk_device *device = queue->device;
    VkQueueFlags flags = family_of(device, queue->family).queueFlags;
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%s queue %u.%u", purpose_of(flags), queue->family, queue->index);
    struct td_string *name = td_vk_name(device, (uintptr_t)queue->handle);
    struct td_text texts[TD_DEFINITION_TEXTS] = {
        td_text(device->properties.deviceName),
        td_text(name ? name->text : numbered),
        td_text(device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? "cpu" : "gpu"),
        td_text(device->identity ? device->identity->text : NULL),
    };
    uint64_t values[4] = {TD_API_VULKAN, device->id, false, device->wave_size};
    if (td_define(TD_QUEUE, queue->id, values, texts))
        queue->defined = recording;
    return queue->id;
}

void td_vk_recycle_batch(struct td_vk_queue *queue, struct td_vk_batch *batch) {
    for (int i = 0; i < TD_VK_LANES; i++) {
        td_vk_release_blocks(queue->device, i, &batch->kept[i]);
        batch->live[i].count = 0;
    }
    td_vk_drop_kept_inputs(queue->device, batch);
    while (batch->scripts.count)
        td_vk_release_script(queue->device, batch->scripts.at[--batch->scripts.count]);
    batch->entries.count = batch->cells.count = batch->told_segment = 0;
    batch->fenced = batch->collected = false;
    batch->next = queue->free;
    queue->free = batch;
}

// A batch's command buffers may be recorded again only once a fence has said that they are done.
static void recycle_finished(struct td_vk_queue *queue) {
    struct td_vk_device *device = queue->device;
    for (;;) {
        td_lock(&td_vk_lock);
        struct td_vk_batch *last = queue->first;
        struct td_vk_batch *waiting = queue->waiting;
        td_unlock(&td_vk_lock);
        while (last != waiting && !last->fenced)
            last = last->next;
        if (last == waiting || device->next.vkGetFenceStatus(device->handle, last->fence) != VK_SUCCESS ||
            device->next.vkResetFences(device->handle, 1, &last->fence) != VK_SUCCESS)
            return;
        for (struct td_vk_batch *batch = NULL; batch != last;) {
            batch = queue->first;
            queue->first = batch->next;
            td_vk_recycle_batch(queue, batch);
        }
    }
}

struct td_vk_batch *td_vk_new_batch(struct td_vk_queue *queue) {
    if (!queue->free || queue->device->rays)
        recycle_finished(queue);
    struct td_vk_batch *batch = queue->free;
    if (!batch)
        return calloc(1, sizeof *batch);
    queue->free = batch->next;
    batch->next = NULL;
    return batch;
}

bool td_vk_equip_batch(struct td_vk_queue *queue, struct td_vk_batch *batch) {
    struct td_vk_device *device = queue->device;
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = queue->family};
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (!queue->pool && device->next.vkCreateCommandPool(device->handle, &pool, NULL, &queue->pool))
        return false;
    if (!batch->fence && device->next.vkCreateFence(device->handle, &fence, NULL, &batch->fence))
        return false;
    if (!batch->prologue)
        batch->prologue = td_vk_allocate_own(device, queue->pool, false);
    if (!batch->epilogue)
        batch->epilogue = td_vk_allocate_own(device, queue->pool, false);
    if (!batch->prologue || !batch->epilogue)
        return false;
    return batch->flags.count || td_vk_add_block(device, TD_VK_TIMES, &batch->flags);
}

static void close_queue(struct td_vk_device *device, struct td_vk_queue *queue) {
    for (struct td_vk_batch *batch; (batch = queue->first);) {
        if (batch->fenced)
            device->next.vkWaitForFences(device->handle, 1, &batch->fence, VK_TRUE, FENCE_PATIENCE_NS);
        queue->first = batch->next;
        td_vk_recycle_batch(queue, batch);
    }
    for (struct td_vk_batch *batch; (batch = queue->free); free(batch)) {
        queue->free = batch->next;
        device->next.vkDestroyFence(device->handle, batch->fence, NULL);
        for (int i = 0; i < TD_VK_LANES; i++) {
            free(batch->live[i].at);
            free(batch->kept[i].at);
        }
        free(batch->flags.at);
        free(batch->scripts.at);
        free(batch->entries.at);
        free(batch->cells.at);
        free(batch->readings.at);
        free(batch->kept_inputs.at);
    }
    device->next.vkDestroyCommandPool(device->handle, queue->pool, NULL);
    free(queue->scopes.at);
}

void td_vk_close_queues(struct td_vk_device *device) {
    for (struct td_vk_queue *queue; (queue = device->queues); free(queue)) {
        device->queues = queue->next;
        close_queue(device, queue);
    }
}
