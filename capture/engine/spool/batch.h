// The records of APIs that give a device whole lists of commands, in frames. They follow the rules of wire.h.
#ifndef TD_BATCH_H
#define TD_BATCH_H

#include "wire.h"

// The kinds of entry that hold others. The rest are of enum td_command_kind.
enum td_holder_kind { TD_SUBMIT = 32, TD_LABEL, TD_PASS };

// The counters that an entry has.
enum td_counter_set { TD_NO_COUNTERS, TD_DRAW_COUNTERS, TD_KERNEL_COUNTERS };
#define TD_DRAW_COUNTER_COUNT 6

// Commands given to a queue together. Its entries follow, in the order of execution. The first is the
// submit, and every other one comes after its parent.
struct td_batch {
    uint64_t head;
    uint64_t number;
    uint64_t ticks; // before the driver was called
    uint64_t frame;
    uint32_t api, queue;
    uint32_t flags; // of enum td_command_flag; its call is the one that the thread is within
    uint32_t unused;
};

struct td_entry {
    uint32_t kind, counters;
    uint32_t parent, name, pipeline;
    // Progress can be seen only between segments. They count from 1.
    uint32_t segment;
    uint64_t index;
    // For a kernel its groups, for a draw its vertices and instances, for rays and passes their extent, for a
    // transfer its bytes, and for a barrier its two sets of stages and its layout transitions.
    uint64_t values[3];
};

enum td_batch_state { TD_BATCH_RUNNING, TD_BATCH_LOST, TD_BATCH_REFUSED, TD_BATCH_DONE };

// How far a batch has come. It may be in any stream, even before the batch. A start and an end follow for
// each entry, in nanoseconds on the queue's clock or zero, and then the counters of the entries that have
// any.
struct td_progress {
    uint64_t head;
    uint64_t number;
    uint64_t seen; // ticks
    uint32_t state;
    uint32_t segment; // the one that is running, or zero before the first
};

// Written as a present returns.
struct td_frame {
    uint64_t head;
    uint64_t index, ticks, duration_ns;
};

#endif
