// What the files of the OpenCL module and its generated wrappers share.
#ifndef TD_OPENCL_H
#define TD_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "core/core.h"
#include "core/exit.h"
#include "core/tracker.h"
#include "hook/hook.h"

#pragma GCC visibility push(hidden)

typedef void(CL_CALLBACK *td_cl_context_callback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *td_cl_context_destructor)(cl_context, void *);
typedef void(CL_CALLBACK *td_cl_memory_destructor)(cl_mem, void *);
typedef void(CL_CALLBACK *td_cl_program_callback)(cl_program, void *);
typedef void(CL_CALLBACK *td_cl_event_callback)(cl_event, cl_int, void *);
typedef void(CL_CALLBACK *td_cl_svm_callback)(cl_command_queue, cl_uint, void **, void *);
typedef void(CL_CALLBACK *td_cl_native_function)(void *);

// tables.c

#define TD_CL_DRIVERS TD_MOST_TABLES

// What the wrappers call. As a layer only the first is used, and it leads to the loader.
extern cl_icd_dispatch td_cl_dispatch[TD_CL_DRIVERS];
extern const struct td_hook td_cl_dispatch_hooks[], td_cl_extension_hooks[];
// Whether the agent sits in the drivers' own tables, under a loader that has no layers.
extern bool td_cl_in_driver;

// What the wrappers of a driver's extensions call.
void *td_cl_extension_table(int driver);
void *td_cl_wrap_extension(cl_platform_id platform, const char *name, void *function);

// loader_linux.c

bool td_cl_loader_has_layers(const void *address_in_loader);
void td_cl_mend_layer_list(void);
// Loads every driver that the loader will, and gives each one's clGetExtensionFunctionAddress.
void td_cl_each_driver(void (*visit)(void *(CL_API_CALL *find)(const char *)));

// device.c

const char *td_cl_device_id(const cl_icd_dispatch *next, cl_device_id device);
void td_cl_device_divided(const cl_icd_dispatch *next, cl_device_id whole, cl_uint count,
                          const cl_device_id *parts);
// Zero when the driver does not tell.
uint32_t td_cl_wave_size(const cl_icd_dispatch *next, cl_device_id device);

// queue.c

// A command whose end has not been seen. It holds a reference to its event. One that is not recorded is
// followed only if it borrows the program's memory.
struct td_cl_pending {
    cl_event event;
    struct td_ticket ticket;
    uint64_t number;
    bool timed, borrows;
};

struct td_cl_pending_list {
    struct td_cl_pending *items;
    size_t first, end, capacity;
};

struct td_cl_queue {
    const cl_icd_dispatch *next;
    cl_command_queue handle;
    cl_device_id device;
    uint32_t id, ordinal;
    struct td_recording *defined;
    bool profiled, forced, out_of_order;
    // The program's own property list, where it differs from the one that the driver was given.
    bool list_changed, has_list;
    cl_queue_properties list[32];

    // Launching threads add to `fresh`. A collector moves that to `older` and queries the driver without
    // holding them up.
    td_mutex fresh_lock, collect_lock;
    struct td_cl_pending_list fresh, older;
    size_t waiting, collect_at;
    const void *launcher;
    bool unordered; // completions may not come in the order of the list
    int32_t references;
    bool listed;
    struct td_cl_queue *next_listed;
};

struct td_cl_queue *td_cl_find_queue(cl_command_queue handle);
// Also learns a queue that an unknown extension made. The handle must be valid.
struct td_cl_queue *td_cl_adopt_queue(const cl_icd_dispatch *next, cl_command_queue handle);
uint32_t td_cl_queue_id(struct td_cl_queue *queue);
cl_command_queue_properties td_cl_queue_flags(const cl_queue_properties *list);
void td_cl_count_queue_reference(cl_command_queue handle, int change);
cl_command_queue td_cl_create_queue(const cl_icd_dispatch *next, cl_context context, cl_device_id device,
                                    cl_command_queue_properties flags, cl_int *errcode);
cl_command_queue td_cl_create_queue_with_properties(const cl_icd_dispatch *next, cl_context context,
                                                    cl_device_id device, const cl_queue_properties *list,
                                                    cl_int *errcode);
cl_int td_cl_get_queue_info(const cl_icd_dispatch *next, cl_command_queue handle, cl_uint param, size_t size,
                            void *value, size_t *size_ret);
cl_int td_cl_set_queue_property(const cl_icd_dispatch *next, cl_command_queue handle,
                                cl_command_queue_properties flags, cl_bool enable,
                                cl_command_queue_properties *old);
cl_int td_cl_get_event_profiling_info(const cl_icd_dispatch *next, cl_event event, cl_uint param, size_t size,
                                      void *value, size_t *size_ret);

// collect.c

extern struct td_module td_cl_module;
extern uint32_t td_cl_unsignalled_events;
// Whether a command has waited for an event, so that finishing one queue may imply work on another.
extern bool td_cl_queues_depend;

void td_cl_await(struct td_cl_queue *queue, struct td_cl_pending pending);
// The program may now know that work on this queue, or on any for null, has finished: record it before
// returning.
void td_cl_waited(cl_command_queue handle);
void td_cl_event_queried(cl_event event, cl_uint param, void *value);
cl_int td_cl_set_event_callback(const cl_icd_dispatch *next, cl_event event, cl_int execution_status,
                                td_cl_event_callback notify, void *user_data);

// program.c

struct td_cl_kernel {
    struct td_string *name;
    cl_kernel handle;
    cl_program program;
    uint32_t code;
    struct td_recording *described;
};

