// The CUDA module. CUPTI's callbacks give it every call as it is made, so calls and commands reach the spool
// at once and the trigger is exact. CUPTI's activity records later say when and where each command ran; they
// are matched to the call by its correlation number.
#ifndef TD_CUDA_MODULE_H
#define TD_CUDA_MODULE_H

#include "core/core.h"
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
extern void *td_cuda_cupti;           // the library
extern bool td_cuda_cupti_was_loaded; // by the program
// Whose call has led to this one. NVIDIA's OpenCL driver is a copy of CUDA's and loads the same tools, and
// its Vulkan driver starts CUDA for raytracing.
enum td_cuda_caller { TD_CUDA_BY_PROGRAM, TD_CUDA_BY_OPENCL, TD_CUDA_BY_GRAPHICS } td_cuda_caller(void);
// The result is to be freed. It is null for a name that is not C++'s.
char *td_cuda_demangle(const char *name);

// session.c

// Grows each time the module takes hold of CUPTI or lets it go, and is odd while it has hold.
extern uint32_t td_cuda_session;
extern bool td_cuda_kernels_only;
// Gives a notice that is also the reason if the capture stays empty.
void td_cuda_tell_obstacle_once(struct td_recording **told, const char *message);
// Reports whether CUPTI's result is success, and explains any other.
bool td_cuda_check(int result);
// Gives the activity records up, once the work in flight has had some time to end.
void td_cuda_step_aside(void);

// timing.c

// Follows each td_cuda_expect. CUPTI then times commands until some time after the last is settled. It
// reports false while the program's own profiler has the records.
bool td_cuda_begin_timing(void);
// Whether the program's own profiler is at work. The capture is told when that changes.
bool td_cuda_yields(void);
bool td_cuda_is_timing(void);
void td_cuda_stop_timing(bool regardless);
bool td_cuda_has_records(void);
// The opposite, once any thread that is taking them has done so.
bool td_cuda_is_aside(void);
void td_cuda_give_records_back(void);
void td_cuda_forget_timing(void);

// subscription.c

int td_cuda_subscribe(void **subscriber);
void td_cuda_unsubscribe(void);
void td_cuda_forget_subscription_lock(void);

// guest.c

void td_cuda_expect_guests(void);
bool td_cuda_guest_is_busy(void);
nv_clock *td_cuda_guest_clock(void);
// Has CUPTI ask for each buffer from whoever has the records then, and give it back to them.
int td_cuda_route_buffers(void);

// device_launches_linux.c

void td_cuda_inspect_module(const struct nv_module *module);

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
    TD_CUDA_END_CAPTURE,
    TD_CUDA_NEW_STREAM,
    TD_CUDA_SHARE,
    TD_CUDA_START,
    TD_CUDA_STOP,
    TD_CUDA_WAIT,
    TD_CUDA_ALLOCATOR,
    TD_CUDA_END_CONTEXT,
};

#define TD_CUDA_MOST_FUNCTIONS 2048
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
    bool lends;                    // it lets queued work reach the program's ordinary memory
    bool wanted;                   // by this recording; the program's own profiler may have enabled others
    const struct td_cuda_argument *arguments;
    size_t count;
    const struct td_cuda_allocator *allocator;
};

void td_cuda_enable_callbacks(void *subscriber);
// Null for one that the module does not want.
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
    bool untimed; // the program's own profiler had the records
    // Held while the call may yet turn out to have done more than its members. A launch has none.
    struct td_ticket batch;
    uint64_t last_buffer; // no later one has its records
    size_t count, first_undone;
    struct td_cuda_member members[];
};

// What becomes of a launch while counters are read. One that is tried or passed runs as usual, untimed.
enum td_cuda_way { TD_CUDA_TIME, TD_CUDA_REPLAY, TD_CUDA_TRY, TD_CUDA_PASS };

// What a thread knows of the work of its current call.
struct td_cuda_work {
    const struct td_cuda_function *function; // null when there is none
    struct td_cuda_submission *submission;   // null when it is only counted
    const struct td_cuda_graph *graph;
    bool accepted;
    bool has_bodies; // it is between td_cuda_begin_bodies and td_cuda_end_bodies
    bool locked;     // it holds the lock on launches
    enum td_cuda_way way;
    struct td_cuda_member member; // of a launch
    void *context, *stream;
};

// Set once a stream may be recording a graph, so that launches must ask whether theirs is.
extern bool td_cuda_may_capture;
// Work that is given to a stream which is recording a graph does not run.
bool td_cuda_is_captured(void *stream);
bool td_cuda_wants_transfers(void);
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
// Completes a launch that was not timed, with its counters if it was replayed.
void td_cuda_end_counting(struct td_cuda_work *work);
// Says so if a replay seems stuck.
void td_cuda_watch_replay(void);

// replayable.c

// Notes that kernels may run beside those of other streams, devices or processes.
void td_cuda_expect_overlap(void);
void td_cuda_count_stream(uint32_t flags);
// Notes that a stream begins (1) or ends (-1) recording a graph.
void td_cuda_count_capture(int step);
enum td_cuda_way td_cuda_choose_way(struct td_string *name, void *stream, bool selected);
// Follows each launch that the driver accepts.
void td_cuda_follow_launch(const struct td_cuda_work *work);
// Says why a selected kernel is not replayed.
void td_cuda_explain_way(enum td_cuda_way way);

// fence.c

// Marks the present end of a stream's work.
void td_cuda_fence(void *context, void *stream);
bool td_cuda_fences_passed(void);
// For a context that is ending or, with null, in the child of a fork.
void td_cuda_forget_fences(void *context);

// bodies.c

// Precedes the launch of a graph that may have conditional nodes. With a batch, the trigger admits it, and
// td_cuda_end_bodies must follow the launch.
void td_cuda_begin_bodies(const struct td_ticket *batch);
void td_cuda_end_bodies(void *context, void *stream);
bool td_cuda_expects_bodies(void);
// Once the launches have ended, gives the ticket to hold until the next flush has been read.
struct td_ticket td_cuda_take_ended_bodies(bool regardless);
// Fills in a submission with no members for work that started then, if it is to be recorded.
bool td_cuda_find_bodies(uint64_t start_ns, struct td_cuda_submission *submission);
void td_cuda_forget_bodies(void);

// fault.c

// Takes over work that a fault has cut short, until td_cuda_name_culprit.
void td_cuda_suspect(const struct td_cuda_member *member, const struct td_outcome *outcome, uint32_t stream,
                     uint32_t correlation);
void td_cuda_name_culprit(void);

// graph.c

struct td_cuda_graph {
    uint32_t session;
    bool has_bodies; // of conditional nodes, or may have
    size_t count;
    struct td_cuda_member *members;
};

void td_cuda_learn_graph(void *executable, void *graph);
// One that was instantiated out of the module's sight has no members.
const struct td_cuda_graph *td_cuda_graph(void *executable);

// buffers.c

nv_on_request td_cuda_on_request;
// False for a buffer that is not the module's.
bool td_cuda_take_buffer(const uint8_t *bytes, size_t used);
uint64_t td_cuda_last_buffer(void);
// Offers each new record to `take`, which may refuse one for now. `final` tells it that the record will not
// change any more. It returns the number of the first buffer that has not been read to its end.
uint64_t td_cuda_read_buffers(bool (*take)(const uint32_t *record, bool final));

// collect.c

// What becomes of work that has not ended.
enum td_cuda_rest { TD_CUDA_AWAIT, TD_CUDA_GIVE_UP, TD_CUDA_BLAME };
void td_cuda_collect(enum td_cuda_rest rest);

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
