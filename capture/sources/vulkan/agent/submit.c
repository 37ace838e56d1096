// Submits. Outside a capture the program's go to the driver as they are. Within one, each command buffer is
// replaced by its timed version, and the layer's own are put around them. Nothing here waits for the device:
// the program may not yet have signalled what its work waits for.
#include "vulkan.h"

// A fence costs a submit of its own when the program uses the only place for one, so it is not added each
// time.
#define MOST_UNFENCED 8

struct submit {
    struct td_vk_submission submission;
    td_vk_copies copies;
    struct td_vk_batch *first_batch;
    // The command buffers of one VkSubmitInfo, and those to give the driver instead.
    TD_VK_LIST(struct td_vk_buffer *) given;
    TD_VK_LIST(VkCommandBuffer) sent;
};

// Whether another queue is using the script's queries, as simultaneous use allows.
static bool is_taken(const struct td_vk_script *script, const struct td_vk_queue *queue) {
    for (uint32_t i = 0; i < script->secondaries.count; i++)
        if (is_taken(script->secondaries.at[i], queue))
            return true;
    return script->simultaneous && script->uses && script->user != queue;
}

static bool holds(const struct td_vk_batch *batch, const struct td_vk_script *script) {
    for (uint32_t i = 0; script->simultaneous && i < batch->scripts.count; i++)
        if (batch->scripts.at[i] == script)
            return true;
    return false;
}

static bool add_cells(struct td_vk_device *device, struct td_vk_batch *batch,
                      const struct td_vk_script *script) {
    for (int lane = 0; lane < TD_VK_LANES; lane++)
        for (uint32_t i = 0; i < script->lanes[lane].cells.count; i++)
            if (!td_vk_append(batch->live[lane], script->lanes[lane].cells.at[i]) ||
                !td_vk_add_block(device, lane, &batch->kept[lane]))
                return false;
    return !script->lacks_cells;
}

static bool begin(struct td_vk_device *device, VkCommandBuffer own) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return device->next.vkBeginCommandBuffer(own, &info) == VK_SUCCESS;
}

static bool write_prologue(struct td_vk_device *device, struct td_vk_batch *batch) {
    if (!begin(device, batch->prologue))
        return false;
    for (uint32_t i = 0; i < batch->scripts.count; i++) {
        const struct td_vk_script *script = batch->scripts.at[i];
        td_vk_reset_queries(device, batch->prologue, script->lanes);
        for (uint32_t j = 0; j < script->secondaries.count; j++)
            td_vk_reset_queries(device, batch->prologue, script->secondaries.at[j]->lanes);
    }
    td_vk_clear_cells(device, batch->prologue, &batch->live[TD_VK_TIMES]);
    td_vk_publish(device, batch->prologue, true);
    td_vk_raise_flag(device, batch->prologue, &batch->flags, TD_VK_BEGUN);
    td_vk_publish(device, batch->prologue, false);
    return device->next.vkEndCommandBuffer(batch->prologue) == VK_SUCCESS;
}

static bool write_epilogue(struct td_vk_device *device, struct td_vk_batch *batch) {
    if (!begin(device, batch->epilogue))
        return false;
    for (uint32_t i = 0; i < batch->scripts.count; i++) // of those that end in a suspended pass
        td_vk_copy_queries(device, batch->epilogue, batch->scripts.at[i]->lanes);
    td_vk_publish(device, batch->epilogue, true);
    for (int lane = 0; lane < TD_VK_LANES; lane++)
        td_vk_copy_cells(device, batch->epilogue, lane, &batch->live[lane], &batch->kept[lane]);
    for (uint32_t i = 0; i < batch->scripts.count; i++)
        td_vk_keep_inputs(device, batch, batch->scripts.at[i]);
    td_vk_publish(device, batch->epilogue, true);
    td_vk_raise_flag(device, batch->epilogue, &batch->flags, TD_VK_DONE);
    td_vk_publish(device, batch->epilogue, false);
    return device->next.vkEndCommandBuffer(batch->epilogue) == VK_SUCCESS;
}

static bool prepare(struct td_vk_queue *queue, struct td_vk_batch *batch) {
    for (uint32_t i = 0; i < batch->scripts.count; i++)
        if (is_taken(batch->scripts.at[i], queue) || td_vk_reads_lost_buffers(batch->scripts.at[i]) ||
            !add_cells(queue->device, batch, batch->scripts.at[i]))
            return false;
    if (!td_vk_equip_batch(queue, batch))
        return false;
    td_vk_lower_flags(&batch->flags);
    return write_prologue(queue->device, batch) && write_epilogue(queue->device, batch);
}

