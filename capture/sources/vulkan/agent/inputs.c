// Packing what a build read, and writing it to the spool. Packing drops whatever lies between and around the
// elements that the build used, so the same geometry gives the same bytes wherever the program keeps it.
#include "rays.h"

static uint64_t packed_bytes;

// The arrays that the recording has: their bytes, and a set of their hashes that is at most half full.
static struct {
    struct td_recording *recording;
    uint64_t bytes, *hashes;
    size_t count, room;
} written;

uint64_t td_vk_geometry_cap(const struct td_recording *recording) {
    uint32_t step = recording ? recording->plan->modules >> TD_MODULE_RAYS_SHIFT & TD_MODULE_RAYS_STEPS : 0;
    return step ? (uint64_t)TD_FIRST_GEOMETRY_CAP << 2 * (step - 1) : 0;
}

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15;
    state = (state ^ state >> 32) * 0xd6e8feb86659fd93;
    return state ^ state >> 29;
}

// Four lanes of whole words, since td_hash is too slow for megabytes in each frame. It is positive.
static uint64_t hash_of(struct td_text array) {
    uint64_t lanes[4] = {1, 2, 3, 4};
    uint64_t words[4];
    uint64_t hash = array.length;
    const char *at = array.bytes;
    for (; array.length >= sizeof words; array.length -= sizeof words, at += sizeof words) {
        memcpy(words, at, sizeof words);
        for (int i = 0; i < 4; i++)
            lanes[i] = mix(lanes[i], words[i]);
    }
    for (int i = 0; i < 4; i++)
        hash = mix(hash, lanes[i]);
    hash = mix(hash, td_hash(0, (struct td_text){at, array.length})) >> 1;
    return hash ? hash : 1;
}

static uint64_t *slot_of(uint64_t *hashes, size_t room, uint64_t hash) {
    size_t at = hash % room;
    while (hashes[at] && hashes[at] != hash)
        at = (at + 1) % room;
    return &hashes[at];
}

static bool make_room(struct td_recording *recording) {
    if (written.recording != recording) {
        free(written.hashes);
        memset(&written, 0, sizeof written);
        written.recording = recording;
    }
    if (2 * (written.count + TD_ARRAYS) <= written.room)
        return true;
    size_t room = written.room ? 2 * written.room : 256;
    uint64_t *hashes = calloc(room, sizeof *hashes);
    if (!hashes)
        return false;
    for (size_t i = 0; i < written.room; i++)
        if (written.hashes[i])
            *slot_of(hashes, room, written.hashes[i]) = written.hashes[i];
    free(written.hashes);
    written.hashes = hashes;
    written.room = room;
    return true;
}

static bool is_new(uint64_t hash) {
    return hash && !*slot_of(written.hashes, written.room, hash);
}

static void write_array(uint64_t hash, struct td_text array) {
    *slot_of(written.hashes, written.room, hash) = hash;
    written.count++;
    written.bytes += array.length;
    struct td_geometry_piece piece = {.hash = hash, .whole_bytes = array.length};
    for (; piece.offset < array.length; piece.offset += piece.bytes) {
        piece.bytes = td_min(array.length - piece.offset, TD_PIECE_BYTES);
        td_write(TD_GEOMETRY_PIECE, &piece, sizeof piece,
                 (struct td_text){(const char *)array.bytes + piece.offset, piece.bytes});
    }
}

// Instances take little room and the scene is lost without them, so the last eighth of the cap is theirs.
static enum td_geometry_gap write_arrays(struct td_recording *recording, const struct td_vk_packed *packed) {
    if (!make_room(recording))
        return TD_NO_MEMORY;
    uint64_t cap = td_vk_geometry_cap(recording);
    uint64_t fresh = 0;
    for (int i = 0; i < TD_ARRAYS; i++)
        fresh += is_new(packed->record.hashes[i]) ? packed->arrays[i].length : 0;
    if (fresh && written.bytes + fresh > cap - (packed->record.kind == TD_INSTANCES ? 0 : cap / 8))
        return TD_OVER_CAP;
    for (int i = 0; i < TD_ARRAYS; i++)
        if (is_new(packed->record.hashes[i]))
            write_array(packed->record.hashes[i], packed->arrays[i]);
    return TD_WHOLE;
}

static void write_inputs(const struct td_vk_inputs *inputs) {
    if (!inputs->ready || !inputs->wanted || inputs->wanted != td_recording())
        return;
    for (uint32_t i = 0; i < inputs->count; i++) {
        struct td_geometry record = inputs->geometries[i].record;
        if (record.gap == TD_WHOLE)
            record.gap = write_arrays(inputs->wanted, &inputs->geometries[i]);
        td_write(TD_GEOMETRY, &record, sizeof record, (struct td_text){0});
    }
}

void td_vk_want_inputs(struct td_vk_inputs *inputs) {
    if (!inputs || inputs->wanted == td_recording())
        return;
    inputs->wanted = td_recording();
    write_inputs(inputs);
}

