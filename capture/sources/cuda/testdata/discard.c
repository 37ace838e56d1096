// The least that a CUPTI client can cost: it asks for the records that Tracedeck keeps, and throws them away.
#include <cupti.h>
#include <stdlib.h>

#define BUFFER_BYTES (4 << 20)

static void request(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(*size = BUFFER_BYTES);
    *most_records = 0;
}

static void discard(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

int InitializeInjection(void) {
    const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME,
                                        CUPTI_ACTIVITY_KIND_DRIVER};
    if (cuptiActivityRegisterCallbacks(request, discard))
        abort();
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (cuptiActivityEnable(kinds[i]))
            abort();
    // Of the calls that Tracedeck leaves out, these are the ones that the benchmarks make often.
    const CUpti_CallbackId runtime[] = {CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020,
                                        CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020,
                                        CUPTI_RUNTIME_TRACE_CBID_cudaPeekAtLastError_v3020,
                                        CUPTI_RUNTIME_TRACE_CBID_cudaDeviceGetAttribute_v5000,
                                        CUPTI_RUNTIME_TRACE_CBID_cudaStreamIsCapturing_v10000};
    const CUpti_CallbackId driver[] = {
        CUPTI_DRIVER_TRACE_CBID_cuKernelGetName, CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent,
        CUPTI_DRIVER_TRACE_CBID_cuKernelGetAttribute, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState,
        CUPTI_DRIVER_TRACE_CBID_cuPointerGetAttribute};
    for (size_t i = 0; i < sizeof runtime / sizeof *runtime; i++)
        cuptiActivityEnableRuntimeApi(runtime[i], 0);
    for (size_t i = 0; i < sizeof driver / sizeof *driver; i++)
        cuptiActivityEnableDriverApi(driver[i], 0);
    return 1;
}
