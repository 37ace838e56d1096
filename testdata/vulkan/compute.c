// Compute work with known answers. The argument names a scene.
#include <pthread.h>
#include <signal.h>

#include "harness.h"

#define ONCE VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

static void step(VkCommandBuffer commands, uint32_t groups) {
    vkCmdDispatch(commands, groups, 1, 1);
    barrier(commands);
}

// Three dispatches, of 1, 2 (indirect) and 3 groups, and three transfers.
static VkCommandBuffer record_variety(void) {
    VkCommandBuffer commands = begin_new(pool, 0, NULL);
    memcpy(numbers + 2 * NUMBERS, (uint32_t[]){2, 1, 1}, 12);
    bind_spin(commands, 10);
    begin_label(commands, "outer");
    step(commands, 1);
    begin_label(commands, "inner");
    vkCmdDispatchIndirect(commands, buffer, 2 * NUMBER_BYTES);
    end_label(commands);
    barrier(commands);
    end_label(commands);
    step(commands, 3);
    vkCmdCopyBuffer(commands, buffer, buffer, 1, &(VkBufferCopy){0, NUMBER_BYTES, 1024});
    vkCmdFillBuffer(commands, buffer, NUMBER_BYTES + 1024, 512, 7);
    vkCmdUpdateBuffer(commands, buffer, NUMBER_BYTES + 2048, 8, (uint32_t[]){5, 6});
    barrier(commands);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static void reused(void) {
    name_object(VK_OBJECT_TYPE_QUEUE, queues[0], "main queue");
    VkCommandBuffer commands = record_variety();
    for (int i = 0; i < 20; i++)
        run(1, &commands);
}

// Runs what it recorded at the start, once for each line of input.
static void prompted(void) {
    VkCommandBuffer commands = record_variety();
    char line[16];
    for (puts("ready"), fflush(stdout); fgets(line, sizeof line, stdin) && line[0] != 'q';
         puts("ran"), fflush(stdout))
        run(1, &commands);
}

// A secondary three times in a primary, which is twice in one submit, which is made twice without a wait.
static void repeated(void) {
    VkCommandBuffer inner =
        begin_new(pool, SIMULTANEOUS, INFO(VkCommandBufferInheritanceInfo, COMMAND_BUFFER_INHERITANCE_INFO));
    bind_spin(inner, 10);
    step(inner, 4);
    CHECK(vkEndCommandBuffer(inner));
    VkCommandBuffer outer = begin_new(pool, SIMULTANEOUS, NULL);
    vkCmdExecuteCommands(outer, 3, (VkCommandBuffer[]){inner, inner, inner});
    CHECK(vkEndCommandBuffer(outer));
    VkCommandBufferSubmitInfo once =
        *INFO(VkCommandBufferSubmitInfo, COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = outer);
    CHECK(vkQueueSubmit2(queues[0], 1,
                         INFO(VkSubmitInfo2, SUBMIT_INFO_2, .commandBufferInfoCount = 2,
                              .pCommandBufferInfos = (VkCommandBufferSubmitInfo[]){once, once}),
                         NULL));
    CHECK(vkQueueSubmit(
        queues[0], 1,
        INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 2,
             .pCommandBuffers = (VkCommandBuffer[]){outer, outer},
             .pNext = INFO(VkDeviceGroupSubmitInfo, DEVICE_GROUP_SUBMIT_INFO, .commandBufferCount = 2,
                           .pCommandBufferDeviceMasks = (uint32_t[]){1, 1})),
        NULL));
}

// A queue's label around three submits, and a command buffer's label that begins in the first and ends in the
// last.
static void spanning(void) {
    EXTENSION(vkQueueBeginDebugUtilsLabelEXT)
    (queues[0], INFO(VkDebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = "epoch"));
    for (int i = 0; i < 4; i++) {
        VkCommandBuffer commands = begin_new(pool, ONCE, NULL);
        bind_spin(commands, 10);
        if (i == 0)
            begin_label(commands, "long");
        vkCmdDispatch(commands, 1, 1, 1);
        if (i == 2)
            end_label(commands);
        CHECK(vkEndCommandBuffer(commands));
        run(1, &commands);
        if (i == 2)
            EXTENSION(vkQueueEndDebugUtilsLabelEXT)(queues[0]);
    }
}

static void *work(void *number) {
    static pthread_mutex_t turns[MOST_QUEUES];
    uint32_t queue = (uintptr_t)number % queue_count;
    bool resets_singly = (uintptr_t)number % 2;
    VkCommandPool own = make_pool(resets_singly ? VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT : 0);
    VkCommandBuffer commands = begin_new(own, ONCE, NULL);
    VkFence done;
    CHECK(vkCreateFence(device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO), NULL, &done));
    for (int i = 0; i < 4; i++, begin(commands, i % 3 ? ONCE : 0, NULL)) {
        bind_spin(commands, 0);
        for (int j = 0; j < 300; j++)
            step(commands, 1);
        CHECK(vkEndCommandBuffer(commands));
        pthread_mutex_lock(&turns[queue]);
        submit(queues[queue], 1, &commands, done);
        pthread_mutex_unlock(&turns[queue]);
        CHECK(vkWaitForFences(device, 1, &done, VK_TRUE, UINT64_MAX));
        CHECK(vkResetFences(device, 1, &done));
        if (i % 2 || !resets_singly)
            CHECK(vkResetCommandPool(device, own, 0));
        vkTrimCommandPool(device, own, 0);
    }
    vkDestroyFence(device, done, NULL);
    vkDestroyCommandPool(device, own, NULL);
    return NULL;
}

