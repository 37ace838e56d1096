// The records of the memory module. A process writes all of them to one stream, in the order in which they
// happened, so a record never refers to an object that a later one creates.
#ifndef TD_WIRE_MEMORY_H
#define TD_WIRE_MEMORY_H

#include "wire.h"

enum td_memory_kind {
    TD_MEMORY_CREATED = 96,
    // Changes, with the use of their values.
    TD_MEMORY_BOUND,    // parent, offset, bytes
    TD_MEMORY_NAMED,    // string
    TD_MEMORY_USED,     // written only the first time
    TD_MEMORY_MAPPED,   // token, offset, bytes
    TD_MEMORY_UNMAPPED, // token
    TD_MEMORY_RELEASED, // the program has given up its last reference
    TD_MEMORY_FREED,
    TD_MEMORY_LEFT, // of no object: the process runs on outside the recording
    // A definition, whose text is an array of td_stack_frame, the innermost first.
    TD_STACK,
};

enum td_memory_flag {
    TD_MEMORY_RESOURCE = 1,  // has no memory until it is bound to another object's
    TD_MEMORY_WATCHED = 2,   // every use of it would be seen
    TD_MEMORY_ADDRESSED = 4, // its handle is an address, and any address within it finds it
};

// Ticks are zero for what happened before the recording.
struct td_memory_created {
    uint64_t head;
    uint64_t ticks, number;
    uint64_t handle, bytes;
    uint32_t api, flags;
    uint32_t kind, heap, usage; // strings
    uint32_t stack;
};

struct td_memory_change {
    uint64_t head;
    uint64_t ticks, number;
    uint64_t values[3];
};

struct td_stack_frame {
    uint64_t address;          // as the module was linked, within the call instruction
    uint32_t module, build_id; // strings
};

_Static_assert(sizeof(struct td_memory_created) == 64, "wire layout");
_Static_assert(sizeof(struct td_memory_change) == 48, "wire layout");
_Static_assert(sizeof(struct td_stack_frame) == 16, "wire layout");

#endif
