// Submits 1,000 small dispatches at a time and waits for them, and prints the median nanoseconds of that and
// the device's name. Its arguments are any of "stamps" (time each dispatch itself), "barriers" (between the
// dispatches) and "rerecord" (record anew for each submit).
#include <time.h>

#include "harness.h"

enum { DISPATCHES = 1000, MOST_ROUNDS = 2000 };
#define RUN_NS 250000000

static bool stamps, barriers, rerecord;
static VkQueryPool queries;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void record(VkCommandBuffer commands) {
    bind_spin(commands, 1);
    if (stamps)
        vkCmdResetQueryPool(commands, queries, 0, 2 * DISPATCHES);
    for (uint32_t i = 0; i < DISPATCHES; i++) {
        if (stamps)
            vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 2 * i);
        vkCmdDispatch(commands, 1, 1, 1);
        if (stamps)
            vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 2 * i + 1);
        if (barriers)
            barrier(commands);
    }
    CHECK(vkEndCommandBuffer(commands));
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        stamps |= strcmp(argv[i], "stamps") == 0;
        barriers |= strcmp(argv[i], "barriers") == 0;
        rerecord |= strcmp(argv[i], "rerecord") == 0;
    }
    open_device(0, NULL, NULL);
    CHECK(vkCreateQueryPool(device,
                            INFO(VkQueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
                                 .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2 * DISPATCHES),
                            NULL, &queries));
    VkCommandBuffer commands = begin_new(pool, 0, NULL);
    record(commands);
    run(1, &commands);
    static double times[MOST_ROUNDS];
    static uint64_t ticks[2 * DISPATCHES];
    int rounds = 0;
    for (double first = now(), start = first; rounds < 5 || (rounds < MOST_ROUNDS && start - first < RUN_NS);
         start = now()) {
        if (rerecord) {
            begin(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, NULL);
            record(commands);
        }
        run(1, &commands);
        if (stamps)
            CHECK(vkGetQueryPoolResults(device, queries, 0, 2 * DISPATCHES, sizeof ticks, ticks,
                                        sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
        times[rounds++] = now() - start;
    }
    qsort(times, rounds, sizeof *times, compare);
    printf("%.0f %s\n", times[rounds / 2], properties.deviceName);
    vkDestroyQueryPool(device, queries, NULL);
    close_device();
}
