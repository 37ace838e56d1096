// The live structures, each with its last build. A build takes effect here when it is submitted, which gives
// the order in which copies find their sources, and its inputs follow when it has run. td_vk_lock guards it
// all.
#include "rays.h"

struct td_vk_structure {
    uint32_t references;
    struct td_vk_structure *next, **link;
    struct td_vk_device *device;
    struct td_accel record;
    struct td_string *name;
    struct td_accel_build last;
    struct td_vk_inputs *inputs;
    struct td_recording *defined, *last_written;
};

// One build of a batch, whose inputs are to be read.
struct td_vk_reading {
    struct td_vk_builds *command;
    const struct td_vk_build *build;
    struct td_vk_inputs *inputs;
    bool copied;
};

static struct td_map handles;
static struct td_vk_structure *live;
static uint64_t structures, builds;
// The recording that has the last build of every live structure.
static struct td_recording *caught_up;

void td_vk_foreign_build(void) {
    static struct td_recording *told;
    if (td_vk_geometry_cap(td_recording()))
        td_notice_once(&told,
                       "Acceleration structures that are built on the host or with VK_NV_ray_tracing are "
                       "not in the capture.");
}

static void write_structure(struct td_vk_structure *structure) {
    structure->defined = td_recording();
    structure->record.version++;
    structure->record.name = td_string_id(structure->name);
    td_write(TD_ACCEL, &structure->record, sizeof structure->record, (struct td_text){0});
}

static void tell_change(struct td_vk_structure *structure) {
    if (structure->defined && structure->defined == td_recording())
        write_structure(structure);
}

void td_vk_structure_created(struct td_vk_device *device, VkAccelerationStructureKHR handle, uint64_t bytes) {
    struct td_vk_structure **place = td_map_add(&handles, td_vk_key(device, handle), sizeof *place);
    if (!place)
        return;
    struct td_vk_structure *structure = malloc(sizeof *structure);
    *place = structure;
    if (!structure)
        return;
    td_lock(&td_vk_lock);
    *structure = (struct td_vk_structure){.references = 1,
                                          .next = live,
                                          .link = &live,
                                          .device = device,
                                          .record = {.number = ++structures, .bytes = bytes}};
    if (live)
        live->link = &structure->next;
    live = structure;
    td_unlock(&td_vk_lock);
}

static struct td_vk_structure *structure_of(struct td_vk_device *device, uint64_t handle) {
    struct td_vk_structure **place = td_map_find(&handles, td_vk_key(device, handle));
    return place ? *place : NULL;
}

struct td_vk_structure *td_vk_find_structure(struct td_vk_device *device, VkAccelerationStructureKHR handle) {
    struct td_vk_structure *structure = structure_of(device, (uint64_t)handle);
    if (structure)
        td_add(structure->references, 1);
    return structure;
}

void td_vk_release_structure(struct td_vk_structure *structure) {
    if (structure && td_add(structure->references, -1) == 1)
        free(structure);
}

void td_vk_structure_addressed(struct td_vk_device *device, VkAccelerationStructureKHR handle,
                               uint64_t address) {
    struct td_vk_structure *structure = structure_of(device, (uint64_t)handle);
    td_lock(&td_vk_lock);
    if (structure && structure->record.address != address) {
        structure->record.address = address;
        tell_change(structure);
    }
    td_unlock(&td_vk_lock);
}

void td_vk_structure_named(struct td_vk_device *device, uint64_t handle, const char *name) {
    struct td_vk_structure *structure = structure_of(device, handle);
    if (!structure)
        return;
    td_lock(&td_vk_lock);
    structure->name = name && *name ? td_intern(name) : NULL;
    tell_change(structure);
    td_unlock(&td_vk_lock);
}

static void destroy(struct td_vk_structure *structure) {
    structure->record.destroyed = td_ticks();
    tell_change(structure);
    td_vk_release_inputs(structure->inputs);
    structure->inputs = NULL;
    if (structure->next)
        structure->next->link = structure->link;
    *structure->link = structure->next;
    td_vk_release_structure(structure);
}

void td_vk_structure_destroyed(struct td_vk_device *device, VkAccelerationStructureKHR handle) {
    struct td_vk_structure **place = td_map_find(&handles, td_vk_key(device, handle));
    if (!place || !*place)
        return;
    td_lock(&td_vk_lock);
    destroy(*place);
    *place = NULL;
    td_unlock(&td_vk_lock);
}

void td_vk_forget_structures(struct td_vk_device *device) {
    td_lock(&td_vk_lock);
    for (struct td_vk_structure **link = &live; *link;)
        if ((*link)->device == device)
            destroy(*link);
        else
            link = &(*link)->next;
    td_unlock(&td_vk_lock);
}

static void write_last_build(struct td_vk_structure *structure, uint64_t batch, uint32_t entry) {
    if (structure->defined != td_recording())
        write_structure(structure);
    structure->last_written = td_recording();
    structure->last.batch = batch;
    structure->last.entry = entry;
    td_write(TD_ACCEL_BUILD, &structure->last, sizeof structure->last, (struct td_text){0});
    td_vk_want_inputs(structure->inputs);
}

