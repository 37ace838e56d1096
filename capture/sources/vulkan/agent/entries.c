// Turning scripts into a batch's entries as they execute. Labels stay open from one submit to the next, so
// they belong to the queue. A label or pass gets an entry in each batch that records something within it.
#include "vulkan.h"

// A batch is written before the driver has it, so that a crash there cannot lose it, unless that would keep
// the device waiting long.
#define MOST_WRITTEN_EARLY 512

struct walk {
    struct td_vk_queue *queue;
    struct td_vk_submission *submission; // null when only labels are followed
    struct td_vk_batch *batch;
    bool timed, missed_times;
    bool caught_up; // with the acceleration structures that were built outside the trigger
    uint32_t bases[TD_VK_LANES], first_segment;
};

// The trigger's marker may name a label.
static void count_marker(const struct walk *walk, const struct td_vk_scope *scope, int step) {
    if (!walk->submission || walk->submission->verdict != TD_RECORD_SOME || scope->pass || !scope->name)
        return;
    struct td_recording *recording = walk->submission->ticket.recording;
    if (recording->plan->marker[0] && strcmp(scope->name->text, recording->plan->marker) == 0)
        td_count_marker(recording, step);
}

static uint32_t add_entry(struct walk *walk, const struct td_vk_step *step, uint32_t parent, uint64_t index) {
    struct td_vk_batch *batch = walk->batch;
    struct td_vk_cells cells =
        walk->timed ? td_vk_shift_cells(step->cells, walk->bases) : (struct td_vk_cells){0};
    struct td_entry entry = {
        .kind = step->kind,
        .counters = cells.lane,
        .parent = parent,
        .name = td_string_id(step->name),
        .pipeline = step->pipeline ? td_vk_pipeline_id(walk->queue->device, step->pipeline) : 0,
        .segment = walk->first_segment + step->segment,
        .index = index,
        .values = {step->values[0], step->values[1], step->values[2]},
    };
    if (!td_vk_append(batch->cells, cells))
        return 0;
    if (!td_vk_append(batch->entries, entry)) {
        batch->cells.count--;
        return 0;
    }
    walk->missed_times |= step->kind <= TD_BARRIER && !(cells.start && cells.end);
    return batch->entries.count - 1;
}

// Gives every open scope an entry, and returns the innermost.
static uint32_t enter_scopes(struct walk *walk, uint32_t segment) {
    uint32_t parent = 0;
    for (uint32_t i = 0; i < walk->queue->scopes.count; i++) {
        struct td_vk_scope *scope = &walk->queue->scopes.at[i];
        if (!scope->entry) {
            struct td_vk_step label = {.kind = TD_LABEL, .segment = segment, .name = scope->name};
            scope->entry = add_entry(walk, scope->pass ? scope->pass : &label, parent, 0);
        }
        parent = scope->entry;
    }
    return parent;
}

static void open_scope(struct walk *walk, struct td_vk_scope scope) {
    if (td_vk_append(walk->queue->scopes, scope))
        count_marker(walk, &scope, 1);
}

static void remove_scope(struct td_vk_queue *queue, uint32_t at) {
    for (queue->scopes.count--; at < queue->scopes.count; at++) {
        queue->scopes.at[at] = queue->scopes.at[at + 1];
        queue->scopes.at[at].entry = 0;
    }
}

// Labels need not nest with passes. One that ends within a pass is kept until the pass ends, to keep that
// whole.
static void close_scope(struct walk *walk, bool pass, bool of_queue) {
    struct td_vk_queue *queue = walk->queue;
    for (uint32_t i = queue->scopes.count; i--;) {
        struct td_vk_scope *scope = &queue->scopes.at[i];
        if (!scope->ended && !!scope->pass == pass && scope->of_queue == of_queue) {
            scope->ended = true;
            count_marker(walk, scope, -1);
            break;
        }
    }
    for (uint32_t i = queue->scopes.count; i-- && (queue->scopes.at[i].ended || !queue->scopes.at[i].pass);)
        if (queue->scopes.at[i].ended)
            remove_scope(queue, i);
}

static bool is_wanted(const struct walk *walk) {
    enum td_verdict verdict = walk->submission ? walk->submission->verdict : TD_RECORD_NONE;
    return verdict == TD_RECORD_ALL || (verdict == TD_RECORD_SOME && td_armed(TD_API_VULKAN));
}

static uint32_t add_command(struct walk *walk, const struct td_vk_step *step, uint64_t index) {
    if (!walk->caught_up)
        td_vk_catch_up(walk->queue->device);
    walk->caught_up = true;
    return add_entry(walk, step, enter_scopes(walk, step->segment), index);
}

// Returns its entry, or 0.
static uint32_t follow_dispatch(struct walk *walk, const struct td_vk_step *step) {
    struct td_vk_submission *submission = walk->submission;
    if (!submission || submission->verdict == TD_RECORD_NONE)
        return 0;
    uint64_t index = submission->next_index++;
    if (submission->verdict == TD_RECORD_SOME) {
        struct td_ticket ticket = td_dispatch_begin(
            TD_API_VULKAN, step->pipeline ? td_vk_pipeline_name(step->pipeline) : step->name);
        index = td_dispatch_end(&ticket, true);
        if (!ticket.recording)
            return 0;
        td_abandon(&ticket); // the submission's own ticket holds the recorder
    }
    return add_command(walk, step, index);
}

