// Which kernels may be replayed for counters. A replay runs a kernel alone and blocks its launch, so one that
// waits for another, or that another waits for, would never end. Where kernels can run side by side, each is
// first tried: it runs as usual, alone, and must end by itself. All of this is under the lock on launches.
#include <stdlib.h>

#include "module.h"

#define PATIENCE_NS (5000 * TD_MS)
#define ALL_VARIABLE "TRACEDECK_REPLAY_ALL"

enum verdict { UNTRIED, ENDS_ALONE, WAITS };

// Parts of the names of kernels that wait for other processes.
static const char *const collectives[] = {"nccl",     "nvshmem", "mscclpp", "cross_device_reduce",
                                          "symm_mem", "deep_ep"};

static struct td_map verdicts;
static bool overlap_is_possible;
static uint32_t blocking_streams;
static int32_t captures;
// Work is running that may wait for launches to come, so there is no use in waiting for it.
static bool stuck;

void td_cuda_expect_overlap(void) {
    td_store(overlap_is_possible, true);
}

// Work on a blocking stream never runs beside that on the default stream.
void td_cuda_count_stream(uint32_t flags) {
    if (flags & NV_STREAM_NON_BLOCKING || td_add(blocking_streams, 1) > 0)
        td_cuda_expect_overlap();
}

void td_cuda_count_capture(int step) {
    if (td_add(captures, step) + step < 0) // it began before the attach
        td_add(captures, 1);
}

static bool is_collective(const char *name) {
    for (size_t i = 0; i < TD_LENGTH(collectives); i++)
        if (strstr(name, collectives[i]))
            return true;
    return false;
}

static enum verdict *verdict_on(struct td_string *name) {
    static enum verdict unknown;
    enum verdict *verdict = name ? td_map_find(&verdicts, (uintptr_t)name) : NULL;
    if (verdict)
        return verdict;
    verdict = name ? td_map_add(&verdicts, (uintptr_t)name, sizeof *verdict) : NULL;
    if (!verdict) {
        unknown = WAITS;
        return &unknown;
    }
    *verdict = is_collective(name->text) ? WAITS : UNTRIED;
    return verdict;
}

static bool wait_for_earlier_work(void) {
    uint64_t start = td_os_now();
    while (!td_cuda_fences_passed()) {
        stuck = stuck || td_os_now() - start > PATIENCE_NS;
        if (stuck)
            return false;
        td_os_sleep(TD_MS / 20);
    }
    stuck = false;
    return true;
}

static bool may_overlap(void *stream) {
    const char *all = getenv(ALL_VARIABLE);
    if (stream == (void *)NV_STREAM_PER_THREAD)
        td_cuda_expect_overlap();
    return td_load(overlap_is_possible) && !(all && strcmp(all, "1") == 0);
}

enum td_cuda_way td_cuda_choose_way(struct td_string *name, void *stream, bool selected) {
    enum verdict verdict = *verdict_on(name);
    // A replay waits for the whole context, which would spoil a graph that is being recorded.
    if (verdict == WAITS || td_load(captures))
        return TD_CUDA_PASS;
    if (!may_overlap(stream))
        return selected ? TD_CUDA_REPLAY : TD_CUDA_PASS;
    if ((verdict == ENDS_ALONE && !selected) || !wait_for_earlier_work())
        return TD_CUDA_PASS;
    return verdict == ENDS_ALONE ? TD_CUDA_REPLAY : TD_CUDA_TRY;
}

void td_cuda_follow_launch(const struct td_cuda_work *work) {
    enum verdict *verdict = work->graph ? &(enum verdict){UNTRIED} : verdict_on(work->member.name);
    if (work->way == TD_CUDA_REPLAY || *verdict == ENDS_ALONE)
        return;
    td_cuda_fence(work->context, work->stream);
    if (work->way == TD_CUDA_TRY)
        *verdict = wait_for_earlier_work() ? ENDS_ALONE : WAITS;
    stuck = stuck || *verdict == WAITS;
}

void td_cuda_explain_way(enum td_cuda_way way) {
    static struct td_recording *told_tried, *told_passed;
    if (way == TD_CUDA_TRY)
        td_cuda_tell_obstacle_once(
            &told_tried,
            "The first launch of each kernel has no counters. The program can run kernels side "
            "by side, so each first runs as usual, to show that it does not wait for another. If "
            "none does, add --env " ALL_VARIABLE "=1 to count first launches too.");
    else
        td_notice_once(
            &told_passed,
            "Some kernels have neither counters nor times, because replaying them could have hung the "
            "program: they wait for other work, as NCCL's do, or were launched while such a kernel was "
            "running or a graph was being recorded.");
}
