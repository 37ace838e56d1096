// Pipelines and their shaders. A program may destroy a shader module at once, so each distinct one is copied
// and kept. What the driver says about a pipeline is asked when a recording first needs it.
#include <inttypes.h>
#include <stdio.h>

#include "vulkan.h"

struct code {
    uint64_t hash;
    uint32_t id;
    struct td_recording *defined;
    struct td_text words;
};

struct stage {
    VkShaderStageFlagBits stage;
    struct code *code;
    struct td_string *entry_point, *constants;
};

struct td_vk_pipeline {
    VkPipeline handle;
    enum td_vk_bind_point kind;
    uint32_t id, group_size[3];
    uint64_t hash;
    bool described;
    struct td_string *name, *own_name; // the second is for when the program gives it none
    struct td_recording *defined;
    TD_VK_LIST(struct stage) stages;
};

static const char *const kind_names[TD_VK_BIND_POINTS] = {"", "graphics", "compute", "ray tracing"};
static const char *const stage_names[] = {
    "vertex",
    "tessellation control",
    "tessellation evaluation",
    "geometry",
    "fragment",
    "compute",
    "task",
    "mesh",
    "ray generation",
    "any hit",
    "closest hit",
    "miss",
    "intersection",
    "callable",
};

static struct td_map codes, modules, pipelines;

static struct code *keep_code(const VkShaderModuleCreateInfo *info) {
    uint64_t hash = td_hash(0, (struct td_text){info->pCode, info->codeSize});
    struct code *code = td_map_add(&codes, hash, sizeof *code);
    td_lock(&td_vk_lock);
    void *copy = code && !code->id ? malloc(info->codeSize) : NULL;
    if (copy)
        *code = (struct code){
            hash, td_new_id(), NULL, {memcpy(copy, info->pCode, info->codeSize), info->codeSize}};
    code = code && code->id ? code : NULL;
    td_unlock(&td_vk_lock);
    return code;
}

void td_vk_module_created(struct td_vk_device *device, VkShaderModule handle,
                          const VkShaderModuleCreateInfo *info) {
    struct code **module = td_map_add(&modules, td_vk_key(device, handle), sizeof *module);
    if (module)
        *module = keep_code(info);
}

