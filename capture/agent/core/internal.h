// What the files of the core share with each other.
#ifndef TD_INTERNAL_H
#define TD_INTERNAL_H

#include "core.h"

#pragma GCC visibility push(hidden)

// Guards the core's lists and the stream of definitions. No driver is called while it is held.
extern td_mutex td_core_lock;

// recording.c
bool td_join(const char *path);
void td_leave(void);
void td_forget_recordings(void);
// Set in the child of a fork, which starts again at its first call.
extern bool td_must_restart;
void td_restart(void);

// chunks.c
struct td_chunk {
    void *memory;
    size_t size;
    struct td_chunk *next;
};

// Null when there is no room. One that was made in advance may be smaller than `least`.
struct td_chunk *td_next_chunk(struct td_supply *supply, size_t least);
// Takes back a list of chunks that will not be written again.
void td_spend_chunks(struct td_supply *supply, struct td_chunk *chunks);
void td_restart_supply(struct td_supply *supply, struct td_recording *recording, uint32_t stream);
void td_forget_supplier(void);

// markers.c
// Writes the spans that are still open, as unfinished.
void td_flush_spans(void);

// names.c
bool td_define_function(struct td_function *function, struct td_recording *recording);

// trigger.c
// Brings td_armed_apis up to date, and returns the nanoseconds until the clock alone will change it.
uint64_t td_refresh(void);
void td_forget_dispatches(void);
bool td_takes_whole_run(const struct td_plan *plan);

// stream.c
// Like td_write, for a stream that threads share under a lock of the caller's. `size` is a multiple of 8.
void td_write_shared(struct td_stream *stream, struct td_recording *recording, enum td_kind kind,
                     const void *record, size_t size);

// tracker.c
// Taken before the core's lock.
extern td_mutex td_memory_lock;
// Moves the records of memory to a recording that has just been joined, or for null to none.
void td_memory_follow(struct td_recording *recording);
// Ends the agent's start: a recording that comes after this has missed whatever was not tracked.
void td_memory_start(bool dormant);
void td_forget_memory(void);

// stack.c
// Null when out of memory. It may take the dynamic loader's lock.
struct td_stack *td_current_stack(void);
// Defines the stack if need be. The caller holds td_memory_lock.
uint32_t td_stack_id(struct td_stack *stack);

// exit.c
void td_watch_exit(bool at_command);

// service.c
uint32_t td_loaded_apis(void);
void td_poll_modules(bool flush);
uint64_t td_exit_patience_ns(void);
void td_stop_service(void);
bool td_started_here(void);

#pragma GCC visibility pop

#endif
