// CUPTI calls here on the program's own threads, as each function begins and ends. Only the outermost call is
// recorded: the driver calls inside a runtime call are how that call is made, and they say what work it
// gives.
#include <stdlib.h>

#include "core/exit.h"
#include "core/tracker.h"
#include "module.h"

bool td_cuda_faulted;

static _Thread_local struct thread {
    bool hidden;
    uint32_t session;
    const struct td_cuda_function *outermost;
    struct td_call call;
    struct td_cuda_work work;
} current;

void td_cuda_hide_calls(bool hide) {
    current.hidden = hide;
}

bool td_cuda_interrupted(void) {
    return current.hidden;
}

// The errors after which a context runs nothing more. The runtime and the driver number them alike.
static bool is_fault(int result) {
    return result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719);
}

// Where launches block, the first call to report a fault is the launch of the kernel that had it.
static bool is_own_fault(int result) {
    static bool reported;
    if (!is_fault(result) || __atomic_exchange_n(&reported, true, __ATOMIC_SEQ_CST))
        return false;
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    return blocking && strcmp(blocking, "1") == 0;
}

static uint64_t read_argument(const struct nv_callback *data, const struct td_cuda_argument *argument) {
    const char *place = (const char *)data->parameters + argument->offset;
    return argument->size == sizeof(uint32_t) ? *(const uint32_t *)place : *(const uint64_t *)place;
}

static void begin_call(struct thread *thread, struct td_cuda_function *function,
                       const struct nv_callback *data) {
    thread->outermost = function;
    thread->call.record = NULL;
    if (!td_armed(TD_API_CUDA) || td_load(td_cuda_kernels_only))
        return;
    uint64_t values[TD_CUDA_MOST_ARGUMENTS];
    for (size_t i = 0; i < function->count; i++)
        values[i] = function->arguments[i].size ? read_argument(data, &function->arguments[i]) : 0;
    td_call_begin(&thread->call, &function->core, values, function->count, function->count);
}

static void end_call(struct thread *thread, const struct nv_callback *data, int result) {
    const struct td_cuda_function *function = thread->outermost;
    if (td_call_returned(&thread->call)) {
        size_t last = function->count - 1;
        if (function->count && !function->arguments[last].size && result == 0) {
            const uint64_t *returned = (const uint64_t *)read_argument(data, &function->arguments[last]);
            td_call_args(&thread->call)[last] = returned ? *returned : 0;
        }
        td_call_end(&thread->call, result);
    }
    if (thread->work.function)
        td_cuda_end_work(&thread->work, &thread->call);
    if (is_fault(result))
        td_store(td_cuda_faulted, true);
    thread->outermost = NULL;
}

static void enter(struct thread *thread, struct td_cuda_function *function, const struct nv_callback *data) {
    if (!thread->outermost)
        begin_call(thread, function, data);
    if (td_unlikely(function->lends))
        td_add(td_loans, 1);
    if (function->role >= TD_CUDA_LAUNCH && function->role <= TD_CUDA_TRANSFER && !thread->work.function)
        td_cuda_begin_work(&thread->work, function, data);
    else if (function->role == TD_CUDA_BEGIN_CAPTURE)
        td_store(td_cuda_may_capture, true);
    else if (function->role == TD_CUDA_ALLOCATOR && function->allocator->before && td_memory_recorded())
        function->allocator->before(data->parameters);
}

static void leave(struct thread *thread, const struct td_cuda_function *function,
                  const struct nv_callback *data) {
    int result = data->result ? *data->result : 0;
    void *const *parameters = data->parameters;
    if (result == 0 && function->role) {
        if (function == thread->work.function)
            thread->work.accepted = true;
        else if (function->role == TD_CUDA_INSTANTIATE)
            td_cuda_learn_graph(*(void **)parameters[0], parameters[1]);
        else if (function->role == TD_CUDA_UPDATE_GRAPH)
            td_cuda_learn_graph(parameters[0], parameters[1]);
        else if (function->role == TD_CUDA_BEGIN_CAPTURE)
            td_cuda_count_capture(1);
        else if (function->role == TD_CUDA_NEW_STREAM)
            td_cuda_count_stream(*(const uint32_t *)&parameters[1]);
        else if (function->role == TD_CUDA_SHARE)
            td_cuda_expect_overlap();
        else if (function->role == TD_CUDA_START)
            tracedeck_agent_start();
        else if (function->role == TD_CUDA_STOP)
            tracedeck_agent_stop();
        else if (function->role == TD_CUDA_ALLOCATOR && function->allocator->after && td_memory_recorded())
            function->allocator->after(data->parameters, data->context);
    }
    if (function->role == TD_CUDA_END_CAPTURE) // which ends it even when it fails
        td_cuda_count_capture(-1);
    if (td_unlikely(result) && is_own_fault(result) && function == thread->work.function)
        thread->work.accepted = true;
    if (function == thread->outermost)
        end_call(thread, data, result);
}

// The end of a call that was under way when CUPTI was let go never came.
static void start_afresh(struct thread *thread, uint32_t session) {
    if (thread->outermost && thread->call.record)
        thread->call.stream->depth = thread->call.depth;
    if (thread->work.function)
        td_cuda_end_work(&thread->work, &(struct td_call){0});
    thread->outermost = NULL;
    thread->session = session;
}

// The runtime also ends its contexts at exit. What they hold then has leaked, and is not called freed.
static void end_context(const struct thread *thread, const struct nv_resource *resource) {
    if (!resource->context)
        return;
    td_cuda_forget_fences(resource->context);
    if (td_memory_recorded() && thread->outermost && thread->outermost->role == TD_CUDA_END_CONTEXT)
        td_memory_free_all(TD_API_CUDA, (uintptr_t)resource->context);
}

void td_cuda_on_call(void *user, uint32_t domain, uint32_t id, const struct nv_callback *data) {
    (void)user;
    struct td_cuda_function *function = td_cuda_function(domain, id);
    struct thread *thread = &current;
    __asm__("" : "+r"(thread)); // or the compiler asks the loader for it again after every call
    uint32_t session = td_load(td_cuda_session);
    if (domain == NV_DOMAIN_RESOURCE && id == NV_CONTEXT_ENDING)
        end_context(thread, (const void *)data);
    if (domain == NV_DOMAIN_RESOURCE && id == NV_MODULE_LOADED && session & 1)
        td_cuda_inspect_module(((const struct nv_resource *)data)->module);
    if (!function || thread->hidden || !(session & 1))
        return;
    thread->hidden = true;
    if (td_unlikely(thread->session != session))
        start_afresh(thread, session);
    if (data->site == NV_API_ENTER)
        enter(thread, function, data);
    else
        leave(thread, function, data);
    thread->hidden = false;
}
