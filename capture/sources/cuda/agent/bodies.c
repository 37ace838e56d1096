// The work in the bodies of a graph's conditional nodes. No call announces it, and its records name no call.
// So it is judged by its time: a window is open from a launch that the trigger admits until all such launches
// have ended.
#include "module.h"

#define MOST_WINDOWS 1024

struct window {
    struct td_ticket batch;
    bool wants_transfers;
    uint64_t from_ns, until_ns;
};

static td_mutex lock;
static struct window windows[MOST_WINDOWS]; // the latest
static uint64_t window_count;
// Keeps the recorder waiting from the opening of a window until its records are read.
static struct td_ticket hold;
static uint32_t launching;

static struct window *window_before(uint64_t count) {
    return &windows[(count - 1) % MOST_WINDOWS];
}

static bool is_open(void) {
    return window_count && window_before(window_count)->until_ns == TD_UNLIMITED;
}

static void close_if_ended(void) {
    if (is_open() && !launching && td_cuda_fences_passed())
        window_before(window_count)->until_ns = td_os_now();
}

void td_cuda_begin_bodies(const struct td_ticket *batch) {
    td_lock(&lock);
    if (!batch)
        close_if_ended();
    if (batch && !is_open())
        *window_before(++window_count) =
            (struct window){*batch, td_cuda_wants_transfers(), td_os_now(), TD_UNLIMITED};
    if (batch && !hold.recording) {
        td_add(batch->recording->process->in_flight, 1);
        hold = *batch;
    }
    launching += batch != NULL;
    td_unlock(&lock);
}

void td_cuda_end_bodies(void *context, void *stream) {
    td_cuda_fence(context, stream);
    td_lock(&lock);
    launching--;
    td_unlock(&lock);
}

bool td_cuda_expects_bodies(void) {
    td_lock(&lock);
    bool any = hold.recording;
    td_unlock(&lock);
    return any;
}

struct td_ticket td_cuda_take_ended_bodies(bool regardless) {
    struct td_ticket ended = {0};
    td_lock(&lock);
    if (regardless && is_open())
        window_before(window_count)->until_ns = td_os_now();
    close_if_ended();
    if (!is_open()) {
        ended = hold;
        hold.recording = NULL;
    }
    td_unlock(&lock);
    return ended;
}

bool td_cuda_find_bodies(uint64_t start_ns, struct td_cuda_submission *submission) {
    td_lock(&lock);
    uint64_t count = window_count;
    uint64_t oldest = count > MOST_WINDOWS ? count - MOST_WINDOWS + 1 : 1;
    while (count > oldest && window_before(count)->from_ns > start_ns)
        count--;
    const struct window *window = window_before(count);
    bool within = count && start_ns < window->until_ns && (start_ns >= window->from_ns || count > 1);
    *submission =
        (struct td_cuda_submission){.batch = window->batch, .wants_transfers = window->wants_transfers};
    td_unlock(&lock);
    return within;
}

void td_cuda_forget_bodies(void) {
    lock = (td_mutex){0};
    window_count = launching = 0;
    hold.recording = NULL;
}