static struct code *code_of(struct td_vk_device *device, const VkPipelineShaderStageCreateInfo *stage) {
    struct code **module = stage->module ? td_map_find(&modules, td_vk_key(device, stage->module)) : NULL;
    if (module)
        return *module;
    const VkShaderModuleCreateInfo *inlined =
        td_vk_find_in_chain(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    return inlined ? keep_code(inlined) : NULL;
}

// As trace.PipelineStage has them. Null when there are none.
static struct td_string *spell_constants(const VkSpecializationInfo *given) {
    enum { LONGEST_ENTRY = sizeof " 4294967295=18446744073709551615" };
    char *text = given && given->mapEntryCount ? calloc(given->mapEntryCount, LONGEST_ENTRY) : NULL;
    char *at = text;
    for (uint32_t i = 0; text && i < given->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &given->pMapEntries[i];
        uint64_t bits = 0;
        // An entry that the shader does not use may have any size.
        if (!entry->size || entry->size > sizeof bits || entry->offset + entry->size > given->dataSize)
            continue;
        memcpy(&bits, (const char *)given->pData + entry->offset, entry->size);
        at += sprintf(at, "%s%" PRIu32 "=%" PRIu64, at == text ? "" : " ", entry->constantID, bits);
    }
    struct td_string *constants = td_intern(text);
    free(text);
    return constants;
}

static void add_stage(struct td_vk_device *device, struct td_vk_pipeline *pipeline,
                      const VkPipelineShaderStageCreateInfo *info) {
    const VkSpecializationInfo *constants = info->pSpecializationInfo;
    struct stage stage = {info->stage, code_of(device, info), td_intern(info->pName),
                          spell_constants(constants)};
    pipeline->hash = td_hash(pipeline->hash ^ (stage.code ? stage.code->hash : 0), td_text(info->pName));
    if (constants)
        pipeline->hash = td_hash(pipeline->hash, (struct td_text){constants->pData, constants->dataSize});
    if (stage.code && info->stage == VK_SHADER_STAGE_COMPUTE_BIT)
        td_vk_group_size(stage.code->words.bytes, stage.code->words.length / sizeof(uint32_t), info,
                         pipeline->group_size);
    struct td_string *named = info->module ? td_vk_name(device, (uint64_t)info->module) : NULL;
    if (named || strcmp(info->pName, "main") != 0)
        pipeline->own_name = named ? named : stage.entry_point;
    (void)td_vk_append(pipeline->stages, stage);
}

static void add_library(struct td_vk_pipeline *pipeline, const struct td_vk_pipeline *library) {
    if (!library || !library->stages.count)
        return;
    pipeline->hash = td_hash(pipeline->hash, (struct td_text){&library->hash, sizeof library->hash});
    for (uint32_t i = 0; i < library->stages.count; i++)
        (void)td_vk_append(pipeline->stages, library->stages.at[i]);
}

void td_vk_pipeline_created(struct td_vk_device *device, VkPipeline handle, enum td_vk_bind_point kind,
                            uint32_t count, const VkPipelineShaderStageCreateInfo *stages,
                            const VkPipelineLibraryCreateInfoKHR *libraries) {
    struct td_vk_pipeline *pipeline =
        handle ? td_map_add(&pipelines, td_vk_key(device, handle), sizeof *pipeline) : NULL;
    if (!pipeline)
        return;
    *pipeline = (struct td_vk_pipeline){.handle = handle, .kind = kind, .id = td_new_id()};
    for (uint32_t i = 0; i < count; i++)
        add_stage(device, pipeline, &stages[i]);
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++)
        add_library(pipeline, td_vk_pipeline(device, libraries->pLibraries[i]));
    char name[32];
    snprintf(name, sizeof name, "%s %08" PRIx64, kind_names[kind], pipeline->hash >> 32);
    if (!pipeline->own_name)
        pipeline->own_name = td_intern(name);
    pipeline->name = pipeline->own_name;
}

// An entry stays, because command buffers that can no longer run may still point to it.
void td_vk_pipeline_destroyed(struct td_vk_device *device, VkPipeline handle) {
    struct td_vk_pipeline *pipeline = td_vk_pipeline(device, handle);
    if (!pipeline)
        return;
    free(pipeline->stages.at);
    *pipeline = (struct td_vk_pipeline){0};
}

struct td_vk_pipeline *td_vk_pipeline(struct td_vk_device *device, VkPipeline handle) {
    struct td_vk_pipeline *pipeline = td_map_find(&pipelines, td_vk_key(device, handle));
    return pipeline && pipeline->handle ? pipeline : NULL;
}

struct td_string *td_vk_pipeline_name(struct td_vk_pipeline *pipeline) {
    return pipeline->name;
}

void td_vk_pipeline_named(struct td_vk_device *device, VkPipeline handle) {
    struct td_vk_pipeline *pipeline = td_vk_pipeline(device, handle);
    struct td_string *name = td_vk_name(device, (uint64_t)handle);
    if (!pipeline)
        return;
    td_lock(&td_vk_lock);
    pipeline->name = name ? name : pipeline->own_name;
    pipeline->defined = NULL;
    pipeline->id = td_new_id();
    td_unlock(&td_vk_lock);
}

static void set_described(struct td_vk_device *device, VkPipeline handle, bool described) {
    struct td_vk_pipeline *pipeline = td_vk_pipeline(device, handle);
    if (pipeline)
        pipeline->described = described;
}

