// Tells the core of allocations. The runtime makes all its own through these functions of the driver, whose
// parameters are read as an array of words.
#include <stdio.h>
#include <stdlib.h>

#include "core/tracker.h"
#include "module.h"

enum space { POINTERS, REGISTERED, ARRAYS, PHYSICAL };

static struct td_key key(enum space space, uint64_t handle) {
    return (struct td_key){TD_API_CUDA | space << 8, handle};
}

static uint64_t returned(uint64_t place) {
    return *(const uint64_t *)place;
}

#define HEAP_MAX 32

static const char *device_heap(char text[HEAP_MAX], int device) {
    snprintf(text, HEAP_MAX, "device %d", device);
    return text;
}

// A null heap is that of the thread's device.
static void create(struct td_key key, const char *kind, const char *heap, uint64_t bytes, void *context) {
    char text[HEAP_MAX];
    int device = 0;
    if (!heap)
        heap = td_cuda.cuCtxGetDevice(&device) ? "device" : device_heap(text, device);
    if (key.handle)
        td_memory_create(&(struct td_allocation){
            .key = key, .kind = kind, .heap = heap, .bytes = bytes, .owner = (uintptr_t)context});
}

static void allocated(const uint64_t *words, void *context) {
    create(key(POINTERS, returned(words[0])), "device_memory", NULL, words[1], context);
}

static void allocated_pitched(const uint64_t *words, void *context) {
    create(key(POINTERS, returned(words[0])), "pitched", NULL, returned(words[1]) * words[3], context);
}

static void allocated_managed(const uint64_t *words, void *context) {
    create(key(POINTERS, returned(words[0])), "managed", "managed", words[1], context);
}

static void allocated_pinned(const uint64_t *words, void *context) {
    create(key(POINTERS, returned(words[0])), "pinned", "host", words[1], context);
}

static void registered(const uint64_t *words, void *context) {
    create(key(REGISTERED, words[0]), "registered", "host", words[1], context);
}

// A pool's memory outlives the context. In a stream that records a graph, nothing is allocated yet.
static void allocated_in_stream(const uint64_t *words, uint64_t stream) {
    if (!td_cuda_is_captured((void *)stream))
        create(key(POINTERS, returned(words[0])), "pooled", NULL, words[1], NULL);
}

static void allocated_async(const uint64_t *words, void *context) {
    (void)context;
    allocated_in_stream(words, words[2]);
}

static void allocated_from_pool(const uint64_t *words, void *context) {
    (void)context;
    allocated_in_stream(words, words[3]);
}

// Zero for a compressed, planar or packed format.
static uint64_t channel_bytes(uint32_t format) {
    switch (format) {
    case NV_FORMAT_UINT8:
    case NV_FORMAT_INT8:
        return 1;
    case NV_FORMAT_UINT16:
    case NV_FORMAT_INT16:
    case NV_FORMAT_HALF:
        return 2;
    case NV_FORMAT_UINT32:
    case NV_FORMAT_INT32:
    case NV_FORMAT_FLOAT:
        return 4;
    }
    return 0;
}

static uint64_t at_level(uint64_t extent, uint32_t level) {
    return extent >> level ? extent >> level : 1;
}

static void create_array(uint64_t handle, const struct nv_array *array, uint32_t levels, void *context) {
    bool has_layers = array->flags & (NV_ARRAY_LAYERED | NV_ARRAY_CUBEMAP);
    uint64_t texels = 0;
    uint64_t extents = array->width | array->height | (has_layers ? 0 : array->depth);
    for (uint32_t level = 0; level == 0 || (level < levels && extents >> level); level++)
        texels += at_level(array->width, level) * at_level(array->height, level) *
                  at_level(array->depth, has_layers ? 0 : level);
    uint64_t bytes = texels * array->channels * channel_bytes(array->format);
    bool has_memory = !(array->flags & (NV_ARRAY_SPARSE | NV_ARRAY_DEFERRED));
    create(key(ARRAYS, handle), "array", NULL, bytes && has_memory ? bytes : TD_UNLIMITED, context);
}

static void made_flat_array(const uint64_t *words, void *context) {
    const struct nv_flat_array *flat = (const void *)words[1];
    struct nv_array array = {flat->width, flat->height, 0, flat->format, flat->channels, 0};
    create_array(returned(words[0]), &array, 1, context);
}

static void made_array(const uint64_t *words, void *context) {
    create_array(returned(words[0]), (const void *)words[1], 1, context);
}

