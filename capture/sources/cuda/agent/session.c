// Taking hold of CUPTI for a recording, and letting it go. Outside a recording the module leaves it to the
// program. CUPTI is never finalized: that can crash programs that replay graphs.
#include <errno.h>
#include <stdio.h>

#include "core/tracker.h"
#include "module.h"

#define IDLE_NS (500 * TD_MS)
#define GUEST_PATIENCE_NS (2000 * TD_MS)
#define EXIT_PATIENCE_NS (5000 * TD_MS)

uint32_t td_cuda_session;
bool td_cuda_kernels_only;

// session_lock also makes its holder the collector.
static td_mutex session_lock;
static struct td_recording *joined;
static bool injected;
// Another driver has started CUDA, so that the program may well have no use for it.
static bool unasked;

static void tell_obstacle(const char *message) {
    if (!unasked || td_load(td_cuda_session) & 1)
        td_define(TD_NOTICE, 0, (uint64_t[4]){true}, (struct td_text[TD_DEFINITION_TEXTS]){td_text(message)});
}

void td_cuda_tell_obstacle_once(struct td_recording **told, const char *message) {
    if (__atomic_exchange_n(told, td_recording(), __ATOMIC_SEQ_CST) != td_recording())
        tell_obstacle(message);
}

bool td_cuda_check(int result) {
    const char *name = "an unknown error";
    char message[300];
    if (result == NV_HAS_SUBSCRIBER) {
        tell_obstacle(
            "CUDA cannot be captured: another profiler holds CUPTI, which serves one at a time. Run the "
            "program without Nsight, cuda-gdb or compute-sanitizer. A profiler in the program itself "
            "can share CUPTI only if it starts after CUDA and after the capture.");
    } else if (result) {
        td_cuda.cuptiGetResultString(result, &name);
        snprintf(message, sizeof message,
                 "CUDA cannot be captured: CUPTI gave %s. Check that it suits the driver and the GPU; "
                 "\"tracedeck doctor\" shows both, and TRACEDECK_CUPTI chooses another libcupti.so.",
                 name);
        tell_obstacle(message);
    }
    return !result;
}

static void take_hold(struct td_recording *recording) {
    void *subscriber;
    const char *problem = td_cuda_load();
    if (problem)
        tell_obstacle(problem);
    if (problem || !td_cuda_check(td_cuda_subscribe(&subscriber)))
        return;
    td_cuda_expect_guests();
    // With the times in host memory, a flush needs no copy, which could queue up behind the program's work.
    td_cuda.cuptiActivitySetAttribute(NV_TIMES_IN_HOST_MEMORY, &(size_t){1}, &(uint8_t){1});
    td_store(td_cuda_kernels_only, recording->plan->modules & TD_MODULE_KERNELS_ONLY);
    td_store(td_cuda_counting, recording->plan->modules & TD_MODULE_COUNTERS);
    td_add(td_cuda_session, 1);
    td_cuda_enable_callbacks(subscriber);
}

static void give_up_records(uint64_t patience_ns) {
    td_cuda_stop_timing(true);
    for (uint64_t start = td_os_now(); td_os_now() - start < patience_ns; td_os_sleep(TD_MS / 4)) {
        td_cuda_collect(TD_CUDA_AWAIT);
        if (!td_cuda_expects_work())
            break;
    }
    td_cuda_collect(TD_CUDA_GIVE_UP);
    td_cuda_give_records_back();
}

void td_cuda_step_aside(void) {
    if (td_cuda_is_aside())
        return;
    td_lock(&session_lock);
    give_up_records(GUEST_PATIENCE_NS);
    td_unlock(&session_lock);
}

// A launch that is being counted must see its own end, where the profiler is switched off.
static void let_go(void) {
    td_cuda_lock_launches();
    td_store(td_cuda_counting, false);
    td_add(td_cuda_session, 1);
    td_cuda_unlock_launches();
    give_up_records(0);
    td_cuda_unsubscribe();
    td_cuda_forget_memory();
}

static void follow_recording(bool at_start) {
    td_lock(&session_lock);
    struct td_recording *recording = td_recording();
    injected = injected || at_start;
    if (injected && recording != joined) {
        if (td_cuda_session & 1)
            let_go();
        joined = recording;
        if (recording && recording->plan->apis & TD_API_CUDA) {
            if (!at_start) {
                td_store(td_cuda_may_capture, true);
                td_cuda_expect_overlap();
            }
            if (!at_start && !unasked) {
                td_notice(
                    "CUDA's dispatches are numbered from the moment of attaching, not from the program's "
                    "start.");
                if (td_memory_recorded())
                    td_notice("CUDA memory that was allocated before the attach is missing. Launch the "
                              "program with Memory Trace to have it all.");
            }
            take_hold(recording);
        }
    }
    td_unlock(&session_lock);
}

static void moved(void) {
    follow_recording(false);
}

static void poll(bool hurry) {
    static uint64_t busy_ns;
    (void)hurry;
    if (td_cuda_interrupted() || !td_lock_within(&session_lock, 1000 * TD_MS))
        return;
    if (td_cuda_session & 1 && (td_cuda_is_timing() || td_cuda_expects_work())) {
        uint64_t now = td_os_now();
        if (td_cuda_expects_work() || td_armed(TD_API_CUDA))
            busy_ns = now;
        bool faulted = __atomic_exchange_n(&td_cuda_faulted, false, __ATOMIC_SEQ_CST);
        td_cuda_collect(faulted ? TD_CUDA_BLAME : TD_CUDA_AWAIT);
        if (now - busy_ns > IDLE_NS)
            td_cuda_stop_timing(false);
    }
    td_cuda_watch_replay();
    td_unlock(&session_lock);
}

static uint64_t exit_patience_ns(void) {
    if (td_cuda_interrupted())
        return 0;
    return td_cuda_expects_work() ? EXIT_PATIENCE_NS : TD_UNLIMITED;
}

// CUDA does not work in the child of a process that has used it.
static void forked(void) {
    session_lock = (td_mutex){0};
    td_cuda_session += td_cuda_session & 1;
    injected = false;
    td_cuda_forget_timing();
    td_cuda_forget_subscription_lock();
    td_cuda_forget_fences(NULL);
    td_cuda_forget_bodies();
    td_cuda_forget_work();
}

// The driver calls this from cuInit, in the library that CUDA_INJECTION64_PATH names.
TD_EXPORT int InitializeInjection(void) {
    static struct td_module module = {.api = TD_API_CUDA,
                                      .poll = poll,
                                      .exit_patience_ns = exit_patience_ns,
                                      .forked = forked,
                                      .moved = moved};
    int error = errno;
    enum td_cuda_caller caller = td_cuda_caller();
    if (caller != TD_CUDA_BY_OPENCL) {
        unasked = caller == TD_CUDA_BY_GRAPHICS;
        td_start(&module);
        td_command_begin(0); // admits nothing, but restarts the agent in the child of a fork
        follow_recording(true);
    }
    errno = error;
    return 1;
}
