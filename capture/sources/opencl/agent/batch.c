// Command buffers (cl_khr_command_buffer). A run has one event, so the run is timed as a marker on its queue,
// and each kernel in it is a dispatch that ends with it and has no times of its own.
#include <stdlib.h>

#include "opencl.h"

struct member {
    struct td_cl_kernel kernel; // a copy, since the program may release the kernel
    struct td_command record;
};

struct td_cl_batch {
    cl_command_queue queue;
    int32_t references;
    struct member *members;
    size_t count, capacity;
};

static struct td_map batches;

void td_cl_batch_created(void *handle, cl_command_queue queue) {
    struct td_cl_batch *batch = td_map_add(&batches, (uintptr_t)handle, sizeof *batch);
    if (batch)
        *batch = (struct td_cl_batch){.queue = queue, .references = 1};
}

void td_cl_count_batch_reference(void *handle, int change) {
    struct td_cl_batch *batch = td_map_find(&batches, (uintptr_t)handle);
    if (batch && td_add(batch->references, change) + change == 0) {
        free(batch->members);
        *batch = (struct td_cl_batch){0};
    }
}

void td_cl_batch_add(void *handle, cl_kernel kernel, cl_uint dimensions, const size_t *global,
                     const size_t *local) {
    struct td_cl_batch *batch = td_map_find(&batches, (uintptr_t)handle);
    struct td_cl_kernel *known = td_cl_kernel(kernel);
    if (!batch || !known)
        return;
    if (batch->count == batch->capacity) {
        struct member *larger = realloc(batch->members, (2 * batch->count + 4) * sizeof *larger);
        if (!larger) {
            td_drop(TD_LACK_MEMORY);
            return;
        }
        batch->members = larger;
        batch->capacity = 2 * batch->count + 4;
    }
    batch->members[batch->count++] = (struct member){
        .kernel = {.name = known->name, .handle = known->handle, .program = known->program},
        .record = td_cl_launch_record(dimensions, global, local),
    };
}

// Whether any member is in the range is known only once the run is accepted, so in a recording every run has
// an event.
cl_event *td_cl_batch_begin(struct td_cl_batch_run *run, void *handle, cl_command_queue queue, cl_uint waits,
                            cl_event *event) {
    *run = (struct td_cl_batch_run){.batch = td_map_find(&batches, (uintptr_t)handle)};
    run->queue = run->batch ? td_cl_find_queue(queue ? queue : run->batch->queue) : NULL;
    if (!run->queue)
        return event;
    run->opens_range = td_range_begins_within(TD_API_OPENCL, run->batch->count);
    td_cl_command_begin(&run->command, run->queue->next, run->queue->handle, waits, event);
    run->command.event = event || !td_recording() ? event : &run->command.own_event;
    return run->command.event;
}

static void run_member(struct td_cl_batch_run *run, struct member *member, const struct td_call *call) {
    struct td_ticket ticket = td_dispatch_begin(TD_API_OPENCL, member->kernel.name);
    struct td_command record = member->record;
    record.index_or_bytes = td_dispatch_end(&ticket, true);
    if (!ticket.recording || !run->command.event) {
        td_abandon(&ticket);
        return;
    }
    record.name = td_string_id(member->kernel.name);
    record.queue = td_cl_queue_id(run->queue);
    record.code = td_cl_kernel_code(&member->kernel, run->queue);
    td_submit(&ticket, &record, call);
    cl_event event = *run->command.event;
    run->queue->next->clRetainEvent(event);
    td_cl_await(run->queue,
                (struct td_cl_pending){.event = event, .ticket = ticket, .number = record.number});
}

void td_cl_batch_end(struct td_cl_batch_run *run, const struct td_call *call,
                     const struct td_function *function, cl_int status) {
    static struct td_recording *told;
    if (!run->queue)
        return;
    for (size_t i = 0; status == CL_SUCCESS && i < run->batch->count; i++)
        run_member(run, &run->batch->members[i], call);
    if (td_cl_accepted(&run->command, status))
        td_cl_command_end(&run->command, call, function, TD_QUEUE_MARKER, TD_UNLIMITED);
    if (status == CL_SUCCESS && run->batch->count)
        td_notice_once(
            &told, "OpenCL times a command buffer only as a whole, so the dispatches in one have no times of "
                   "their own, and its transfers show only as calls. Each run is a marker on its queue.");
}
