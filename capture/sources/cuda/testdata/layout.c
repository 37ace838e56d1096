// Compiles only if the agent's declarations agree with NVIDIA's headers.
#include <stdbool.h>

#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <nvtx3/nvToolsExt.h>

#include "nvidia.h"
#include "profiler.h"

#define MEMBER(type, field) (((type *)0)->field)
#define AT(ours, field, theirs, their_field)                                                                 \
    _Static_assert(offsetof(struct ours, field) == offsetof(theirs, their_field), #ours "." #field);
#define SAME(ours, field, theirs, their_field)                                                               \
    AT(ours, field, theirs, their_field)                                                                     \
    _Static_assert(sizeof MEMBER(struct ours, field) == sizeof MEMBER(theirs, their_field), #ours "." #field);
#define EQUAL(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours);

EQUAL(NV_DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API)
EQUAL(NV_DOMAIN_RUNTIME, CUPTI_CB_DOMAIN_RUNTIME_API)
EQUAL(NV_API_ENTER, CUPTI_API_ENTER)
EQUAL(NV_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
EQUAL(NV_ACTIVITY_COPY, CUPTI_ACTIVITY_KIND_MEMCPY)
EQUAL(NV_ACTIVITY_FILL, CUPTI_ACTIVITY_KIND_MEMSET)
EQUAL(NV_ACTIVITY_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
EQUAL(NV_ACTIVITY_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2)
EQUAL(NV_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
EQUAL(NV_BUFFERS_ARE_ZEROED, CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
EQUAL(NV_TIMES_IN_HOST_MEMORY, CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED)
EQUAL(NV_HOST_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD)
EQUAL(NV_DEVICE_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH)
EQUAL(NV_HOST_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA)
EQUAL(NV_ARRAY_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH)
EQUAL(NV_MEMORY_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
EQUAL(NV_NODE_KERNEL, CU_GRAPH_NODE_TYPE_KERNEL)
EQUAL(NV_NODE_COPY, CU_GRAPH_NODE_TYPE_MEMCPY)
EQUAL(NV_NODE_FILL, CU_GRAPH_NODE_TYPE_MEMSET)
EQUAL(NV_NODE_GRAPH, CU_GRAPH_NODE_TYPE_GRAPH)
EQUAL(NV_UNIT_THREADS, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
EQUAL(NV_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
EQUAL(NV_UNIT_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
EQUAL(NV_UNIT_REGISTERS, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)
EQUAL(NV_UNIT_BLOCKS, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)
EQUAL(NV_RESERVED_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)
EQUAL(NV_STREAM_LEGACY, CU_STREAM_LEGACY)
EQUAL(NV_STREAM_PER_THREAD, CU_STREAM_PER_THREAD)
EQUAL(NV_DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE)
EQUAL(NV_CONTEXT_ENDING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
EQUAL(NV_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_LOADED)
EQUAL(NV_BAD_PARAMETER, CUPTI_ERROR_INVALID_PARAMETER)
EQUAL(NV_INCOMPATIBLE, CUPTI_ERROR_NOT_COMPATIBLE)
EQUAL(NV_ACTIVITY_SERIAL_KERNEL, CUPTI_ACTIVITY_KIND_KERNEL)
EQUAL(NV_ACTIVITY_DRIVER_CALL, CUPTI_ACTIVITY_KIND_DRIVER)
EQUAL(NV_ACTIVITY_RUNTIME_CALL, CUPTI_ACTIVITY_KIND_RUNTIME)
EQUAL(NV_NODE_HOST, CU_GRAPH_NODE_TYPE_HOST)
EQUAL(NV_NODE_ALLOCATION, CU_GRAPH_NODE_TYPE_MEM_ALLOC)
EQUAL(NV_NODE_CONDITIONAL, CU_GRAPH_NODE_TYPE_CONDITIONAL)
EQUAL(NV_WARP_THREADS, CU_DEVICE_ATTRIBUTE_WARP_SIZE)
EQUAL(NV_UNITS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
EQUAL(NV_PCI_DOMAIN, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)
EQUAL(NV_PCI_BUS, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)
EQUAL(NV_PCI_DEVICE, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)
EQUAL(NV_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING)
EQUAL(NV_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED)
EQUAL(NV_EVENT_UNTIMED, CU_EVENT_DISABLE_TIMING)
EQUAL(NV_NOT_READY, CUDA_ERROR_NOT_READY)
EQUAL(NV_FORMAT_UINT8, CU_AD_FORMAT_UNSIGNED_INT8)
EQUAL(NV_FORMAT_INT8, CU_AD_FORMAT_SIGNED_INT8)
EQUAL(NV_FORMAT_UINT16, CU_AD_FORMAT_UNSIGNED_INT16)
EQUAL(NV_FORMAT_INT16, CU_AD_FORMAT_SIGNED_INT16)
EQUAL(NV_FORMAT_UINT32, CU_AD_FORMAT_UNSIGNED_INT32)
EQUAL(NV_FORMAT_INT32, CU_AD_FORMAT_SIGNED_INT32)
EQUAL(NV_FORMAT_HALF, CU_AD_FORMAT_HALF)
EQUAL(NV_FORMAT_FLOAT, CU_AD_FORMAT_FLOAT)
EQUAL(NV_ARRAY_LAYERED, CUDA_ARRAY3D_LAYERED)
EQUAL(NV_ARRAY_CUBEMAP, CUDA_ARRAY3D_CUBEMAP)
EQUAL(NV_ARRAY_SPARSE, CUDA_ARRAY3D_SPARSE)
EQUAL(NV_ARRAY_DEFERRED, CUDA_ARRAY3D_DEFERRED_MAPPING)
EQUAL(NV_ON_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE)

SAME(nv_resource, context, CUpti_ResourceData, context)
SAME(nv_resource, module, CUpti_ResourceData, resourceDescriptor)
SAME(nv_module, size, CUpti_ModuleResourceData, cubinSize)
SAME(nv_module, code, CUpti_ModuleResourceData, pCubin)
SAME(nv_flat_array, width, CUDA_ARRAY_DESCRIPTOR, Width)
SAME(nv_flat_array, height, CUDA_ARRAY_DESCRIPTOR, Height)
SAME(nv_flat_array, format, CUDA_ARRAY_DESCRIPTOR, Format)
SAME(nv_flat_array, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels)
SAME(nv_array, width, CUDA_ARRAY3D_DESCRIPTOR, Width)
SAME(nv_array, height, CUDA_ARRAY3D_DESCRIPTOR, Height)
SAME(nv_array, depth, CUDA_ARRAY3D_DESCRIPTOR, Depth)
SAME(nv_array, format, CUDA_ARRAY3D_DESCRIPTOR, Format)
SAME(nv_array, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels)
SAME(nv_array, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags)
SAME(nv_allocation_properties, place, CUmemAllocationProp, location.type)
SAME(nv_allocation_properties, device, CUmemAllocationProp, location.id)

SAME(nv_callback, site, CUpti_CallbackData, callbackSite)
SAME(nv_callback, parameters, CUpti_CallbackData, functionParams)
SAME(nv_callback, result, CUpti_CallbackData, functionReturnValue)
SAME(nv_callback, symbol, CUpti_CallbackData, symbolName)
SAME(nv_callback, context, CUpti_CallbackData, context)
SAME(nv_callback, context_number, CUpti_CallbackData, contextUid)
SAME(nv_callback, correlation, CUpti_CallbackData, correlationId)

#define TIMED(ours, theirs)                                                                                  \
    SAME(ours, kind, theirs, kind)                                                                           \
    SAME(nv_kernel, start, theirs, start)                                                                    \
    SAME(nv_kernel, end, theirs, end)                                                                        \
    SAME(ours, device, theirs, deviceId)                                                                     \
    SAME(ours, stream, theirs, streamId)
#define KERNEL(theirs)                                                                                       \
    TIMED(nv_kernel, theirs)                                                                                 \
    SAME(nv_kernel, registers, theirs, registersPerThread)                                                   \
    SAME(nv_kernel, grid[0], theirs, gridX)                                                                  \
    SAME(nv_kernel, grid[2], theirs, gridZ)                                                                  \
    SAME(nv_kernel, block[0], theirs, blockX)                                                                \
    SAME(nv_kernel, block[2], theirs, blockZ)                                                                \
    SAME(nv_kernel, static_bytes, theirs, staticSharedMemory)                                                \
    SAME(nv_kernel, dynamic_bytes, theirs, dynamicSharedMemory)                                              \
    SAME(nv_kernel, private_bytes, theirs, localMemoryPerThread)                                             \
    SAME(nv_kernel, correlation, theirs, correlationId)                                                      \
    SAME(nv_kernel, name, theirs, name)                                                                      \
    SAME(nv_kernel, has_carveout, theirs, isSharedMemoryCarveoutRequested)                                   \
    SAME(nv_kernel, carveout_bytes, theirs, sharedMemoryExecuted)                                            \
    SAME(nv_kernel, cluster[0], theirs, clusterX)                                                            \
    SAME(nv_kernel, cluster[2], theirs, clusterZ)                                                            \
    SAME(nv_kernel, most_clusters, theirs, maxActiveClusters)                                                \
    SAME(nv_kernel, graph_node, theirs, graphNodeId)
#define TRANSFER(theirs, its_correlation)                                                                    \
    TIMED(nv_transfer, theirs)                                                                               \
    SAME(nv_transfer, bytes, theirs, bytes)                                                                  \
    SAME(nv_transfer, its_correlation, theirs, correlationId)
#define COPY(theirs, its_correlation)                                                                        \
    TRANSFER(theirs, its_correlation)                                                                        \
    SAME(nv_transfer, direction, theirs, copyKind)                                                           \
    SAME(nv_transfer, source, theirs, srcKind)                                                               \
    SAME(nv_transfer, target, theirs, dstKind)

KERNEL(CUpti_ActivityKernel9)
#if CUDA_VERSION >= 13000
KERNEL(CUpti_ActivityKernel10)
#endif
#if CUDA_VERSION >= 13020
KERNEL(CUpti_ActivityKernel11)
#endif
COPY(CUpti_ActivityMemcpy5, correlation)
COPY(CUpti_ActivityMemcpy6, correlation)
COPY(CUpti_ActivityMemcpyPtoP4, peer_correlation)
TRANSFER(CUpti_ActivityMemset4, correlation)

struct after_function {
    void *function;
    struct nv_launch launch;
};

#define LAUNCH(ours, within, theirs)                                                                         \
    SAME(ours, within grid[0], theirs, gridDimX)                                                             \
    SAME(ours, within block[0], theirs, blockDimX)                                                           \
    SAME(ours, within block[2], theirs, blockDimZ)
LAUNCH(after_function, launch., cuLaunchKernel_params)
LAUNCH(after_function, launch., cuLaunchCooperativeKernel_params)
LAUNCH(nv_launch, , CUlaunchConfig)
LAUNCH(nv_kernel_node, , CUDA_KERNEL_NODE_PARAMS_v2)
SAME(after_function, launch.stream, cuLaunchKernel_params, hStream)
SAME(after_function, launch.stream, cuLaunchCooperativeKernel_params, hStream)
SAME(nv_launch, stream, CUlaunchConfig, hStream)
SAME(nv_kernel_node, function, CUDA_KERNEL_NODE_PARAMS_v2, func)
SAME(nv_kernel_node, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern)
EQUAL(sizeof(struct nv_kernel_node), sizeof(CUDA_KERNEL_NODE_PARAMS_v2))

// The parameters that the agent reads as an array of pointers.
#define PLACE(function, field, place) EQUAL(offsetof(function##_params, field), place * sizeof(void *))
PLACE(cuLaunchKernelEx, config, 0)
PLACE(cuGraphLaunch, hGraph, 0)
PLACE(cuGraphLaunch, hStream, 1)
PLACE(cuGraphInstantiateWithFlags, phGraphExec, 0)
PLACE(cuGraphInstantiateWithFlags, hGraph, 1)
PLACE(cuGraphInstantiateWithParams, phGraphExec, 0)
PLACE(cuGraphInstantiateWithParams, hGraph, 1)
PLACE(cuGraphExecUpdate_v2, hGraphExec, 0)
PLACE(cuGraphExecUpdate_v2, hGraph, 1)
PLACE(cuStreamCreate, Flags, 1)
PLACE(cuStreamCreateWithPriority, flags, 1)
PLACE(cuMemAlloc_v2, bytesize, 1)
PLACE(cuMemAllocPitch_v2, pPitch, 1)
PLACE(cuMemAllocPitch_v2, Height, 3)
PLACE(cuMemAllocManaged, bytesize, 1)
PLACE(cuMemAllocHost_v2, bytesize, 1)
PLACE(cuMemHostAlloc, bytesize, 1)
PLACE(cuMemHostRegister_v2, bytesize, 1)
PLACE(cuMemAllocAsync, bytesize, 1)
PLACE(cuMemAllocAsync, hStream, 2)
PLACE(cuMemAllocFromPoolAsync, bytesize, 1)
PLACE(cuMemAllocFromPoolAsync, hStream, 3)
PLACE(cuMemFreeAsync, hStream, 1)
PLACE(cuArrayCreate_v2, pAllocateArray, 1)
PLACE(cuArray3DCreate_v2, pAllocateArray, 1)
PLACE(cuMipmappedArrayCreate, pMipmappedArrayDesc, 1)
PLACE(cuMipmappedArrayCreate, numMipmapLevels, 2)
PLACE(cuMemCreate, size, 1)
PLACE(cuMemCreate, prop, 2)
PLACE(cuMemRetainAllocationHandle, handle, 0)
PLACE(cuMemMap, size, 1)
PLACE(cuMemMap, offset, 2)
PLACE(cuMemMap, handle, 3)
PLACE(cuMemUnmap, size, 1)

#define GIVEN(function, field, offset, size, format)                                                         \
    EQUAL(offsetof(function##_params, field), offset) EQUAL(sizeof MEMBER(function##_params, field), size)
#define RETURNED(function, field, offset)                                                                    \
    EQUAL(offsetof(function##_params, field), offset) EQUAL(sizeof *MEMBER(function##_params, field), 8)
#include "arguments.h"

EQUAL(NV_NVTX_CALLBACKS, NVTX_ETID_CALLBACKS)
EQUAL(NV_NVTX_CORE, NVTX_CB_MODULE_CORE)
EQUAL(NV_NVTX_DRIVER, NVTX_CB_MODULE_CUDA)
EQUAL(NV_NVTX_RUNTIME, NVTX_CB_MODULE_CUDART)
EQUAL(NV_NVTX_DOMAINS, NVTX_CB_MODULE_CORE2)
EQUAL(NV_NVTX_ASCII, NVTX_MESSAGE_TYPE_ASCII)
EQUAL(NV_NVTX_WIDE, NVTX_MESSAGE_TYPE_UNICODE)
EQUAL(NV_NVTX_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED)
EQUAL(NV_NVTX_UNTRACKED, NVTX_NO_PUSH_POP_TRACKING)
SAME(nv_nvtx_callbacks, table_of, NvtxExportTableCallbacks, GetModuleFunctionTable)
SAME(nv_nvtx_event, message_type, nvtxEventAttributes_t, messageType)
SAME(nv_nvtx_event, message, nvtxEventAttributes_t, message)
#define NVTX_PLACE(module, place, name, function) EQUAL(place, NVTX_CBID_##name)
NV_NVTX_FUNCTIONS(NVTX_PLACE)

#define DECLARED(name, parameters) _Static_assert(sizeof(&name), #name);
NV_CUPTI_FUNCTIONS(DECLARED)
#if CUDA_VERSION >= 13000
NV_HOOKED_FUNCTIONS(DECLARED)
#endif
NV_DRIVER_FUNCTIONS(DECLARED)
NV_NEWER_DRIVER_FUNCTIONS(DECLARED)

#define PARAMETERS(function, theirs, last, ...)                                                              \
    SAME(nv_##function, last, CUpti_##theirs##_Params, last)                                                 \
    _Static_assert(_Generic(&function, CUptiResult(*)(CUpti_##theirs##_Params *) : 1), #function);
NV_PROFILER_FUNCTIONS(PARAMETERS)
EQUAL(NV_NO_PRIVILEGE, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
EQUAL(NV_RANGE_PER_KERNEL, CUPTI_AutoRange)
EQUAL(NV_REPLAY_KERNELS, CUPTI_KernelReplay)
EQUAL(NV_METRIC_TYPES, CUPTI_METRIC_TYPE__COUNT)

int main(void) {}
