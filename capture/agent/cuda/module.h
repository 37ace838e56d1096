// The CUDA module. CUPTI's callbacks give it every call as it is made, so calls and commands reach the spool
// at once and the trigger is exact. CUPTI's activity records later say when and where each command ran; they
// are matched to the call by its correlation number.
#ifndef TD_CUDA_MODULE_H
#define TD_CUDA_MODULE_H

#include "core/core.h"
#include "late.h"
#include "nvidia.h"
#include "profiler.h"

#pragma GCC visibility push(hidden)

#define TD_CUDA_DECLARE(name, parameters) int(*name) parameters;
#define TD_CUDA_DECLARE_PROFILER(name, ...) int (*name)(struct nv_##name *);
extern struct td_cuda_api {
    bool has_profiler;
    NV_PROFILER_FUNCTIONS(TD_CUDA_DECLARE_PROFILER)
    NV_CUPTI_FUNCTIONS(TD_CUDA_DECLARE)
    NV_DRIVER_FUNCTIONS(TD_CUDA_DECLARE)
    NV_NEWER_DRIVER_FUNCTIONS(TD_CUDA_DECLARE)
} td_cuda;

// library_linux.c

// Fills in td_cuda. It returns null, or a sentence on why it cannot.
const char *td_cuda_load(void);
// Whose call has led to this one. NVIDIA's OpenCL driver is a copy of CUDA's and loads the same tools, and
// its Vulkan driver starts CUDA for raytracing.
enum td_cuda_caller { TD_CUDA_BY_PROGRAM, TD_CUDA_BY_OPENCL, TD_CUDA_BY_GRAPHICS } td_cuda_caller(void);
// The result is to be freed. It is null for a name that is not C++'s.
char *td_cuda_demangle(const char *name);

// session.c

// Grows each time the module takes hold of CUPTI or lets it go, and is odd while it has hold.
extern uint32_t td_cuda_session;
extern bool td_cuda_kernels_only;
// Follows each td_cuda_expect. CUPTI then times commands until some time after the last is settled.
void td_cuda_begin_timing(void);

// functions.c

enum td_cuda_role {
    TD_CUDA_PLAIN,
    TD_CUDA_LAUNCH,
    TD_CUDA_LAUNCH_EX,
    TD_CUDA_LAUNCH_GRAPH,
    TD_CUDA_TRANSFER,
    TD_CUDA_INSTANTIATE,
    TD_CUDA_UPDATE_GRAPH,
    TD_CUDA_BEGIN_CAPTURE,
    TD_CUDA_START,
    TD_CUDA_STOP,
    TD_CUDA_WAIT,
    TD_CUDA_ALLOCATOR,
    TD_CUDA_END_CONTEXT,
};

#define TD_CUDA_MOST_ARGUMENTS 8

struct td_cuda_argument {
    const char *function, *format;
    uint8_t offset, size; // size 0 is a returned value
};

struct td_cuda_function {
    struct td_function core;
    enum td_cuda_role role;
    enum td_command_kind transfer; // the best guess from its name
    bool per_thread;               // a null stream is the thread's own
    const struct td_cuda_argument *arguments;
    size_t count;
    const struct td_cuda_allocator *allocator;
};

void td_cuda_enable_callbacks(void *subscriber);
// Null for one whose callback has never been enabled.
struct td_cuda_function *td_cuda_function(uint32_t domain, uint32_t id);

// callback.c

nv_on_call td_cuda_on_call;
// Makes this thread's calls the agent's own, which are not recorded, or the program's again.
void td_cuda_hide_calls(bool hide);
// Whether a signal handler has called exit on a thread that was in the module, and may hold its locks.
bool td_cuda_interrupted(void);
// Set once a call has reported that a kernel faulted. CUPTI then completes no more records.
extern bool td_cuda_faulted;

// memory.c

// A function that makes or frees memory. `after` is called only if it succeeds.
struct td_cuda_allocator {
    const char *name;
    void (*before)(const uint64_t *parameters);
    void (*after)(const uint64_t *parameters, void *context);
};

