// Which device a queue is on, and how wide its waves are.
#include "core/identity.h"
#include "vulkan.h"

#define UNANSWERED UINT32_MAX

struct facts {
    struct td_identity identity;
    uint32_t wave_size;
};

static void add_to_chain(VkPhysicalDeviceProperties2 *all, void *structure) {
    ((VkBaseOutStructure *)structure)->pNext = all->pNext;
    all->pNext = structure;
}

static struct facts ask(const struct td_vk_instance *instance, VkPhysicalDevice physical, uint32_t version) {
    struct facts facts = {0};
    if (!instance->has_features2)
        return facts;
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties waves = {.sType =
                                                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceSubgroupSizeControlProperties range = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT, .pciBus = UNANSWERED};
    if (instance->version >= VK_API_VERSION_1_1 && version >= VK_API_VERSION_1_1) {
        add_to_chain(&all, &id);
        add_to_chain(&all, &waves);
    }
    if (td_vk_offers(instance, physical, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
        add_to_chain(&all, &range);
    if (td_vk_offers(instance, physical, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME))
        add_to_chain(&all, &pci);
    if (instance->version >= VK_API_VERSION_1_1)
        instance->next.vkGetPhysicalDeviceProperties2(physical, &all);
    else
        instance->next.vkGetPhysicalDeviceProperties2KHR(physical, &all);

    td_set_uuid(&facts.identity, id.deviceUUID);
    if (pci.pciBus != UNANSWERED)
        td_set_address(&facts.identity, pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
    // Where a driver has a choice, it gives a small work-group the narrowest waves.
    facts.wave_size = range.minSubgroupSize ? range.minSubgroupSize : waves.subgroupSize;
    return facts;
}

static struct td_string *id_among_twins(const struct td_vk_device *device) {
    const struct td_vk_instance *instance = device->instance;
    td_vk_copies copies = {0};
    uint32_t count = 0;
    uint32_t twins = 0;
    uint32_t place = UINT32_MAX;
    instance->next.vkEnumeratePhysicalDevices(instance->handle, &count, NULL);
    VkPhysicalDevice *all = td_vk_copy(NULL, count * sizeof *all, &copies);
    struct td_identity *list = td_vk_copy(NULL, count * sizeof *list, &copies);
    if (!all || !list || instance->next.vkEnumeratePhysicalDevices(instance->handle, &count, all) < 0)
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        instance->next.vkGetPhysicalDeviceProperties(all[i], &properties);
        if (all[i] == device->physical)
            place = twins;
        if (strcmp(properties.deviceName, device->properties.deviceName) == 0)
            list[twins++] = ask(instance, all[i], properties.apiVersion).identity;
    }
    struct td_string *id = place < twins ? td_device_id(list, twins, place) : NULL;
    td_vk_free_copies(&copies);
    return id;
}

// Two drivers may list one card, so an address is not compared with others'.
void td_vk_identify(struct td_vk_device *device) {
    struct facts facts = ask(device->instance, device->physical, device->properties.apiVersion);
    device->wave_size = facts.wave_size;
    device->identity =
        facts.identity.address[0] ? td_device_id(&facts.identity, 1, 0) : id_among_twins(device);
}
