// The parts of CUPTI, the driver API and NVTX that the agent uses, so that it builds without CUDA. They are
// the same in CUDA 12 and 13: later versions of a record only add fields at its end.
// capture/sources/cuda/testdata/layout.c checks every one against the real headers.
#ifndef TD_NVIDIA_H
#define TD_NVIDIA_H

#include <stddef.h>
#include <stdint.h>

enum {
    NV_DOMAIN_DRIVER = 1,
    NV_DOMAIN_RUNTIME = 2,
    NV_DOMAIN_RESOURCE = 3,
    NV_CONTEXT_ENDING = 2,
    NV_MODULE_LOADED = 6,
    NV_API_ENTER = 0,
    NV_BAD_PARAMETER = 1,
    NV_INCOMPATIBLE = 14,
    NV_HAS_SUBSCRIBER = 39,

    NV_ACTIVITY_COPY = 1,
    NV_ACTIVITY_FILL = 2,
    NV_ACTIVITY_SERIAL_KERNEL = 3,
    NV_ACTIVITY_DRIVER_CALL = 4,
    NV_ACTIVITY_RUNTIME_CALL = 5,
    NV_ACTIVITY_KERNEL = 10,
    NV_ACTIVITY_PEER_COPY = 22,
    NV_FLUSH_FORCED = 1,
    NV_BUFFERS_ARE_ZEROED = 5,
    NV_TIMES_IN_HOST_MEMORY = 8,

    NV_HOST_TO_DEVICE = 1,
    NV_DEVICE_TO_HOST = 2,
    NV_HOST_TO_ARRAY = 3,
    NV_ARRAY_TO_HOST = 4,
    NV_MEMORY_PAGEABLE = 1,

    NV_NODE_KERNEL = 0,
    NV_NODE_COPY = 1,
    NV_NODE_FILL = 2,
    NV_NODE_HOST = 3,
    NV_NODE_GRAPH = 4,
    NV_NODE_ALLOCATION = 10,
    NV_NODE_CONDITIONAL = 13,

    NV_WARP_THREADS = 10,
    NV_UNITS = 16,
    NV_PCI_BUS = 33,
    NV_PCI_DEVICE = 34,
    NV_PCI_DOMAIN = 50,
    NV_UNIT_THREADS = 39,
    NV_CAPABILITY_MAJOR = 75,
    NV_UNIT_SHARED_BYTES = 81,
    NV_UNIT_REGISTERS = 82,
    NV_UNIT_BLOCKS = 106,
    NV_RESERVED_SHARED_BYTES = 111,

    NV_FORMAT_UINT8 = 1,
    NV_FORMAT_UINT16 = 2,
    NV_FORMAT_UINT32 = 3,
    NV_FORMAT_INT8 = 8,
    NV_FORMAT_INT16 = 9,
    NV_FORMAT_INT32 = 10,
    NV_FORMAT_HALF = 16,
    NV_FORMAT_FLOAT = 32,
    NV_ARRAY_LAYERED = 1,
    NV_ARRAY_CUBEMAP = 4,
    NV_ARRAY_SPARSE = 64,
    NV_ARRAY_DEFERRED = 128,
    NV_ON_DEVICE = 1,

    NV_STREAM_LEGACY = 1,
    NV_STREAM_PER_THREAD = 2,
    NV_STREAM_NON_BLOCKING = 1,
    NV_CAPTURE_RELAXED = 2,
    NV_EVENT_UNTIMED = 2,
    NV_NOT_READY = 600,
};

struct nv_callback {
    uint32_t site;
    const char *function_name;
    const void *parameters;
    const int *result;
    const char *symbol;
    void *context;
    uint32_t context_number;
    uint64_t *scratch;
    uint32_t correlation;
};

struct nv_module {
    uint32_t unused;
    size_t size;
    const char *code;
};

struct nv_resource {
    void *context, *unused;
    const struct nv_module *module;
};

struct nv_flat_array {
    size_t width, height;
    uint32_t format, channels;
};

struct nv_array {
    size_t width, height, depth;
    uint32_t format, channels, flags;
};

struct nv_allocation_properties {
    uint32_t unused[2];
    uint32_t place;
    int32_t device;
};

struct nv_kernel {
    uint32_t kind;
    uint8_t unused1[2];
    uint16_t registers;
    uint32_t unused2[2];
    uint64_t start, end, unused3;
    uint32_t device, context, stream;
    uint32_t grid[3], block[3];
    uint32_t static_bytes, dynamic_bytes, private_bytes, unused4;
    uint32_t correlation;
    int64_t unused5;
    const char *name;
    uint64_t unused6[3];
    uint8_t unused7, has_carveout, unused8[2];
    uint32_t carveout_bytes;
    uint64_t graph_node;
    uint32_t unused9[6];
    uint32_t cluster[3];
    uint32_t unused10[4];
    uint32_t most_clusters; // that the device holds at once
};

