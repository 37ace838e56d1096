// A layer that makes PoCL's devices answer as the cards of $TEST_CARDS do: "khronos", "nvidia" or "amd". A
// card's bus is 0x3b plus its place. With "faulty", every command ends in an error, as all do after a fault.
// With "variables", every program has global variables.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

enum { PCI_BUS_NV = 0x4008, PCI_SLOT_NV, PCI_DOMAIN_NV };

static cl_icd_dispatch table;
static const cl_icd_dispatch *next;

static int is(const char *kind) {
    return strcmp(getenv("TEST_CARDS"), kind) == 0;
}

static cl_uint bus_of(cl_device_id device) {
    cl_platform_id platform;
    cl_device_id first;
    next->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, NULL);
    return 0x3b + (device != first);
}

static cl_int answer(const void *bytes, size_t size, void *value, size_t *size_ret) {
    if (value)
        memcpy(value, bytes, size);
    if (size_ret)
        *size_ret = size;
    return CL_SUCCESS;
}

#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), value, size_ret)

static cl_int describe(cl_device_id device, cl_uint param, size_t size, void *value, size_t *size_ret) {
    const char *extensions = is("nvidia") ? "cl_nv_device_attribute_query"
                             : is("amd")  ? "cl_amd_device_attribute_query"
                                          : "cl_khr_pci_bus_info";
    switch (param) {
    case CL_DEVICE_EXTENSIONS:
        return answer(extensions, strlen(extensions) + 1, value, size_ret);
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return ANSWER(cl_device_pci_bus_info_khr, 1, bus_of(device), 2, 3);
    case CL_DEVICE_TOPOLOGY_AMD:
        return ANSWER(cl_device_topology_amd,
                      .pcie = {.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, .bus = bus_of(device) + 0x80});
    case PCI_BUS_NV:
        return ANSWER(cl_uint, bus_of(device));
    case PCI_SLOT_NV:
    case PCI_DOMAIN_NV:
        return ANSWER(cl_uint, 0);
    case CL_DEVICE_WARP_SIZE_NV:
        return ANSWER(cl_uint, 32);
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD:
        return ANSWER(cl_uint, 64);
    }
    return next->clGetDeviceInfo(device, param, size, value, size_ret);
}

static cl_int fail(cl_event event, cl_uint param, size_t size, void *value, size_t *size_ret) {
    cl_int status = next->clGetEventInfo(event, param, size, value, size_ret);
    if (param == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value == CL_COMPLETE)
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return status;
}

static cl_int claim_variables(cl_program program, cl_device_id device, cl_uint param, size_t size,
                              void *value, size_t *size_ret) {
    if (param == CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)
        return ANSWER(size_t, 4);
    return next->clGetProgramBuildInfo(program, device, param, size, value, size_ret);
}

static void *find_extension(cl_platform_id platform, const char *name) {
    if (is("amd") && strstr(name, "AMD"))
        return fail; // it is never called
    return next->clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_int clGetLayerInfo(cl_layer_info param, size_t size, void *value, size_t *size_ret) {
    (void)param, (void)size;
    return ANSWER(cl_layer_api_version, CL_LAYER_API_VERSION_100);
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_ret,
                   const cl_icd_dispatch **layer) {
    table = *(next = target);
    table.clGetExtensionFunctionAddressForPlatform = find_extension;
    if (is("faulty"))
        table.clGetEventInfo = fail;
    else if (is("variables"))
        table.clGetProgramBuildInfo = claim_variables;
    else
        table.clGetDeviceInfo = describe;
    *entries_ret = entries;
    *layer = &table;
    return CL_SUCCESS;
}
