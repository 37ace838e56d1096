// What the module knows of each function. CUPTI lists them by name, so those of a later CUDA are recorded
// too.
#include <stdio.h>
#include <stdlib.h>

#include "core/tracker.h"
#include "module.h"

#define GIVEN(function, field, offset, size, format) {#function, format, offset, size},
#define RETURNED(function, field, offset) {#function, " returned=%x", offset, 0},
static const struct td_cuda_argument arguments[] = {
#include "arguments.h"
};

// Questions that cost next to nothing and come by the million, and the runtime's housekeeping. Each is the
// start of a name, and a full stop ends one.
static const char *const unrecorded[] = {
    "__cudaPush",
    "__cudaPop",
    "__cudaRegister",
    "__cudaUnregister",
    "__cudaGetKernel",
    "cudaGetDevice.",
    "cudaGetLastError",
    "cudaPeekAtLastError",
    "cudaGetError",
    "cudaCreateChannelDesc",
    "cudaDeviceGetAttribute",
    "cudaGetDriverEntryPoint",
    "cudaStreamIsCapturing",
    "cudaStreamGetCaptureInfo",
    "cuCtxGet",
    "cuCtxPushCurrent",
    "cuCtxPopCurrent",
    "cuDeviceGet",
    "cuDevicePrimaryCtxGetState",
    "cuGetProcAddress",
    "cuGetError",
    "cuGetExportTable",
    "cuKernelGet",
    "cuFuncGet",
    "cuLibraryGetKernel",
    "cuPointerGetAttribute",
    "cuStreamIsCapturing",
    "cuStreamGetCaptureInfo",
};

// The runtime does all its work through these functions of the driver. The first match holds.
static const struct {
    const char *start;
    enum td_cuda_role role;
    enum td_command_kind transfer;
} roles[] = {
    {"cuLaunchKernel.", TD_CUDA_LAUNCH, 0},
    {"cuLaunchCooperativeKernel.", TD_CUDA_LAUNCH, 0},
    {"cuLaunchKernelEx.", TD_CUDA_LAUNCH_EX, 0},
    {"cuGraphLaunch.", TD_CUDA_LAUNCH_GRAPH, 0},
    {"cuMemcpyHtoD", TD_CUDA_TRANSFER, TD_UPLOAD},
    {"cuMemcpyDtoH", TD_CUDA_TRANSFER, TD_DOWNLOAD},
    {"cuMemcpy", TD_CUDA_TRANSFER, TD_COPY},
    {"cuMemset", TD_CUDA_TRANSFER, TD_FILL},
    {"cuGraphInstantiate", TD_CUDA_INSTANTIATE, 0},
    {"cuGraphExecUpdate.", TD_CUDA_UPDATE_GRAPH, 0},
    {"cuStreamBeginCapture", TD_CUDA_BEGIN_CAPTURE, 0},
    {"cuStreamEndCapture", TD_CUDA_END_CAPTURE, 0},
    {"cuStreamCreate", TD_CUDA_NEW_STREAM, 0},
    {"cuGreenCtxStreamCreate", TD_CUDA_SHARE, 0},
    {"cuCtxEnablePeerAccess", TD_CUDA_SHARE, 0},
    {"cuIpc", TD_CUDA_SHARE, 0},
    {"cuMemImportFromShareableHandle", TD_CUDA_SHARE, 0},
    {"cuMemExportToShareableHandle", TD_CUDA_SHARE, 0},
    {"cuProfilerStart.", TD_CUDA_START, 0},
    {"cuProfilerStop.", TD_CUDA_STOP, 0},
    {"cuCtxSynchronize.", TD_CUDA_WAIT, 0},
    {"cuStreamSynchronize.", TD_CUDA_WAIT, 0},
    {"cuEventSynchronize.", TD_CUDA_WAIT, 0},
    {"cudaDeviceReset.", TD_CUDA_END_CONTEXT, 0},
    {"cuDevicePrimaryCtxReset.", TD_CUDA_END_CONTEXT, 0},
    {"cuCtxDestroy.", TD_CUDA_END_CONTEXT, 0},
};

