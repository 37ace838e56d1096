// Noting what a build will read as it is recorded, and having the twin copy that.
#include "rays.h"

#define RANGE_ALIGNMENT 16

typedef TD_VK_LIST(struct td_vk_range *) ranges_to_copy;

// The bytes of a position, without its fourth component. Zero for a format that no driver builds from.
static uint32_t position_bytes(VkFormat format) {
    static const struct {
        VkFormat first, last;
        uint32_t bytes;
    } runs[] = {
        {VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8_SINT, 2},
        {VK_FORMAT_R8G8B8_UNORM, VK_FORMAT_R8G8B8_SINT, 3},
        {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SINT, 3},
        {VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_A2B10G10R10_SINT_PACK32, 4},
        {VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16_SFLOAT, 4},
        {VK_FORMAT_R16G16B16_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT, 6},
        {VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32_SFLOAT, 8},
        {VK_FORMAT_R32G32B32_UINT, VK_FORMAT_R32G32B32A32_SFLOAT, 12},
        {VK_FORMAT_R64G64_UINT, VK_FORMAT_R64G64_SFLOAT, 16},
        {VK_FORMAT_R64G64B64_UINT, VK_FORMAT_R64G64B64A64_SFLOAT, 24},
    };
    for (size_t i = 0; i < TD_LENGTH(runs); i++)
        if (format >= runs[i].first && format <= runs[i].last)
            return runs[i].bytes;
    return 0;
}

// Zero for no indices.
static uint32_t bytes_of_index(VkIndexType type) {
    switch (type) {
    case VK_INDEX_TYPE_UINT32:
        return 4;
    case VK_INDEX_TYPE_UINT16:
        return 2;
    case VK_INDEX_TYPE_UINT8_EXT:
        return 1;
    default:
        return 0;
    }
}

static struct td_vk_range elements_at(const struct td_vk_geometry *geometry, uint64_t address,
                                      uint64_t count) {
    uint64_t span;
    if (__builtin_mul_overflow(count - 1, geometry->stride, &span) || span > INT64_MAX)
        span = INT64_MAX;
    return (struct td_vk_range){.address = address, .bytes = span + geometry->element_bytes};
}

// Drivers ignore maxVertex, so programs get it wrong in both directions. At least as many vertices as there
// are indices are taken, and the buffer's end limits them.
static void describe_triangles(struct td_vk_geometry *geometry,
                               const VkAccelerationStructureGeometryTrianglesDataKHR *data,
                               const VkAccelerationStructureBuildRangeInfoKHR *range) {
    uint32_t index_bytes = bytes_of_index(data->indexType);
    uint64_t corners = 3ull * range->primitiveCount;
    uint64_t vertices = corners;
    uint64_t first = data->vertexData.deviceAddress + range->firstVertex * data->vertexStride;
    geometry->record.format = data->vertexFormat;
    geometry->record.index_bytes = index_bytes;
    geometry->stride = data->vertexStride;
    geometry->element_bytes = position_bytes(data->vertexFormat);
    if (index_bytes) {
        uint64_t reachable = 1ull << 8 * index_bytes;
        vertices = td_min(td_max(corners, data->maxVertex + 1ull), reachable);
        geometry->ranges[TD_INDICES] =
            (struct td_vk_range){.address = data->indexData.deviceAddress + range->primitiveOffset,
                                 .bytes = corners * index_bytes};
    } else {
        first += range->primitiveOffset;
    }
    geometry->ranges[TD_ELEMENTS] = elements_at(geometry, first, vertices);
    if (data->transformData.deviceAddress)
        geometry->ranges[TD_TRANSFORM] =
            (struct td_vk_range){.address = data->transformData.deviceAddress + range->transformOffset,
                                 .bytes = sizeof(VkTransformMatrixKHR)};
}