struct td_vk_inputs *td_vk_expect_inputs(const struct td_vk_build *build, uint64_t number) {
    struct td_vk_inputs *inputs =
        calloc(1, sizeof *inputs + build->record.geometries * sizeof *inputs->geometries);
    if (!inputs)
        return NULL;
    inputs->references = 1;
    for (; inputs->count < build->record.geometries; inputs->count++) {
        inputs->geometries[inputs->count].record = build->geometries[inputs->count].record;
        inputs->geometries[inputs->count].record.inputs = number;
    }
    return inputs;
}

static void free_arrays(struct td_vk_packed *packed) {
    for (int i = 0; i < TD_ARRAYS; i++) {
        packed_bytes -= packed->arrays[i].length;
        free((void *)packed->arrays[i].bytes);
        packed->arrays[i] = (struct td_text){0};
    }
}

void td_vk_release_inputs(struct td_vk_inputs *inputs) {
    if (!inputs || --inputs->references)
        return;
    for (uint32_t i = 0; i < inputs->count; i++)
        free_arrays(&inputs->geometries[i]);
    free(inputs);
}

static char *add_array(struct td_text *array, uint64_t bytes, uint64_t memory_limit) {
    char *memory = packed_bytes + bytes <= memory_limit ? malloc(bytes + 1) : NULL;
    if (memory) {
        *array = (struct td_text){memory, bytes};
        packed_bytes += bytes;
    }
    return memory;
}

static uint32_t index_at(const void *indices, uint32_t width, size_t place) {
    if (width == 4)
        return ((const uint32_t *)indices)[place];
    if (width == 2)
        return ((const uint16_t *)indices)[place];
    return ((const uint8_t *)indices)[place];
}

// Narrows the elements that were copied to those from the lowest index to the highest.
static void find_used(struct td_vk_packed *packed, uint64_t *count) {
    const struct td_text *indices = &packed->arrays[TD_INDICES];
    uint32_t width = packed->record.index_bytes;
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < indices->length / width; i++) {
        uint32_t index = index_at(indices->bytes, width, i);
        if (index < *count) {
            lowest = td_min(lowest, index);
            highest = td_max(highest, index);
        }
    }
    packed->record.first_index = lowest <= highest ? lowest : 0;
    *count = lowest <= highest ? highest - lowest + 1ull : 0;
}

static enum td_geometry_gap pack_elements(struct td_vk_packed *packed, const struct td_vk_geometry *geometry,
                                          const char *staged, uint64_t memory_limit) {
    const struct td_vk_range *range = &geometry->ranges[TD_ELEMENTS];
    uint64_t bytes = geometry->element_bytes;
    uint64_t last = range->bytes - bytes;
    uint64_t count = packed->record.primitives * (packed->record.kind == TD_TRIANGLES ? 3 : 1);
    if (range->bytes < bytes)
        return TD_UNKNOWN_ADDRESS;
    if (packed->record.index_bytes) {
        count = geometry->stride ? last / geometry->stride + 1 : count;
        find_used(packed, &count);
    }
    char *to = add_array(&packed->arrays[TD_ELEMENTS], count * bytes, memory_limit);
    if (!to)
        return TD_NO_MEMORY;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset = (packed->record.first_index + i) * geometry->stride;
        if (geometry->by_pointer) {
            memcpy(&offset, staged + geometry->ranges[TD_INDICES].place + i * sizeof offset, sizeof offset);
            offset -= range->address;
        }
        if (offset > last)
            return TD_UNKNOWN_ADDRESS;
        memcpy(to + i * bytes, staged + range->place + offset, bytes);
    }
    return TD_WHOLE;
}

static enum td_geometry_gap pack(struct td_vk_packed *packed, const struct td_vk_geometry *geometry,
                                 const char *staged, uint64_t memory_limit) {
    for (int i = TD_INDICES; i < TD_ARRAYS && !geometry->by_pointer; i++) {
        const struct td_vk_range *range = &geometry->ranges[i];
        if (!range->bytes)
            continue;
        char *to = add_array(&packed->arrays[i], range->bytes, memory_limit);
        if (!to)
            return TD_NO_MEMORY;
        memcpy(to, staged + range->place, range->bytes);
    }
    enum td_geometry_gap gap = pack_elements(packed, geometry, staged, memory_limit);
    for (int i = 0; i < TD_ARRAYS && gap == TD_WHOLE; i++)
        packed->record.hashes[i] = packed->arrays[i].length ? hash_of(packed->arrays[i]) : 0;
    return gap;
}

void td_vk_pack_inputs(struct td_vk_inputs *inputs, const struct td_vk_build *build, const char *staged,
                       enum td_geometry_gap gap, uint64_t memory_limit) {
    for (uint32_t i = 0; i < inputs->count; i++) {
        struct td_vk_packed *packed = &inputs->geometries[i];
        if (packed->record.gap != TD_WHOLE || !packed->record.primitives)
            continue;
        packed->record.gap = gap ? gap : pack(packed, &build->geometries[i], staged, memory_limit);
        if (packed->record.gap != TD_WHOLE)
            free_arrays(packed);
    }
    inputs->ready = true;
    write_inputs(inputs);
}