void td_vk_catch_up(struct td_vk_device *device) {
    static struct td_recording *told;
    struct td_recording *recording = td_recording();
    if (!device->next.vkCmdBuildAccelerationStructuresKHR || !td_vk_geometry_cap(recording))
        return;
    if (!device->rays)
        td_notice_once(&told,
                       "Acceleration structures are missing: the program made its device before the capture "
                       "began. Launch it with the Raytracing workflow, or start \"tracedeck watch\" first.");
    if (caught_up == recording)
        return;
    caught_up = recording;
    for (struct td_vk_structure *structure = live; structure; structure = structure->next)
        if (structure->last.number && structure->last_written != recording)
            write_last_build(structure, 0, 0);
}

// Returns a new reference to the inputs that the build gives its target, or null.
static struct td_vk_inputs *follow_build(const struct td_vk_build *build, struct td_accel_build *record) {
    if (record->mode <= TD_UPDATE) {
        record->inputs = record->number;
        return td_vk_expect_inputs(build, record->inputs);
    }
    if (!build->source || !build->source->inputs)
        return NULL;
    const struct td_accel_build *original = &build->source->last;
    record->inputs = original->inputs;
    record->primitives = original->primitives;
    record->needed_bytes = original->needed_bytes;
    record->flags = original->flags;
    record->kind = original->kind;
    record->geometries = original->geometries;
    build->source->inputs->references++;
    return build->source->inputs;
}

// A command that runs twice in a batch, from a secondary, leaves only the later inputs in its staging memory.
static void forget_earlier_run(struct td_vk_batch *batch, struct td_vk_builds *command) {
    for (uint32_t i = 0; command->batch == batch->record.number && i < batch->readings.count; i++)
        batch->readings.at[i].copied &= batch->readings.at[i].command != command;
    command->batch = batch->record.number;
}

void td_vk_run_builds(struct td_vk_batch *batch, struct td_vk_builds *command, uint32_t entry, bool copied) {
    forget_earlier_run(batch, command);
    for (uint32_t i = 0; i < command->all.count; i++) {
        const struct td_vk_build *build = &command->all.at[i];
        struct td_vk_structure *target = build->target;
        if (target->record.destroyed)
            continue;
        struct td_accel_build record = build->record;
        record.number = ++builds;
        record.structure = target->record.number;
        record.source = build->source ? build->source->record.number : 0;
        struct td_vk_inputs *inputs = follow_build(build, &record);
        if (inputs && record.mode <= TD_UPDATE) {
            if (copied && td_vk_append(batch->readings, (struct td_vk_reading){command, build, inputs, true}))
                inputs->references++;
            else
                td_vk_pack_inputs(inputs, build, NULL, TD_NOT_COPIED, 0);
        }
        td_vk_release_inputs(target->inputs);
        target->inputs = inputs;
        target->last = record;
        target->last_written = NULL;
        if (entry && td_vk_geometry_cap(td_recording()))
            write_last_build(target, batch->record.number, entry);
        else
            caught_up = NULL;
    }
}

// A command buffer for simultaneous use may run again before the host has read its inputs.
void td_vk_keep_inputs(struct td_vk_device *device, struct td_vk_batch *batch,
                       const struct td_vk_script *script) {
    for (uint32_t i = 0; i < script->builds.count; i++) {
        struct td_vk_builds *command = script->builds.at[i];
        if (!script->simultaneous && !command->simultaneous)
            continue;
        const struct td_vk_staging *from = &command->staging;
        struct td_vk_kept kept = {command, from->stage ? td_vk_take_staging(device, from->bytes) : *from};
        if (!td_vk_append(batch->kept_inputs, kept))
            td_vk_release_staging(device, &kept.staging);
        else if (kept.staging.stage)
            device->next.vkCmdCopyBuffer(batch->epilogue, from->buffer, kept.staging.buffer, 1,
                                         &(VkBufferCopy){from->offset, kept.staging.offset, from->bytes});
    }
}

void td_vk_drop_kept_inputs(struct td_vk_device *device, struct td_vk_batch *batch) {
    while (batch->kept_inputs.count)
        td_vk_release_staging(device, &batch->kept_inputs.at[--batch->kept_inputs.count].staging);
}

void td_vk_read_inputs(struct td_vk_device *device, struct td_vk_batch *batch, bool done) {
    for (uint32_t i = 0; i < batch->readings.count; i++) {
        const struct td_vk_reading *reading = &batch->readings.at[i];
        const struct td_vk_staging *staging = &reading->command->staging;
        for (uint32_t j = 0; j < batch->kept_inputs.count; j++)
            if (batch->kept_inputs.at[j].command == reading->command)
                staging = &batch->kept_inputs.at[j].staging;
        enum td_geometry_gap gap = TD_NOT_COPIED;
        if (done && reading->copied)
            gap = staging->stage ? TD_WHOLE : TD_NO_MEMORY;
        if (reading->inputs->references > 1 || reading->inputs->wanted)
            td_vk_pack_inputs(reading->inputs, reading->build, staging->mapped, gap,
                              device->rays->memory_limit);
        td_vk_release_inputs(reading->inputs);
    }
    batch->readings.count = 0;
}
