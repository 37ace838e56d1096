// The size of a shader's work-groups, which SPIR-V may give as literals, as constants, or as constants that
// the pipeline specializes.
#include "vulkan.h"

enum {
    HEADER_WORDS = 5,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_FUNCTION = 54,
    OP_DECORATE = 71,
    OP_EXECUTION_MODE_ID = 331,
    LOCAL_SIZE = 17,
    LOCAL_SIZE_ID = 38,
    SPEC_ID = 1,
    BUILT_IN = 11,
    WORKGROUP_SIZE = 25,
};

struct code {
    const uint32_t *first, *end;
};

// Returns the next instruction of a kind with at least `length` words, or null. All that matter here come
// before the first function.
static const uint32_t *find(struct code code, const uint32_t *after, uint32_t opcode, uint32_t length) {
    for (const uint32_t *at = after ? after + (*after >> 16) : code.first; at < code.end; at += *at >> 16) {
        uint32_t words = *at >> 16;
        if (!words || words > code.end - at || (*at & 0xffff) == OP_FUNCTION)
            break;
        if ((*at & 0xffff) == opcode && words >= length)
            return at;
    }
    return NULL;
}

static const uint32_t *find_result(struct code code, uint32_t opcode, uint32_t length, uint32_t id) {
    const uint32_t *at = find(code, NULL, opcode, length);
    while (at && at[2] != id)
        at = find(code, at, opcode, length);
    return at;
}

static uint32_t value_of(struct code code, uint32_t id, const VkSpecializationInfo *given) {
    for (const uint32_t *at = NULL; given && (at = find(code, at, OP_DECORATE, 4));)
        for (uint32_t i = 0, value; at[1] == id && at[2] == SPEC_ID && i < given->mapEntryCount; i++)
            if (given->pMapEntries[i].constantID == at[3] && given->pMapEntries[i].size == sizeof value) {
                memcpy(&value, (const char *)given->pData + given->pMapEntries[i].offset, sizeof value);
                return value;
            }
    const uint32_t *constant = find_result(code, OP_CONSTANT, 4, id);
    if (!constant)
        constant = find_result(code, OP_SPEC_CONSTANT, 4, id);
    return constant ? constant[3] : 0;
}

static const uint32_t *find_mode(struct code code, uint32_t opcode, uint32_t mode, const char *entry_point) {
    for (const uint32_t *entry = NULL; (entry = find(code, entry, OP_ENTRY_POINT, 4));)
        if (strncmp((const char *)(entry + 3), entry_point, ((*entry >> 16) - 3) * sizeof *entry) == 0)
            for (const uint32_t *at = NULL; (at = find(code, at, opcode, 6));)
                if (at[1] == entry[2] && at[2] == mode)
                    return at;
    return NULL;
}

static const uint32_t *find_built_in(struct code code) {
    for (const uint32_t *at = NULL; (at = find(code, at, OP_DECORATE, 4));)
        if (at[2] == BUILT_IN && at[3] == WORKGROUP_SIZE) {
            const uint32_t *constant = find_result(code, OP_SPEC_CONSTANT_COMPOSITE, 6, at[1]);
            return constant ? constant : find_result(code, OP_CONSTANT_COMPOSITE, 6, at[1]);
        }
    return NULL;
}

void td_vk_group_size(const uint32_t *words, size_t count, const VkPipelineShaderStageCreateInfo *stage,
                      uint32_t size[3]) {
    if (count < HEADER_WORDS)
        return;
    struct code code = {words + HEADER_WORDS, words + count};
    const uint32_t *ids = find_built_in(code);
    const uint32_t *literals = find_mode(code, OP_EXECUTION_MODE, LOCAL_SIZE, stage->pName);
    if (!ids)
        ids = find_mode(code, OP_EXECUTION_MODE_ID, LOCAL_SIZE_ID, stage->pName);
    for (int i = 0; i < 3 && (ids || literals); i++)
        size[i] = ids ? value_of(code, ids[3 + i], stage->pSpecializationInfo) : literals[3 + i];
}
