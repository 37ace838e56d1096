// Queues. Every one is created with profiling on, so that a capture begun later has times, and every query
// that would give that away is answered as if it were off.
#include <stdio.h>

#include "opencl.h"

#define PROFILING ((cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE)

static struct td_map queues;
static bool any_forced, any_on_device;
static uint32_t created;

struct td_cl_queue *td_cl_find_queue(cl_command_queue handle) {
    return td_map_find(&queues, (uintptr_t)handle);
}

static struct td_cl_queue *learn(const cl_icd_dispatch *next, cl_command_queue handle, bool forced) {
    struct td_cl_queue *queue = handle ? td_map_add(&queues, (uintptr_t)handle, sizeof *queue) : NULL;
    if (!queue)
        return NULL;
    cl_command_queue_properties flags = 0;
    next->clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    cl_device_id device = NULL;
    next->clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    // Another thread may have had a queue with this handle. It took this lock when it released it.
    td_lock(&queue->fresh_lock);
    queue->device = device;
    queue->id = td_new_id();
    queue->ordinal = td_add(created, 1) + 1;
    queue->defined = NULL;
    queue->profiled = flags & PROFILING;
    queue->forced = forced;
    queue->list_changed = false;
    queue->out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (!queue->next) { // they cannot change for a handle, and collectors read them with no lock
        queue->next = next;
        queue->handle = handle;
    }
    queue->launcher = NULL;
    // Commands of an earlier queue with this handle may still be listed.
    td_store(queue->unordered, queue->out_of_order || td_load(queue->waiting));
    td_store(queue->references, 1);
    td_unlock(&queue->fresh_lock);
    if (forced)
        td_store(any_forced, true);
    return queue;
}

struct td_cl_queue *td_cl_adopt_queue(const cl_icd_dispatch *next, cl_command_queue handle) {
    struct td_cl_queue *queue = td_cl_find_queue(handle);
    return queue ? queue : learn(next, handle, false);
}