VkResult td_vk_create_compute(struct td_vk_device *device, VkPipelineCache cache, uint32_t count,
                              const VkComputePipelineCreateInfo *infos,
                              const VkAllocationCallbacks *allocator, VkPipeline *handles) {
    td_vk_copies copies = {0};
    VkComputePipelineCreateInfo *own =
        device->describing ? td_vk_copy(infos, count * sizeof *own, &copies) : NULL;
    bool described = own;
    for (uint32_t i = 0; own && i < count; i++)
        described &= td_vk_ask_description(device, &own[i].pNext, &own[i].flags, &copies);
    VkResult result = device->next.vkCreateComputePipelines(device->handle, cache, count, own ? own : infos,
                                                            allocator, handles);
    td_vk_free_copies(&copies);
    for (uint32_t i = 0; i < count; i++) {
        td_vk_pipeline_created(device, handles[i], TD_VK_COMPUTE, 1, &infos[i].stage, NULL);
        set_described(device, handles[i], described);
    }
    return result;
}

// A library of only vertex input or fragment output may have anything in its list of stages.
static uint32_t stages_in(const VkGraphicsPipelineCreateInfo *info) {
    const VkGraphicsPipelineLibraryCreateInfoEXT *part =
        td_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    VkGraphicsPipelineLibraryFlagsEXT shaders =
        VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
    return !info->pStages || (part && !(part->flags & shaders)) ? 0 : info->stageCount;
}

VkResult td_vk_create_graphics(struct td_vk_device *device, VkPipelineCache cache, uint32_t count,
                               const VkGraphicsPipelineCreateInfo *infos,
                               const VkAllocationCallbacks *allocator, VkPipeline *handles) {
    td_vk_copies copies = {0};
    VkGraphicsPipelineCreateInfo *own =
        device->describing ? td_vk_copy(infos, count * sizeof *own, &copies) : NULL;
    bool described = own;
    for (uint32_t i = 0; own && i < count; i++)
        described &= td_vk_ask_description(device, &own[i].pNext, &own[i].flags, &copies);
    VkResult result = device->next.vkCreateGraphicsPipelines(device->handle, cache, count, own ? own : infos,
                                                             allocator, handles);
    td_vk_free_copies(&copies);
    for (uint32_t i = 0; i < count; i++) {
        td_vk_pipeline_created(
            device, handles[i], TD_VK_GRAPHICS, stages_in(&infos[i]), infos[i].pStages,
            td_vk_find_in_chain(infos[i].pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
        set_described(device, handles[i], described);
    }
    return result;
}

static void define_stage(const struct td_vk_pipeline *pipeline, const struct stage *stage) {
    struct td_recording *recording = td_recording();
    struct code *code = stage->code;
    if (code && code->defined != recording &&
        td_define(TD_CODE, code->id, NULL,
                  (struct td_text[TD_DEFINITION_TEXTS]){td_text("spirv"), [4] = code->words}))
        code->defined = recording;
    size_t bit = __builtin_ctz(stage->stage);
    struct td_text texts[TD_DEFINITION_TEXTS] = {
        td_text(bit < TD_LENGTH(stage_names) ? stage_names[bit] : "other"),
        td_text(stage->entry_point ? stage->entry_point->text : NULL),
        td_text(stage->constants ? stage->constants->text : NULL)};
    td_define(TD_STAGE, pipeline->id, (uint64_t[4]){code ? code->id : 0}, texts);
}

uint32_t td_vk_pipeline_id(struct td_vk_device *device, struct td_vk_pipeline *pipeline) {
    static struct td_recording *told;
    struct td_recording *recording = td_recording();
    if (pipeline->defined == recording || !pipeline->name)
        return pipeline->id;
    uint64_t values[4] = {pipeline->hash, pipeline->group_size[0], pipeline->group_size[1],
                          pipeline->group_size[2]};
    struct td_text texts[TD_DEFINITION_TEXTS] = {td_text(kind_names[pipeline->kind]),
                                                 td_text(pipeline->name->text),
                                                 td_text(device->properties.deviceName)};
    if (!td_define(TD_PIPELINE, pipeline->id, values, texts))
        return 0;
    pipeline->defined = recording;
    for (uint32_t i = 0; i < pipeline->stages.count; i++)
        define_stage(pipeline, &pipeline->stages.at[i]);
    if (pipeline->described)
        td_vk_define_description(device, pipeline->handle, pipeline->id);
    if (device->undescribed)
        td_notice_once(&told, device->undescribed);
    return pipeline->id;
}
