// What the agent's core offers an API module: a life cycle, the trigger, and records in the spool.
//
// A process is in at most one recording at a time, and may be in many over its life. Anything that a record
// refers to (a function, string, queue or program) is defined anew in each, the first time it is needed
// there.
#ifndef TD_CORE_H
#define TD_CORE_H

#include <string.h>
#include <x86intrin.h>

#include "kinds.h"
#include "os.h"

#define td_load(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define td_store(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define td_add(place, value) __atomic_fetch_add(&(place), (value), __ATOMIC_SEQ_CST)
#define td_set_bits(place, bits) __atomic_fetch_or(&(place), (bits), __ATOMIC_SEQ_CST)
#define td_swap_if(place, expected, value)                                                                   \
    __atomic_compare_exchange_n(&(place), &(expected), (value), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define td_unlikely(condition) __builtin_expect(!!(condition), 0)
#define TD_LENGTH(array) (sizeof(array) / sizeof(array)[0])

#pragma GCC visibility push(hidden)

static inline uint64_t td_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t td_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// Life cycle

struct td_module {
    enum td_api api;
    // Records the completions that are ready, without waiting. With `flush`, it also urges the device on,
    // because someone waits for the rest. Called from the agent's own thread and at exit. May be null, like
    // the others.
    void (*poll)(bool flush);
    // How long exit may wait for this module's work in flight.
    uint64_t (*exit_patience_ns)(void);
    // Forgets the parent's work and locks, in the child of a fork.
    void (*forked)(void);
    // Called from the agent's own thread when it has taken an invitation or left a recording.
    void (*moved)(void);
    struct td_module *next;
};

// Never freed, so any thread may keep a pointer to one that has ended.
struct td_recording {
    struct td_plan *plan;
    struct td_process *process;
    uint32_t number; // within the plan
    bool whole;      // the trigger has no condition but that the capture is running
    struct td_pattern *kernel;
    uint64_t passed;        // dispatches that passed all but skip and count
    uint64_t counted_frame; // where the plan's next frames begin, or zero until that is known
    uint32_t open_markers;
    // The program's own start or stop, which holds until the plan's sequence moves on: sequence * 4 + 2 +
    // paused.
    uint64_t program_choice;
    uint64_t retry_ns; // when to look for spool space again
    struct td_recording *earlier;
    char path[TD_PATH_MAX];
};

extern struct td_recording *td_current_recording;
extern uint32_t td_armed_apis;
extern bool td_use_tsc;
extern bool td_exiting;

// Adds a module. The first one also joins the recording that launched the process or asks a watcher for one.
void td_start(struct td_module *module);

static inline struct td_recording *td_recording(void) {
    return td_load(td_current_recording);
}

// Whether calls and transfers are wanted now. This is all that a call costs outside the trigger's range.
static inline bool td_armed(enum td_api api) {
    return __atomic_load_n(&td_armed_apis, __ATOMIC_RELAXED) & api;
}

static inline uint64_t td_ticks(void) {
    return __atomic_load_n(&td_use_tsc, __ATOMIC_RELAXED) ? __rdtsc() : td_os_now();
}

// Fetches memory that is soon to be written. A driver's call is too long for the processor to see it coming,
// and the driver's next lock would wait for it.
static inline void td_prefetch(const void *memory, size_t size) {
    for (size_t line = 0; line < size; line += 64)
        __builtin_prefetch((const char *)memory + line, 1);
}

// Definitions

// An interned string. It lives as long as the process.
struct td_string {
    struct td_string *next;
    uint32_t id;
    struct td_recording *defined;
    struct td_recording *matched, *unmatched;
    char text[];
};

struct td_text {
    const void *bytes;
    size_t length;
};

struct td_function {
    enum td_api api;
    const char *name, *format;
    uint16_t id;
    struct td_recording *defined;
};

static inline struct td_text td_text(const char *text) {
    return (struct td_text){text, text ? strlen(text) : 0};
}

uint64_t td_hash(uint64_t seed, struct td_text text);
struct td_string *td_intern(const char *text);
// Defines the string if need be. Null gives 0.
uint32_t td_string_id(struct td_string *string);
// A number for a queue, program or the like, unique in the process.
uint32_t td_new_id(void);
// Appends a definition that every stream's later records may refer to. False when it was dropped.
bool td_define(enum td_kind kind, uint64_t id, const uint64_t values[4],
               const struct td_text texts[TD_DEFINITION_TEXTS]);
// Tells the capture's reader of a gap.
void td_notice(const char *message);
// The same for a gap that may come again and again. `told` is a variable of the caller's, null at first.
void td_notice_once(struct td_recording **told, const char *message);
// Counts something that the current recording must do without.
void td_drop(enum td_lack lack);

// Records

// Where a stream's chunks come from. Only chunks.c looks inside.
struct td_supply {
    td_mutex making; // guards the next three
    struct td_recording *recording;
    uint32_t stream, made;
    td_mutex lists; // guards the next four
    struct td_chunk *ready, *spent;
    uint32_t stocked;
    bool quick;
    uint64_t spent_ns;
    bool listed;
    struct td_supply *next;
};

struct td_stream {
    char *at, *limit;
    struct td_recording *recording;
    uint32_t depth;                    // calls entered and not yet returned
    bool introduced;                   // the current thread has been named in it
    uint64_t packed[TD_PACKED_FIELDS]; // of the chunk's last packed call
    struct td_chunk *chunk;
    struct td_supply supply;
    struct td_stream *next;
};

// The calling thread's stream is td_thread_stream, which os.h provides.

// The slow half of td_room, which also defines `function`. Null when the record must be dropped.
struct td_stream *td_make_room(size_t size, struct td_function *function);

static inline struct td_stream *td_room(size_t size, struct td_function *function) {
    struct td_stream *stream = td_thread_stream;
    if (td_unlikely(!stream || stream->recording != td_recording() ||
                    (size_t)(stream->limit - stream->at) < size ||
                    (function && td_load(function->defined) != stream->recording)))
        return td_make_room(size, function);
    return stream;
}

static inline uint64_t *td_take(struct td_stream *stream, size_t size) {
    uint64_t *record = (uint64_t *)stream->at;
    stream->at += size;
    return record;
}

static inline uint64_t td_head(enum td_kind kind, size_t size, uint32_t depth, uint16_t function) {
    return size | (uint64_t)kind << 32 | (uint64_t)(uint8_t)depth << 40 | (uint64_t)function << 48;
}

// Appends a record that starts with a head, which is filled in here, followed by `tail`. False when it was
// dropped.
bool td_write(enum td_kind kind, const void *record, size_t size, struct td_text tail);

// A call in progress. `record` is null when it is not being recorded.
struct td_call {
    struct td_call_record *record;
    struct td_stream *stream;
    uint64_t start, end;
    uint32_t depth, count;
};

static inline uint64_t *td_call_args(const struct td_call *call) {
    return (uint64_t *)(call->record + 1);
}

// Room for the packed form of a call with `count` arguments, and for the zero word that must follow it.
static inline size_t td_call_gap(size_t count) {
    return (count + 7) * sizeof(uint64_t);
}

// Writes the call on entry, so that one that never returns is seen. The first `known` of its `count`
// arguments are given here; the caller stores the rest between td_call_returned and td_call_end.
__attribute__((always_inline)) static inline void td_call_begin(struct td_call *call,
                                                                struct td_function *function,
                                                                const uint64_t *args, size_t known,
                                                                size_t count) {
    size_t size = sizeof *call->record + count * sizeof *args, gap = td_call_gap(count);
    struct td_stream *stream = td_room(gap + size, function);
    if (td_unlikely(!stream))
        return;
    uint64_t *head = td_take(stream, gap + size);
    call->stream = stream;
    call->depth = stream->depth++;
    call->count = count;
    call->record = (struct td_call_record *)((char *)head + gap);
    call->record->head = td_head(TD_CALL, size, call->depth, function->id);
    for (size_t i = 0; i < known; i++)
        td_call_args(call)[i] = args[i];
    call->record->start = call->start = td_ticks();
    td_store(*head, td_head(TD_CALL_GAP, gap, 0, 0));
}

static inline bool td_call_returned(struct td_call *call) {
    if (call->record)
        call->end = td_ticks();
    return call->record;
}

// Packs the call as wire.h describes. Afterwards `record` only says that the call was recorded: what it
// pointed to may be gone. Inlined, the loops have a constant length and unroll.
__attribute__((always_inline)) static inline void td_call_end(struct td_call *call, int64_t result) {
    struct td_stream *stream = call->stream;
    uint64_t *args = td_call_args(call);
    uint64_t *last = stream->packed;
    unsigned count = call->count;
    unsigned fields = count + 3;
    stream->depth = call->depth;
    if (td_unlikely(stream->at != (char *)(args + count) || fields >= TD_PACKED_FIELDS)) {
        call->record->result = result;
        td_store(call->record->end, call->end);
        return;
    }

    uint64_t *head = (uint64_t *)((char *)call->record - td_call_gap(count));
    uint64_t lengths = (uint64_t)TD_PACKED_END << 4 * fields;
    char *at = (char *)(head + 1) + fields / 2 + 1;
#pragma GCC unroll 16
    for (unsigned i = 0; i < fields; i++) {
        uint64_t now, change;
        if (i == 0) {
            now = call->start;
            change = now - last[0];
        } else if (i == 1) {
            now = call->end;
            change = now - call->start;
        } else {
            now = i == 2 ? (uint64_t)result : args[i - 3];
            change = now ^ last[i];
        }
        if (change) {
            uint64_t length = (63 ^ __builtin_clzll(change)) / 8 + 1;
            memcpy(at, &change, sizeof change); // the bytes past its length are zero
            at += length;
            lengths |= length << 4 * i;
            last[i] = now;
        }
    }
    memcpy(head + 1, &lengths, fields / 2 + 1);

    size_t size = (at - (char *)head + 7) & ~(size_t)7;
    td_store(*head, (call->record->head & ~0xffffffffffull) | td_head(TD_PACKED_CALL, size, 0, 0));
    __atomic_signal_fence(__ATOMIC_SEQ_CST); // the wiping must not move above that
    memset(call->record, 0, sizeof *call->record + count * sizeof *args);
    stream->at = (char *)head + size;
}

// Commands

// Permission to record one command. It is taken before the driver is called, because timing must be asked for
// then. While `recording` is set, the recorder waits for the command: give it to td_complete or td_abandon.
struct td_ticket {
    struct td_recording *recording;
    uint64_t ticks;
    uint64_t *counted; // a counter that was advanced early, and the value up to which that can be undone
    uint64_t counted_limit;
};

// For a transfer, barrier or the like.
struct td_ticket td_command_begin(enum td_api api);
// For a dispatch. Every one of these needs a td_dispatch_end, in a recording or not.
struct td_ticket td_dispatch_begin(enum td_api api, struct td_string *name);
// Numbers the dispatch if the driver accepted it. The ticket is abandoned unless the dispatch is to be
// recorded.
uint64_t td_dispatch_end(struct td_ticket *ticket, bool accepted);
// Whether the range begins among the next `count` dispatches, so that the call that submits them must be
// recorded.
bool td_range_begins_within(enum td_api api, uint64_t count);
void td_abandon(struct td_ticket *ticket);
// For work whose dispatches may come to light only once it has run. The trigger is judged as it stands now.
// Give each dispatch to td_dispatch_found, which numbers it and issues its ticket, and then abandon this one.
struct td_ticket td_batch_begin(enum td_api api);
uint64_t td_dispatch_found(const struct td_ticket *batch, struct td_string *name, struct td_ticket *ticket);

enum td_verdict { TD_RECORD_NONE, TD_RECORD_ALL, TD_RECORD_SOME };
// Judges commands that go to a device together, `count` of them dispatches. With none or all to be recorded
// it numbers them too, from `first`. With some, each still needs td_dispatch_begin and td_dispatch_end.
enum td_verdict td_dispatches_begin(enum td_api api, uint64_t count, struct td_ticket *ticket,
                                    uint64_t *first);
// Notes that a range named like the plan's marker begins (1) or ends (-1).
void td_count_marker(struct td_recording *recording, int step);
uint64_t td_current_frame(void);
// Counts a present, and returns the number of the frame that it ends.
uint64_t td_frame_end(void);

// Records a command, filling in its number and its link to `call`.
void td_submit(const struct td_ticket *ticket, struct td_command *command, const struct td_call *call);
void td_complete(struct td_ticket *ticket, struct td_completion *completion);

// Ranges

#define TD_LONGEST_MARKER 4096

// What tracedeck.h calls.
TD_EXPORT void tracedeck_agent_start(void);
TD_EXPORT void tracedeck_agent_stop(void);
TD_EXPORT void tracedeck_agent_push(const char *name);
TD_EXPORT void tracedeck_agent_pop(void);
// A range that need not nest and that any thread may end, once. Zero is a range that nobody records.
uintptr_t td_span_begin(const char *name);
void td_span_end(uintptr_t span);

// Objects

// Finds what a module knows about a handle, without a lock. Entries are zeroed at first and never freed: a
// driver reuses its handles, and the module resets an entry when it sees the handle created again.
struct td_map {
    struct td_map_node *buckets[4096];
};

void *td_map_find(struct td_map *map, uintptr_t key);
// Adds the entry unless it is there. Null when out of memory.
void *td_map_add(struct td_map *map, uintptr_t key, size_t size);

#pragma GCC visibility pop

#endif
