// Lending CUPTI's activity records to a profiler in the program. The module steps aside before the guest asks
// for any, and may come back once the guest has switched all off and has had its buffers back. Until it steps
// aside, the guest's calls must not disturb the module's records, so they do nothing.
#include "guest.h"

#include <time.h>

#include "hook/hook.h"

#define KINDS 256

struct td_cupti td_cupti;

static struct {
    nv_on_request *request;
    nv_on_delivery *delivery;
    nv_clock *clock;
    bool kinds[KINDS];
    // Each kind that is on, each other session and each buffer is a claim. So is a call in progress.
    int32_t claims, sessions;
    bool unseen; // it began before the module could see it
} guest;

bool td_cuda_guest_is_busy(void) {
    return __atomic_load_n(&guest.claims, __ATOMIC_SEQ_CST) || td_load(guest.sessions) ||
           td_load(guest.unseen);
}

static uint64_t default_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 * TD_MS + now.tv_nsec;
}

nv_clock *td_cuda_guest_clock(void) {
    nv_clock *clock = td_load(guest.clock);
    return clock ? clock : default_clock;
}

// CUPTI is told that buffers come zeroed.
static void on_request(uint8_t **bytes, size_t *size, size_t *most_records) {
    nv_on_request *request = td_cuda_has_records() ? td_cuda_on_request : td_load(guest.request);
    *bytes = NULL;
    *size = *most_records = 0;
    if (request)
        request(bytes, size, most_records);
    if (request != td_cuda_on_request && *bytes) {
        memset(*bytes, 0, *size);
        td_add(guest.claims, 1);
    }
}

static void on_delivery(void *context, uint32_t stream, uint8_t *bytes, size_t size, size_t used) {
    nv_on_delivery *delivery = td_load(guest.delivery);
    if (td_cuda_take_buffer(bytes, used) || !delivery)
        return;
    delivery(context, stream, bytes, size, used);
    if (bytes)
        td_add(guest.claims, -1);
}

int td_cuda_route_buffers(void) {
    return td_cuda.cuptiActivityRegisterCallbacks(on_request, on_delivery);
}

// Keeps the module from coming back until `leave`, and reports whether it has stepped aside.
static bool enter(void) {
    td_add(guest.claims, 1);
    return td_cuda_is_aside();
}

static void enter_first(void) {
    td_add(guest.claims, 1);
    td_cuda_step_aside();
}

static int leave(int result) {
    td_add(guest.claims, -1);
    return result;
}

static int switched(uint32_t kind, bool on, int result) {
    if (result == 0 && kind < KINDS && __atomic_exchange_n(&guest.kinds[kind], on, __ATOMIC_SEQ_CST) != on)
        td_add(guest.claims, on ? 1 : -1);
    return leave(result);
}

static int began(int result) {
    td_add(guest.sessions, result == 0);
    return leave(result);
}

static int ended(int result) {
    for (int32_t count = td_load(guest.sessions); result == 0 && count > 0;)
        if (td_swap_if(guest.sessions, count, count - 1))
            break;
    return leave(result);
}

int td_guest_cuptiActivityRegisterCallbacks(nv_on_request *request, nv_on_delivery *delivery) {
    if (!request || !delivery)
        return NV_BAD_PARAMETER;
    if (td_load(guest.unseen))
        return td_cupti.cuptiActivityRegisterCallbacks(request, delivery);
    td_store(guest.request, request);
    td_store(guest.delivery, delivery);
    return leave(enter() ? td_cuda_route_buffers() : 0);
}

int td_guest_cuptiActivityRegisterTimestampCallback(nv_clock *clock) {
    if (!clock)
        return NV_BAD_PARAMETER;
    td_store(guest.clock, clock);
    return leave(enter() ? td_cupti.cuptiActivityRegisterTimestampCallback(clock) : 0);
}

int td_guest_cuptiGetTimestamp(uint64_t *now) {
    if (!now || td_load(guest.unseen))
        return td_cupti.cuptiGetTimestamp(now);
    *now = td_cuda_guest_clock()();
    return 0;
}

int td_guest_cuptiActivityFlushAll(uint32_t flags) {
    static struct td_recording *told;
    if (!td_load(guest.request) && !td_load(guest.unseen))
        td_notice_once(&told,
                       "The program's own profiler may have got no records: it gave CUPTI its buffers before "
                       "CUDA started or the capture began. Call cuptiActivityRegisterCallbacks after that.");
    return leave(enter() ? td_cupti.cuptiActivityFlushAll(flags) : 0);
}

