// What kernels' arguments are, and what they are set to. OpenCL cannot be asked for the values, so they are
// noted as they are set. The functions that do so enter the table behind the wrappers only once a recording
// wants them, and until then setting an argument costs nothing more.
#include <stdlib.h>

#include "opencl.h"

bool td_cl_inspecting;

static td_mutex lock; // guards the entering of tables, and signatures
static struct td_map followed, signatures;
static cl_icd_dispatch drivers[TD_CL_DRIVERS];
static _Thread_local unsigned callbacks;

static void assign(struct td_cl_argument *argument, struct td_cl_argument value) {
    void *copy = value.bytes ? malloc(value.size) : NULL;
    if (copy)
        memcpy(copy, value.bytes, value.size);
    free(argument->bytes);
    *argument = (struct td_cl_argument){value.bytes && !copy ? TD_UNSET : value.state, value.size, copy};
}

// OpenCL forbids two threads to set one kernel's arguments at once, so this needs no lock.
static cl_int note(cl_int status, cl_kernel kernel, cl_uint index, struct td_cl_argument value) {
    struct td_cl_arguments *arguments = td_map_find(&followed, (uintptr_t)kernel);
    if (status == CL_SUCCESS && arguments && index < arguments->count)
        assign(&arguments->items[index], value);
    return status;
}

struct callback {
    td_cl_event_callback notify;
    void *user_data;
};

static void CL_CALLBACK run_callback(cl_event event, cl_int status, void *own) {
    struct callback *callback = own;
    callbacks++;
    callback->notify(event, status, callback->user_data);
    callbacks--;
    free(callback);
}

static cl_int watch_callback(int driver, cl_event event, cl_int when, struct callback theirs) {
    struct callback *own = theirs.notify ? malloc(sizeof *own) : NULL;
    if (!own)
        return drivers[driver].clSetEventCallback(event, when, theirs.notify, theirs.user_data);
    *own = theirs;
    cl_int status = drivers[driver].clSetEventCallback(event, when, run_callback, own);
    if (status != CL_SUCCESS)
        free(own);
    return status;
}

#define FOR_EACH_DRIVER(X) X(0) X(1) X(2) X(3) X(4) X(5)
#define DEFINE(n)                                                                                            \
    static cl_int CL_API_CALL set_##n(cl_kernel kernel, cl_uint index, size_t size, const void *bytes) {     \
        return note(drivers[n].clSetKernelArg(kernel, index, size, bytes), kernel, index,                    \
                    (struct td_cl_argument){TD_SET, size, (void *)bytes});                                   \
    }                                                                                                        \
    static cl_int CL_API_CALL share_##n(cl_kernel kernel, cl_uint index, const void *pointer) {              \
        return note(drivers[n].clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index,              \
                    (struct td_cl_argument){.state = TD_SET_SHARED});                                        \
    }                                                                                                        \
    static cl_int CL_API_CALL watch_##n(cl_event event, cl_int when, td_cl_event_callback notify,            \
                                        void *data) {                                                        \
        return watch_callback(n, event, when, (struct callback){notify, data});                              \
    }
#define LIST(n) {set_##n, share_##n, watch_##n},

FOR_EACH_DRIVER(DEFINE)

static const struct {
    __typeof__(&set_0) set;
    __typeof__(&share_0) share;
    __typeof__(&watch_0) watch;
} stand_ins[] = {FOR_EACH_DRIVER(LIST)};
_Static_assert(TD_LENGTH(stand_ins) == TD_CL_DRIVERS, "a copy for each driver");

static void enter_table(const cl_icd_dispatch *next) {
    size_t n = next - td_cl_dispatch;
    td_lock(&lock);
    if (!drivers[n].clSetKernelArg) {
        drivers[n] = *next;
        td_store(td_cl_dispatch[n].clSetKernelArg, stand_ins[n].set);
        td_store(td_cl_dispatch[n].clSetKernelArgSVMPointer, stand_ins[n].share);
        td_store(td_cl_dispatch[n].clSetEventCallback, stand_ins[n].watch);
        td_store(td_cl_inspecting, true);
    }
    td_unlock(&lock);
}

// Once begun this goes on after the recording, or a reused handle would keep another kernel's arguments.
void td_cl_follow_kernel(const cl_icd_dispatch *next, cl_kernel handle, cl_kernel original) {
    struct td_recording *recording = td_recording();
    if (!handle || !(td_cl_inspects() || (recording && recording->plan->modules & TD_MODULE_SAVE_BUFFERS)))
        return;
    enter_table(next);
    struct td_cl_arguments *arguments = td_map_add(&followed, (uintptr_t)handle, sizeof *arguments);
    if (!arguments)
        return;
    for (cl_uint i = 0; i < arguments->count; i++)
        free(arguments->items[i].bytes);
    free(arguments->items);
    cl_uint count = 0;
    next->clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    arguments->items = calloc(count + 1, sizeof *arguments->items);
    arguments->count = arguments->items ? count : 0;
    const struct td_cl_arguments *cloned = td_cl_arguments_of(original);
    for (cl_uint i = 0; cloned && i < cloned->count && i < arguments->count; i++)
        assign(&arguments->items[i], cloned->items[i]);
}

