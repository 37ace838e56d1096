// What the Vulkan test programs share: a device with every queue that it has, a buffer of numbers, and a
// compute pipeline named "spin" that steps them. Its work-groups are 32x2x1.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include "spin.comp.h"

#define CHECK(call)                                                                                          \
    do {                                                                                                     \
        VkResult result_ = (call);                                                                           \
        if (result_ < 0) {                                                                                   \
            fprintf(stderr, "%s: %d\n", #call, result_);                                                     \
            exit(3);                                                                                         \
        }                                                                                                    \
    } while (0)
// A structure of a type, with the given fields.
#define INFO(Type, TYPE, ...) (&(Type){.sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__})
#define EXTENSION(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

enum { NUMBERS = 1024, NUMBER_BYTES = NUMBERS * 4, BUFFER_BYTES = 3 * NUMBER_BYTES, MOST_QUEUES = 4 };

static VkInstance instance;
static VkPhysicalDevice physical;
static VkPhysicalDeviceProperties properties;
static VkDevice device;
static VkQueue queues[MOST_QUEUES];
static uint32_t queue_count;
static VkCommandPool pool;
static VkFence fence;
static VkBuffer buffer; // the numbers, then room for a copy and for indirect arguments
static VkDeviceMemory memory;
static uint32_t *numbers;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool set_pool;
static VkDescriptorSet set;
static VkPipelineLayout layout;
static VkPipeline spin;

static inline void name_object(VkObjectType type, void *handle, const char *name) {
    CHECK(EXTENSION(vkSetDebugUtilsObjectNameEXT)(
        device, INFO(VkDebugUtilsObjectNameInfoEXT, DEBUG_UTILS_OBJECT_NAME_INFO_EXT, .objectType = type,
                     .objectHandle = (uint64_t)handle, .pObjectName = name)));
}

static inline void begin_label(VkCommandBuffer commands, const char *name) {
    EXTENSION(vkCmdBeginDebugUtilsLabelEXT)
    (commands, INFO(VkDebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = name));
}

static inline void end_label(VkCommandBuffer commands) {
    EXTENSION(vkCmdEndDebugUtilsLabelEXT)(commands);
}

static inline VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(physical, &types);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (types.memoryTypes[type].propertyFlags & flags) != flags)
        type++;
    VkDeviceMemory allocated;
    CHECK(vkAllocateMemory(device,
                           INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                .memoryTypeIndex = type),
                           NULL, &allocated));
    return allocated;
}

static inline VkPipelineShaderStageCreateInfo make_stage(VkShaderStageFlagBits stage, const uint32_t *code,
                                                         size_t bytes) {
    VkShaderModule module;
    CHECK(vkCreateShaderModule(
        device, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = bytes, .pCode = code),
        NULL, &module));
    return *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
                 .module = module, .pName = "main");
}

static inline VkCommandPool make_pool(VkCommandPoolCreateFlags flags) {
    VkCommandPool made;
    CHECK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = flags),
                              NULL, &made));
    return made;
}

static inline void make_numbers(void) {
    CHECK(
        vkCreateBuffer(device,
                       INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = BUFFER_BYTES,
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                     VK_BUFFER_USAGE_INDEX_BUFFER_BIT),
                       NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&numbers));
    memset(numbers, 0, BUFFER_BYTES);
}

