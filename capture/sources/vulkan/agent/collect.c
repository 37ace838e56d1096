// Reading the times of batches. That takes no call to the driver, only a look at memory, so it is done
// wherever the program can learn that work has finished, and from the agent's thread, which also notes how
// far a batch that is still running has come.
#include "vulkan.h"

#define BLOCKED_PATIENCE_NS (1000 * TD_MS)
// Device times count from here, so that none is zero or negative.
#define CLOCK_START_NS (1ll << 50)

td_mutex td_vk_lock;

static struct td_vk_queue *busy;
static TD_VK_LIST(uint64_t) results;
// Whether the program has destroyed something since its last submit, with work in flight. That is one loan.
static bool cleaning_up;

static void set_cleaning_up(bool now) {
    if (td_load(cleaning_up) != now && __atomic_exchange_n(&cleaning_up, now, __ATOMIC_SEQ_CST) != now)
        td_add(td_loans, now ? 1 : -1);
}

void td_vk_destroying(void) {
    if (td_load(busy))
        set_cleaning_up(true);
}

void td_vk_submitting(void) {
    set_cleaning_up(false);
}

static void count_uses(struct td_vk_script *script, struct td_vk_queue *queue, int step) {
    for (uint32_t i = 0; i < script->secondaries.count; i++)
        count_uses(script->secondaries.at[i], queue, step);
    script->user = queue;
    script->uses += step;
}

void td_vk_await(struct td_vk_queue *queue, struct td_vk_batch *batch) {
    for (uint32_t i = 0; i < batch->scripts.count; i++)
        count_uses(batch->scripts.at[i], queue, 1);
    if (queue->first)
        queue->last->next = batch;
    else
        queue->first = batch;
    queue->last = batch;
    if (!queue->waiting)
        queue->waiting = batch;
    if (!queue->busy) {
        queue->busy = true;
        queue->next_busy = busy;
        td_store(busy, queue);
    }
}

static uint64_t read_cell(const td_vk_blocks *blocks, uint32_t cell) {
    return cell ? td_load(*td_vk_cell(blocks, TD_VK_TIMES, cell)) : 0;
}

// A timestamp may have few valid bits, and is taken to be the nearest to the one before it.
static uint64_t to_ns(struct td_vk_queue *queue, uint64_t stamp) {
    struct td_vk_device *device = queue->device;
    if (!stamp)
        return 0;
    uint32_t unused_bits = 64 - device->families[queue->family].timestampValidBits;
    if (device->latest_stamp)
        device->clock_ticks += (int64_t)((stamp - device->latest_stamp) << unused_bits) >> unused_bits;
    device->latest_stamp = stamp;
    return CLOCK_START_NS +
           (int64_t)(device->clock_ticks * (double)device->properties.limits.timestampPeriod);
}

// The first segment after the last one that has ended.
static uint32_t running_segment(const struct td_vk_batch *batch) {
    if (!read_cell(&batch->flags, TD_VK_BEGUN))
        return 0;
    uint32_t segment = UINT32_MAX;
    for (uint32_t i = batch->entries.count; i--;) {
        if (read_cell(&batch->live[TD_VK_TIMES], batch->cells.at[i].end))
            break;
        if (batch->entries.at[i].kind != TD_SUBMIT && batch->entries.at[i].kind != TD_LABEL)
            segment = batch->entries.at[i].segment;
    }
    return segment;
}

static bool add_counters(const struct td_vk_batch *batch, struct td_vk_cells cells) {
    if (!cells.counters)
        return true;
    uint32_t count = cells.lane == TD_DRAW_COUNTERS ? TD_DRAW_COUNTER_COUNT : 1;
    for (uint32_t i = 0; i < count; i++)
        if (!td_vk_append(results, td_vk_cell(&batch->kept[cells.lane], cells.lane, cells.counters)[i]))
            return false;
    return true;
}

static void report(struct td_vk_queue *queue, struct td_vk_batch *batch, enum td_batch_state state,
                   uint32_t segment) {
    if (!batch->ticket.recording || batch->ticket.recording != td_recording())
        return;
    bool done = state == TD_BATCH_DONE;
    bool whole = true;
    const td_vk_blocks *times = done ? &batch->kept[TD_VK_TIMES] : &batch->live[TD_VK_TIMES];
    results.count = 0;
    for (uint32_t i = 0; i < batch->cells.count && (done || segment) && whole; i++)
        whole = td_vk_append(results, to_ns(queue, read_cell(times, batch->cells.at[i].start))) &&
                td_vk_append(results, to_ns(queue, read_cell(times, batch->cells.at[i].end)));
    for (uint32_t i = 0; i < batch->cells.count && done && whole; i++)
        whole = add_counters(batch, batch->cells.at[i]);
    struct td_progress progress = {
        .number = batch->record.number, .seen = td_ticks(), .state = state, .segment = segment};
    td_write(TD_PROGRESS, &progress, sizeof progress,
             (struct td_text){results.at, whole ? results.count * sizeof *results.at : 0});
}

