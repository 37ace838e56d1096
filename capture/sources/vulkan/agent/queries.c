// The layer's queries, and the memory through which their results reach the host. The host never asks the
// driver for a result: some drivers then wait for the whole device, and none answers after a device is lost.
#include "vulkan.h"

#define SLAB_BLOCKS 64
#define SLAB_QUERIES (SLAB_BLOCKS * TD_VK_BLOCK)

struct td_vk_block {
    struct td_vk_block *next;
    struct td_vk_slab *slab;
    uint32_t first;
};

struct td_vk_slab {
    struct td_vk_slab *next;
    VkQueryPool pool;
    struct td_vk_mapped cells;
    struct td_vk_block blocks[SLAB_BLOCKS];
};

static const struct {
    VkQueryType type;
    VkQueryPipelineStatisticFlags statistics;
    VkDeviceSize cell_bytes;
} kinds[TD_VK_LANES] = {
    [TD_VK_TIMES] = {VK_QUERY_TYPE_TIMESTAMP, 0, sizeof(uint64_t)},
    [TD_DRAW_COUNTERS] = {VK_QUERY_TYPE_PIPELINE_STATISTICS,
                          VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_CLIPPING_PRIMITIVES_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT,
                          TD_DRAW_COUNTER_COUNT * sizeof(uint64_t)},
    [TD_KERNEL_COUNTERS] = {VK_QUERY_TYPE_PIPELINE_STATISTICS,
                            VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT, sizeof(uint64_t)},
};

// Every device has coherent memory for buffers. Cached memory is far quicker to read.
static uint32_t memory_type(const struct td_vk_device *device, uint32_t allowed) {
    VkMemoryPropertyFlags needed = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t found = UINT32_MAX;
    for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = device->memory.memoryTypes[i].propertyFlags;
        if (!(allowed >> i & 1) || (flags & needed) != needed)
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return i;
        found = td_min(found, i);
    }
    return found;
}

bool td_vk_open_mapped(struct td_vk_device *device, uint64_t bytes, struct td_vk_mapped *mapped) {
    const struct td_vk_next *next = &device->next;
    VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                 .size = bytes,
                                 .usage =
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (next->vkCreateBuffer(device->handle, &buffer, NULL, &mapped->buffer))
        return false;
    VkMemoryRequirements needs;
    next->vkGetBufferMemoryRequirements(device->handle, mapped->buffer, &needs);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex = memory_type(device, needs.memoryTypeBits)};
    return memory.memoryTypeIndex != UINT32_MAX &&
           !next->vkAllocateMemory(device->handle, &memory, NULL, &mapped->memory) &&
           !next->vkBindBufferMemory(device->handle, mapped->buffer, mapped->memory, 0) &&
           !next->vkMapMemory(device->handle, mapped->memory, 0, VK_WHOLE_SIZE, 0, (void **)&mapped->values);
}

void td_vk_close_mapped(struct td_vk_device *device, const struct td_vk_mapped *mapped) {
    device->next.vkDestroyBuffer(device->handle, mapped->buffer, NULL);
    device->next.vkFreeMemory(device->handle, mapped->memory, NULL);
}

static bool open_slab(struct td_vk_device *device, int lane, struct td_vk_slab *slab) {
    VkQueryPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = kinds[lane].type,
                                  .queryCount = SLAB_QUERIES,
                                  .pipelineStatistics = kinds[lane].statistics};
    return !device->next.vkCreateQueryPool(device->handle, &pool, NULL, &slab->pool) &&
           td_vk_open_mapped(device, SLAB_QUERIES * kinds[lane].cell_bytes, &slab->cells);
}

static void destroy_slab(struct td_vk_device *device, struct td_vk_slab *slab) {
    device->next.vkDestroyQueryPool(device->handle, slab->pool, NULL);
    td_vk_close_mapped(device, &slab->cells);
    free(slab);
}

static void add_slab(struct td_vk_device *device, int lane) {
    struct td_vk_slab *slab = calloc(1, sizeof *slab);
    if (!slab)
        return;
    if (!open_slab(device, lane, slab)) {
        destroy_slab(device, slab);
        return;
    }
    for (uint32_t i = SLAB_BLOCKS; i--;) {
        slab->blocks[i] = (struct td_vk_block){device->free_blocks[lane], slab, i * TD_VK_BLOCK};
        device->free_blocks[lane] = &slab->blocks[i];
    }
    slab->next = device->slabs;
    device->slabs = slab;
}

