// Kernels' names, streams and resources, each defined once in a recording.
#include <stdio.h>
#include <stdlib.h>

#include "core/identity.h"
#include "module.h"

struct name {
    struct td_string *symbol, *shown;
};

struct definition {
    uint32_t id;
    struct td_recording *defined;
    struct td_string *name; // of a stream
};

static struct td_map names, streams, shapes;

// A symbol's address finds its name quickly, but may be another kernel's once a module has been unloaded.
struct td_string *td_cuda_kernel_name(const char *symbol) {
    static struct name *recent[1024];
    if (!symbol)
        return NULL;
    struct name **slot = &recent[((uintptr_t)symbol * 0x9e3779b97f4a7c15 >> 32) % TD_LENGTH(recent)];
    struct name *name = td_load(*slot);
    if (name && strcmp(td_load(name->symbol)->text, symbol) == 0)
        return td_load(name->shown);
    struct td_string *interned = td_intern(symbol);
    name = interned ? td_map_add(&names, (uintptr_t)interned, sizeof *name) : NULL;
    if (!name)
        return interned;
    if (!td_load(name->symbol)) {
        char *demangled = td_cuda_demangle(symbol);
        td_store(name->shown, demangled ? td_intern(demangled) : interned);
        td_store(name->symbol, interned);
        free(demangled);
    }
    td_store(*slot, name);
    return td_load(name->shown);
}

static struct definition *definition_of(struct td_map *map, uintptr_t key) {
    return td_map_add(map, key, sizeof(struct definition));
}

void td_cuda_name_stream(void *stream, const char *name) {
    uint32_t id;
    if (!(td_load(td_cuda_session) & 1) || td_cuda.cuptiGetStreamIdEx(NULL, stream, false, &id))
        return;
    struct definition *definition = definition_of(&streams, id);
    if (definition)
        td_store(definition->name, td_intern(name));
}

static uint32_t attribute(uint32_t device, uint32_t which) {
    uint32_t value = 0;
    td_cuda.cuDeviceGetAttribute(&value, which, device);
    return value;
}

static const char *device_id(uint32_t device, const char *model) {
    struct td_identity identity = {.is_part = strstr(model, "MIG")};
    uint8_t uuid[16] = {0};
    td_cuda.cuDeviceGetUuid_v2(uuid, device);
    td_set_uuid(&identity, uuid);
    td_set_address(&identity, attribute(device, NV_PCI_DOMAIN), attribute(device, NV_PCI_BUS),
                   attribute(device, NV_PCI_DEVICE), 0);
    struct td_string *id = td_device_id(&identity, 1, 0);
    return id ? id->text : NULL;
}

uint32_t td_cuda_queue(uint32_t device, uint32_t stream) {
    struct definition *queue = definition_of(&streams, stream);
    if (!queue || queue->defined == td_recording())
        return queue ? queue->id : 0;
    char model[128] = "";
    char device_name[160];
    char name[32];
    td_cuda.cuDeviceGetName(model, sizeof model, device);
    snprintf(device_name, sizeof device_name, "GPU %u: %s", device, model);
    snprintf(name, sizeof name, "Stream %u", stream);
    struct td_string *given = td_load(queue->name);
    struct td_text texts[TD_DEFINITION_TEXTS] = {td_text(device_name), td_text(given ? given->text : name),
                                                 td_text("gpu"), td_text(device_id(device, model))};
    if (!queue->id)
        queue->id = td_new_id();
    // The clock's number only has to differ from those of other APIs' devices.
    uint64_t values[4] = {TD_API_CUDA, (uintptr_t)&streams + device, true,
                          attribute(device, NV_WARP_THREADS)};
    if (td_define(TD_QUEUE, queue->id, values, texts))
        queue->defined = td_recording();
    return queue->id;
}

static uint32_t resources_id(const struct nv_kernel *kernel, const struct td_outcome *outcome) {
    struct td_resources needs = {
        .local = {kernel->block[0], kernel->block[1], kernel->block[2]},
        .registers = kernel->registers,
        .static_bytes = kernel->static_bytes,
        .dynamic_bytes = kernel->dynamic_bytes,
        .private_bytes = kernel->private_bytes,
        .unit_bytes = kernel->has_carveout ? kernel->carveout_bytes : 0,
    };
    struct td_text bytes = {&needs, sizeof needs};
    struct td_clusters clusters = {.groups = kernel->cluster[0] * kernel->cluster[1] * kernel->cluster[2],
                                   .most = kernel->most_clusters};
    struct td_text cluster_bytes = {&clusters, clusters.groups ? sizeof clusters : 0};
    uint64_t key =
        td_hash(td_hash((uint64_t)outcome->name << 32 | kernel->device << 16, bytes), cluster_bytes);
    struct definition *shape = definition_of(&shapes, key);
    if (!shape || shape->defined == td_recording())
        return shape ? shape->id : 0;
    needs.generation = attribute(kernel->device, NV_CAPABILITY_MAJOR);
    needs.unit_threads = attribute(kernel->device, NV_UNIT_THREADS);
    needs.unit_groups = attribute(kernel->device, NV_UNIT_BLOCKS);
    needs.unit_registers = attribute(kernel->device, NV_UNIT_REGISTERS);
    if (!needs.unit_bytes)
        needs.unit_bytes = attribute(kernel->device, NV_UNIT_SHARED_BYTES);
    needs.reserved_bytes = attribute(kernel->device, NV_RESERVED_SHARED_BYTES);
    clusters.units = attribute(kernel->device, NV_UNITS);
    if (!shape->id)
        shape->id = td_new_id();
    if (td_define(TD_RESOURCES, shape->id, (uint64_t[4]){outcome->name, outcome->queue, TD_API_CUDA},
                  (struct td_text[TD_DEFINITION_TEXTS]){bytes, cluster_bytes}))
        shape->defined = td_recording();
    return shape->id;
}

void td_cuda_describe_kernel(const struct nv_kernel *kernel, struct td_string *name,
                             struct td_outcome *outcome) {
    outcome->queue = td_cuda_queue(kernel->device, kernel->stream);
    if (outcome->kind != TD_KERNEL)
        return;
    outcome->name = td_string_id(name);
    memcpy(outcome->groups, kernel->grid, sizeof outcome->groups);
    memcpy(outcome->local, kernel->block, sizeof outcome->local);
    outcome->resources = resources_id(kernel, outcome);
}