static void describe_instances(struct td_vk_geometry *geometry,
                               const VkAccelerationStructureGeometryInstancesDataKHR *data,
                               const VkAccelerationStructureBuildRangeInfoKHR *range) {
    uint64_t first = data->data.deviceAddress + range->primitiveOffset;
    geometry->stride = geometry->element_bytes = sizeof(VkAccelerationStructureInstanceKHR);
    geometry->by_pointer = data->arrayOfPointers;
    if (geometry->by_pointer)
        geometry->ranges[TD_INDICES] =
            (struct td_vk_range){.address = first, .bytes = range->primitiveCount * sizeof(VkDeviceAddress)};
    else
        geometry->ranges[TD_ELEMENTS] = elements_at(geometry, first, range->primitiveCount);
}

static enum td_geometry_gap find_sources(struct td_vk_rays *rays, struct td_vk_geometry *geometry) {
    for (int i = TD_ARRAYS; i--;) {
        struct td_vk_range *range = &geometry->ranges[i];
        // Only the device knows where pointers lead, so all of the buffer that holds them is taken.
        if (i == TD_ELEMENTS && geometry->by_pointer) {
            struct td_vk_source *holder = geometry->ranges[TD_INDICES].source;
            td_add(holder->references, 1);
            *range = (struct td_vk_range){holder, holder->address, holder->bytes, 0};
        }
        if (!range->bytes || range->source)
            continue;
        bool guessed = i == TD_ELEMENTS && geometry->record.index_bytes;
        range->source =
            td_vk_find_source(rays, range->address, guessed ? geometry->element_bytes : range->bytes);
        uint64_t room = range->source ? range->source->address + range->source->bytes - range->address : 0;
        if (room < (guessed ? geometry->element_bytes : range->bytes))
            return TD_UNKNOWN_ADDRESS;
        range->bytes = td_min(range->bytes, room);
    }
    return TD_WHOLE;
}

static enum td_geometry_gap describe(struct td_vk_rays *rays, struct td_vk_geometry *geometry,
                                     const VkAccelerationStructureGeometryKHR *given,
                                     const VkAccelerationStructureBuildRangeInfoKHR *range) {
    uint32_t kind = given->geometryType;
    geometry->record.kind = kind < TD_OTHER_GEOMETRY ? kind : TD_OTHER_GEOMETRY;
    geometry->record.flags = given->flags;
    geometry->record.primitives = range ? range->primitiveCount : TD_UNLIMITED;
    if (!range || !range->primitiveCount)
        return range ? TD_WHOLE : TD_INDIRECT;
    if (kind == TD_TRIANGLES) {
        describe_triangles(geometry, &given->geometry.triangles, range);
    } else if (kind == TD_BOXES) {
        geometry->stride = given->geometry.aabbs.stride;
        geometry->element_bytes = sizeof(VkAabbPositionsKHR);
        geometry->ranges[TD_ELEMENTS] =
            elements_at(geometry, given->geometry.aabbs.data.deviceAddress + range->primitiveOffset,
                        range->primitiveCount);
    } else if (kind == TD_INSTANCES) {
        describe_instances(geometry, &given->geometry.instances, range);
    }
    return geometry->element_bytes ? find_sources(rays, geometry) : TD_UNKNOWN_LAYOUT;
}

static void ask_sizes(struct td_vk_device *device, struct td_vk_build *build,
                      const VkAccelerationStructureBuildGeometryInfoKHR *info) {
    uint32_t *counts = calloc(info->geometryCount + 1, sizeof *counts);
    if (!counts)
        return;
    build->record.primitives = 0;
    for (uint32_t i = 0; i < info->geometryCount; i++) {
        counts[i] = build->geometries[i].record.primitives;
        build->record.primitives += counts[i];
    }
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    device->next.vkGetAccelerationStructureBuildSizesKHR(
        device->handle, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, info, counts, &sizes);
    build->record.needed_bytes = sizes.accelerationStructureSize;
    build->record.scratch_bytes =
        build->record.mode == TD_UPDATE ? sizes.updateScratchSize : sizes.buildScratchSize;
    free(counts);
}

static struct td_vk_builds *new_builds(const struct td_vk_buffer *buffer) {
    struct td_vk_builds *builds = malloc(sizeof *builds);
    bool simultaneous = buffer->script && buffer->script->simultaneous;
    if (builds)
        *builds = (struct td_vk_builds){.references = 1, .simultaneous = simultaneous};
    return builds;
}

