// Records for an API that describes a command only once it has run.
#ifndef TD_WIRE_OUTCOME_H
#define TD_WIRE_OUTCOME_H

#include "wire.h"

// With TD_MODULE_COUNTERS, a file beside the plan has a line for each: its name and the vendor's name.
#define TD_COUNTERS_FILE "counters"
#define TD_MOST_COUNTERS 256

// Work is cut short when a fault that may be another's stops it.
enum td_outcome_flag { TD_REPLAYED = 1, TD_CUT_SHORT = 2 };

struct td_counter {
    uint64_t name;
    double value;
};

// A completion that also says what the command turned out to be. Its counters follow.
struct td_outcome {
    struct td_completion completion;
    uint16_t kind; // zero when the call gave the device nothing to do
    uint16_t flags;
    uint32_t queue, name, resources;
    uint64_t bytes;
    uint32_t groups[3], local[3];
};

// What one group of a launch needs, and what one compute unit has to share out.
struct td_resources {
    uint32_t local[3];
    uint32_t registers, static_bytes, dynamic_bytes, private_bytes;
    uint32_t generation; // the major compute capability
    uint32_t unit_threads, unit_groups, unit_registers, unit_bytes;
    uint32_t reserved_bytes; // of shared memory, for each group
};

// Of a launch whose groups run in clusters.
struct td_clusters {
    uint32_t groups; // in one
    uint32_t most;   // that the device holds at once, or zero when that is not known
    uint32_t units;  // of the device
};

#endif