void td_vk_destroy_slabs(struct td_vk_device *device) {
    for (struct td_vk_slab *slab; (slab = device->slabs);) {
        device->slabs = slab->next;
        destroy_slab(device, slab);
    }
}

bool td_vk_add_block(struct td_vk_device *device, int lane, td_vk_blocks *blocks) {
    td_lock(&device->blocks_lock);
    if (!device->free_blocks[lane])
        add_slab(device, lane);
    struct td_vk_block *block = device->free_blocks[lane];
    bool added = block && td_vk_append(*blocks, block);
    if (added)
        device->free_blocks[lane] = block->next;
    td_unlock(&device->blocks_lock);
    return added;
}

// Last first, so that neighbours are taken as neighbours again and one command can copy them all.
void td_vk_release_blocks(struct td_vk_device *device, int lane, td_vk_blocks *blocks) {
    if (!blocks->count)
        return;
    td_lock(&device->blocks_lock);
    while (blocks->count) {
        struct td_vk_block *block = blocks->at[--blocks->count];
        block->next = device->free_blocks[lane];
        device->free_blocks[lane] = block;
    }
    td_unlock(&device->blocks_lock);
}

const uint64_t *td_vk_cell(const td_vk_blocks *blocks, int lane, uint32_t cell) {
    const struct td_vk_block *block = blocks->at[(cell - 1) / TD_VK_BLOCK];
    return block->slab->cells.values +
           (block->first + (cell - 1) % TD_VK_BLOCK) * (kinds[lane].cell_bytes / sizeof(uint64_t));
}

// How many blocks from the one at `first` lie side by side.
static uint32_t neighbours(const td_vk_blocks *blocks, uint32_t first) {
    uint32_t end = first + 1;
    while (end < blocks->count && blocks->at[end] == blocks->at[end - 1] + 1)
        end++;
    return end - first;
}

static bool add_run(struct td_vk_lane *lane, struct td_vk_run run) {
    struct td_vk_run *last = lane->pending.count ? &lane->pending.at[lane->pending.count - 1] : NULL;
    if (last && last->pool == run.pool && last->first + last->count == run.first &&
        last->borrowed == run.borrowed && !run.unread)
        last->count += run.count;
    else if (!td_vk_append(lane->pending, run))
        return false;
    lane->count += run.count;
    return true;
}

uint32_t td_vk_take_queries(struct td_vk_device *device, struct td_vk_lane *lanes, int kind, uint32_t views,
                            struct td_vk_run *run) {
    struct td_vk_lane *lane = &lanes[kind];
    if (lane->room < views) {
        if (!td_vk_add_block(device, kind, &lane->queries))
            return 0;
        lane->room = TD_VK_BLOCK;
    }
    const struct td_vk_block *block = lane->queries.at[lane->queries.count - 1];
    *run =
        (struct td_vk_run){block->slab->pool, block->first + TD_VK_BLOCK - lane->room, 1, views - 1, false};
    if (!add_run(lane, *run))
        return 0;
    lane->room -= views;
    return lane->count;
}

bool td_vk_borrow_queries(struct td_vk_lane *lanes, const struct td_vk_lane *from) {
    for (int i = 0; i < TD_VK_LANES; i++)
        while (lanes[i].pending.capacity < lanes[i].pending.count + from[i].pending.count)
            if (!td_vk_grow(&lanes[i].pending.at, &lanes[i].pending.capacity, sizeof(struct td_vk_run)))
                return false;
    for (int i = 0; i < TD_VK_LANES; i++)
        for (uint32_t j = 0; j < from[i].pending.count; j++) {
            struct td_vk_run run = from[i].pending.at[j];
            run.borrowed = true;
            add_run(&lanes[i], run);
        }
    return true;
}

bool td_vk_provide_cells(struct td_vk_device *device, struct td_vk_lane *lanes) {
    for (int i = 0; i < TD_VK_LANES; i++)
        while (lanes[i].cells.count * TD_VK_BLOCK < lanes[i].count)
            if (!td_vk_add_block(device, i, &lanes[i].cells))
                return false;
    return true;
}

