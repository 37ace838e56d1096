// Reading the times of finished commands. Completion callbacks would make a launch several times dearer on
// some drivers, so events are polled instead: wherever the program can learn that work has finished, before
// it does, which is why a kill loses nothing that it waited for; and now and then from the agent's thread.
#include <stdio.h>
#include <stdlib.h>

#include "opencl.h"

// A driver may hold its own lock while it runs a callback of the program's, so no wait for ours may be
// endless.
#define LOCK_PATIENCE_NS (2000 * TD_MS)
// A program that never waits collects on its own thread at this many, so that the list stays small.
#define BACKLOG 4096
#define BLOCKED_PATIENCE_NS (1000 * TD_MS)

uint32_t td_cl_unsignalled_events;
bool td_cl_queues_depend;

static struct td_cl_queue *listed;
static uint64_t all_waiting;
// Releasing an event can run a destructor callback of the program's, which may call OpenCL again.
static _Thread_local bool collecting;

static bool append(struct td_cl_pending_list *list, const struct td_cl_pending *items, size_t count) {
    if (list->end + count > list->capacity) {
        size_t kept = list->end - list->first;
        size_t capacity = 2 * (kept + count) + 16;
        struct td_cl_pending *larger = malloc(capacity * sizeof *larger);
        if (!larger)
            return false;
        if (kept)
            memcpy(larger, list->items + list->first, kept * sizeof *larger);
        free(list->items);
        *list = (struct td_cl_pending_list){larger, 0, kept, capacity};
    }
    memcpy(list->items + list->end, items, count * sizeof *items);
    list->end += count;
    return true;
}

static uint64_t read_time(const cl_icd_dispatch *next, cl_event event, cl_uint which) {
    cl_ulong ns = 0;
    return next->clGetEventProfilingInfo(event, which, sizeof ns, &ns, NULL) == CL_SUCCESS ? ns : 0;
}

// After a fault a driver fails all that is in flight, and a failure spreads to whatever waited for it. So an
// error is a command's own only if nothing else can have caused it.
static bool is_to_blame(const struct td_cl_pending *pending, cl_int status) {
    static bool failed_before;
    bool is_first = !__atomic_exchange_n(&failed_before, true, __ATOMIC_SEQ_CST);
    struct td_recording *recording = pending->ticket.recording;
    if (!recording)
        return false;
    bool sees_all = recording->whole && !(td_load(recording->process->phase) & TD_GAP);
    if (is_first && sees_all && td_load(recording->process->in_flight) == 1)
        return true;
    static struct td_recording *told;
    char message[256];
    snprintf(
        message, sizeof message,
        "OpenCL commands ended with error %d. The driver does not say which caused it, so they are shown as "
        "unfinished. Call clFinish after each launch, and record the whole run, to find the one.",
        status);
    td_notice_once(&told, message);
    return false;
}

// Records the command if it has ended.
static bool retire(const cl_icd_dispatch *next, struct td_cl_pending *pending) {
    cl_int status = CL_INVALID_EVENT;
    next->clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE)
        return false;
    struct td_completion completion = {.number = pending->number, .failed = status != CL_COMPLETE};
    if (status == CL_COMPLETE && pending->timed) {
        completion.queued = read_time(next, pending->event, CL_PROFILING_COMMAND_QUEUED);
        completion.submitted = read_time(next, pending->event, CL_PROFILING_COMMAND_SUBMIT);
        completion.started = read_time(next, pending->event, CL_PROFILING_COMMAND_START);
        completion.ended = read_time(next, pending->event, CL_PROFILING_COMMAND_END);
    }
    if ((status == CL_COMPLETE || is_to_blame(pending, status)) && pending->ticket.recording)
        td_complete(&pending->ticket, &completion);
    td_abandon(&pending->ticket);
    if (pending->borrows)
        td_add(td_loans, -1);
    // The last reference may take a whole context with it, which exit is no time for.
    if (!td_load(td_exiting))
        next->clReleaseEvent(pending->event);
    return true;
}

static void take_fresh(struct td_cl_queue *queue, bool flush) {
    td_lock(&queue->fresh_lock);
    if (queue->fresh.end && append(&queue->older, queue->fresh.items, queue->fresh.end))
        queue->fresh.end = 0;
    flush = flush && td_load(queue->references) > 0 &&
            queue->next->clRetainCommandQueue(queue->handle) == CL_SUCCESS;
    td_unlock(&queue->fresh_lock);
    if (flush) {
        queue->next->clFlush(queue->handle);
        queue->next->clReleaseCommandQueue(queue->handle);
    }
}

static size_t retire_ended(struct td_cl_queue *queue) {
    struct td_cl_pending_list *list = &queue->older;
    size_t before = list->end - list->first;
    while (list->first < list->end && retire(queue->next, &list->items[list->first]))
        list->first++;
    if (list->first == list->end) {
        list->first = list->end = 0;
    } else if (td_load(queue->unordered)) {
        size_t kept = list->first + 1;
        for (size_t i = kept; i < list->end; i++)
            if (!retire(queue->next, &list->items[i]))
                list->items[kept++] = list->items[i];
        list->end = kept;
    }
    return before - (list->end - list->first);
}

