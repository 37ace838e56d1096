// The records of the raytracing module. They follow the rules of wire.h, and may be in any stream.
#ifndef TD_WIRE_ACCEL_H
#define TD_WIRE_ACCEL_H

#include "wire.h"

#define TD_FIRST_GEOMETRY_CAP 0x100000 // at step 1; each further step has four times as much

// Two pieces fit into the largest chunk.
#define TD_PIECE_BYTES (255 * 1024)

// An acceleration structure. It is written again when it changes, with a higher version.
struct td_accel {
    uint64_t head;
    uint64_t number, version;
    uint64_t address, bytes;
    uint64_t destroyed; // ticks, or zero
    uint64_t name;      // a string
};

enum td_build_mode { TD_BUILD, TD_UPDATE, TD_CLONE, TD_COMPACT, TD_DESERIALIZE };
enum td_geometry_kind { TD_TRIANGLES, TD_BOXES, TD_INSTANCES, TD_OTHER_GEOMETRY };

// One structure being given its content. It comes before its batch, in the same stream. One that ran outside
// the trigger has no batch, and is written when later work is recorded, if it is still the structure's last.
struct td_accel_build {
    uint64_t head;
    uint64_t number; // in the order of submission
    uint64_t batch, entry;
    uint64_t structure, source;
    uint64_t inputs;     // the number of the build that read them, which for a copy is an earlier one, or 0
    uint64_t primitives; // this and the next two are TD_UNLIMITED when unknown
    uint64_t needed_bytes, scratch_bytes;
    uint32_t mode, flags; // the flags are Vulkan's
    uint32_t kind, geometries;
};

// Why a geometry has no data.
enum td_geometry_gap {
    TD_WHOLE,
    TD_OVER_CAP,
    TD_NO_MEMORY,
    TD_UNKNOWN_ADDRESS,
    TD_UNKNOWN_LAYOUT,
    TD_INDIRECT,
    TD_NOT_COPIED,
};

// The arrays of a geometry. Elements lie back to back: positions without a fourth component, boxes, or
// instances.
enum td_geometry_array { TD_ELEMENTS, TD_INDICES, TD_TRANSFORM, TD_ARRAYS };

struct td_geometry {
    uint64_t head;
    uint64_t inputs, index;
    uint64_t primitives;
    uint64_t hashes[TD_ARRAYS]; // zero for an array that it does not have
    uint32_t kind, flags, gap;
    uint32_t format, index_bytes; // the format is Vulkan's
    uint32_t first_index;         // the one that stands for the first element
};

// Part of an array, whose bytes follow. A process writes an array once in a recording.
struct td_geometry_piece {
    uint64_t head;
    uint64_t hash, offset, bytes, whole_bytes;
};

#endif
