// Every kind of record, and the size of everything that agents and the recorder share. C and Go both take
// them from here.
#ifndef TD_WIRE_KINDS_H
#define TD_WIRE_KINDS_H

#include "accel.h"
#include "allocations.h"
#include "batch.h"
#include "outcome.h"
#include "saved.h"
#include "wire.h"

// A kind's name, its number, and its fixed part. A comment on a definition gives the use of its values, and
// after a semicolon that of its texts. One on a change of memory gives its values.
// clang-format off
#define TD_EACH_KIND(KIND) \
    KIND(TD_END_OF_CHUNK, 1, uint64_t) \
    KIND(TD_THREAD, 2, struct td_thread) \
    KIND(TD_CALL, 3, struct td_call_record) \
    KIND(TD_COMMAND, 4, struct td_command) \
    KIND(TD_COMPLETION, 5, struct td_completion) \
    KIND(TD_MARKER_BEGIN, 6, struct td_marker) \
    KIND(TD_MARKER_END, 7, struct td_marker) \
    KIND(TD_SPAN, 65, struct td_span) \
    KIND(TD_STRING, 8, struct td_definition) /* ; text */ \
    KIND(TD_FUNCTION, 9, struct td_definition) /* api; name, argument format */ \
    /* api, clock, in order, wave size; device, name, device type, device id */ \
    KIND(TD_QUEUE, 10, struct td_definition) \
    /* digest of a binary; language, source, options, log, binary or included files */ \
    KIND(TD_CODE, 11, struct td_definition) \
    KIND(TD_PROPERTY, 12, struct td_definition) /* kernel name, code, queue, value; name */ \
    KIND(TD_NOTICE, 13, struct td_definition) /* whether it is why nothing can be recorded; message */ \
    /* a TD_CALL goes through these two forms, and the reader gives both back as one */ \
    KIND(TD_CALL_GAP, 30, uint64_t) \
    KIND(TD_PACKED_CALL, 31, uint64_t) \
    \
    /* batch.h. The id of each definition is the pipeline's. */ \
    KIND(TD_BATCH, 32, struct td_batch) \
    KIND(TD_PROGRESS, 33, struct td_progress) \
    KIND(TD_FRAME, 34, struct td_frame) \
    KIND(TD_PIPELINE, 35, struct td_definition) /* hash, group size in x, y and z; kind, name, device */ \
    KIND(TD_STAGE, 36, struct td_definition) /* code; stage, entry point, specialization constants */ \
    /* value, whether it is a double; executable, name, description, listing */ \
    KIND(TD_PIPELINE_FACT, 37, struct td_definition) \
    \
    /* outcome.h */ \
    KIND(TD_OUTCOME, 64, struct td_outcome) \
    /* kernel name, queue, api; a td_resources, any td_clusters */ \
    KIND(TD_RESOURCES, 66, struct td_definition) \
    \
    /* allocations.h */ \
    KIND(TD_MEMORY_CREATED, 96, struct td_memory_created) \
    KIND(TD_MEMORY_BOUND, 97, struct td_memory_change) /* parent, offset, bytes */ \
    KIND(TD_MEMORY_NAMED, 98, struct td_memory_change) /* string */ \
    KIND(TD_MEMORY_USED, 99, struct td_memory_change) /* written only the first time */ \
    KIND(TD_MEMORY_MAPPED, 100, struct td_memory_change) /* token, offset, bytes */ \
    KIND(TD_MEMORY_UNMAPPED, 101, struct td_memory_change) /* token */ \
    /* the program has given up its last reference */ \
    KIND(TD_MEMORY_RELEASED, 102, struct td_memory_change) \
    KIND(TD_MEMORY_FREED, 103, struct td_memory_change) \
    /* of no object: the process runs on outside the recording */ \
    KIND(TD_MEMORY_LEFT, 104, struct td_memory_change) \
    KIND(TD_STACK, 105, struct td_definition) /* ; an array of td_stack_frame, the innermost first */ \
    \
    /* accel.h */ \
    KIND(TD_ACCEL, 128, struct td_accel) \
    KIND(TD_ACCEL_BUILD, 129, struct td_accel_build) \
    KIND(TD_GEOMETRY, 130, struct td_geometry) \
    KIND(TD_GEOMETRY_PIECE, 131, struct td_geometry_piece) \
    \
    /* saved.h */ \
    KIND(TD_SAVED_PIECE, 160, struct td_saved_piece) \
    KIND(TD_SAVED_LAUNCH, 161, struct td_saved_launch) \
    /* The head is followed by the digest of what each argument held afterwards, or zero. */ \
    /* It has none if the launch was not recorded after all. */ \
    KIND(TD_SAVED_RESULT, 162, uint64_t)
// clang-format on

#define TD_NUMBER_KIND(name, number, fixed) name = number,
enum td_kind { TD_EACH_KIND(TD_NUMBER_KIND) };

#define TD_MEASURE_KIND(name, number, fixed)                                                                 \
    case name:                                                                                               \
        return sizeof(fixed);

// The size of a kind's fixed part. The compiler refuses two kinds with one number here.
static inline uint32_t td_least_bytes(uint8_t kind) {
    switch (kind) {
        TD_EACH_KIND(TD_MEASURE_KIND)
    default:
        return sizeof(uint64_t);
    }
}

#define TD_CHECK_SIZE(name, bytes) _Static_assert(sizeof(struct name) == bytes, #name " has changed")
TD_CHECK_SIZE(td_plan, 3248);
TD_CHECK_SIZE(td_process, 312);
TD_CHECK_SIZE(td_beacon, 2060);
TD_CHECK_SIZE(td_thread, 32);
TD_CHECK_SIZE(td_call_record, 32);
TD_CHECK_SIZE(td_command, 112);
TD_CHECK_SIZE(td_completion, 64);
TD_CHECK_SIZE(td_marker, 16);
TD_CHECK_SIZE(td_definition, 72);
TD_CHECK_SIZE(td_batch, 48);
TD_CHECK_SIZE(td_entry, 56);
TD_CHECK_SIZE(td_progress, 32);
TD_CHECK_SIZE(td_frame, 32);
TD_CHECK_SIZE(td_outcome, 112);
TD_CHECK_SIZE(td_span, 32);
TD_CHECK_SIZE(td_resources, 52);
TD_CHECK_SIZE(td_clusters, 12);
TD_CHECK_SIZE(td_memory_created, 64);
TD_CHECK_SIZE(td_memory_change, 48);
TD_CHECK_SIZE(td_stack_frame, 16);
TD_CHECK_SIZE(td_accel, 56);
TD_CHECK_SIZE(td_accel_build, 96);
TD_CHECK_SIZE(td_geometry, 80);
TD_CHECK_SIZE(td_geometry_piece, 40);
TD_CHECK_SIZE(td_saved_piece, 32);
TD_CHECK_SIZE(td_saved_launch, 40);
TD_CHECK_SIZE(td_saved_argument, 96);
TD_CHECK_SIZE(td_counter, 16);
TD_CHECK_SIZE(td_save_budget, 16);

#endif