// A copy, a fill or a copy between devices.
struct nv_transfer {
    uint32_t kind;
    uint8_t direction, source, target, unused; // of a copy
    uint64_t bytes, start, end;
    uint32_t device, context, stream;
    uint32_t correlation;
    uint32_t unused2[3];
    uint32_t peer_correlation;
};

// The parameters of cuLaunchKernel and cuLaunchCooperativeKernel hold one of these after the function. Those
// of cuLaunchKernelEx begin with a pointer to one, which has its stream in the same place.
struct nv_launch {
    uint32_t grid[3], block[3];
    uint32_t shared_bytes;
    void *stream;
};

struct nv_kernel_node {
    void *function;
    uint32_t grid[3], block[3];
    uint32_t shared_bytes;
    void *unused[2];
    void *kernel, *context;
};

typedef void nv_on_call(void *user, uint32_t domain, uint32_t id, const struct nv_callback *call);
typedef void nv_on_request(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void nv_on_delivery(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);
typedef uint64_t nv_clock(void);

// Each returns 0 for success.
#define NV_CUPTI_FUNCTIONS(F)                                                                                \
    F(cuptiGetResultString, (int result, const char **text))                                                 \
    F(cuptiSubscribe, (void **subscriber, nv_on_call *callback, void *user))                                 \
    F(cuptiUnsubscribe, (void *subscriber))                                                                  \
    F(cuptiEnableCallback, (uint32_t on, void *subscriber, uint32_t domain, uint32_t id))                    \
    F(cuptiGetCallbackName, (uint32_t domain, uint32_t id, const char **name))                               \
    F(cuptiGetStreamIdEx, (void *context, void *stream, uint8_t per_thread, uint32_t *id))                   \
    F(cuptiActivityEnable, (uint32_t kind))                                                                  \
    F(cuptiActivityDisable, (uint32_t kind))                                                                 \
    F(cuptiActivitySetAttribute, (uint32_t attribute, size_t * size, void *value))                           \
    F(cuptiActivityRegisterCallbacks, (nv_on_request * request, nv_on_delivery * delivery))                  \
    F(cuptiActivityRegisterTimestampCallback, (nv_clock * clock))                                            \
    F(cuptiActivityGetNextRecord, (uint8_t * buffer, size_t used, const uint32_t **record))                  \
    F(cuptiActivityFlushAll, (uint32_t flags))

// Those by which a profiler in the program takes CUPTI and gives it back.
#define NV_HOOKED_FUNCTIONS(F)                                                                               \
    F(cuptiSubscribe, (void **subscriber, nv_on_call *callback, void *user))                                 \
    F(cuptiSubscribe_v2, (void **subscriber, nv_on_call *callback, void *user, void *names))                 \
    F(cuptiUnsubscribe, (void *subscriber))                                                                  \
    F(cuptiEnableCallback, (uint32_t on, void *subscriber, uint32_t domain, uint32_t id))                    \
    F(cuptiEnableDomain, (uint32_t on, void *subscriber, uint32_t domain))                                   \
    F(cuptiEnableAllDomains, (uint32_t on, void *subscriber))                                                \
    F(cuptiGetCallbackState, (uint32_t * on, void *subscriber, uint32_t domain, uint32_t id))                \
    F(cuptiFinalize, (void))                                                                                 \
    F(cuptiGetTimestamp, (uint64_t * now))                                                                   \
    F(cuptiActivityRegisterCallbacks, (nv_on_request * request, nv_on_delivery * delivery))                  \
    F(cuptiActivityRegisterTimestampCallback, (nv_clock * clock))                                            \
    F(cuptiActivitySetAttribute, (uint32_t attribute, size_t * size, void *value))                           \
    F(cuptiActivityFlushAll, (uint32_t flags))                                                               \
    F(cuptiActivityEnable, (uint32_t kind))                                                                  \
    F(cuptiActivityEnableAndDump, (uint32_t kind))                                                           \
    F(cuptiActivityDisable, (uint32_t kind))                                                                 \
    F(cuptiActivityEnableContext, (void *context, uint32_t kind))                                            \
    F(cuptiActivityDisableContext, (void *context, uint32_t kind))                                           \
    F(cuptiActivityEnableDriverApi, (uint32_t id, uint8_t on))                                               \
    F(cuptiActivityEnableRuntimeApi, (uint32_t id, uint8_t on))                                              \
    F(cuptiProfilerInitialize, (void *parameters))                                                           \
    F(cuptiProfilerDeInitialize, (void *parameters))                                                         \
    F(cuptiPCSamplingEnable, (void *parameters))                                                             \
    F(cuptiPCSamplingDisable, (void *parameters))

#define NV_DRIVER_FUNCTIONS(F)                                                                               \
    F(cuInit, (unsigned flags))                                                                              \
    F(cuDeviceGetCount, (int *count))                                                                        \
    F(cuCtxGetDevice, (int *device))                                                                         \
    F(cuDriverGetVersion, (int *version))                                                                    \
    F(cuDeviceGetName, (char *name, int size, int device))                                                   \
    F(cuDeviceGetAttribute, (uint32_t * value, uint32_t attribute, int device))                              \
    F(cuDeviceGetUuid_v2, (uint8_t * bytes, int device))                                                     \
    F(cuEventCreate, (void **event, uint32_t flags))                                                         \
    F(cuEventRecord, (void *event, void *stream))                                                            \
    F(cuEventQuery, (void *event))                                                                           \
    F(cuEventDestroy_v2, (void *event))                                                                      \
    F(cuThreadExchangeStreamCaptureMode, (uint32_t * mode))                                                  \
    F(cuStreamIsCapturing, (void *stream, uint32_t *status))                                                 \
    F(cuGraphGetNodes, (void *graph, void **nodes, size_t *count))                                           \
    F(cuGraphNodeGetType, (void *node, uint32_t *type))                                                      \
    F(cuGraphChildGraphNodeGetGraph, (void *node, void **graph))                                             \
    F(cuGraphKernelNodeGetParams_v2, (void *node, struct nv_kernel_node *parameters))

// Drivers have these from CUDA 12.3 on.
#define NV_NEWER_DRIVER_FUNCTIONS(F)                                                                         \
    F(cuFuncGetName, (const char **name, void *function))                                                    \
    F(cuKernelGetName, (const char **name, void *kernel))

enum {
    NV_NVTX_CALLBACKS = 1,
    NV_NVTX_CORE = 1,
    NV_NVTX_DRIVER = 2,
    NV_NVTX_RUNTIME = 4,
    NV_NVTX_DOMAINS = 5,
    NV_NVTX_ASCII = 1,
    NV_NVTX_WIDE = 2,
    NV_NVTX_REGISTERED = 3,
    NV_NVTX_UNTRACKED = -2,
};

struct nv_nvtx_callbacks {
    size_t size;
    int (*table_of)(uint32_t module, void (****table)(void), unsigned *last);
};

struct nv_nvtx_event {
    uint32_t unused[8];
    int32_t message_type;
    const void *message;
};

// The NVTX functions that are taken: module, place in its table, NVTX's name for that place, our function.
#define NV_NVTX_FUNCTIONS(F)                                                                                 \
    F(CORE, 1, CORE_MarkEx, mark_event)                                                                      \
    F(CORE, 2, CORE_MarkA, mark)                                                                             \
    F(CORE, 3, CORE_MarkW, mark_wide)                                                                        \
    F(CORE, 4, CORE_RangeStartEx, start_event)                                                               \
    F(CORE, 5, CORE_RangeStartA, td_span_begin)                                                              \
    F(CORE, 6, CORE_RangeStartW, start_wide)                                                                 \
    F(CORE, 7, CORE_RangeEnd, td_span_end)                                                                   \
    F(CORE, 8, CORE_RangePushEx, push_event)                                                                 \
    F(CORE, 9, CORE_RangePushA, push)                                                                        \
    F(CORE, 10, CORE_RangePushW, push_wide)                                                                  \
    F(CORE, 11, CORE_RangePop, pop)                                                                          \
    F(DOMAINS, 1, CORE2_DomainMarkEx, mark_in)                                                               \
    F(DOMAINS, 2, CORE2_DomainRangeStartEx, start_in)                                                        \
    F(DOMAINS, 3, CORE2_DomainRangeEnd, end_in)                                                              \
    F(DOMAINS, 4, CORE2_DomainRangePushEx, push_in)                                                          \
    F(DOMAINS, 5, CORE2_DomainRangePop, pop)                                                                 \
    F(DOMAINS, 10, CORE2_DomainRegisterStringA, keep)                                                        \
    F(DOMAINS, 11, CORE2_DomainRegisterStringW, keep_wide)                                                   \
    F(DRIVER, 5, CUDA_NameCuStreamA, td_cuda_name_stream)                                                    \
    F(RUNTIME, 3, CUDART_NameCudaStreamA, td_cuda_name_stream)

#endif