// Null when out of memory, or for a structure that is not known.
static struct td_vk_build *add_build(struct td_vk_buffer *buffer, enum td_build_mode mode,
                                     VkAccelerationStructureKHR source, VkAccelerationStructureKHR target) {
    if (!buffer->builds)
        buffer->builds = new_builds(buffer);
    struct td_vk_build build = {.record = {.mode = mode,
                                           .kind = TD_OTHER_GEOMETRY,
                                           .primitives = TD_UNLIMITED,
                                           .needed_bytes = TD_UNLIMITED,
                                           .scratch_bytes = TD_UNLIMITED},
                                .target = td_vk_find_structure(buffer->device, target)};
    if (!buffer->builds || !build.target || !td_vk_append(buffer->builds->all, build)) {
        td_vk_release_structure(build.target);
        return NULL;
    }
    struct td_vk_build *added = &buffer->builds->all.at[buffer->builds->all.count - 1];
    added->source = mode == TD_BUILD ? NULL : td_vk_find_structure(buffer->device, source);
    return added;
}

void td_vk_record_copy(struct td_vk_buffer *buffer, VkAccelerationStructureKHR source,
                       VkAccelerationStructureKHR target, VkCopyAccelerationStructureModeKHR mode) {
    if (mode == VK_COPY_ACCELERATION_STRUCTURE_MODE_CLONE_KHR)
        add_build(buffer, TD_CLONE, source, target);
    else if (mode == VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR)
        add_build(buffer, TD_COMPACT, source, target);
    else
        add_build(buffer, TD_DESERIALIZE, source, target);
}

static int compare_ranges(const void *left, const void *right) {
    const struct td_vk_range *a = *(struct td_vk_range *const *)left;
    const struct td_vk_range *b = *(struct td_vk_range *const *)right;
    if (a->source != b->source)
        return (uintptr_t)a->source < (uintptr_t)b->source ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

// Gives each range its place, and returns the bytes that all take. Ranges that overlap, as those of
// geometries with one vertex buffer do, are copied as one. With `staging` it also records the copies.
static uint64_t lay_out(struct td_vk_buffer *buffer, const ranges_to_copy *ranges,
                        const struct td_vk_staging *staging) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < ranges->count;) {
        const struct td_vk_range *first = ranges->at[i];
        uint64_t end = first->address;
        for (; i < ranges->count && ranges->at[i]->source == first->source && ranges->at[i]->address <= end;
             i++) {
            struct td_vk_range *range = ranges->at[i];
            range->place = total + range->address - first->address;
            end = td_max(end, range->address + range->bytes);
        }
        if (staging)
            buffer->device->next.vkCmdCopyBuffer(buffer->timed, first->source->handle, staging->buffer, 1,
                                                 &(VkBufferCopy){first->address - first->source->address,
                                                                 staging->offset + total,
                                                                 end - first->address});
        total += (end - first->address + RANGE_ALIGNMENT - 1) / RANGE_ALIGNMENT * RANGE_ALIGNMENT;
    }
    return total;
}

static void barrier(struct td_vk_buffer *buffer, VkPipelineStageFlags from, VkAccessFlags written,
                    VkPipelineStageFlags to, VkAccessFlags used) {
    VkMemoryBarrier memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = written, .dstAccessMask = used};
    buffer->device->next.vkCmdPipelineBarrier(buffer->timed, from, to, 0, 1, &memory, 0, NULL, 0, NULL);
}