void td_vk_settle(struct td_vk_queue *queue, struct td_vk_batch *batch, enum td_batch_state state) {
    if (batch->collected)
        return;
    bool may_be_running = state != TD_BATCH_DONE && state != TD_BATCH_REFUSED && batch == queue->waiting;
    report(queue, batch, state, may_be_running ? running_segment(batch) : 0);
    td_vk_read_inputs(queue->device, batch, state == TD_BATCH_DONE);
    td_abandon(&batch->ticket);
    for (uint32_t i = 0; i < batch->scripts.count; i++)
        count_uses(batch->scripts.at[i], queue, -1);
    batch->collected = true;
}

static void collect_queue(struct td_vk_queue *queue, bool with_progress) {
    struct td_vk_batch *batch = queue->waiting;
    while (batch && (batch->collected || read_cell(&batch->flags, TD_VK_DONE))) {
        td_vk_settle(queue, batch, TD_BATCH_DONE);
        batch = batch->next;
        queue->waiting = batch;
    }
    uint32_t segment = batch && with_progress ? running_segment(batch) : 0;
    if (segment && segment > batch->told_segment) {
        batch->told_segment = segment;
        report(queue, batch, TD_BATCH_RUNNING, segment);
    }
}

static void collect(bool with_progress) {
    for (struct td_vk_queue **link = &busy; *link;) {
        struct td_vk_queue *queue = *link;
        collect_queue(queue, with_progress);
        queue->busy = queue->waiting != NULL;
        if (queue->busy)
            link = &queue->next_busy;
        else
            td_store(*link, queue->next_busy);
    }
    if (!busy)
        set_cleaning_up(false);
}

static void collect_locked(bool with_progress) {
    if (!td_load(busy))
        return;
    td_lock(&td_vk_lock);
    collect(with_progress);
    td_unlock(&td_vk_lock);
}

void td_vk_collect(void) {
    collect_locked(false);
}

void td_vk_collect_progress(void) {
    collect_locked(true);
}

void td_vk_give_up(struct td_vk_device *device, enum td_batch_state state) {
    td_lock(&td_vk_lock);
    collect(false);
    for (struct td_vk_queue *queue = device->queues; queue; queue = queue->next)
        for (struct td_vk_batch *batch = queue->waiting; batch; batch = batch->next)
            td_vk_settle(queue, batch, state);
    collect(false);
    td_unlock(&td_vk_lock);
}

void td_vk_lost(struct td_vk_device *device) {
    static struct td_recording *told;
    td_notice_once(&told,
                   "The Vulkan device was lost. The driver does not say which command caused that: it may be "
                   "any that was in flight.");
    td_vk_give_up(device, TD_BATCH_LOST);
}

static void poll_queues(bool flush) {
    (void)flush;
    collect_locked(true);
}

// Work may wait for a semaphore that nobody is left to signal, so exit waits only while batches go on
// finishing.
static uint64_t exit_patience_ns(void) {
    static const struct td_vk_batch *oldest;
    static uint64_t oldest_since_ns;
    td_lock(&td_vk_lock);
    const struct td_vk_batch *now_oldest = busy ? busy->waiting : NULL;
    if (now_oldest != oldest)
        oldest_since_ns = td_os_now();
    oldest = now_oldest;
    bool begun = oldest && read_cell(&oldest->flags, TD_VK_BEGUN);
    bool stuck = oldest && td_os_now() - oldest_since_ns > BLOCKED_PATIENCE_NS * (begun ? 10 : 1);
    td_unlock(&td_vk_lock);
    return stuck ? 0 : TD_UNLIMITED;
}

static void forget_parent(void) {
    td_vk_lock = (td_mutex){0};
    busy = NULL;
}

struct td_module td_vk_module = {
    .api = TD_API_VULKAN,
    .poll = poll_queues,
    .exit_patience_ns = exit_patience_ns,
    .forked = forget_parent,
};
