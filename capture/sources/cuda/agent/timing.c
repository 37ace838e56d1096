// Switching CUPTI's activity records on while there is work to time. They belong to the module or to the
// program's own profiler, never to both, since the two need different clocks.
#include <inttypes.h>
#include <stdio.h>

#include "module.h"

#define MOST_STRETCHES 8

static td_mutex lock;
static bool has_records, timing;

static const uint32_t activities[] = {NV_ACTIVITY_KERNEL, NV_ACTIVITY_COPY, NV_ACTIVITY_FILL,
                                      NV_ACTIVITY_PEER_COPY};

bool td_cuda_has_records(void) {
    return td_load(has_records);
}

bool td_cuda_is_timing(void) {
    return td_load(timing);
}

bool td_cuda_is_aside(void) {
    td_lock(&lock);
    bool aside = !has_records;
    td_unlock(&lock);
    return aside;
}

// Names each stretch of work that goes without times.
static void tell_of_guest(bool busy) {
    static struct td_recording *told;
    static uint32_t changes;
    struct td_recording *recording = td_recording();
    if (told != recording)
        changes = 0;
    told = recording;
    bool was_busy = changes % 2;
    if (!recording || busy == was_busy)
        return;
    changes++;
    if (changes > 2 * MOST_STRETCHES + 1)
        return;
    const char *format =
        "Process %u gave CUPTI back. Times and transfers are whole again from its dispatch %" PRIu64 ".";
    if (busy)
        format =
            "Process %u used CUPTI itself, as torch.profiler does, and that comes first. From its dispatch "
            "%" PRIu64 " on, its kernels have no times and its transfers are missing.";
    char message[300];
    snprintf(message, sizeof message, format, td_os_pid(), td_load(recording->process->dispatches));
    td_notice(message);
    if (changes > 2 * MOST_STRETCHES)
        td_notice(
            "Later stretches in which the program used CUPTI are not listed. Their kernels have no times.");
}

bool td_cuda_yields(void) {
    td_lock(&lock);
    bool busy = td_cuda_guest_is_busy();
    tell_of_guest(busy);
    td_unlock(&lock);
    return busy;
}

static bool take_records(void) {
    td_cuda.cuptiActivitySetAttribute(NV_BUFFERS_ARE_ZEROED, &(size_t){1}, &(uint8_t){1});
    return td_cuda_check(td_cuda.cuptiActivityRegisterTimestampCallback(td_os_now)) &&
           td_cuda_check(td_cuda_route_buffers());
}

static void switch_on(void) {
    bool busy = td_cuda_guest_is_busy();
    tell_of_guest(busy);
    if (busy || (!has_records && !take_records()))
        return;
    td_store(has_records, true);
    for (size_t i = 0; i < (td_cuda_kernels_only ? 1 : TD_LENGTH(activities)); i++)
        td_cuda_check(td_cuda.cuptiActivityEnable(activities[i]));
    td_store(timing, true);
}

bool td_cuda_begin_timing(void) {
    if (__atomic_load_n(&timing, __ATOMIC_SEQ_CST))
        return true;
    td_lock(&lock);
    if (!timing && td_load(td_cuda_session) & 1)
        switch_on();
    bool on = timing;
    td_unlock(&lock);
    return on;
}

// The flag is cleared before the count is read, so a call that begins meanwhile is either seen or waits.
void td_cuda_stop_timing(bool regardless) {
    td_lock(&lock);
    if (__atomic_exchange_n(&timing, false, __ATOMIC_SEQ_CST)) {
        if (!regardless && td_cuda_expects_work())
            td_store(timing, true);
        else
            for (size_t i = 0; i < TD_LENGTH(activities); i++)
                td_cuda.cuptiActivityDisable(activities[i]);
    }
    td_unlock(&lock);
}

void td_cuda_give_records_back(void) {
    td_lock(&lock);
    if (has_records)
        td_cuda.cuptiActivityRegisterTimestampCallback(td_cuda_guest_clock());
    td_store(has_records, false);
    td_unlock(&lock);
}

void td_cuda_forget_timing(void) {
    lock = (td_mutex){0};
    has_records = timing = false;
}
