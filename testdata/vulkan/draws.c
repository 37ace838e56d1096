// Draws of every kind into a 16x16 image of two layers. With the argument "recent" it needs mesh shaders, and
// uses a command that is newer than Debian 12's headers.
#include "harness.h"

#include "cover.mesh.h"
#include "cover.vert.h"
#include "paint.frag.h"

enum { SIDE = 16, ARGUMENTS = 2 * NUMBER_BYTES, INDICES = ARGUMENTS + 64 };
#define IN_PASS VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT

static const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
static const VkRect2D area = {{0, 0}, {SIDE, SIDE}};
static const VkImageSubresourceRange layers = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 2};
static VkImage image;
static VkImageView view;

static VkPipeline make_pipeline(const char *name, VkRenderPass pass, bool mesh) {
    VkPipelineShaderStageCreateInfo stages[] = {
        mesh ? make_stage(VK_SHADER_STAGE_MESH_BIT_EXT, cover_mesh, sizeof cover_mesh)
             : make_stage(VK_SHADER_STAGE_VERTEX_BIT, cover_vert, sizeof cover_vert),
        make_stage(VK_SHADER_STAGE_FRAGMENT_BIT, paint_frag, sizeof paint_frag),
    };
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(
        device, NULL, 1,
        INFO(VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
             .pNext = pass ? NULL
                           : INFO(VkPipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
                                  .colorAttachmentCount = 1, .pColorAttachmentFormats = &format),
             .stageCount = 2, .pStages = stages, .layout = layout, .renderPass = pass,
             .pVertexInputState =
                 INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
             .pInputAssemblyState =
                 INFO(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
             .pViewportState = INFO(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                    .viewportCount = 1, .pViewports = &(VkViewport){0, 0, SIDE, SIDE, 0, 1},
                                    .scissorCount = 1, .pScissors = &area),
             .pRasterizationState = INFO(VkPipelineRasterizationStateCreateInfo,
                                         PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
             .pMultisampleState =
                 INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
             .pColorBlendState =
                 INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                      .attachmentCount = 1,
                      .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15})),
        NULL, &pipeline));
    vkDestroyShaderModule(device, stages[0].module, NULL);
    vkDestroyShaderModule(device, stages[1].module, NULL);
    name_object(VK_OBJECT_TYPE_PIPELINE, pipeline, name);
    return pipeline;
}

static void sync_image(VkCommandBuffer commands, VkImageLayout from) {
    vkCmdPipelineBarrier2(
        commands, INFO(VkDependencyInfo, DEPENDENCY_INFO, .imageMemoryBarrierCount = 1,
                       .pImageMemoryBarriers =
                           INFO(VkImageMemoryBarrier2, IMAGE_MEMORY_BARRIER_2,
                                .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
                                .oldLayout = from, .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image,
                                .subresourceRange = layers)));
}