// Fills a batch with the command buffers from `first` on, and returns where it ends: before one that it has
// already, whose results would be overwritten. It cannot end within a suspended pass, and is then not timed.
static uint32_t gather(struct submit *submit, struct td_vk_batch *batch, uint32_t first, bool *timed) {
    bool suspended = false;
    uint32_t end = first;
    for (; end < submit->given.count; end++) {
        const struct td_vk_buffer *buffer = submit->given.at[end];
        bool repeated = buffer->script && holds(batch, buffer->script);
        if (repeated && !suspended)
            break;
        bool added = buffer->script && td_vk_append(batch->scripts, buffer->script);
        *timed = *timed && added && !repeated && buffer->timed;
        if (added) {
            td_add(buffer->script->references, 1);
            suspended = buffer->script->suspended || (suspended && !buffer->script->dispatches);
        }
    }
    return end;
}

static uint32_t send_batch(struct submit *submit, uint32_t first, bool may_change) {
    struct td_vk_queue *queue = submit->submission.queue;
    struct td_vk_batch *batch = td_vk_new_batch(queue);
    if (!batch)
        td_drop(TD_LACK_MEMORY);
    bool timed = batch && may_change;
    uint32_t end = batch ? gather(submit, batch, first, &timed) : submit->given.count;
    td_lock(&td_vk_lock);
    timed = timed && prepare(queue, batch);
    if (batch)
        td_vk_record_batch(&submit->submission, batch, timed);
    if (timed) {
        td_vk_await(queue, batch);
        queue->unfenced += batch->readings.count ? MOST_UNFENCED : 1; // a fence frees staging memory
    }
    td_unlock(&td_vk_lock);

    if (timed)
        submit->sent.at[submit->sent.count++] = batch->prologue;
    for (uint32_t i = first; i < end && may_change; i++)
        submit->sent.at[submit->sent.count++] =
            timed ? submit->given.at[i]->timed : submit->given.at[i]->handle;
    if (timed) {
        submit->sent.at[submit->sent.count++] = batch->epilogue;
        if (!submit->first_batch)
            submit->first_batch = batch;
    } else if (batch) {
        td_vk_recycle_batch(queue, batch);
    }
    return end;
}

// So many commands in one submit are short ones, which would overlap but for the timestamps between them.
#define CROWDED_SUBMIT 500

static void tell_of_lost_overlap(void) {
    static struct td_recording *told;
    td_notice_once(&told,
                   "A submit has hundreds of commands. Timing each keeps them from overlapping, so they "
                   "take longer here than without a capture. Compare them with each other.");
}

// Numbers the dispatches of the given command buffers, and reports whether they need any more than that.
static bool judge(struct submit *submit) {
    struct td_vk_submission *submission = &submit->submission;
    uint64_t dispatches = 0;
    bool must_follow = false;
    for (uint32_t i = 0; i < submit->given.count; i++) {
        struct td_vk_buffer *buffer = submit->given.at[i];
        td_add(buffer->submits, 1);
        dispatches += buffer->script ? buffer->script->dispatches : 0;
        must_follow |= buffer->timed == buffer->handle || (buffer->script && buffer->script->builds.count);
    }
    submission->verdict =
        td_dispatches_begin(TD_API_VULKAN, dispatches, &submission->ticket, &submission->next_index);
    if (submission->verdict != TD_RECORD_NONE && dispatches >= CROWDED_SUBMIT)
        tell_of_lost_overlap();
    if (submission->verdict != TD_RECORD_NONE || must_follow)
        return true;
    for (uint32_t i = 0; i < submit->given.count; i++)
        td_vk_pass_over(submission->queue, submit->given.at[i]->script);
    return false;
}

// Takes one VkSubmitInfo's command buffers, `stride` bytes apart, and reports whether `sent` is to replace
// them.
static bool choose_buffers(struct submit *submit, const void *handles, size_t stride, uint32_t count,
                           bool may_change) {
    submit->given.count = submit->sent.count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!td_vk_append(submit->given,
                          td_vk_buffer(*(const VkCommandBuffer *)((const char *)handles + i * stride))))
            return false;
    if (!count || !submit->submission.queue || !judge(submit))
        return false;
    submit->sent.at =
        may_change ? td_vk_copy(NULL, 3 * count * sizeof *submit->sent.at, &submit->copies) : NULL;
    for (uint32_t at = 0; at < count;)
        at = send_batch(submit, at, submit->sent.at);
    td_abandon(&submit->submission.ticket);
    return submit->sent.count > count;
}

static struct submit start(struct td_vk_device *device, const struct td_call *call,
                           const struct td_vk_function *function, VkQueue handle) {
    td_vk_collect();
    td_vk_submitting();
    struct td_vk_queue *queue = td_vk_queue(device, handle);
    if (queue)
        td_lock(&queue->turn);
    return (struct submit){.submission = {.queue = queue, .name = function->name, .has_call = call->record}};
}

static VkFence choose_fence(struct submit *submit, VkFence programs) {
    if (programs || !submit->first_batch)
        return programs;
    submit->submission.queue->last->fenced = true;
    return submit->submission.queue->last->fence;
}