const struct td_cl_arguments *td_cl_arguments_of(cl_kernel handle) {
    const struct td_cl_arguments *arguments = td_map_find(&followed, (uintptr_t)handle);
    return arguments && arguments->items ? arguments : NULL;
}

bool td_cl_cannot_wait(void) {
    return callbacks || (td_load(td_cl_unsignalled_events) && td_load(td_cl_queues_depend));
}

static enum td_argument_kind kind_of(const char *type, cl_kernel_arg_address_qualifier space) {
    if (strcmp(type, "sampler_t") == 0)
        return TD_ARG_SAMPLER;
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return TD_ARG_LOCAL;
    bool is_image = !strchr(type, '*') && strstr(type, "image") && strstr(type, "_t");
    return space != CL_KERNEL_ARG_ADDRESS_PRIVATE || is_image ? TD_ARG_BUFFER : TD_ARG_VALUE;
}

static bool describe_parameter(const cl_icd_dispatch *next, cl_kernel kernel, cl_uint index,
                               struct td_cl_parameter *parameter) {
    char name[1024] = "";
    char type[1024] = "";
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    if (next->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                                 NULL) ||
        next->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL))
        return false;
    next->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL);
    next->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers,
                             NULL);
    *parameter = (struct td_cl_parameter){
        .kind = kind_of(type, space),
        .constant = qualifiers & CL_KERNEL_ARG_TYPE_CONST,
        .unsupported = qualifiers & CL_KERNEL_ARG_TYPE_PIPE || strcmp(type, "queue_t") == 0,
        .name = td_intern(name),
        .type = td_intern(type),
    };
    return true;
}

struct signature {
    bool sought;
    struct td_cl_parameter *parameters;
};

static struct signature *signature_of(uint32_t code, struct td_string *name) {
    return td_map_add(&signatures, (uint64_t)td_string_id(name) << 32 | code, sizeof(struct signature));
}

static void describe_kernel(const cl_icd_dispatch *next, cl_kernel kernel, struct signature *signature) {
    cl_uint count = 0;
    cl_uint described = 0;
    if (!signature || signature->parameters || !next->clGetKernelArgInfo ||
        next->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL))
        return;
    struct td_cl_parameter *parameters = calloc(count + 1, sizeof *parameters);
    while (parameters && described < count &&
           describe_parameter(next, kernel, described, &parameters[described]))
        described++;
    if (described == count)
        signature->parameters = parameters;
    else
        free(parameters);
}

// Drivers describe arguments only under a build option, and adding it would show. So a copy is built.
static cl_program build_copy(const cl_icd_dispatch *next, cl_program original, cl_device_id device) {
    static const char more[] = " -cl-kernel-arg-info -w";
    size_t source_size = 0;
    size_t options_size = 0;
    cl_context context = NULL;
    cl_program copy = NULL;
    next->clGetProgramInfo(original, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    next->clGetProgramInfo(original, CL_PROGRAM_SOURCE, 0, NULL, &source_size);
    next->clGetProgramBuildInfo(original, device, CL_PROGRAM_BUILD_OPTIONS, 0, NULL, &options_size);
    char *source = calloc(1, source_size + 1);
    char *options = calloc(1, options_size + sizeof more);
    if (source && options && source_size > 1) {
        next->clGetProgramInfo(original, CL_PROGRAM_SOURCE, source_size, source, NULL);
        next->clGetProgramBuildInfo(original, device, CL_PROGRAM_BUILD_OPTIONS, options_size, options, NULL);
        copy = next->clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    }
    if (copy && next->clBuildProgram(copy, 1, &device, strcat(options, more), NULL, NULL) != CL_SUCCESS) {
        next->clReleaseProgram(copy);
        copy = NULL;
    }
    free(source);
    free(options);
    return copy;
}

static void describe_program(const cl_icd_dispatch *next, cl_program program, uint32_t code) {
    cl_uint count = 0;
    next->clCreateKernelsInProgram(program, 0, NULL, &count);
    cl_kernel *kernels = calloc(count + 1, sizeof *kernels);
    if (!kernels || next->clCreateKernelsInProgram(program, count, kernels, NULL) != CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < count; i++) {
        char name[1024];
        if (next->clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL) == CL_SUCCESS)
            describe_kernel(next, kernels[i], signature_of(code, td_intern(name)));
        next->clReleaseKernel(kernels[i]);
    }
    free(kernels);
}

const struct td_cl_parameter *td_cl_parameters_of(struct td_cl_kernel *kernel, struct td_cl_queue *queue) {
    td_cl_queue_id(queue);
    uint32_t code = td_cl_kernel_code(kernel, queue);
    struct signature *signature = code ? signature_of(code, kernel->name) : NULL;
    if (!signature)
        return NULL;
    td_lock(&lock);
    if (!signature->sought) {
        signature->sought = true;
        describe_kernel(queue->next, kernel->handle, signature);
        cl_program copy =
            signature->parameters ? NULL : build_copy(queue->next, kernel->program, queue->device);
        if (copy) {
            describe_program(queue->next, copy, code);
            queue->next->clReleaseProgram(copy);
        }
    }
    const struct td_cl_parameter *parameters = signature->parameters;
    td_unlock(&lock);
    return parameters;
}
