// Submits one barrier, with nothing but Vulkan 1.0.
#include "harness.h"

int main(void) {
    CHECK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO), NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    CHECK(vkCreateDevice(physical,
                         INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                              .pQueueCreateInfos = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                                                        .queueCount = 1, .pQueuePriorities = &(float){0})),
                         NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queues[0]);
    VkCommandBuffer commands = begin_new(make_pool(0), 0, NULL);
    barrier(commands);
    CHECK(vkEndCommandBuffer(commands));
    submit(queues[0], 1, &commands, NULL);
    return vkDeviceWaitIdle(device);
}
