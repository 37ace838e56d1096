// The module's part of a device, and its staging memory. That comes in large stages, since allocations are
// slow and some drivers allow few. A stage is filled from its start, and goes when all its users have.
#include "rays.h"

#define STAGE_BYTES (16u << 20)
#define STAGING_ALIGNMENT 256
#define LEAST_MEMORY_LIMIT (1ull << 30)

struct td_vk_stage {
    struct td_vk_stage *next;
    struct td_vk_mapped mapped;
    uint64_t bytes, used;
    uint32_t users;
};

void td_vk_open_rays(struct td_vk_device *device) {
    uint64_t cap = td_vk_geometry_cap(td_recording());
    if (cap && device->next.vkCmdBuildAccelerationStructuresKHR)
        device->rays = calloc(1, sizeof *device->rays);
    if (device->rays)
        device->rays->memory_limit = td_max(cap, LEAST_MEMORY_LIMIT);
}

static void close_stage(struct td_vk_device *device, struct td_vk_stage *stage) {
    struct td_vk_stage **link = &device->rays->stages;
    while (*link != stage)
        link = &(*link)->next;
    *link = stage->next;
    device->rays->staged_bytes -= stage->bytes;
    td_vk_close_mapped(device, &stage->mapped);
    free(stage);
}

void td_vk_close_rays(struct td_vk_device *device) {
    if (!device->rays)
        return;
    td_vk_forget_structures(device);
    while (device->rays->stages)
        close_stage(device, device->rays->stages);
    free(device->rays->sources.at);
    free(device->rays);
    device->rays = NULL;
}

static struct td_vk_stage *open_stage(struct td_vk_device *device, uint64_t bytes) {
    struct td_vk_rays *rays = device->rays;
    struct td_vk_stage *stage =
        bytes <= rays->memory_limit - rays->staged_bytes ? malloc(sizeof *stage) : NULL;
    if (!stage)
        return NULL;
    *stage = (struct td_vk_stage){.next = rays->stages, .bytes = bytes};
    rays->stages = stage;
    rays->staged_bytes += bytes;
    if (td_vk_open_mapped(device, bytes, &stage->mapped))
        return stage;
    close_stage(device, stage);
    return NULL;
}

static struct td_vk_stage *find_room(struct td_vk_device *device, uint64_t bytes) {
    for (struct td_vk_stage *stage = device->rays->stages; stage; stage = stage->next)
        if (stage->bytes - stage->used >= bytes)
            return stage;
    return open_stage(device, td_max(bytes, STAGE_BYTES));
}

struct td_vk_staging td_vk_take_staging(struct td_vk_device *device, uint64_t bytes) {
    struct td_vk_staging staging = {0};
    uint64_t padded = (bytes + STAGING_ALIGNMENT - 1) / STAGING_ALIGNMENT * STAGING_ALIGNMENT;
    td_lock(&device->rays->lock);
    struct td_vk_stage *stage = find_room(device, padded);
    if (stage) {
        staging = (struct td_vk_staging){stage, stage->mapped.buffer, stage->used, bytes,
                                         (const char *)stage->mapped.values + stage->used};
        stage->used += padded;
        stage->users++;
    }
    td_unlock(&device->rays->lock);
    return staging;
}

// One empty stage is kept for the next frame.
void td_vk_release_staging(struct td_vk_device *device, struct td_vk_staging *staging) {
    struct td_vk_stage *stage = staging->stage;
    if (!stage)
        return;
    staging->stage = NULL;
    td_lock(&device->rays->lock);
    if (!--stage->users) {
        bool spare = stage->bytes > 4 * STAGE_BYTES;
        for (const struct td_vk_stage *other = device->rays->stages; other; other = other->next)
            spare |= other != stage && !other->users && other->bytes >= stage->bytes;
        if (spare)
            close_stage(device, stage);
        else
            stage->used = 0;
    }
    td_unlock(&device->rays->lock);
}