static const char *const lenders[] = {"cuLaunchHostFunc", "cuStreamAddCallback", "cuMemHostRegister"};

static struct td_cuda_function *functions[2][TD_CUDA_MOST_FUNCTIONS];

struct td_cuda_function *td_cuda_function(uint32_t domain, uint32_t id) {
    domain -= NV_DOMAIN_DRIVER;
    if (domain >= TD_LENGTH(functions) || id >= TD_CUDA_MOST_FUNCTIONS)
        return NULL;
    struct td_cuda_function *function = td_load(functions[domain][id]);
    return function && td_load(function->wanted) ? function : NULL;
}

// The length of a name without its suffixes, such as _v3020 and _ptsz.
static size_t stem(const char *name) {
    size_t underscores = strspn(name, "_");
    return underscores + strcspn(name + underscores, "_");
}

static bool starts(const char *name, const char *start) {
    size_t length = strcspn(start, ".");
    return strncmp(name, start, length) == 0 && (!start[length] || stem(name) == length);
}

static const char *intern(const char *text) {
    struct td_string *string = td_intern(text);
    return string ? string->text : "";
}

static void find_arguments(struct td_cuda_function *function) {
    char format[200] = "";
    const char *name = function->core.name;
    for (size_t i = 0; i < TD_LENGTH(arguments); i++)
        if (stem(arguments[i].function) == strlen(name) && starts(arguments[i].function, name)) {
            if (!function->count++)
                function->arguments = &arguments[i];
            strcat(format, arguments[i].format);
        }
    function->core.format = intern(format + (function->count > 0));
}

static struct td_cuda_function *describe(const char *full_name) {
    for (size_t i = 0; i < TD_LENGTH(unrecorded); i++)
        if (starts(full_name, unrecorded[i]))
            return NULL;
    struct td_cuda_function *function = calloc(1, sizeof *function);
    if (!function)
        return NULL;
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)stem(full_name), full_name);
    function->core = (struct td_function){.api = TD_API_CUDA, .name = intern(name)};
    function->per_thread = strstr(full_name, "_pt");
    for (size_t i = 0; i < TD_LENGTH(roles) && !function->role; i++)
        if (starts(name, roles[i].start)) {
            function->role = roles[i].role;
            function->transfer = roles[i].transfer;
        }
    for (size_t i = 0; i < TD_LENGTH(lenders); i++)
        function->lends |= starts(name, lenders[i]);
    function->allocator = td_cuda_allocator(full_name);
    if (function->allocator)
        function->role = TD_CUDA_ALLOCATOR;
    find_arguments(function);
    return function;
}

static bool is_wanted(const struct td_cuda_function *function) {
    return !td_cuda_kernels_only || function->lends || (function->role && function->role != TD_CUDA_TRANSFER);
}

void td_cuda_enable_callbacks(void *subscriber) {
    td_cuda.cuptiEnableCallback(true, subscriber, NV_DOMAIN_RESOURCE, NV_CONTEXT_ENDING);
    td_cuda.cuptiEnableCallback(true, subscriber, NV_DOMAIN_RESOURCE, NV_MODULE_LOADED);
    for (uint32_t domain = NV_DOMAIN_DRIVER; domain <= NV_DOMAIN_RUNTIME; domain++) {
        const char *name;
        for (uint32_t id = 1; id < TD_CUDA_MOST_FUNCTIONS; id++) {
            struct td_cuda_function **place = &functions[domain - NV_DOMAIN_DRIVER][id];
            if (!*place && td_cuda.cuptiGetCallbackName(domain, id, &name) == 0 && name && *name != '<')
                td_store(*place, describe(name));
            if (!*place)
                continue;
            td_store((*place)->wanted, is_wanted(*place));
            if ((*place)->wanted)
                td_cuda.cuptiEnableCallback(true, subscriber, domain, id);
        }
    }
}
