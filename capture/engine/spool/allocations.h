// The records of the memory module. A process writes all of them to one stream, in the order in which they
// happened, so a record never refers to an object that a later one creates.
#ifndef TD_WIRE_MEMORY_H
#define TD_WIRE_MEMORY_H

#include "wire.h"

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

#endif
