// The records that save a dispatch's arguments and buffers. A thread writes the contents, then the launch,
// then the dispatch's own command, and last the result.
#ifndef TD_WIRE_SAVED_H
#define TD_WIRE_SAVED_H

#include "wire.h"

// With TD_MODULE_SAVE_BUFFERS, a file beside the plan holds a td_save_budget.
#define TD_SAVE_BUDGET_FILE "save-budget"

// Shared by all the processes of a recording.
struct td_save_budget {
    uint64_t cap, used;
};

// A process writes equal contents once. The piece's bytes follow.
struct td_saved_piece {
    uint64_t head;
    uint64_t digest; // of the whole content; never zero
    uint64_t offset, bytes;
};

// Its arguments follow.
struct td_saved_launch {
    uint64_t head;
    uint64_t dimensions, offset[3];
};

enum td_argument_kind { TD_ARG_VALUE, TD_ARG_LOCAL, TD_ARG_BUFFER, TD_ARG_IMAGE, TD_ARG_SAMPLER };

struct td_saved_argument {
    uint32_t kind;
    uint32_t name, type; // strings
    uint32_t storage;    // the first argument that is a view of the same memory
    uint64_t origin;     // within that memory
    uint64_t bytes, digest, flags;
    // An image's object type, channel order, channel type, width, height and depth or layers. A sampler's
    // normalisation, addressing mode and filter.
    uint64_t shape[6];
};

// On Oclgrind, the agent fills in this many characters at the end of the log's path with a name for each
// context. It lists the context's launches in a file of that name with a suffix.
#define TD_ENV_SIMULATED "TRACEDECK_SIMULATED"
#define TD_LOG_NAME_LENGTH 24
#define TD_LAUNCHES_SUFFIX ".launches"

#endif