static void follow_batches(struct submit *submit, VkResult result) {
    struct td_vk_queue *queue = submit->submission.queue;
    for (struct td_vk_batch *batch = submit->first_batch; batch; batch = batch->next)
        td_vk_write_deferred(batch);
    struct td_vk_batch *last = queue->last;
    if (result != VK_SUCCESS) {
        last->fenced = false;
        td_lock(&td_vk_lock);
        for (struct td_vk_batch *batch = submit->first_batch; batch && result != VK_ERROR_DEVICE_LOST;
             batch = batch->next)
            td_vk_settle(queue, batch, TD_BATCH_REFUSED);
        td_unlock(&td_vk_lock);
    } else if (!last->fenced && queue->unfenced >= MOST_UNFENCED) {
        last->fenced = queue->device->next.vkQueueSubmit(queue->handle, 0, NULL, last->fence) == VK_SUCCESS;
    }
    if (last->fenced)
        queue->unfenced = 0;
}

static VkResult finish(struct submit *submit, VkResult result) {
    td_vk_free_copies(&submit->copies);
    free(submit->given.at);
    if (submit->first_batch)
        follow_batches(submit, result);
    if (submit->submission.queue)
        td_unlock(&submit->submission.queue->turn);
    return result;
}

// With one GPU, the masks of a device group say nothing, but there must be one for each command buffer.
static bool extend_masks(struct submit *submit, VkSubmitInfo *info, VkDeviceGroupSubmitInfo **group) {
    VkStructureType type = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO;
    if (!td_vk_find_in_chain(info->pNext, type))
        return true;
    uint32_t most = 3 * info->commandBufferCount;
    uint32_t *masks = td_vk_copy(NULL, most * sizeof *masks, &submit->copies);
    if (!masks || !submit->submission.queue || submit->submission.queue->device->is_group)
        return false;
    *group = td_vk_own_in_chain(&info->pNext, type, 0, &submit->copies);
    if (!*group)
        return false;
    for (uint32_t i = 0; i < most; i++)
        masks[i] = 1;
    (*group)->pCommandBufferDeviceMasks = masks;
    return true;
}

VkResult td_vk_submit(struct td_vk_device *device, const struct td_call *call,
                      struct td_vk_function *function, VkQueue queue, uint32_t count,
                      const VkSubmitInfo *given, VkFence fence) {
    struct submit submit = start(device, call, function, queue);
    VkSubmitInfo *infos = count ? td_vk_copy(given, count * sizeof *infos, &submit.copies) : NULL;
    for (VkSubmitInfo *info = infos; infos && info < infos + count; info++) {
        VkDeviceGroupSubmitInfo *group = NULL;
        bool may_change = extend_masks(&submit, info, &group);
        if (!choose_buffers(&submit, info->pCommandBuffers, sizeof(VkCommandBuffer), info->commandBufferCount,
                            may_change))
            continue;
        info->pCommandBuffers = submit.sent.at;
        info->commandBufferCount = submit.sent.count;
        if (group)
            group->commandBufferCount = submit.sent.count;
    }
    return finish(&submit, device->next.vkQueueSubmit(queue, count, infos ? infos : given,
                                                      choose_fence(&submit, fence)));
}

static void replace_buffers(const struct submit *submit, VkSubmitInfo2 *info,
                            VkCommandBufferSubmitInfo *buffers) {
    for (uint32_t i = 0, at = 0; i < submit->sent.count; i++) {
        VkCommandBuffer sent = submit->sent.at[i];
        bool programs = at < submit->given.count &&
                        (sent == submit->given.at[at]->timed || sent == submit->given.at[at]->handle);
        buffers[i] = programs
                         ? info->pCommandBufferInfos[at++]
                         : (VkCommandBufferSubmitInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO};
        buffers[i].commandBuffer = sent;
    }
    info->pCommandBufferInfos = buffers;
    info->commandBufferInfoCount = submit->sent.count;
}

VkResult td_vk_submit2(struct td_vk_device *device, const struct td_call *call,
                       struct td_vk_function *function, PFN_vkQueueSubmit2 next, VkQueue queue,
                       uint32_t count, const VkSubmitInfo2 *given, VkFence fence) {
    struct submit submit = start(device, call, function, queue);
    VkSubmitInfo2 *infos = count ? td_vk_copy(given, count * sizeof *infos, &submit.copies) : NULL;
    for (VkSubmitInfo2 *info = infos; infos && info < infos + count; info++) {
        uint32_t n = info->commandBufferInfoCount;
        VkCommandBufferSubmitInfo *buffers = td_vk_copy(NULL, 3 * n * sizeof *buffers, &submit.copies);
        if (n &&
            choose_buffers(&submit, &info->pCommandBufferInfos->commandBuffer, sizeof *buffers, n, buffers))
            replace_buffers(&submit, info, buffers);
    }
    return finish(&submit, next(queue, count, infos ? infos : given, choose_fence(&submit, fence)));
}