void td_vk_reset_queries(struct td_vk_device *device, VkCommandBuffer into, const struct td_vk_lane *lanes) {
    for (int kind = 0; kind < TD_VK_LANES; kind++) {
        const td_vk_blocks *blocks = &lanes[kind].queries;
        for (uint32_t i = 0, n; i < blocks->count; i += n) {
            n = neighbours(blocks, i);
            device->next.vkCmdResetQueryPool(into, blocks->at[i]->slab->pool, blocks->at[i]->first,
                                             n * TD_VK_BLOCK -
                                                 (i + n == blocks->count ? lanes[kind].room : 0));
        }
    }
}

static void copy_run(struct td_vk_device *device, VkCommandBuffer into, int kind, struct td_vk_run run,
                     const td_vk_blocks *cells, uint32_t at) {
    VkDeviceSize bytes = kinds[kind].cell_bytes;
    for (uint32_t done = 0, n; done < run.count && at / TD_VK_BLOCK < cells->count; done += n, at += n) {
        const struct td_vk_block *block = cells->at[at / TD_VK_BLOCK];
        n = neighbours(cells, at / TD_VK_BLOCK) * TD_VK_BLOCK - at % TD_VK_BLOCK;
        n = td_min(n, run.count - done);
        device->next.vkCmdCopyQueryPoolResults(into, run.pool, run.first + done, n, block->slab->cells.buffer,
                                               (block->first + at % TD_VK_BLOCK) * bytes, bytes,
                                               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    }
    if (run.borrowed)
        device->next.vkCmdResetQueryPool(into, run.pool, run.first, run.count + run.unread);
}

void td_vk_copy_queries(struct td_vk_device *device, VkCommandBuffer into, const struct td_vk_lane *lanes) {
    for (int kind = 0; kind < TD_VK_LANES; kind++) {
        const struct td_vk_lane *lane = &lanes[kind];
        for (uint32_t i = 0, at = lane->copied; i < lane->pending.count; at += lane->pending.at[i++].count)
            copy_run(device, into, kind, lane->pending.at[i], &lane->cells, at);
    }
}

void td_vk_copy_cells(struct td_vk_device *device, VkCommandBuffer into, int lane, const td_vk_blocks *from,
                      const td_vk_blocks *to) {
    VkDeviceSize bytes = kinds[lane].cell_bytes;
    for (uint32_t i = 0, n; i < from->count; i += n) {
        uint32_t read = neighbours(from, i);
        uint32_t written = neighbours(to, i);
        n = td_min(read, written);
        VkBufferCopy region = {from->at[i]->first * bytes, to->at[i]->first * bytes, n * TD_VK_BLOCK * bytes};
        device->next.vkCmdCopyBuffer(into, from->at[i]->slab->cells.buffer, to->at[i]->slab->cells.buffer, 1,
                                     &region);
    }
}

void td_vk_clear_cells(struct td_vk_device *device, VkCommandBuffer into, const td_vk_blocks *blocks) {
    for (uint32_t i = 0, n; i < blocks->count; i += n) {
        n = neighbours(blocks, i);
        device->next.vkCmdFillBuffer(into, blocks->at[i]->slab->cells.buffer,
                                     blocks->at[i]->first * sizeof(uint64_t),
                                     n * TD_VK_BLOCK * sizeof(uint64_t), 0);
    }
}

void td_vk_raise_flag(struct td_vk_device *device, VkCommandBuffer into, const td_vk_blocks *flags,
                      uint32_t cell) {
    const struct td_vk_block *block = flags->at[0];
    device->next.vkCmdFillBuffer(into, block->slab->cells.buffer,
                                 (block->first + cell - 1) * sizeof(uint64_t), sizeof(uint32_t), 1);
}

void td_vk_lower_flags(const td_vk_blocks *flags) {
    memset(flags->at[0]->slab->cells.values + flags->at[0]->first, 0, TD_VK_DONE * sizeof(uint64_t));
}

void td_vk_publish(struct td_vk_device *device, VkCommandBuffer into, bool to_device) {
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT |
                         (to_device ? VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT : 0),
    };
    VkPipelineStageFlags waiting =
        VK_PIPELINE_STAGE_HOST_BIT | (to_device ? VK_PIPELINE_STAGE_TRANSFER_BIT : 0);
    device->next.vkCmdPipelineBarrier(into, VK_PIPELINE_STAGE_TRANSFER_BIT, waiting, 0, 1, &barrier, 0, NULL,
                                      0, NULL);
}
