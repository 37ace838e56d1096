// Matching CUPTI's records to the calls that caused them. A call may give fewer records than expected, as a
// copy into a graph does, or more, as a graph does that the module never saw made. So a call is settled once
// every buffer that could hold a record of it has been read.
#include <ctype.h>
#include <stdlib.h>

#include "module.h"

#define BUCKETS (1u << 14)

static struct td_cuda_submission *expected[BUCKETS];
static uint64_t expected_count, released;
static struct td_cuda_submission *first_spent, *last_spent;
static enum td_cuda_rest rest;

static void take_arrivals(void) {
    struct td_cuda_submission *submission = td_cuda_take_arrivals();
    for (struct td_cuda_submission *next; submission; submission = next, expected_count++) {
        next = submission->next;
        submission->next = expected[submission->correlation % BUCKETS];
        expected[submission->correlation % BUCKETS] = submission;
    }
}

static struct td_cuda_submission **place_of(uint32_t correlation) {
    struct td_cuda_submission **place = &expected[correlation % BUCKETS];
    while (*place && (*place)->correlation != correlation)
        place = &(*place)->next;
    return place;
}

void td_cuda_complete(struct td_cuda_member *member, struct td_outcome *outcome, struct td_text counters) {
    outcome->completion.number = member->number;
    outcome->completion.seen = td_ticks();
    if (member->ticket.recording && member->ticket.recording == td_recording())
        td_write(TD_OUTCOME, outcome, sizeof *outcome, counters);
    td_abandon(&member->ticket);
    member->done = true;
}

static void explain_missing_times(const struct td_cuda_member *member) {
    static struct td_recording *told;
    if (member->ticket.recording == td_recording())
        td_notice_once(
            &told,
            td_cuda_guest_is_busy()
                ? "Some kernels that were in flight when the program's own profiler took CUPTI have no times."
                : "CUPTI gave no times for some kernels. Another profiler in the program may have taken it "
                  "over.");
}

// A member with no record did not run, unless it is a launch or the records were not the module's.
static void complete_without_record(const struct td_cuda_submission *submission,
                                    struct td_cuda_member *member) {
    bool unseen = submission->untimed || td_cuda_guest_is_busy();
    if (member->kind != TD_KERNEL || (submission->batch.recording && !unseen)) {
        td_cuda_complete(member, &(struct td_outcome){0}, (struct td_text){0});
        return;
    }
    if (!submission->untimed)
        explain_missing_times(member);
    td_complete(&member->ticket, &(struct td_completion){.number = member->number});
}

static void release(struct td_cuda_submission **place) {
    struct td_cuda_submission *submission = *place;
    for (size_t i = submission->first_undone; i < submission->count; i++)
        if (submission->members[i].ticket.recording)
            complete_without_record(submission, &submission->members[i]);
    td_abandon(&submission->batch);
    *place = submission->next;
    if (submission->count > 1) {
        free(submission);
    } else {
        submission->next = NULL;
        if (last_spent)
            last_spent->next = submission;
        else
            first_spent = submission;
        last_spent = submission;
    }
    expected_count--;
    released++;
}

// Records come in the order of the members, so this is nearly always the first that is not done. Only a
// launch may have been made without its kernel's name.
static struct td_cuda_member *member_for(struct td_cuda_submission *submission, enum td_command_kind kind,
                                         struct td_string *name) {
    while (submission->first_undone < submission->count && submission->members[submission->first_undone].done)
        submission->first_undone++;
    for (size_t i = submission->first_undone; i < submission->count; i++) {
        struct td_cuda_member *member = &submission->members[i];
        bool alike = kind == TD_KERNEL
                         ? member->kind == kind && (member->name == name || !submission->batch.recording)
                         : member->kind != TD_KERNEL && (member->kind == TD_FILL) == (kind == TD_FILL);
        if (alike && !member->done)
            return member;
    }
    return NULL;
}

// Records work that no call announced. It is too late to link it to one.
static void add_member(struct td_cuda_submission *submission, struct td_cuda_member *member) {
    uint64_t index = TD_UNLIMITED;
    if (member->kind == TD_KERNEL) {
        index = td_dispatch_found(&submission->batch, member->name, &member->ticket);
    } else if (submission->wants_transfers) {
        member->ticket = submission->batch;
        td_add(member->ticket.recording->process->in_flight, 1);
    }
    td_cuda_submit(member, index, &(struct td_call){0});
}

// The driver runs small copies and fills of a graph as kernels with names like memcpy32_post.
static enum td_command_kind kind_of_kernel(const struct nv_kernel *kernel) {
    const char *name = kernel->graph_node && kernel->name ? kernel->name : "";
    if (strncmp(name, "memcpy", 6) == 0 && isdigit((unsigned char)name[6]))
        return TD_COPY;
    return strncmp(name, "memset", 6) == 0 && isdigit((unsigned char)name[6]) ? TD_FILL : TD_KERNEL;
}

static enum td_command_kind kind_of_transfer(const struct nv_transfer *transfer) {
    if (transfer->kind == NV_ACTIVITY_FILL)
        return TD_FILL;
    if (transfer->direction == NV_HOST_TO_DEVICE || transfer->direction == NV_HOST_TO_ARRAY)
        return TD_UPLOAD;
    return transfer->direction == NV_DEVICE_TO_HOST || transfer->direction == NV_ARRAY_TO_HOST ? TD_DOWNLOAD
                                                                                               : TD_COPY;
}

