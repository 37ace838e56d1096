// What an API module tells the core about memory. The core keeps the live objects, so that a recording which
// joins later starts with them, and writes their changes whether or not the trigger is open.
#ifndef TD_TRACKER_H
#define TD_TRACKER_H

#include "core.h"

#pragma GCC visibility push(hidden)

extern bool td_tracks_memory, td_records_memory;

// Whether objects are wanted: by the recording, or because the agent is dormant and one may come. Without it
// none of the functions below need be called.
static inline bool td_memory_tracked(void) {
    return __atomic_load_n(&td_tracks_memory, __ATOMIC_RELAXED);
}

// Whether uses and maps are wanted too.
static inline bool td_memory_recorded(void) {
    return __atomic_load_n(&td_records_memory, __ATOMIC_RELAXED);
}

// Handles are unique within a space. A module makes its spaces from its API's bit and, above the low byte,
// whatever else tells objects apart. A key that is not known is ignored.
struct td_key {
    uint64_t space, handle;
};

struct td_allocation {
    struct td_key key;
    const char *kind, *heap, *usage; // a resource's heap is null
    uint64_t bytes;                  // TD_UNLIMITED when unknown
    uint32_t flags;                  // td_memory_flag
    uint64_t owner;                  // if not zero, something whose end frees the object
};

// Call it on the thread that made the object, after the driver. The object has one reference.
void td_memory_create(const struct td_allocation *allocation);
// An addressed parent's key may point into it, which adds to the offset. False if either is not known.
bool td_memory_bind(struct td_key resource, struct td_key parent, uint64_t offset, uint64_t bytes);
bool td_memory_holds(struct td_key key);
void td_memory_name(struct td_key key, const char *name);
void td_memory_use(struct td_key key);
// The token pairs a map with its unmap. TD_UNLIMITED bytes reach to the object's end.
void td_memory_map(struct td_key key, uint64_t token, uint64_t offset, uint64_t bytes);
void td_memory_unmap(struct td_key key, uint64_t token);
// Counts the program's references, and reports whether that was the last. The driver may keep the object.
bool td_memory_reference(struct td_key key, int change);
// For an object whose driver will not say when it is gone: its last reference frees it.
void td_memory_end_at_release(struct td_key key);
// Call it before the driver can give the handle out again.
void td_memory_free(struct td_key key);
// Frees the objects of one owner, or with zero all the API's.
void td_memory_free_all(enum td_api api, uint64_t owner);

#define TD_USAGE_MAX 512
// Lists the names of the bits that are set, lowest bit first, and returns `text`.
const char *td_memory_usage(char text[TD_USAGE_MAX], uint64_t bits, const char *const *names, size_t count);

#pragma GCC visibility pop

#endif