static inline void make_spin(void) {
    VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    CHECK(vkCreateDescriptorSetLayout(
        device,
        INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
             .pBindings = &(VkDescriptorSetLayoutBinding){0, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}),
        NULL, &set_layout));
    CHECK(vkCreateDescriptorPool(device,
                                 INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                      .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){storage, 1}),
                                 NULL, &set_pool));
    CHECK(vkAllocateDescriptorSets(device,
                                   INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = set_pool, .descriptorSetCount = 1,
                                        .pSetLayouts = &set_layout),
                                   &set));
    vkUpdateDescriptorSets(device, 1,
                           INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
                                .descriptorCount = 1, .descriptorType = storage,
                                .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, NUMBER_BYTES}),
                           0, NULL);
    CHECK(vkCreatePipelineLayout(
        device,
        INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
             .pSetLayouts = &set_layout, .pushConstantRangeCount = 1,
             .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 4}),
        NULL, &layout));
    VkPipelineShaderStageCreateInfo stage =
        make_stage(VK_SHADER_STAGE_COMPUTE_BIT, spin_comp, sizeof spin_comp);
    stage.pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &(uint32_t){32}};
    CHECK(vkCreateComputePipelines(
        device, NULL, 1,
        INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout),
        NULL, &spin));
    vkDestroyShaderModule(device, stage.module, NULL);
    name_object(VK_OBJECT_TYPE_PIPELINE, spin, "spin");
}

// `features` is the chain of the extensions' features.
static inline void open_device(uint32_t extension_count, const char *const *extensions, void *features) {
    CHECK(vkCreateInstance(
        INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
             .pApplicationInfo = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3),
             .enabledExtensionCount = 1,
             .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME}),
        NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    vkGetPhysicalDeviceProperties(physical, &properties);
    VkQueueFamilyProperties family;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &(uint32_t){1}, &family);
    queue_count = family.queueCount < MOST_QUEUES ? family.queueCount : MOST_QUEUES;
    // The layer has to reach past these two to change the features.
    features = INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, .pNext = features);
    features = INFO(VkPhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = features,
                    .multiview = true);
    features = INFO(VkPhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .pNext = features,
                    .synchronization2 = true, .dynamicRendering = true, .maintenance4 = true);
    CHECK(vkCreateDevice(
        physical,
        INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features, .queueCreateInfoCount = 1,
             .pQueueCreateInfos =
                 INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = queue_count,
                      .pQueuePriorities = (float[MOST_QUEUES]){0}),
             .enabledExtensionCount = extension_count, .ppEnabledExtensionNames = extensions),
        NULL, &device));
    for (uint32_t i = 0; i < queue_count; i++)
        vkGetDeviceQueue(device, 0, i, &queues[i]);
    pool = make_pool(VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
    CHECK(vkCreateFence(device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO), NULL, &fence));
    make_numbers();
    make_spin();
}

// Prints a digest of the buffer, which must be the same with and without the layer.
static inline void close_device(void) {
    CHECK(vkDeviceWaitIdle(device));
    uint32_t digest = 0;
    for (int i = 0; i < 2 * NUMBERS; i++)
        digest = digest * 31 + numbers[i];
    printf("digest %u\n", digest);
    vkDestroyPipeline(device, spin, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorPool(device, set_pool, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyFence(device, fence, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}

static inline void begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags,
                         const VkCommandBufferInheritanceInfo *inherited) {
    CHECK(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
                                              .flags = flags, .pInheritanceInfo = inherited)));
}

// A secondary one if there is something to inherit.
static inline VkCommandBuffer begin_new(VkCommandPool from, VkCommandBufferUsageFlags flags,
                                        const VkCommandBufferInheritanceInfo *inherited) {
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(
        device,
        INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = from,
             .level = inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
             .commandBufferCount = 1),
        &commands));
    begin(commands, flags, inherited);
    return commands;
}

static inline void bind_spin(VkCommandBuffer commands, uint32_t rounds) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, spin);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof rounds, &rounds);
}

static inline void barrier(VkCommandBuffer commands) {
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    vkCmdPipelineBarrier(commands, stages, stages, 0, 1,
                         INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT),
                         0, NULL, 0, NULL);
}

static inline void submit(VkQueue queue, uint32_t count, const VkCommandBuffer *commands, VkFence signalled) {
    CHECK(vkQueueSubmit(
        queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = count, .pCommandBuffers = commands),
        signalled));
}

static inline void run(uint32_t count, const VkCommandBuffer *commands) {
    submit(queues[0], count, commands, fence);
    CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &fence));
}