int td_guest_cuptiActivitySetAttribute(uint32_t attribute, size_t *size, void *value) {
    enter_first();
    return leave(td_cupti.cuptiActivitySetAttribute(attribute, size, value));
}

int td_guest_cuptiActivityEnable(uint32_t kind) {
    enter_first();
    return switched(kind, true, td_cupti.cuptiActivityEnable(kind));
}

int td_guest_cuptiActivityEnableAndDump(uint32_t kind) {
    enter_first();
    return switched(kind, true, td_cupti.cuptiActivityEnableAndDump(kind));
}

int td_guest_cuptiActivityDisable(uint32_t kind) {
    return switched(kind, false, enter() ? td_cupti.cuptiActivityDisable(kind) : 0);
}

static int switch_function(int (*function)(uint32_t id, uint8_t on), uint32_t kind, uint32_t id, uint8_t on) {
    if (!on)
        return function(id, on);
    enter_first();
    return switched(kind, true, function(id, on));
}

int td_guest_cuptiActivityEnableDriverApi(uint32_t id, uint8_t on) {
    return switch_function(td_cupti.cuptiActivityEnableDriverApi, NV_ACTIVITY_DRIVER_CALL, id, on);
}

int td_guest_cuptiActivityEnableRuntimeApi(uint32_t id, uint8_t on) {
    return switch_function(td_cupti.cuptiActivityEnableRuntimeApi, NV_ACTIVITY_RUNTIME_CALL, id, on);
}

int td_guest_cuptiActivityEnableContext(void *context, uint32_t kind) {
    enter_first();
    return began(td_cupti.cuptiActivityEnableContext(context, kind));
}

int td_guest_cuptiActivityDisableContext(void *context, uint32_t kind) {
    return ended(enter() ? td_cupti.cuptiActivityDisableContext(context, kind) : 0);
}

// Every use of hardware counters begins with this.
int td_guest_cuptiProfilerInitialize(void *parameters) {
    enter_first();
    return began(td_cupti.cuptiProfilerInitialize(parameters));
}

int td_guest_cuptiProfilerDeInitialize(void *parameters) {
    enter();
    return ended(td_cupti.cuptiProfilerDeInitialize(parameters));
}

int td_guest_cuptiPCSamplingEnable(void *parameters) {
    enter_first();
    return began(td_cupti.cuptiPCSamplingEnable(parameters));
}

int td_guest_cuptiPCSamplingDisable(void *parameters) {
    enter();
    return ended(td_cupti.cuptiPCSamplingDisable(parameters));
}

// Undoes all that the guest has done, as finalizing would.
int td_guest_cuptiFinalize(void) {
    if (enter()) {
        for (uint32_t kind = 0; kind < KINDS; kind++)
            if (td_load(guest.kinds[kind]) || td_load(guest.unseen))
                td_guest_cuptiActivityDisable(kind);
        td_cupti.cuptiActivityFlushAll(NV_FLUSH_FORCED);
        td_cupti.cuptiActivityRegisterTimestampCallback(default_clock);
    }
    td_store(guest.clock, NULL);
    td_store(guest.sessions, 0);
    td_store(guest.unseen, false);
    return leave(td_cuda_finalize_unless_held());
}

#define HOOK(name, parameters) {#name, offsetof(struct td_cupti, name), {td_guest_##name}},

// CUPTI cannot be asked what is on, but it refuses one kind of kernel record while the other is.
static bool has_guest_already(void) {
    int result = td_cuda.cuptiActivityEnable(NV_ACTIVITY_SERIAL_KERNEL);
    if (result == 0)
        td_cuda.cuptiActivityDisable(NV_ACTIVITY_SERIAL_KERNEL);
    return result == NV_INCOMPATIBLE;
}

void td_cuda_expect_guests(void) {
    static const struct td_hook hooks[] = {NV_HOOKED_FUNCTIONS(HOOK){0}};
    if (td_cupti.cuptiSubscribe)
        return;
    td_store(guest.unseen, td_cuda_cupti_was_loaded && has_guest_already());
    td_hook_library(hooks, td_cuda_cupti, &td_cupti);
}