struct td_cl_kernel *td_cl_kernel(cl_kernel handle);
struct td_cl_kernel *td_cl_native_kernel(void);
// Defines the kernel's program and properties if need be, and returns the program's number.
uint32_t td_cl_kernel_code(struct td_cl_kernel *kernel, struct td_cl_queue *queue);
void td_cl_kernel_created(const cl_icd_dispatch *next, cl_kernel handle);
uint64_t td_cl_source_hash(cl_uint count, const char **strings, const size_t *lengths);
void td_cl_program_created(cl_program handle, const char *language, struct td_text binary);
// Keeps the files that a build or a compilation has just included.
void td_cl_program_read(const cl_icd_dispatch *next, cl_program handle, const char *options, cl_uint headers,
                        const cl_program *header_list, const char **header_names, cl_int status);
void td_cl_program_built(const cl_icd_dispatch *next, cl_program handle, const char *options, bool runs_on,
                         cl_int status);
void td_cl_program_linked(const cl_icd_dispatch *next, cl_program handle, cl_uint count,
                          const cl_program *inputs);

// command.c

// An enqueue call in progress.
struct td_cl_command {
    struct td_ticket ticket;
    const cl_icd_dispatch *next;
    cl_command_queue queue;
    struct td_cl_kernel *kernel;
    struct td_string *name;
    cl_event *event, own_event;
    uint64_t index; // of a recorded launch
    bool borrows;
};

// These return the event pointer to give the driver: the program's, or one of ours when it asked for none.
cl_event *td_cl_command_begin(struct td_cl_command *command, const cl_icd_dispatch *next,
                              cl_command_queue queue, cl_uint waits, cl_event *event);
cl_event *td_cl_launch_begin(struct td_cl_command *command, const cl_icd_dispatch *next,
                             cl_command_queue queue, cl_uint waits, cl_event *event,
                             struct td_cl_kernel *kernel);
// Follows either, for a command that may use the program's own memory or code after the call has returned.
cl_event *td_cl_borrow(struct td_cl_command *command, bool borrows);
// Whether the command is to be recorded, in which case td_cl_command_end must follow.
bool td_cl_accepted(struct td_cl_command *command, cl_int status);
void td_cl_command_end(struct td_cl_command *command, const struct td_call *call,
                       const struct td_function *function, enum td_command_kind kind, uint64_t bytes);
void td_cl_launch_end(struct td_cl_command *command, const struct td_call *call, cl_int status,
                      cl_uint dimensions, const size_t *global, const size_t *local);
void td_cl_barrier_queued(const struct td_call *call, const struct td_function *function,
                          cl_command_queue queue, cl_event event);
void td_cl_memory_created(const cl_icd_dispatch *next, const struct td_call *call,
                          const struct td_function *function, cl_mem memory, cl_mem_flags flags);
struct td_command td_cl_launch_record(cl_uint dimensions, const size_t *global, const size_t *local);
uint64_t td_cl_image_bytes(const cl_icd_dispatch *next, cl_mem image, const size_t *region);
uint64_t td_cl_memory_bytes(const cl_icd_dispatch *next, cl_uint count, const cl_mem *objects);

static inline uint64_t td_cl_items(cl_uint dimensions, const size_t *sizes) {
    if (!sizes || dimensions < 1 || dimensions > 3)
        return 0;
    return sizes[0] * (dimensions > 1 ? sizes[1] : 1) * (dimensions > 2 ? sizes[2] : 1);
}

static inline uint64_t td_cl_first_word(const void *bytes, size_t size) {
    uint64_t word = 0;
    if (bytes && size >= 8)
        memcpy(&word, bytes, 8);
    else if (bytes && size >= 4)
        memcpy(&word, bytes, 4);
    else if (bytes)
        for (size_t i = 0; i < size; i++)
            word |= (uint64_t)((const unsigned char *)bytes)[i] << 8 * i;
    return word;
}

// objects.c: memory

static inline struct td_key td_cl_object(const void *memory) {
    return (struct td_key){TD_API_OPENCL, (uintptr_t)memory};
}

static inline struct td_key td_cl_pointer(const void *shared) {
    return (struct td_key){TD_API_OPENCL | 1 << 8, (uintptr_t)shared};
}

void td_cl_object_created(const cl_icd_dispatch *next, cl_mem memory, const char *kind);
// For an object that lives in the program's own memory, or whose end runs the program's code.
void td_cl_object_borrows(const cl_icd_dispatch *next, cl_mem memory);
// For a pointer that a kernel is given. Any later launch may follow it, wherever it leads by then.
void td_cl_pointer_shared(void);
void td_cl_svm_created(void *pointer, cl_svm_mem_flags flags, size_t bytes);
// Words that are no memory objects do no harm.
void td_cl_objects_used(size_t count, const cl_mem *objects);

// batch.c: command buffers

struct td_cl_batch_run {
    struct td_cl_command command;
    struct td_cl_batch *batch;
    bool opens_range;
    struct td_cl_queue *queue;
};

void td_cl_batch_created(void *handle, cl_command_queue queue);
void td_cl_count_batch_reference(void *handle, int change);
void td_cl_batch_add(void *handle, cl_kernel kernel, cl_uint dimensions, const size_t *global,
                     const size_t *local);
cl_event *td_cl_batch_begin(struct td_cl_batch_run *run, void *handle, cl_command_queue queue, cl_uint waits,
                            cl_event *event);
void td_cl_batch_end(struct td_cl_batch_run *run, const struct td_call *call,
                     const struct td_function *function, cl_int status);

#pragma GCC visibility pop

#include "inspect.h"

#endif
