// Getting the last completions as the program exits. Waiting is safe only before the exit handlers run: after
// that a driver may be compiling on a thread whose static objects are being destroyed.
#include "exit.h"

#include "internal.h"

#define LONGEST_WAIT_NS (30000 * TD_MS)
// Time for the agent's thread to collect a few times.
#define INTERRUPTED_WAIT_NS (200 * TD_MS)

#define UNTIMED "Work that was in flight when the program exited has no times, because "
#define REMEDY " Wait for the work before the program ends."

bool td_exiting;
uint32_t td_loans;

// What to say if work is left.
#ifdef _WIN32
static const char *explanation = UNTIMED "exit does not wait after Ctrl+C.";
#else
static const char *explanation = UNTIMED
    "exit can wait only in the program's first thread, and only if that thread has used the GPU." REMEDY;
#endif

static uint64_t in_flight(void) {
    struct td_recording *recording = td_recording();
    return recording && td_started_here() ? td_load(recording->process->in_flight) : 0;
}

// Exit may come from a signal handler or a driver's callback. The thread may then hold locks of the driver or
// of the agent, so it must call neither.
static bool is_interrupted(void) {
    return (td_thread_stream && td_thread_stream->depth) || td_os_in_signal_handler();
}

static bool can_write(void) {
    if (!td_lock_within(&td_core_lock, is_interrupted() ? INTERRUPTED_WAIT_NS : LONGEST_WAIT_NS))
        return false;
    td_unlock(&td_core_lock);
    return true;
}

static const char *leave_to_service(void) {
    uint64_t start = td_os_now();
    while (in_flight() && !td_load(td_loans) && td_os_now() - start < INTERRUPTED_WAIT_NS)
        td_os_sleep(TD_MS);
    return UNTIMED "it called exit from a signal handler or a callback, where waiting could hang it." REMEDY;
}

// Returns the explanation for whatever is in flight afterwards. The wait ends if the count grows: other
// threads would never let it reach zero.
static const char *wait_while_safe(void) {
    uint64_t start = td_os_now();
    uint64_t nap = TD_MS / 20;
    if (in_flight())
        td_poll_modules(false);
    for (uint64_t left = in_flight(); left;) {
        if (td_load(td_loans))
            return UNTIMED
                "waiting could have run work on memory that the program had freed: a transfer, a buffer "
                "or a callback still used its memory, or it had begun to free what the work may use." REMEDY;
        td_poll_modules(true);
        uint64_t waited = td_os_now() - start;
        uint64_t now_left = in_flight();
        if (!now_left || now_left > left)
            break;
        if (waited >= LONGEST_WAIT_NS)
            return UNTIMED "it had not ended after the 30 s that exit waits." REMEDY;
        if (waited >= td_exit_patience_ns())
            return UNTIMED
                "exit stopped waiting for it. It may be long, or depend on an event or a semaphore "
                "that nobody was left to signal." REMEDY;
        left = now_left;
        td_os_sleep(nap);
        nap = td_min(2 * nap, 3 * TD_MS);
    }
    return UNTIMED "another thread or an exit handler launched it after exit had begun." REMEDY;
}

static void wait_for_work(void *unused) {
    (void)unused;
    td_store(explanation, is_interrupted() ? leave_to_service() : wait_while_safe());
}

// Where exit handlers run after `finish`, they may still launch work or wait for it.
#ifndef _WIN32
__attribute__((destructor))
#endif
static void
explain_what_is_left(void) {
    if (in_flight() && can_write())
        td_notice(td_load(explanation));
}

static void finish(int status, void *unused) {
    (void)unused;
    if (!td_started_here() || td_load(td_exiting))
        return;
    td_stop_service();
    if (can_write())
        td_flush_spans();
    if (in_flight() && !is_interrupted())
        td_poll_modules(false);
#ifdef _WIN32
    explain_what_is_left();
#endif
    struct td_recording *recording = td_recording();
    if (recording) {
        recording->process->exit_code = status & TD_STATUS_BITS;
        td_set_bits(recording->process->phase, TD_EXITED);
    }
}

// Exit handlers run last first, so one added again at the first command, when the driver is fully up, runs
// before the driver's own.
void td_watch_exit(bool at_command) {
    static _Thread_local bool watched;
    static bool added_at_command;
    if (!watched)
        td_os_before_exit(wait_for_work);
    watched = true;
    if (!at_command || !td_load(added_at_command)) {
        td_store(added_at_command, at_command);
        td_os_at_exit(finish);
    }
}
