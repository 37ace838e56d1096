// The sizes of commands whose arguments are lists.
#include "vulkan.h"

uint64_t td_vk_copied_bytes(uint32_t count, const VkBufferCopy *regions) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += regions[i].size;
    return bytes;
}

uint64_t td_vk_copied_bytes2(const VkCopyBufferInfo2 *info) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < info->regionCount; i++)
        bytes += info->pRegions[i].size;
    return bytes;
}

uint64_t td_vk_transitions(uint32_t count, const VkImageMemoryBarrier *barriers) {
    uint64_t transitions = 0;
    for (uint32_t i = 0; i < count; i++)
        transitions += barriers[i].oldLayout != barriers[i].newLayout;
    return transitions;
}

static void add_stages(uint64_t values[3], VkPipelineStageFlags2 source, VkPipelineStageFlags2 destination) {
    values[0] |= source;
    values[1] |= destination;
}

uint64_t *td_vk_dependencies(uint32_t count, const VkDependencyInfo *infos, uint64_t values[3]) {
    for (const VkDependencyInfo *info = infos; info < infos + count; info++) {
        for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
            add_stages(values, info->pMemoryBarriers[i].srcStageMask, info->pMemoryBarriers[i].dstStageMask);
        for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
            add_stages(values, info->pBufferMemoryBarriers[i].srcStageMask,
                       info->pBufferMemoryBarriers[i].dstStageMask);
        for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
            const VkImageMemoryBarrier2 *image = &info->pImageMemoryBarriers[i];
            add_stages(values, image->srcStageMask, image->dstStageMask);
            values[2] += image->oldLayout != image->newLayout;
        }
    }
    return values;
}