// Null for any other function.
const struct td_cuda_allocator *td_cuda_allocator(const char *full_name);
// Without CUPTI no free is heard of, so what is known would go stale.
void td_cuda_forget_memory(void);

// submission.c

// One command of a call, as far as the call tells.
struct td_cuda_member {
    enum td_command_kind kind;
    bool done;
    struct td_string *name;
    uint32_t grid[3], block[3];
    struct td_ticket ticket;
    uint64_t number;
};

// A call that gives the device work. It is the calling thread's until `returned`, and then the collector's.
struct td_cuda_submission {
    struct td_cuda_submission *next;
    uint32_t correlation;
    bool returned;
    bool wants_transfers;
    // Held while the call may yet turn out to have done more than its members. A launch has none.
    struct td_ticket batch;
    uint64_t last_buffer; // no later one has its records
    size_t count, first_undone;
    struct td_cuda_member members[];
};

// What a thread knows of the work of its current call.
struct td_cuda_work {
    const struct td_cuda_function *function; // null when there is none
    struct td_cuda_submission *submission;   // null when it is only counted
    const struct td_cuda_graph *graph;
    bool accepted;
    bool locked, counted;         // it holds the lock on launches, and the profiler is on
    struct td_cuda_member member; // of a launch
    void *context, *stream;
};

// Set once a stream may be recording a graph, so that launches must ask whether theirs is.
extern bool td_cuda_may_capture;
// Work that is given to a stream which is recording a graph does not run.
bool td_cuda_is_captured(void *stream);
void td_cuda_begin_work(struct td_cuda_work *work, const struct td_cuda_function *function,
                        const struct nv_callback *data);
void td_cuda_end_work(struct td_cuda_work *work, const struct td_call *call);
// Records a member whose ticket has been issued.
void td_cuda_submit(struct td_cuda_member *member, uint64_t index, const struct td_call *call);

void td_cuda_complete(struct td_cuda_member *member, struct td_outcome *outcome, struct td_text counters);

// handover.c

// Null when out of memory.
struct td_cuda_submission *td_cuda_expect(uint32_t correlation, const struct td_cuda_member *members,
                                          size_t count, struct td_ticket batch);
// The new submissions, linked by `next`.
struct td_cuda_submission *td_cuda_take_arrivals(void);
// Counts `count` submissions as settled, and takes back those that had room for one member or none.
void td_cuda_settle(uint64_t count, struct td_cuda_submission *first, struct td_cuda_submission *last);
bool td_cuda_expects_work(void);
void td_cuda_forget_work(void);

// counters.c

extern bool td_cuda_counting;
void td_cuda_lock_launches(void);
void td_cuda_unlock_launches(void);
// When it fails it says why, and kernels are timed as usual from then on.
bool td_cuda_begin_counting(const struct td_recording *recording, void *context);
void td_cuda_end_counting(struct td_cuda_member *member, void *context, void *stream);

// graph.c

struct td_cuda_graph {
    uint32_t session;
    size_t count;
    struct td_cuda_member *members;
};

void td_cuda_learn_graph(void *executable, void *graph);
// One that was instantiated out of the module's sight has no members.
const struct td_cuda_graph *td_cuda_graph(void *executable);

// buffers.c

nv_on_request td_cuda_on_request;
nv_on_delivery td_cuda_on_delivery;
uint64_t td_cuda_last_buffer(void);
// Offers each new record to `take`, which may refuse one for now. `final` tells it that the record will not
// change any more. It returns the number of the first buffer that has not been read to its end.
uint64_t td_cuda_read_buffers(bool (*take)(const uint32_t *record, bool final));

// collect.c

// With `force`, work that has not ended is given up.
void td_cuda_collect(bool force);

// describe.c

// The name that is shown for a kernel's symbol.
struct td_string *td_cuda_kernel_name(const char *symbol);
void td_cuda_name_stream(void *stream, const char *name);
// These two are the collector's or, with counters, for the thread that holds the lock on launches.
void td_cuda_describe_kernel(const struct nv_kernel *kernel, struct td_string *name,
                             struct td_outcome *outcome);
uint32_t td_cuda_queue(uint32_t device, uint32_t stream);

#pragma GCC visibility pop

#endif
