// Calls that give the device work. Their commands are written as they return, with what the call says.
#include "module.h"

bool td_cuda_may_capture;

bool td_cuda_is_captured(void *stream) {
    uint32_t status = 0;
    return td_load(td_cuda_may_capture) && (uintptr_t)stream > NV_STREAM_LEGACY &&
           td_cuda.cuStreamIsCapturing(stream, &status) == 0 && status;
}

bool td_cuda_wants_transfers(void) {
    return td_armed(TD_API_CUDA) && !td_load(td_cuda_kernels_only);
}

// Null when out of memory.
static struct td_cuda_submission *expect(const struct nv_callback *data, const struct td_cuda_member *members,
                                         size_t count, struct td_ticket batch) {
    struct td_cuda_submission *submission = td_cuda_expect(data->correlation, members, count, batch);
    if (submission)
        submission->untimed = !td_cuda_begin_timing();
    else
        td_abandon(&batch);
    return submission;
}

static void choose_way(struct td_cuda_work *work) {
    struct td_ticket *ticket = &work->member.ticket;
    work->way = td_cuda_choose_way(work->member.name, work->stream, ticket->recording);
    if (!ticket->recording)
        return;
    if (work->way != TD_CUDA_REPLAY)
        td_cuda_explain_way(work->way);
    else if (!td_cuda_begin_counting(ticket->recording, work->context))
        work->way = TD_CUDA_TIME;
    // A trial does not use up the trigger's count.
    if (work->way == TD_CUDA_TRY && ticket->recording->plan->count != TD_UNLIMITED)
        td_abandon(ticket);
}

static void begin_launch(struct td_cuda_work *work, const struct nv_callback *data,
                         const struct nv_launch *launch) {
    struct td_cuda_member *member = &work->member;
    *member = (struct td_cuda_member){.kind = TD_KERNEL, .name = td_cuda_kernel_name(data->symbol)};
    member->ticket = td_dispatch_begin(TD_API_CUDA, member->name);
    if (work->locked && !td_cuda_yields())
        choose_way(work);
    if (!member->ticket.recording)
        return;
    memcpy(member->grid, launch->grid, sizeof member->grid);
    memcpy(member->block, launch->block, sizeof member->block);
    if (work->way == TD_CUDA_TIME)
        work->submission = expect(data, member, 1, (struct td_ticket){0});
}

static void begin_graph(struct td_cuda_work *work, const struct nv_callback *data, void *executable) {
    work->graph = td_cuda_graph(executable);
    struct td_ticket batch = work->locked ? (struct td_ticket){0} : td_batch_begin(TD_API_CUDA);
    if (batch.recording)
        work->submission = expect(data, work->graph->members, work->graph->count, batch);
    if (!work->graph->has_bodies)
        return;
    work->has_bodies = work->submission && !work->submission->untimed;
    td_cuda_begin_bodies(work->has_bodies ? &batch : NULL);
}

void td_cuda_begin_work(struct td_cuda_work *work, const struct td_cuda_function *function,
                        const struct nv_callback *data) {
    void *const *parameters = data->parameters;
    work->submission = NULL;
    work->graph = NULL;
    work->accepted = work->locked = work->has_bodies = false;
    work->way = TD_CUDA_TIME;
    work->context = data->context;
    if (function->role == TD_CUDA_TRANSFER) {
        struct td_ticket batch = td_command_begin(TD_API_CUDA);
        if (batch.recording)
            work->submission = expect(data, &(struct td_cuda_member){.kind = function->transfer}, 1, batch);
        work->function = function;
        return;
    }
    bool of_graph = function->role == TD_CUDA_LAUNCH_GRAPH;
    const struct nv_launch *launch =
        function->role == TD_CUDA_LAUNCH_EX ? parameters[0] : (const void *)&parameters[1];
    if (!launch)
        return;
    work->stream = of_graph ? parameters[1] : launch->stream;
    if (!work->stream && function->per_thread)
        work->stream = (void *)NV_STREAM_PER_THREAD;
    if (td_cuda_is_captured(work->stream))
        return;
    if (td_load(td_cuda_counting)) {
        td_cuda_lock_launches();
        // If CUPTI has been let go meanwhile, the end of this call will not be heard of.
        work->locked = td_load(td_cuda_counting);
        if (!work->locked)
            td_cuda_unlock_launches();
    }
    if (of_graph)
        begin_graph(work, data, parameters[0]);
    else
        begin_launch(work, data, launch);
    work->function = function;
}

