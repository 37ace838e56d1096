// Changing what a program passes in a chain of structures, without writing to its memory.
#include "vulkan.h"

const void *td_vk_find_in_chain(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

// Without an original, the copy is zeroed.
void *td_vk_copy(const void *original, size_t size, td_vk_copies *copies) {
    void *copy = calloc(1, size ? size : 1);
    if (!copy || !td_vk_append(*copies, copy)) {
        free(copy);
        return NULL;
    }
    return original ? memcpy(copy, original, size) : copy;
}

void td_vk_free_copies(td_vk_copies *copies) {
    for (uint32_t i = 0; i < copies->count; i++)
        free(copies->at[i]);
    free(copies->at);
}

// Zero for a type that this build does not know.
static size_t size_of(VkStructureType type) {
    if (type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
        return sizeof(VkLayerDeviceCreateInfo);
    return td_vk_structure_size(type);
}

void *td_vk_own_in_chain(const void **chain, VkStructureType type, size_t size, td_vk_copies *copies) {
    if (!td_vk_find_in_chain(*chain, type))
        return NULL;
    for (VkBaseInStructure *before = NULL;;) {
        const VkBaseInStructure *link = before ? before->pNext : *chain;
        size_t bytes = link->sType == type && size ? size : size_of(link->sType);
        VkBaseInStructure *copy = bytes ? td_vk_copy(link, bytes, copies) : NULL;
        if (!copy)
            return NULL;
        if (before)
            before->pNext = copy;
        else
            *chain = copy;
        if (copy->sType == type)
            return copy;
        before = copy;
    }
}