static void describe_transfer(const struct nv_transfer *transfer, struct td_outcome *outcome) {
    outcome->queue = td_cuda_queue(transfer->device, transfer->stream);
    outcome->bytes = transfer->bytes;
    if (outcome->kind == TD_UPLOAD || outcome->kind == TD_DOWNLOAD) {
        bool pageable = transfer->source == NV_MEMORY_PAGEABLE || transfer->target == NV_MEMORY_PAGEABLE;
        outcome->name = td_string_id(td_intern(pageable ? "pageable memory" : "pinned memory"));
    }
}

static void record_work(struct td_cuda_submission *submission, const uint32_t *record, uint64_t start,
                        uint64_t end) {
    const struct nv_kernel *kernel = *record == NV_ACTIVITY_KERNEL ? (const void *)record : NULL;
    enum td_command_kind kind = kernel ? kind_of_kernel(kernel) : kind_of_transfer((const void *)record);
    struct td_cuda_member found = {.kind = kind,
                                   .name = kind == TD_KERNEL ? td_cuda_kernel_name(kernel->name) : NULL};
    struct td_cuda_member *member = member_for(submission, kind, found.name);
    if (!member && !submission->batch.recording)
        return;
    if (!member) {
        member = &found;
        add_member(submission, member);
    }
    struct td_outcome outcome = {
        .completion = {.started = start, .ended = end}, .kind = kind, .bytes = TD_UNLIMITED};
    if (member->ticket.recording && kernel)
        td_cuda_describe_kernel(kernel, found.name, &outcome);
    else if (member->ticket.recording)
        describe_transfer((const void *)record, &outcome);
    if (!end && rest == TD_CUDA_BLAME) {
        uint32_t stream = kernel ? kernel->stream : ((const struct nv_transfer *)record)->stream;
        td_cuda_suspect(member, &outcome, stream, submission->correlation);
        member->ticket.recording = NULL;
        member->done = true;
        return;
    }
    if (!end)
        explain_missing_times(member);
    td_cuda_complete(member, &outcome, (struct td_text){0});
}

static void record_body(const uint32_t *record, uint64_t start, uint64_t end) {
    struct td_cuda_submission submission;
    if (td_cuda_find_bodies(start ? start : td_os_now(), &submission))
        record_work(&submission, record, start, end);
}

static uint32_t correlation_of(const uint32_t *record, uint32_t kind) {
    const struct nv_transfer *transfer = (const void *)record;
    if (kind == NV_ACTIVITY_KERNEL)
        return ((const struct nv_kernel *)record)->correlation;
    return kind == NV_ACTIVITY_PEER_COPY ? transfer->peer_correlation : transfer->correlation;
}

static bool read_record(const uint32_t *record, bool final) {
    const struct nv_kernel *kernel = (const void *)record;
    uint32_t kind = td_load(*record);
    if (kind != NV_ACTIVITY_KERNEL && kind != NV_ACTIVITY_COPY && kind != NV_ACTIVITY_FILL &&
        kind != NV_ACTIVITY_PEER_COPY)
        return final;
    // Both kinds of record have their times in the same place. Ones that lie ahead are still the device's.
    uint64_t start = td_load(kernel->start);
    uint64_t end = td_load(kernel->end);
    if (!final && (!start || end < start || end > td_os_now()))
        return false;
    uint32_t correlation = correlation_of(record, kind);
    if (!correlation) {
        record_body(record, start, end);
        return true;
    }
    if (!*place_of(correlation))
        take_arrivals();
    struct td_cuda_submission **place = place_of(correlation);
    struct td_cuda_submission *submission = *place;
    if (!submission)
        return true;
    if (!td_load(submission->returned))
        return false;
    record_work(submission, record, start, end);
    if (!submission->batch.recording && submission->members[0].done)
        release(place);
    return true;
}

// Holds the ticket of conditional nodes that have ended until their records have been read.
static void await_records(struct td_ticket bodies) {
    struct td_cuda_submission *submission = bodies.recording ? td_cuda_expect(0, NULL, 0, bodies) : NULL;
    if (!submission) {
        td_abandon(&bodies);
        return;
    }
    submission->last_buffer = td_cuda_last_buffer();
    submission->returned = true;
}

void td_cuda_collect(enum td_cuda_rest what_of_rest) {
    bool hidden = td_cuda_interrupted();
    td_cuda_hide_calls(true);
    rest = what_of_rest;
    struct td_ticket bodies = td_cuda_take_ended_bodies(rest == TD_CUDA_GIVE_UP);
    if (td_cuda_has_records())
        td_cuda.cuptiActivityFlushAll(rest == TD_CUDA_AWAIT ? 0 : NV_FLUSH_FORCED);
    await_records(bodies);
    uint64_t first_unread = td_cuda_read_buffers(read_record);
    td_cuda_name_culprit();
    take_arrivals();
    for (size_t i = 0; expected_count && i < BUCKETS; i++)
        for (struct td_cuda_submission **place = &expected[i]; *place;)
            if (td_load((*place)->returned) && (*place)->last_buffer < first_unread)
                release(place);
            else
                place = &(*place)->next;
    td_cuda_settle(released, first_spent, last_spent);
    first_spent = last_spent = NULL;
    released = 0;
    td_cuda_hide_calls(hidden);
}