void td_cuda_submit(struct td_cuda_member *member, uint64_t index, const struct td_call *call) {
    if (!member->ticket.recording)
        return;
    struct td_command command = {.kind = member->kind,
                                 .api = TD_API_CUDA,
                                 .name = td_string_id(member->name),
                                 .index_or_bytes = index};
    for (int i = 0; i < 3; i++) {
        command.local[i] = member->block[i];
        command.global[i] = (uint64_t)member->block[i] * member->grid[i];
    }
    td_submit(&member->ticket, &command, call);
    member->number = command.number;
}

static void submit_batch(struct td_cuda_submission *submission, const struct td_call *call) {
    submission->wants_transfers = td_cuda_wants_transfers();
    for (size_t i = 0; i < submission->count; i++) {
        struct td_cuda_member *member = &submission->members[i];
        uint64_t index = TD_UNLIMITED;
        if (member->kind == TD_KERNEL) {
            index = td_dispatch_found(&submission->batch, member->name, &member->ticket);
        } else if (!td_load(td_cuda_kernels_only)) {
            member->ticket = td_command_begin(TD_API_CUDA);
            member->ticket.ticks = submission->batch.ticks;
        }
        td_cuda_submit(member, index, call);
    }
}

// Numbers the kernels of a graph that is not timed. The trigger selects some only while counters are read.
static void pass_graph(const struct td_cuda_graph *graph, const struct td_call *call) {
    static struct td_recording *told, *told_bodies;
    if (graph->has_bodies && td_load(td_cuda_counting) && td_armed(TD_API_CUDA))
        td_cuda_tell_obstacle_once(
            &told_bodies,
            "Kernels in a CUDA graph's conditional nodes, or in a graph that was made before the attach, are "
            "missing while counters are read. Record without --counters to see them.");
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->members[i].kind != TD_KERNEL)
            continue;
        struct td_cuda_member member = graph->members[i];
        member.ticket = td_dispatch_begin(TD_API_CUDA, member.name);
        td_cuda_submit(&member, td_dispatch_end(&member.ticket, true), call);
        if (!member.ticket.recording)
            continue;
        if (td_load(td_cuda_counting))
            td_notice_once(
                &told, "Kernels that ran in CUDA graphs have neither counters nor times: CUPTI replays only "
                       "single launches.");
        td_complete(&member.ticket, &(struct td_completion){.number = member.number});
    }
}

static void end_launch(struct td_cuda_work *work, const struct td_call *call) {
    struct td_cuda_member *member = work->submission ? &work->submission->members[0] : &work->member;
    uint64_t index = td_dispatch_end(&member->ticket, work->accepted);
    if (!work->submission && work->way == TD_CUDA_TIME)
        td_abandon(&member->ticket);
    td_cuda_submit(member, index, call);
    if (work->way != TD_CUDA_TIME)
        td_cuda_end_counting(work);
}

void td_cuda_end_work(struct td_cuda_work *work, const struct td_call *call) {
    struct td_cuda_submission *submission = work->submission;
    if (work->function->role == TD_CUDA_LAUNCH || work->function->role == TD_CUDA_LAUNCH_EX)
        end_launch(work, call);
    else if (work->accepted && submission)
        submit_batch(submission, call);
    else if (work->accepted && work->graph)
        pass_graph(work->graph, call);
    if (work->has_bodies)
        td_cuda_end_bodies(work->context, work->stream);
    if (work->locked && work->accepted)
        td_cuda_follow_launch(work);
    if (submission) {
        submission->last_buffer = submission->untimed ? 0 : td_cuda_last_buffer();
        td_store(submission->returned, true);
    }
    if (work->locked)
        td_cuda_unlock_launches();
    work->function = NULL;
}