static void run_four(void *(*run)(void *)) {
    pthread_t all[4];
    for (uintptr_t i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, run, (void *)i);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

// Four threads, each with 1,200 dispatches.
static void threads(void) {
    run_four(work);
}

static void *submit_freely(void *unused) {
    VkCommandPool own = make_pool(0);
    VkCommandBuffer commands = begin_new(own, SIMULTANEOUS, NULL);
    bind_spin(commands, 1);
    step(commands, 1);
    CHECK(vkEndCommandBuffer(commands));
    for (int i = 0; i < 300; i++)
        submit(queues[0], 1, &commands, NULL);
    return unused;
}

// Four threads submit to one queue with no lock, which the driver must allow.
static void crowd(void) {
    run_four(submit_freely);
}

// Frees the numbers while a dispatch is queued that would use them.
static void careless(void) {
    VkEvent never;
    CHECK(vkCreateEvent(device, INFO(VkEventCreateInfo, EVENT_CREATE_INFO), NULL, &never));
    VkCommandBuffer commands = begin_new(pool, ONCE, NULL);
    bind_spin(commands, 10);
    vkCmdWaitEvents(commands, 1, &never, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0,
                    NULL, 0, NULL, 0, NULL);
    step(commands, 1);
    CHECK(vkEndCommandBuffer(commands));
    submit(queues[0], 1, &commands, NULL);
    vkFreeMemory(device, memory, NULL);
    exit(0);
}

static void abandoned(void) {
    VkCommandBuffer commands = record_variety();
    submit(queues[0], 1, &commands, NULL);
    exit(0);
}

static void killed(void) {
    VkCommandBuffer commands = record_variety();
    run(1, &commands);
    raise(SIGKILL);
}

// Prints the nanoseconds that it measures for each of four dispatches.
static void stopwatch(void) {
    VkQueryPool stamps;
    CHECK(vkCreateQueryPool(device,
                            INFO(VkQueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
                                 .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 8),
                            NULL, &stamps));
    VkCommandBuffer commands = begin_new(pool, 0, NULL);
    vkCmdResetQueryPool(commands, stamps, 0, 8);
    for (uint32_t i = 0; i < 4; i++) {
        bind_spin(commands, 7500 << i);
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps, 2 * i);
        vkCmdDispatch(commands, 16, 1, 1);
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps, 2 * i + 1);
        barrier(commands);
    }
    CHECK(vkEndCommandBuffer(commands));
    for (int round = 0; round < 5; round++) {
        uint64_t ticks[8];
        run(1, &commands);
        CHECK(vkGetQueryPoolResults(device, stamps, 0, 8, sizeof ticks, ticks, sizeof *ticks,
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
        for (int i = 0; i < 4; i++)
            printf("%.0f\n", (ticks[2 * i + 1] - ticks[2 * i]) * (double)properties.limits.timestampPeriod);
    }
    vkDestroyQueryPool(device, stamps, NULL);
}

// Waits within the label "stuck" for an event that never comes. When a wait times out after that, it kills
// itself.
static void hung(void) {
    VkEvent reached, never;
    CHECK(vkCreateEvent(device, INFO(VkEventCreateInfo, EVENT_CREATE_INFO), NULL, &reached));
    CHECK(vkCreateEvent(device, INFO(VkEventCreateInfo, EVENT_CREATE_INFO), NULL, &never));
    VkCommandBuffer commands = begin_new(pool, ONCE, NULL), later = record_variety();
    bind_spin(commands, 10);
    begin_label(commands, "job");
    for (const char **name = (const char *[]){"first", "stuck", "last", NULL}; *name; name++) {
        begin_label(commands, *name);
        if (strcmp(*name, "stuck") == 0) {
            vkCmdSetEvent(commands, reached, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
            vkCmdWaitEvents(commands, 1, &never, VK_PIPELINE_STAGE_HOST_BIT,
                            VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, NULL, 0, NULL, 0, NULL);
        }
        vkCmdDispatch(commands, 1, 1, 1);
        end_label(commands);
    }
    end_label(commands);
    CHECK(vkEndCommandBuffer(commands));
    submit(queues[0], 1, &commands, NULL);
    submit(queues[0], 1, &later, fence);
    while (vkGetEventStatus(device, reached) == VK_EVENT_RESET)
        ;
    printf("the wait gave %d\n", vkWaitForFences(device, 1, &fence, VK_TRUE, 1000000));
    fflush(stdout);
    raise(SIGKILL);
}

int main(int argc, char **argv) {
#define SCENE(name)                                                                                          \
    { #name, name }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(reused),  SCENE(prompted),  SCENE(repeated), SCENE(spanning),
                  SCENE(threads), SCENE(abandoned), SCENE(killed),   SCENE(stopwatch),
                  SCENE(hung),    SCENE(crowd),     SCENE(careless)};
    const char *extension = getenv("TEST_EXTENSION");
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            open_device(extension != NULL, &extension, NULL);
            scenes[i].play();
            close_device();
            return 0;
        }
    return 2;
}
