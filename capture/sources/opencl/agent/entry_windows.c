// The way in on Windows, which needs nothing of the loader: its exports lead to the wrappers.
#include "opencl.h"

extern struct td_dll td_cl_dll;

// Returns a table of the wrappers.
static cl_icd_dispatch start(void) {
    DWORD error = GetLastError();
    td_start(&td_cl_module);
    td_dll_in_use(&td_cl_dll); // the program may free the loader while the agent still holds events
    SetLastError(error);
    cl_icd_dispatch wrapped = td_cl_dispatch[0];
    td_wrap_table(td_cl_dispatch_hooks, 0, &wrapped, sizeof wrapped);
    return wrapped;
}

// The calls that need no object, one of which is a program's first.

static cl_int CL_API_CALL first_platforms(cl_uint entries, cl_platform_id *platforms, cl_uint *found) {
    return start().clGetPlatformIDs(entries, platforms, found);
}

static cl_int CL_API_CALL first_information(cl_platform_id platform, cl_platform_info param, size_t size,
                                            void *value, size_t *size_ret) {
    return start().clGetPlatformInfo(platform, param, size, value, size_ret);
}

static cl_int CL_API_CALL first_devices(cl_platform_id platform, cl_device_type type, cl_uint entries,
                                        cl_device_id *devices, cl_uint *found) {
    return start().clGetDeviceIDs(platform, type, entries, devices, found);
}

static cl_context CL_API_CALL first_context(const cl_context_properties *properties, cl_device_type type,
                                            td_cl_context_callback notify, void *user_data, cl_int *errcode) {
    return start().clCreateContextFromType(properties, type, notify, user_data, errcode);
}

static const struct td_hook first_hooks[] = {
    {"clGetPlatformIDs", offsetof(cl_icd_dispatch, clGetPlatformIDs), {first_platforms}},
    {"clGetPlatformInfo", offsetof(cl_icd_dispatch, clGetPlatformInfo), {first_information}},
    {"clGetDeviceIDs", offsetof(cl_icd_dispatch, clGetDeviceIDs), {first_devices}},
    {"clCreateContextFromType", offsetof(cl_icd_dispatch, clCreateContextFromType), {first_context}},
    {0},
};

struct td_dll td_cl_dll = {
    .name = "opencl.dll",
    .hooks = td_cl_dispatch_hooks,
    .first_hooks = first_hooks,
    .originals = &td_cl_dispatch[0],
    .driver_export = "clIcdGetPlatformIDsKHR",
    .missed_notice =
        "A library used OpenCL while the program was being loaded, before the agent could. Those "
        "calls are missing, and so may be the work on the objects that they made.",
};