static const char *device_type(struct td_cl_queue *queue) {
    cl_device_type type = 0;
    queue->next->clGetDeviceInfo(queue->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    return type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

static void tell_of_device_queues(void) {
    if (td_load(any_on_device))
        td_notice(
            "The program has an OpenCL queue on the device. The kernels that a kernel launches there are not "
            "recorded: OpenCL does not report them.");
}

uint32_t td_cl_queue_id(struct td_cl_queue *queue) {
    struct td_recording *recording = td_recording();
    if (td_load(queue->defined) == recording)
        return queue->id;
    char device[1024] = "";
    char name[64];
    queue->next->clGetDeviceInfo(queue->device, CL_DEVICE_NAME, sizeof device, device, NULL);
    snprintf(name, sizeof name, "Queue %u%s", queue->ordinal, queue->out_of_order ? " (out of order)" : "");
    struct td_text texts[TD_DEFINITION_TEXTS] = {td_text(device), td_text(name), td_text(device_type(queue)),
                                                 td_text(td_cl_device_id(queue->next, queue->device))};
    uint64_t values[4] = {TD_API_OPENCL, (uintptr_t)queue->device, !queue->out_of_order,
                          td_cl_wave_size(queue->next, queue->device)};
    if (td_define(TD_QUEUE, queue->id, values, texts))
        td_store(queue->defined, recording);
    if (!queue->profiled)
        td_notice("Profiling could not be turned on for an OpenCL queue, so its commands have no times.");
    tell_of_device_queues();
    return queue->id;
}

// The lock keeps a collector from flushing a queue that is being destroyed.
void td_cl_count_queue_reference(cl_command_queue handle, int change) {
    struct td_cl_queue *queue = td_cl_find_queue(handle);
    if (!queue)
        return;
    td_lock(&queue->fresh_lock);
    td_add(queue->references, change);
    td_unlock(&queue->fresh_lock);
}

cl_command_queue td_cl_create_queue(const cl_icd_dispatch *next, cl_context context, cl_device_id device,
                                    cl_command_queue_properties flags, cl_int *errcode) {
    cl_command_queue handle = NULL;
    if (!(flags & PROFILING))
        handle = next->clCreateCommandQueue(context, device, flags | PROFILING, errcode);
    bool forced = handle;
    if (!handle)
        handle = next->clCreateCommandQueue(context, device, flags, errcode);
    learn(next, handle, forced);
    return handle;
}

cl_command_queue_properties td_cl_queue_flags(const cl_queue_properties *list) {
    for (; list && list[0]; list += 2)
        if (list[0] == CL_QUEUE_PROPERTIES)
            return list[1];
    return 0;
}

cl_command_queue td_cl_create_queue_with_properties(const cl_icd_dispatch *next, cl_context context,
                                                    cl_device_id device, const cl_queue_properties *list,
                                                    cl_int *errcode) {
    cl_queue_properties changed[TD_LENGTH(((struct td_cl_queue *)0)->list) + 2] = {0};
    size_t length = 0;
    while (list && list[length])
        length += 2;
    cl_command_queue_properties flags = td_cl_queue_flags(list);
    cl_command_queue handle = NULL;
    if (!(flags & (PROFILING | CL_QUEUE_ON_DEVICE)) && length + 3 <= TD_LENGTH(changed)) {
        size_t at = 0;
        if (length)
            memcpy(changed, list, length * sizeof *list);
        while (at < length && changed[at] != CL_QUEUE_PROPERTIES)
            at += 2;
        changed[at] = CL_QUEUE_PROPERTIES;
        changed[at + 1] = flags | PROFILING;
        handle = next->clCreateCommandQueueWithProperties(context, device, changed, errcode);
    }
    bool forced = handle;
    if (!handle)
        handle = next->clCreateCommandQueueWithProperties(context, device, list, errcode);
    struct td_cl_queue *queue = learn(next, handle, forced);
    if (queue && flags & CL_QUEUE_ON_DEVICE) {
        td_store(any_on_device, true);
        tell_of_device_queues();
    }
    if (queue && forced) {
        queue->list_changed = true;
        queue->has_list = list;
        if (list)
            memcpy(queue->list, list, (length + 1) * sizeof *list);
    }
    return handle;
}

// Drivers differ in how they give a list back, so the question goes to a queue made just as the program
// asked.
static cl_command_queue twin_of(struct td_cl_queue *queue) {
    cl_context context;
    if (queue->next->clGetCommandQueueInfo(queue->handle, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) !=
        CL_SUCCESS)
        return NULL;
    return queue->next->clCreateCommandQueueWithProperties(context, queue->device,
                                                           queue->has_list ? queue->list : NULL, NULL);
}

cl_int td_cl_get_queue_info(const cl_icd_dispatch *next, cl_command_queue handle, cl_uint param, size_t size,
                            void *value, size_t *size_ret) {
    struct td_cl_queue *queue = td_cl_find_queue(handle);
    cl_command_queue twin =
        queue && queue->list_changed && param == CL_QUEUE_PROPERTIES_ARRAY ? twin_of(queue) : NULL;
    if (twin) {
        cl_int status = next->clGetCommandQueueInfo(twin, param, size, value, size_ret);
        next->clReleaseCommandQueue(twin);
        return status;
    }
    cl_int status = next->clGetCommandQueueInfo(handle, param, size, value, size_ret);
    if (status == CL_SUCCESS && queue && queue->forced && param == CL_QUEUE_PROPERTIES && value)
        *(cl_command_queue_properties *)value &= ~PROFILING;
    return status;
}

cl_int td_cl_set_queue_property(const cl_icd_dispatch *next, cl_command_queue handle,
                                cl_command_queue_properties flags, cl_bool enable,
                                cl_command_queue_properties *old) {
    cl_int status = next->clSetCommandQueueProperty(handle, enable ? flags : flags & ~PROFILING, enable, old);
    struct td_cl_queue *queue = td_cl_find_queue(handle);
    if (status != CL_SUCCESS || !queue)
        return status;
    if (old && queue->forced)
        *old &= ~PROFILING;
    if (flags & PROFILING)
        queue->forced = !enable;
    if (queue->forced)
        td_store(any_forced, true);
    if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        td_store(queue->unordered, true);
    return status;
}

cl_int td_cl_get_event_profiling_info(const cl_icd_dispatch *next, cl_event event, cl_uint param, size_t size,
                                      void *value, size_t *size_ret) {
    cl_command_queue handle = NULL;
    if (td_load(any_forced) && event)
        next->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    struct td_cl_queue *queue = handle ? td_cl_find_queue(handle) : NULL;
    if (queue && queue->forced)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return next->clGetEventProfilingInfo(event, param, size, value, size_ret);
}
