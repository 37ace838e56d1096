// Looking closely at a launch: saving its arguments and buffers, and running it by itself on Oclgrind. Both
// make the program wait, so neither happens unless it was asked for.
#ifndef TD_OPENCL_INSPECT_H
#define TD_OPENCL_INSPECT_H

#pragma GCC visibility push(hidden)

// arguments.c

// Whether launches go through the functions below. This is all that they cost otherwise.
extern bool td_cl_inspecting;

// What a kernel's argument was last set to.
struct td_cl_argument {
    enum { TD_UNSET, TD_SET, TD_SET_SHARED } state;
    size_t size;
    void *bytes;
};

struct td_cl_arguments {
    cl_uint count;
    struct td_cl_argument *items;
};

struct td_cl_parameter {
    enum td_argument_kind kind;
    bool constant, unsupported;
    struct td_string *name, *type;
};

// Follows a new kernel's arguments from now on, if a recording saves them. A clone has an original.
void td_cl_follow_kernel(const cl_icd_dispatch *next, cl_kernel handle, cl_kernel original);
// Null for a kernel that is not followed.
const struct td_cl_arguments *td_cl_arguments_of(cl_kernel handle);
// Null if the driver will not tell.
const struct td_cl_parameter *td_cl_parameters_of(struct td_cl_kernel *kernel, struct td_cl_queue *queue);
// Whether waiting for a queue might never end: in an event's callback, or behind a user event.
bool td_cl_cannot_wait(void);

// save.c

// Null unless the launch is being saved, in which case td_cl_save_end must follow td_cl_launch_end.
struct td_cl_saving *td_cl_save_begin(const struct td_cl_command *command, cl_uint waits,
                                      const cl_event *wait_list, cl_uint dimensions, const size_t *offset);
void td_cl_save_end(struct td_cl_saving *saving, const struct td_cl_command *command);

// simulate_linux.c

#ifdef __linux__
// These two go around the making of a context.
void td_cl_simulation_prepare(void);
void td_cl_simulation_adopt(cl_context context);
// Runs an accepted launch now, if it is on Oclgrind and can run.
void td_cl_simulate(const struct td_cl_command *command);
void td_cl_simulate_deferred(void);
#else
#define td_cl_simulation_prepare() ((void)0)
#define td_cl_simulation_adopt(context) ((void)0)
#define td_cl_simulate(command) ((void)0)
#define td_cl_simulate_deferred() ((void)0)
#endif

static inline bool td_cl_inspects(void) {
    return td_unlikely(__atomic_load_n(&td_cl_inspecting, __ATOMIC_RELAXED));
}

static inline void td_cl_inspected(struct td_cl_saving *saving, const struct td_cl_command *command,
                                   cl_int status) {
    if (status == CL_SUCCESS)
        td_cl_simulate(command);
    if (saving)
        td_cl_save_end(saving, command);
}

#pragma GCC visibility pop

#endif