// The program's barriers and semaphores name the build's stage, not the transfer's. The first barrier here
// extends those that come before to the copy, and the second those that come after.
static void copy_inputs(struct td_vk_buffer *buffer, ranges_to_copy *ranges) {
    qsort(ranges->at, ranges->count, sizeof *ranges->at, compare_ranges);
    struct td_vk_staging *staging = &buffer->builds->staging;
    *staging = td_vk_take_staging(buffer->device, lay_out(buffer, ranges, NULL));
    if (!staging->stage)
        return;
    barrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
            VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    lay_out(buffer, ranges, staging);
    barrier(buffer, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    buffer->stamp = 0; // the build's time leaves the copy out
}

static void describe_build(struct td_vk_device *device, struct td_vk_build *build,
                           const VkAccelerationStructureBuildGeometryInfoKHR *info,
                           const VkAccelerationStructureBuildRangeInfoKHR *ranges, ranges_to_copy *copied) {
    bool top = info->type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR;
    build->record.flags = info->flags;
    build->record.kind = top ? TD_INSTANCES : TD_TRIANGLES;
    build->geometries = calloc(info->geometryCount + 1, sizeof *build->geometries);
    if (!build->geometries)
        return;
    build->record.geometries = info->geometryCount;
    for (uint32_t i = 0; i < info->geometryCount; i++) {
        struct td_vk_geometry *geometry = &build->geometries[i];
        struct td_geometry *record = &geometry->record;
        record->index = i;
        record->gap = describe(device->rays, geometry,
                               info->pGeometries ? &info->pGeometries[i] : info->ppGeometries[i],
                               ranges ? &ranges[i] : NULL);
        if (top && info->flags & VK_BUILD_ACCELERATION_STRUCTURE_MOTION_BIT_NV)
            record->gap = TD_UNKNOWN_LAYOUT;
        build->record.kind = record->kind;
        for (int j = 0; j < TD_ARRAYS && record->gap == TD_WHOLE; j++)
            if (geometry->ranges[j].source && !td_vk_append(*copied, &geometry->ranges[j]))
                record->gap = TD_NO_MEMORY;
    }
    if (ranges)
        ask_sizes(device, build, info);
}

void td_vk_record_builds(struct td_vk_buffer *buffer, uint32_t count,
                         const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                         const VkAccelerationStructureBuildRangeInfoKHR *const *ranges) {
    ranges_to_copy copied = {0};
    for (uint32_t i = 0; i < count; i++) {
        bool update = infos[i].mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR;
        struct td_vk_build *build =
            add_build(buffer, update ? TD_UPDATE : TD_BUILD, infos[i].srcAccelerationStructure,
                      infos[i].dstAccelerationStructure);
        if (build)
            describe_build(buffer->device, build, &infos[i], ranges ? ranges[i] : NULL, &copied);
    }
    if (copied.count && buffer->timed)
        copy_inputs(buffer, &copied);
    free(copied.at);
}

static bool is_stale(const struct td_vk_build *build) {
    for (uint32_t i = 0; i < build->record.geometries; i++)
        for (int j = 0; j < TD_ARRAYS; j++)
            if (build->geometries[i].ranges[j].source && td_load(build->geometries[i].ranges[j].source->gone))
                return true;
    return false;
}

bool td_vk_reads_lost_buffers(const struct td_vk_script *script) {
    for (uint32_t i = 0; i < script->builds.count; i++)
        for (uint32_t j = 0; j < script->builds.at[i]->all.count; j++)
            if (is_stale(&script->builds.at[i]->all.at[j]))
                return true;
    return false;
}

bool td_vk_hold_builds(struct td_vk_script *script, struct td_vk_builds *builds) {
    if (!td_vk_append(script->builds, builds))
        return false;
    td_add(builds->references, 1);
    return true;
}

void td_vk_release_builds(struct td_vk_device *device, struct td_vk_builds *builds) {
    if (!builds || td_add(builds->references, -1) > 1)
        return;
    for (uint32_t i = 0; i < builds->all.count; i++) {
        struct td_vk_build *build = &builds->all.at[i];
        for (uint32_t j = 0; j < build->record.geometries; j++)
            for (int k = 0; k < TD_ARRAYS; k++)
                td_vk_release_source(build->geometries[j].ranges[k].source);
        td_vk_release_structure(build->target);
        td_vk_release_structure(build->source);
        free(build->geometries);
    }
    td_vk_release_staging(device, &builds->staging);
    free(builds->all.at);
    free(builds);
}