static void made_mipmaps(const uint64_t *words, void *context) {
    create_array(returned(words[0]), (const void *)words[1], *(const uint32_t *)&words[2], context);
}

static void freeing(const uint64_t *words) {
    td_memory_free(key(POINTERS, words[0]));
}

static void freeing_async(const uint64_t *words) {
    if (!td_cuda_is_captured((void *)words[1]))
        freeing(words);
}

static void unregistering(const uint64_t *words) {
    td_memory_free(key(REGISTERED, words[0]));
}

static void destroying_array(const uint64_t *words) {
    td_memory_free(key(ARRAYS, words[0]));
}

// Physical memory lasts while the program holds its handle or has it mapped, so each mapping counts as a
// reference. One call may unmap many.
static td_mutex mappings_lock;
static struct mapping {
    struct mapping *next;
    uint64_t address, handle;
} * mappings;

static void made_physical(const uint64_t *words, void *context) {
    (void)context;
    const struct nv_allocation_properties *properties = (const void *)words[2];
    char text[HEAP_MAX];
    const char *heap = properties->place == NV_ON_DEVICE ? device_heap(text, properties->device) : "host";
    create(key(PHYSICAL, returned(words[0])), "physical", heap, words[1], NULL);
}

static void retained(const uint64_t *words, void *context) {
    (void)context;
    td_memory_reference(key(PHYSICAL, returned(words[0])), 1);
}

static void releasing(const uint64_t *handle) {
    if (td_memory_reference(key(PHYSICAL, *handle), -1))
        td_memory_free(key(PHYSICAL, *handle));
}

static void mapped(const uint64_t *words, void *context) {
    (void)context;
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return;
    td_memory_reference(key(PHYSICAL, words[3]), 1);
    td_memory_map(key(PHYSICAL, words[3]), words[0], words[2], words[1]);
    td_lock(&mappings_lock);
    *mapping = (struct mapping){mappings, words[0], words[3]};
    mappings = mapping;
    td_unlock(&mappings_lock);
}

static void unmapping(const uint64_t *words) {
    td_lock(&mappings_lock);
    for (struct mapping **link = &mappings, *mapping; (mapping = *link);) {
        if (mapping->address - words[0] >= words[1]) {
            link = &mapping->next;
            continue;
        }
        *link = mapping->next;
        td_memory_unmap(key(PHYSICAL, mapping->handle), mapping->address);
        releasing(&mapping->handle);
        free(mapping);
    }
    td_unlock(&mappings_lock);
}

// The forms without _v2 take 32-bit sizes, and no 64-bit program calls them.
static const struct td_cuda_allocator allocators[] = {
    {"cuMemAlloc_v2", .after = allocated},
    {"cuMemAllocPitch_v2", .after = allocated_pitched},
    {"cuMemAllocManaged", .after = allocated_managed},
    {"cuMemAllocHost_v2", .after = allocated_pinned},
    {"cuMemHostAlloc", .after = allocated_pinned},
    {"cuMemHostRegister_v2", .after = registered},
    {"cuMemAllocAsync", .after = allocated_async},
    {"cuMemAllocFromPoolAsync", .after = allocated_from_pool},
    {"cuArrayCreate_v2", .after = made_flat_array},
    {"cuArray3DCreate_v2", .after = made_array},
    {"cuMipmappedArrayCreate", .after = made_mipmaps},
    {"cuMemCreate", .after = made_physical},
    {"cuMemRetainAllocationHandle", .after = retained},
    {"cuMemMap", .after = mapped},
    {"cuMemFree_v2", .before = freeing},
    {"cuMemFreeHost", .before = freeing},
    {"cuMemFreeAsync", .before = freeing_async},
    {"cuMemHostUnregister", .before = unregistering},
    {"cuArrayDestroy", .before = destroying_array},
    {"cuMipmappedArrayDestroy", .before = destroying_array},
    {"cuMemRelease", .before = releasing},
    {"cuMemUnmap", .before = unmapping},
};

const struct td_cuda_allocator *td_cuda_allocator(const char *full_name) {
    for (size_t i = 0; i < TD_LENGTH(allocators); i++) {
        size_t length = strlen(allocators[i].name);
        if (strncmp(full_name, allocators[i].name, length) == 0 &&
            (!full_name[length] || strcmp(full_name + length, "_ptsz") == 0))
            return &allocators[i];
    }
    return NULL;
}

void td_cuda_forget_memory(void) {
    td_memory_free_all(TD_API_CUDA, 0);
    unmapping((uint64_t[]){0, UINT64_MAX});
}