static void follow_command(struct walk *walk, const struct td_vk_step *step) {
    uint32_t entry = 0;
    if (step->kind <= TD_AS_BUILD)
        entry = follow_dispatch(walk, step);
    else if (is_wanted(walk))
        entry = add_command(walk, step, 0);
    if (!step->builds || !walk->batch)
        return;
    td_vk_run_builds(walk->batch, step->builds, entry, walk->timed && step->cells.end);
    walk->caught_up = entry;
}

static void follow(struct walk *walk, const struct td_vk_script *script) {
    for (uint32_t i = 0; i < script->steps.count; i++) {
        const struct td_vk_step *step = &script->steps.at[i];
        if (step->kind <= TD_BARRIER) {
            follow_command(walk, step);
        } else if (step->kind == TD_LABEL || step->kind == TD_PASS) {
            open_scope(walk,
                       (struct td_vk_scope){.name = step->name, .pass = step->kind == TD_PASS ? step : NULL});
            if (is_wanted(walk))
                enter_scopes(walk, step->segment);
        } else {
            close_scope(walk, step->kind == TD_VK_END_PASS, false);
        }
    }
}

void td_vk_pass_over(struct td_vk_queue *queue, const struct td_vk_script *script) {
    if (script && (script->open_labels || script->ends_outer_label))
        follow(&(struct walk){.queue = queue}, script);
}

static void count_open_markers(struct walk *walk, int step) {
    for (uint32_t i = 0; i < walk->queue->scopes.count; i++) {
        walk->queue->scopes.at[i].entry = 0;
        count_marker(walk, &walk->queue->scopes.at[i], step);
    }
}

static struct td_ticket share(struct td_ticket ticket) {
    td_add(ticket.recording->process->in_flight, 1);
    return ticket;
}

static void write_record(const struct td_vk_batch *batch) {
    td_write(TD_BATCH, &batch->record, sizeof batch->record,
             (struct td_text){batch->entries.at, batch->entries.count * sizeof *batch->entries.at});
}

void td_vk_write_deferred(struct td_vk_batch *batch) {
    if (batch->unwritten.recording && batch->unwritten.recording == td_recording())
        write_record(batch);
    td_abandon(&batch->unwritten);
}

static void write_batch(const struct walk *walk) {
    static struct td_recording *told_queue, *told_newer, *told_other;
    struct td_vk_submission *submission = walk->submission;
    struct td_vk_batch *batch = walk->batch;
    if (batch->entries.count < 2 || submission->ticket.recording != td_recording())
        return;
    batch->record = (struct td_batch){
        .number = batch->record.number,
        .ticks = submission->ticket.ticks,
        .frame = td_current_frame(),
        .api = TD_API_VULKAN,
        .queue = td_vk_queue_id(walk->queue),
        .flags = (submission->has_call ? TD_HAS_CALL : 0) | (walk->timed ? 0 : TD_UNTIMED),
    };
    if (walk->timed)
        batch->ticket = share(submission->ticket);
    if (walk->timed && batch->entries.count > MOST_WRITTEN_EARLY)
        batch->unwritten = share(submission->ticket);
    else
        write_record(batch);
    if (walk->missed_times && !td_vk_can_time(walk->queue->device, walk->queue->family))
        td_notice_once(&told_queue,
                       "Some Vulkan commands have no device time: they ran on a transfer or video queue, "
                       "on a queue without timestamps, or on a group of devices.");
    else if (walk->missed_times && td_load(td_vk_twins_unsafe))
        td_notice_once(&told_newer,
                       "Some Vulkan commands have no device time: the program asked for over 256 commands "
                       "that are newer than this build of Tracedeck.");
    else if (walk->missed_times)
        td_notice_once(&told_other,
                       "Some Vulkan commands have no device time: their command buffer was protected, ran on "
                       "two queues at once or ran twice within one render pass, or memory ran out.");
}

void td_vk_record_batch(struct td_vk_submission *submission, struct td_vk_batch *batch, bool timed) {
    struct walk walk = {.queue = submission->queue,
                        .submission = submission,
                        .batch = batch,
                        .timed = timed,
                        .first_segment = 1};
    static uint64_t batches;
    batch->record.number = ++batches;
    if (submission->verdict != TD_RECORD_NONE)
        add_entry(&walk, &(struct td_vk_step){.kind = TD_SUBMIT, .name = submission->name}, 0, 0);
    count_open_markers(&walk, 1);
    for (uint32_t i = 0; i < batch->scripts.count; i++) {
        const struct td_vk_script *script = batch->scripts.at[i];
        follow(&walk, script);
        walk.first_segment += script->checkpoints;
        for (int lane = 0; lane < TD_VK_LANES; lane++)
            walk.bases[lane] += script->lanes[lane].cells.count * TD_VK_BLOCK;
    }
    count_open_markers(&walk, -1);
    write_batch(&walk);
}

void td_vk_begin_queue_label(struct td_vk_device *device, VkQueue handle, const char *name) {
    struct walk walk = {.queue = td_vk_queue(device, handle)};
    if (!walk.queue)
        return;
    td_lock(&walk.queue->turn);
    open_scope(&walk, (struct td_vk_scope){.name = td_intern(name), .of_queue = true});
    td_unlock(&walk.queue->turn);
}

void td_vk_end_queue_label(struct td_vk_device *device, VkQueue handle) {
    struct walk walk = {.queue = td_vk_queue(device, handle)};
    if (!walk.queue)
        return;
    td_lock(&walk.queue->turn);
    close_scope(&walk, false, true);
    td_unlock(&walk.queue->turn);
}