static void collect(struct td_cl_queue *queue, uint64_t patience_ns, bool flush) {
    if (!td_load(queue->waiting) || collecting || !td_lock_within(&queue->collect_lock, patience_ns))
        return;
    collecting = true;
    take_fresh(queue, flush);
    size_t retired = retire_ended(queue);
    td_add(all_waiting, -retired);
    size_t left = td_add(queue->waiting, -retired) - retired;
    td_store(queue->collect_at, 2 * left);
    collecting = false;
    td_unlock(&queue->collect_lock);
}

static void collect_all(uint64_t patience_ns, bool flush) {
    if (td_load(all_waiting))
        for (struct td_cl_queue *queue = td_load(listed); queue; queue = queue->next_listed)
            collect(queue, patience_ns, flush);
}

void td_cl_await(struct td_cl_queue *queue, struct td_cl_pending pending) {
    td_lock(&queue->fresh_lock);
    if (!queue->listed) {
        queue->listed = true;
        queue->next_listed = td_load(listed);
        while (!td_swap_if(listed, queue->next_listed, queue))
            ;
    }
    // Two threads may list their commands in another order than the driver took them in.
    if (queue->launcher && queue->launcher != &collecting)
        td_store(queue->unordered, true);
    queue->launcher = &collecting;
    bool added = append(&queue->fresh, &pending, 1);
    size_t waiting = td_add(queue->waiting, added);
    td_add(all_waiting, added);
    if (pending.borrows)
        td_add(td_loans, 1);
    td_unlock(&queue->fresh_lock);
    if (!added) {
        td_drop(TD_LACK_MEMORY);
        td_abandon(&pending.ticket);
        queue->next->clReleaseEvent(pending.event);
    } else if (waiting >= BACKLOG + td_load(queue->collect_at)) {
        collect(queue, 0, false);
    }
}

void td_cl_waited(cl_command_queue handle) {
    if (!td_load(all_waiting))
        return;
    struct td_cl_queue *queue = handle && !td_load(td_cl_queues_depend) ? td_cl_find_queue(handle) : NULL;
    if (queue)
        collect(queue, LOCK_PATIENCE_NS, false);
    else
        collect_all(LOCK_PATIENCE_NS, false);
}

static cl_uint references_held(cl_event event) {
    cl_uint held = 0;
    for (struct td_cl_queue *queue = td_load(listed); queue && !collecting; queue = queue->next_listed) {
        if (!td_lock_within(&queue->collect_lock, LOCK_PATIENCE_NS))
            continue;
        take_fresh(queue, false);
        for (size_t i = queue->older.first; i < queue->older.end; i++)
            held += queue->older.items[i].event == event;
        td_unlock(&queue->collect_lock);
    }
    return held;
}

void td_cl_event_queried(cl_event event, cl_uint param, void *value) {
    if (param == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value <= CL_COMPLETE)
        td_cl_waited(NULL);
    else if (param == CL_EVENT_REFERENCE_COUNT && td_load(all_waiting))
        *(cl_uint *)value -= references_held(event);
}

struct callback {
    td_cl_event_callback notify;
    void *user_data;
};

static void CL_CALLBACK collect_then_notify(cl_event event, cl_int status, void *own) {
    struct callback callback = *(struct callback *)own;
    free(own);
    td_add(td_loans, -1);
    if (status <= CL_COMPLETE)
        td_cl_waited(NULL);
    callback.notify(event, status, callback.user_data);
}

cl_int td_cl_set_event_callback(const cl_icd_dispatch *next, cl_event event, cl_int execution_status,
                                td_cl_event_callback notify, void *user_data) {
    struct callback *callback = notify && td_recording() ? malloc(sizeof *callback) : NULL;
    if (!callback)
        return next->clSetEventCallback(event, execution_status, notify, user_data);
    *callback = (struct callback){notify, user_data};
    td_add(td_loans, 1);
    cl_int status = next->clSetEventCallback(event, execution_status, collect_then_notify, callback);
    if (status != CL_SUCCESS) {
        td_add(td_loans, -1);
        free(callback);
    }
    return status;
}

static void poll_queues(bool flush) {
    collect_all(td_load(td_exiting) ? LOCK_PATIENCE_NS : 0, flush);
}

// Work behind a user event that nobody is left to signal never ends.
static uint64_t exit_patience_ns(void) {
    return td_load(td_cl_unsignalled_events) ? BLOCKED_PATIENCE_NS : TD_UNLIMITED;
}

static void forget_parent(void) {
    for (struct td_cl_queue *queue = listed; queue; queue = queue->next_listed) {
        queue->fresh_lock = queue->collect_lock = (td_mutex){0};
        queue->fresh.end = queue->older.first = queue->older.end = queue->waiting = 0;
    }
    all_waiting = 0;
}

struct td_module td_cl_module = {
    .api = TD_API_OPENCL,
    .poll = poll_queues,
    .exit_patience_ns = exit_patience_ns,
    .forked = forget_parent,
};
