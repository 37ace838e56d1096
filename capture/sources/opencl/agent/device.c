// Which device a queue is on. A driver is asked only what its extensions promise, since it may report a bad
// query to the program's callback or print it.
#include <stdio.h>
#include <stdlib.h>

#include "core/identity.h"
#include "opencl.h"

#define NVIDIA_QUERIES "cl_nv_device_attribute_query"
#define AMD_QUERIES "cl_amd_device_attribute_query"
// NVIDIA's driver answers these, but the headers lack them.
enum { PCI_BUS_NV = 0x4008, PCI_SLOT_NV, PCI_DOMAIN_NV };

// Of each device that has been seen.
static struct td_map ids;

static bool mentions(const cl_icd_dispatch *next, cl_device_id device, cl_uint param, const char *word) {
    size_t size = 0;
    next->clGetDeviceInfo(device, param, 0, NULL, &size);
    char *text = calloc(1, size + 1);
    bool found = text && !next->clGetDeviceInfo(device, param, size, text, NULL) && strstr(text, word);
    free(text);
    return found;
}

static bool ask(const cl_icd_dispatch *next, cl_device_id device, const char *extension, cl_uint param,
                size_t size, void *value) {
    return mentions(next, device, CL_DEVICE_EXTENSIONS, extension) &&
           next->clGetDeviceInfo(device, param, size, value, NULL) == CL_SUCCESS;
}

static void find_address(const cl_icd_dispatch *next, cl_device_id device, struct td_identity *identity) {
    cl_device_pci_bus_info_khr pci;
    cl_device_topology_amd amd;
    cl_uint domain = 0;
    cl_uint bus;
    cl_uint slot;
    if (ask(next, device, "cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, &pci)) {
        td_set_address(identity, pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
    } else if (ask(next, device, NVIDIA_QUERIES, PCI_BUS_NV, sizeof bus, &bus) &&
               ask(next, device, NVIDIA_QUERIES, PCI_SLOT_NV, sizeof slot, &slot)) {
        ask(next, device, NVIDIA_QUERIES, PCI_DOMAIN_NV, sizeof domain, &domain);
        td_set_address(identity, domain, bus, slot >> 3, slot & 7);
    } else if (ask(next, device, AMD_QUERIES, CL_DEVICE_TOPOLOGY_AMD, sizeof amd, &amd) &&
               amd.raw.type == CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD) {
        td_set_address(identity, 0, (uint8_t)amd.pcie.bus, amd.pcie.device, amd.pcie.function);
    }
}

static struct td_identity identify(const cl_icd_dispatch *next, cl_device_id device) {
    // A process sees only one instance of a card that NVIDIA's MIG has divided.
    struct td_identity identity = {.is_part = mentions(next, device, CL_DEVICE_NAME, " MIG ")};
    uint8_t uuid[CL_UUID_SIZE_KHR];
    if (ask(next, device, "cl_khr_device_uuid", CL_DEVICE_UUID_KHR, sizeof uuid, uuid))
        td_set_uuid(&identity, uuid);
    find_address(next, device, &identity);
    return identity;
}

// The device goes last if its platform does not list it, as with a custom one.
static struct td_string *id_in_platform(const cl_icd_dispatch *next, cl_device_id device) {
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    cl_uint place = 0;
    next->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    cl_device_id *devices = calloc(count + 1, sizeof *devices);
    struct td_identity *list = calloc(count + 1, sizeof *list);
    struct td_string *id = NULL;
    if (devices && list) {
        if (next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL) != CL_SUCCESS)
            count = 0;
        devices[count] = device;
        while (devices[place] != device)
            place++;
        count += place == count;
        for (cl_uint i = 0; i < count; i++)
            list[i] = identify(next, devices[i]);
        id = td_device_id(list, count, place);
    }
    free(devices);
    free(list);
    return id;
}

const char *td_cl_device_id(const cl_icd_dispatch *next, cl_device_id device) {
    struct td_string **known = device ? td_map_add(&ids, (uintptr_t)device, sizeof *known) : NULL;
    if (known && !td_load(*known))
        td_store(*known, id_in_platform(next, device));
    struct td_string *id = known ? td_load(*known) : NULL;
    return id ? id->text : "";
}

void td_cl_device_divided(const cl_icd_dispatch *next, cl_device_id whole, cl_uint count,
                          const cl_device_id *parts) {
    for (cl_uint i = 0; i < count; i++) {
        char id[TD_DEVICE_ID_MAX];
        snprintf(id, sizeof id, "%s/#%u", td_cl_device_id(next, whole), i);
        struct td_string **known = td_map_add(&ids, (uintptr_t)parts[i], sizeof *known);
        if (known)
            td_store(*known, td_intern(id));
    }
}

uint32_t td_cl_wave_size(const cl_icd_dispatch *next, cl_device_id device) {
    cl_device_type type = 0;
    cl_uint size = 0;
    next->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (type & CL_DEVICE_TYPE_GPU &&
        (ask(next, device, NVIDIA_QUERIES, CL_DEVICE_WARP_SIZE_NV, sizeof size, &size) ||
         ask(next, device, AMD_QUERIES, CL_DEVICE_WAVEFRONT_WIDTH_AMD, sizeof size, &size)))
        return size;
    return 0;
}
