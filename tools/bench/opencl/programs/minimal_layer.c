// The least that timing launches can cost: it asks for each one's event, reads its times at clFinish, and
// keeps nothing. At exit it prints how many it timed.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>

static cl_icd_dispatch table;
static const cl_icd_dispatch *next;
static cl_event events[1 << 16];
static unsigned pending, timed;

__attribute__((destructor)) static void report(void) {
    printf("timed %u\n", timed);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *unused, cl_int *status) {
    (void)unused;
    cl_queue_properties profiled[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    return next->clCreateCommandQueueWithProperties(context, device, profiled, status);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint waits, const cl_event *list,
                     cl_event *unused) {
    (void)unused;
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, list,
                                        &events[pending++]);
}

static cl_int finish(cl_command_queue queue) {
    cl_int status = next->clFinish(queue);
    for (unsigned i = 0; i < pending; i++) {
        cl_ulong ns;
        for (cl_uint time = CL_PROFILING_COMMAND_QUEUED; time <= CL_PROFILING_COMMAND_END; time++)
            next->clGetEventProfilingInfo(events[i], time, sizeof ns, &ns, NULL);
        next->clReleaseEvent(events[i]);
    }
    timed += pending;
    pending = 0;
    return status;
}

cl_int clGetLayerInfo(cl_layer_info param, size_t size, void *value, size_t *size_ret) {
    (void)size, (void)size_ret;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return param == CL_LAYER_API_VERSION ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_ret,
                   const cl_icd_dispatch **layer) {
    table = *(next = target);
    table.clCreateCommandQueueWithProperties = create_queue;
    table.clEnqueueNDRangeKernel = launch;
    table.clFinish = finish;
    *entries_ret = entries;
    *layer = &table;
    return CL_SUCCESS;
}
