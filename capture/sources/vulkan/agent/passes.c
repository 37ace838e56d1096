// Render passes. A pass is timed from outside, so its loads and stores count; where it is suspended or
// resumed nothing may stand outside it, and its commands give its time.
#include "vulkan.h"

// Only passes with several views have an entry: the number of views of each subpass.
typedef TD_VK_LIST(uint8_t) view_counts;
static struct td_map passes;

static uint32_t views_in(uint32_t mask) {
    return mask ? __builtin_popcount(mask) : 1;
}

static view_counts *reset_views(struct td_vk_device *device, VkRenderPass handle, bool multiview) {
    uintptr_t key = td_vk_key(device, handle);
    view_counts *views = multiview ? td_map_add(&passes, key, sizeof *views) : td_map_find(&passes, key);
    if (views)
        views->count = 0;
    return multiview ? views : NULL;
}

void td_vk_pass_created(struct td_vk_device *device, VkRenderPass handle,
                        const VkRenderPassCreateInfo *info) {
    const VkRenderPassMultiviewCreateInfo *multiview =
        td_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    view_counts *views = reset_views(device, handle, multiview);
    for (uint32_t i = 0; views && i < multiview->subpassCount; i++)
        (void)td_vk_append(*views, views_in(multiview->pViewMasks[i]));
}

void td_vk_pass2_created(struct td_vk_device *device, VkRenderPass handle,
                         const VkRenderPassCreateInfo2 *info) {
    view_counts *views = reset_views(device, handle, info->pSubpasses[0].viewMask);
    for (uint32_t i = 0; views && i < info->subpassCount; i++)
        (void)td_vk_append(*views, views_in(info->pSubpasses[i].viewMask));
}

static void enter_subpass(struct td_vk_buffer *buffer, VkRenderPass pass, uint32_t subpass) {
    const view_counts *views = td_map_find(&passes, td_vk_key(buffer->device, pass));
    buffer->pass = pass;
    buffer->subpass = subpass;
    buffer->views = views && subpass < views->count ? views->at[subpass] : 1;
}

void td_vk_inherit_pass(struct td_vk_buffer *buffer, const VkCommandBufferInheritanceInfo *info) {
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        td_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    if (info->renderPass)
        enter_subpass(buffer, info->renderPass, info->subpass);
    else if (rendering)
        buffer->views = views_in(rendering->viewMask);
}

static void begin(struct td_vk_buffer *buffer, struct td_string *name, VkExtent2D extent) {
    struct td_vk_step step = {.kind = TD_PASS,
                              .name = name,
                              .cells.start = buffer->resumes ? 0 : td_vk_stamp(buffer),
                              .values = {extent.width, extent.height, 1}};
    buffer->pass_step = td_vk_add_step(buffer, step) ? buffer->script->steps.count : 0;
    buffer->in_pass = true;
}

void td_vk_begin_pass(struct td_vk_buffer *buffer, const VkRenderPassBeginInfo *info) {
    struct td_string *name = td_vk_name(buffer->device, (uint64_t)info->renderPass);
    begin(buffer, name ? name : td_intern("Render pass"), info->renderArea.extent);
    enter_subpass(buffer, info->renderPass, 0);
}

void td_vk_begin_rendering(struct td_vk_buffer *buffer, const VkRenderingInfo *info) {
    buffer->suspends = info->flags & VK_RENDERING_SUSPENDING_BIT;
    buffer->resumes = info->flags & VK_RENDERING_RESUMING_BIT;
    begin(buffer, td_intern(buffer->resumes ? "Rendering (resumed)" : "Rendering"), info->renderArea.extent);
    buffer->views = views_in(info->viewMask);
}

void td_vk_next_subpass(struct td_vk_buffer *buffer) {
    enter_subpass(buffer, buffer->pass, buffer->subpass + 1);
}

void td_vk_end_pass(struct td_vk_buffer *buffer) {
    bool suspended = buffer->suspends;
    buffer->views = 1;
    buffer->in_pass = buffer->suspends = buffer->resumes = false;
    if (!buffer->script)
        return;
    buffer->script->suspended = suspended;
    if (buffer->pass_step && !suspended)
        buffer->script->steps.at[buffer->pass_step - 1].cells.end = td_vk_stamp(buffer);
    td_vk_add_step(buffer, (struct td_vk_step){.kind = TD_VK_END_PASS});
    if (buffer->shares_queries)
        td_vk_checkpoint(buffer);
}
