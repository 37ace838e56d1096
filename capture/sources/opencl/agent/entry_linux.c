// The two ways in. A loader with layers loads the agent as one. Any other loads it as a driver with no
// platforms, and it then puts its wrappers into the real drivers' dispatch tables. Only one way is ever
// taken.
#include "opencl.h"

#define LAYER_API_VERSION 0x4240
#define LAYER_API_VERSION_100 100
#define END_OF(function) (offsetof(cl_icd_dispatch, function) + sizeof(void *))

static bool entered;

TD_EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_uint param, size_t size, void *value, size_t *size_ret) {
    if (param != LAYER_API_VERSION || (value && size < sizeof(cl_uint)))
        return CL_INVALID_VALUE;
    if (value)
        *(cl_uint *)value = LAYER_API_VERSION_100;
    if (size_ret)
        *size_ret = sizeof(cl_uint);
    return CL_SUCCESS;
}

// A second loader in the same process gets its own slot, and none when the drivers' tables already record.
TD_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_ret,
                                         const cl_icd_dispatch **layer) {
    static cl_icd_dispatch wrapped[TD_CL_DRIVERS];
    static int loaders;
    td_cl_mend_layer_list();
    int slot = td_add(loaders, 1);
    if (td_cl_in_driver || slot >= TD_CL_DRIVERS)
        return CL_INVALID_OPERATION;
    size_t size = td_min(entries * sizeof(void *), sizeof *target);
    entered = true;
    memcpy(&td_cl_dispatch[slot], target, size);
    wrapped[slot] = td_cl_dispatch[slot];
    td_wrap_table(td_cl_dispatch_hooks, slot, &wrapped[slot], size);
    td_keep_loaded(
        __builtin_return_address(0)); // the program may close it while the agent still holds events
    td_start(&td_cl_module);
    *entries_ret = size / sizeof(void *);
    *layer = &wrapped[slot];
    return CL_SUCCESS;
}

// An older driver's table is shorter, and what lies after it is not ours to touch.
static size_t table_size(const cl_icd_dispatch *table, cl_platform_id platform) {
    char version[1024] = "";
    table->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
    if (strncmp(version, "OpenCL 3", 8) >= 0)
        return END_OF(clSetContextDestructorCallback);
    if (strncmp(version, "OpenCL 2.2", 10) >= 0)
        return END_OF(clSetProgramSpecializationConstant);
    if (strncmp(version, "OpenCL 2.1", 10) >= 0)
        return END_OF(clSetDefaultDeviceCommandQueue);
    if (strncmp(version, "OpenCL 2", 8) >= 0)
        return END_OF(clSetKernelExecInfo);
    return strncmp(version, "OpenCL 1.2", 10) >= 0 ? END_OF(clCreateFromGLTexture)
                                                   : END_OF(clEnqueueCopyBufferRect);
}

static bool missed_a_driver;

static void enter_driver(void *(CL_API_CALL *find)(const char *)) {
    static const void *tables[TD_CL_DRIVERS];
    cl_int(CL_API_CALL * list)(cl_uint, cl_platform_id *, cl_uint *) = find("clIcdGetPlatformIDsKHR");
    cl_platform_id platforms[16];
    cl_uint count = 0;
    if (!list || list(0, NULL, &count) != CL_SUCCESS || count == 0)
        return;
    count = td_min(count, TD_LENGTH(platforms));
    if (list(count, platforms, NULL) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count; i++) {
        bool is_new;
        int driver = td_number_table(tables, platforms[i], &is_new);
        if (is_new) {
            cl_icd_dispatch *table = *(cl_icd_dispatch **)platforms[i];
            size_t size = table_size(table, platforms[i]);
            missed_a_driver |=
                !td_hook_table(td_cl_dispatch_hooks, driver, table, size, &td_cl_dispatch[driver]);
        }
        missed_a_driver |= driver < 0;
    }
}

static cl_int CL_API_CALL no_platforms(cl_uint entries, cl_platform_id *platforms, cl_uint *found) {
    (void)entries, (void)platforms;
    if (found)
        *found = 0;
    if (!entered && !td_cl_loader_has_layers(__builtin_return_address(0))) {
        entered = td_cl_in_driver = true;
        td_cl_each_driver(enter_driver);
        td_start(&td_cl_module);
        if (missed_a_driver)
            td_notice("The agent could not enter one of the OpenCL drivers, so calls to it are missing.");
    }
    return CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int CL_API_CALL no_information(void) {
    return CL_INVALID_PLATFORM;
}

TD_EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)no_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)no_information : NULL;
}
