// The way in on Windows, which needs nothing of the loader. Its exports are pointed at the wrappers, for
// GetProcAddress and for modules that are bound later, and so are the imports of modules that are bound
// already. Only the first OpenCL.dll is entered: a second is the one that the first passes calls on to.
#include "opencl.h"
#include "hook/hooks.h"

#define FUNCTIONS (sizeof(cl_icd_dispatch) / sizeof(void *))
#define PAGE 4096

// An export cannot reach as far as the agent, so each leads to a jump nearby. Both lists are in the order of
// a dispatch table.
struct jumps {
    struct __attribute__((packed)) {
        uint16_t indirect_jump;
        int32_t to_target;
        uint16_t unused;
    } code[PAGE / 8];
    void *targets[FUNCTIONS];
};

static HMODULE loader;
static struct jumps *jumps;

static void **real_functions(void) {
    return (void **)&td_cl_dispatch[0];
}

static void lead_to_wrappers(void) {
    for (const struct td_cl_entry *entry = td_cl_dispatch_entries; entry->name; entry++)
        td_store(jumps->targets[entry->offset / sizeof(void *)], entry->wrappers[0]);
}

void td_cl_step_aside(void) {
    for (size_t i = 0; jumps && i < FUNCTIONS; i++)
        td_store(jumps->targets[i], real_functions()[i]);
}

// The program may free the loader while the agent still holds events.
static cl_icd_dispatch *start(void) {
    DWORD error = GetLastError();
    HMODULE pinned;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (void *)loader,
                       &pinned);
    td_start(&td_cl_module);
    lead_to_wrappers();
    SetLastError(error);
    return (cl_icd_dispatch *)jumps->targets;
}

// The calls that need no object, one of which is a program's first.

static cl_int CL_API_CALL first_platforms(cl_uint entries, cl_platform_id *platforms, cl_uint *found) {
    return start()->clGetPlatformIDs(entries, platforms, found);
}

static cl_int CL_API_CALL first_information(cl_platform_id platform, cl_platform_info param, size_t size,
                                            void *value, size_t *size_ret) {
    return start()->clGetPlatformInfo(platform, param, size, value, size_ret);
}

static cl_int CL_API_CALL first_devices(cl_platform_id platform, cl_device_type type, cl_uint entries,
                                        cl_device_id *devices, cl_uint *found) {
    return start()->clGetDeviceIDs(platform, type, entries, devices, found);
}

static cl_context CL_API_CALL first_context(const cl_context_properties *properties, cl_device_type type,
                                            td_cl_context_callback notify, void *user_data, cl_int *errcode) {
    return start()->clCreateContextFromType(properties, type, notify, user_data, errcode);
}

static bool make_jumps(HMODULE module) {
    DWORD before;
    if (!(jumps = td_allocate_after(module, sizeof *jumps)))
        return false;
    for (size_t i = 0; i < FUNCTIONS; i++) {
        jumps->code[i].indirect_jump = 0x25ff;
        jumps->code[i].to_target = (char *)&jumps->targets[i] - (char *)&jumps->code[i].unused;
    }
    lead_to_wrappers();
    cl_icd_dispatch *targets = (cl_icd_dispatch *)jumps->targets;
    targets->clGetPlatformIDs = first_platforms;
    targets->clGetPlatformInfo = first_information;
    targets->clGetDeviceIDs = first_devices;
    targets->clCreateContextFromType = first_context;
    return VirtualProtect(jumps->code, sizeof jumps->code, PAGE_EXECUTE_READ, &before) &&
           FlushInstructionCache(GetCurrentProcess(), jumps->code, sizeof jumps->code);
}

static void enter(HMODULE module) {
    if (!make_jumps(module))
        return;
    loader = module;
    for (const struct td_cl_entry *entry = td_cl_dispatch_entries; entry->name; entry++) {
        size_t i = entry->offset / sizeof(void *);
        DWORD *export = td_find_export(module, entry->name), jump = (char *)&jumps->code[i] - (char *)module;
        real_functions()[i] = export ? (char *)module + *export : NULL;
        if (export)
            td_overwrite(export, &jump, sizeof jump);
    }
}

static void *replace(void *imported) {
    for (size_t i = 0; i < FUNCTIONS; i++)
        if (real_functions()[i] == imported)
            return &jumps->code[i];
    return imported;
}

// Windows may tell of a module before or after it has bound its imports. Either way they end at the jumps.
void td_cl_module_loaded(HMODULE module, bool is_loader) {
    if (!loader && is_loader)
        enter(module);
    else if (loader)
        td_redirect_imports(module, "opencl.dll", replace);
}

// Only before the first call, which pins it.
void td_cl_module_unloaded(HMODULE module) {
    if (module != loader)
        return;
    VirtualFree(jumps, 0, MEM_RELEASE);
    loader = NULL;
    jumps = NULL;
}