// Two passes of two views: one with two draws, and one that runs a secondary's draw twice.
static void multiview(void) {
    VkRenderPass pass;
    VkFramebuffer target;
    CHECK(vkCreateRenderPass(
        device,
        INFO(VkRenderPassCreateInfo, RENDER_PASS_CREATE_INFO,
             .pNext = INFO(VkRenderPassMultiviewCreateInfo, RENDER_PASS_MULTIVIEW_CREATE_INFO,
                           .subpassCount = 1, .pViewMasks = &(uint32_t){3}),
             .attachmentCount = 1,
             .pAttachments = &(VkAttachmentDescription){.format = format,
                                                        .samples = VK_SAMPLE_COUNT_1_BIT,
                                                        .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                                        .finalLayout = VK_IMAGE_LAYOUT_GENERAL},
             .subpassCount = 1,
             .pSubpasses = &(VkSubpassDescription){.colorAttachmentCount = 1,
                                                   .pColorAttachments =
                                                       &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_GENERAL}}),
        NULL, &pass));
    name_object(VK_OBJECT_TYPE_RENDER_PASS, pass, "eyes");
    CHECK(vkCreateFramebuffer(device,
                              INFO(VkFramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO, .renderPass = pass,
                                   .attachmentCount = 1, .pAttachments = &view, .width = SIDE, .height = SIDE,
                                   .layers = 1),
                              NULL, &target));
    VkPipeline pipeline = make_pipeline("stereo", pass, false);
    VkCommandBuffer inner =
        begin_new(pool, IN_PASS | VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                  INFO(VkCommandBufferInheritanceInfo, COMMAND_BUFFER_INHERITANCE_INFO, .renderPass = pass));
    vkCmdBindPipeline(inner, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdDraw(inner, 3, 2, 0, 0);
    CHECK(vkEndCommandBuffer(inner));

    VkCommandBuffer commands = begin_new(pool, 0, NULL);
    for (uint32_t i = 0; i < 3; i++) {
        sync_image(commands, i ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_UNDEFINED);
        vkCmdBeginRenderPass(commands,
                             INFO(VkRenderPassBeginInfo, RENDER_PASS_BEGIN_INFO, .renderPass = pass,
                                  .framebuffer = target, .renderArea = area),
                             i ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
        if (i) {
            vkCmdExecuteCommands(commands, i, (VkCommandBuffer[]){inner, inner});
        } else {
            vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
            vkCmdDraw(commands, 3, 1, 0, 0);
            vkCmdDrawIndirect(commands, buffer, ARGUMENTS, 1, 0);
        }
        vkCmdEndRenderPass(commands);
    }
    CHECK(vkEndCommandBuffer(commands));
    run(1, &commands);
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyFramebuffer(device, target, NULL);
    vkDestroyRenderPass(device, pass, NULL);
}

static void begin_rendering(VkCommandBuffer commands, VkRenderingFlags flags, VkPipeline pipeline) {
    vkCmdBeginRendering(
        commands, INFO(VkRenderingInfo, RENDERING_INFO, .flags = flags, .renderArea = area, .layerCount = 1,
                       .colorAttachmentCount = 1,
                       .pColorAttachments = INFO(VkRenderingAttachmentInfo, RENDERING_ATTACHMENT_INFO,
                                                 .imageView = view, .imageLayout = VK_IMAGE_LAYOUT_GENERAL)));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
}

static void read_image(VkCommandBuffer commands) {
    sync_image(commands, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1,
                           &(VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                                .imageExtent = {SIDE, SIDE, 1}});
    CHECK(vkEndCommandBuffer(commands));
}

// One pass, suspended in one command buffer and resumed in the next.
static void suspended(void) {
    VkPipeline pipeline = make_pipeline("flat", NULL, false);
    VkCommandBuffer parts[] = {begin_new(pool, 0, NULL), begin_new(pool, 0, NULL)};
    sync_image(parts[0], VK_IMAGE_LAYOUT_GENERAL);
    begin_rendering(parts[0], VK_RENDERING_SUSPENDING_BIT, pipeline);
    vkCmdBindIndexBuffer(parts[0], buffer, INDICES, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(parts[0], 3, 1, 0, 0, 0);
    vkCmdEndRendering(parts[0]);
    CHECK(vkEndCommandBuffer(parts[0]));
    begin_rendering(parts[1], VK_RENDERING_RESUMING_BIT, pipeline);
    EXTENSION(vkCmdDrawMultiEXT)
    (parts[1], 2, (VkMultiDrawInfoEXT[]){{0, 3}, {0, 3}}, 1, 0, sizeof(VkMultiDrawInfoEXT));
    vkCmdEndRendering(parts[1]);
    read_image(parts[1]);
    run(2, parts);
    vkDestroyPipeline(device, pipeline, NULL);
}

// A twin that missed the newer command would draw without indices.
static void recent(void) {
    void (*bind_indices)(VkCommandBuffer, VkBuffer, VkDeviceSize, VkDeviceSize, VkIndexType) =
        (void *)vkGetDeviceProcAddr(device, "vkCmdBindIndexBuffer2KHR");
    VkPipeline flat = make_pipeline("flat", NULL, false), mesh = make_pipeline("mesh", NULL, true);
    VkCommandBuffer commands = begin_new(pool, 0, NULL);
    sync_image(commands, VK_IMAGE_LAYOUT_UNDEFINED);
    begin_rendering(commands, 0, flat);
    bind_indices(commands, buffer, INDICES, 12, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, mesh);
    EXTENSION(vkCmdDrawMeshTasksEXT)(commands, 2, 1, 1);
    vkCmdEndRendering(commands);
    read_image(commands);
    run(1, &commands);
    vkDestroyPipeline(device, flat, NULL);
    vkDestroyPipeline(device, mesh, NULL);
}

int main(int argc, char **argv) {
    bool is_recent = argc > 1 && strcmp(argv[1], "recent") == 0;
    void *mesh = INFO(VkPhysicalDeviceMeshShaderFeaturesEXT, PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                      .meshShader = true);
    open_device(is_recent ? 3 : 1,
                (const char *[]){"VK_EXT_multi_draw", "VK_EXT_mesh_shader", "VK_KHR_maintenance5"},
                INFO(VkPhysicalDeviceMultiDrawFeaturesEXT, PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT,
                     .pNext = is_recent ? mesh : NULL, .multiDraw = true));
    memcpy((char *)numbers + ARGUMENTS, &(VkDrawIndirectCommand){3, 1, 0, 0}, sizeof(VkDrawIndirectCommand));
    memcpy((char *)numbers + INDICES, (uint32_t[]){0, 1, 2}, 12);
    CHECK(vkCreateImage(device,
                        INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
                             .format = format, .extent = {SIDE, SIDE, 1}, .mipLevels = 1, .arrayLayers = 2,
                             .samples = VK_SAMPLE_COUNT_1_BIT,
                             .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT),
                        NULL, &image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    VkDeviceMemory pixels = allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    CHECK(vkBindImageMemory(device, image, pixels, 0));
    CHECK(vkCreateImageView(device,
                            INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
                                 .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY, .format = format,
                                 .subresourceRange = layers),
                            NULL, &view));
    if (is_recent) {
        recent();
    } else {
        multiview();
        suspended();
    }
    vkDestroyImageView(device, view, NULL);
    vkDestroyImage(device, image, NULL);
    vkFreeMemory(device, pixels, NULL);
    close_device();
}
