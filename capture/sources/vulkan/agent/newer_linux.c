// Commands that are newer than the header of this build. They too must reach a command buffer's twin, and be
// timed if their names say that they do work. Their parameters are unknown, but on x86-64 System V a call
// can be passed on whole: six integer registers, eight floating-point ones, and more of the stack than any
// command uses.
#include "vulkan.h"

#define PARAMETERS                                                                                           \
    uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, double f0, double f1, double f2, double f3,  \
        double f4, double f5, double f6, double f7, struct stack stack
#define ARGUMENTS a, b, c, d, e, f0, f1, f2, f3, f4, f5, f6, f7, stack

struct stack {
    uint64_t words[16];
};

typedef uint64_t (*command)(VkCommandBuffer, PARAMETERS);

bool td_vk_twins_unsafe;

static struct td_vk_function functions[TD_VK_NEWER_FUNCTIONS];

__attribute__((noinline)) static uint64_t forward(VkCommandBuffer handle, PARAMETERS, size_t slot) {
    struct td_vk_function *function = &functions[slot];
    struct td_vk_buffer *buffer = td_vk_buffer(handle);
    struct td_vk_device *device = buffer->device;
    if (!td_load(device->newer[slot]))
        td_store(device->newer[slot], device->find(device->handle, function->core.name));
    command next = (command)td_load(device->newer[slot]);
    struct td_call call = {0};
    td_vk_command_begin(buffer, function);
    if (td_armed(TD_API_VULKAN))
        td_vk_call_begin(&call, function, &(uint64_t){(uintptr_t)handle}, 1, 1);
    uint64_t result = next(handle, ARGUMENTS);
    if (td_call_returned(&call))
        td_vk_call_end(&call, 0);
    if (buffer->twin)
        next(buffer->twin, ARGUMENTS);
    td_vk_command_end(buffer, function, NULL);
    return result;
}

// clang-format off
#define EACH4(F, n) F(n##0) F(n##1) F(n##2) F(n##3)
#define EACH16(F, n) EACH4(F, n##0) EACH4(F, n##1) EACH4(F, n##2) EACH4(F, n##3)
#define EACH64(F, n) EACH16(F, n##0) EACH16(F, n##1) EACH16(F, n##2) EACH16(F, n##3)
#define EACH256(F) EACH64(F, 0x0) EACH64(F, 0x1) EACH64(F, 0x2) EACH64(F, 0x3)
// clang-format on
// The hexadecimal digits of n are those of a number in base 4.
#define SLOT(n) (((n)&3) | ((n) >> 2 & 12) | ((n) >> 4 & 48) | ((n) >> 6 & 192))
#define DEFINE(n)                                                                                            \
    static uint64_t wrapper_##n(VkCommandBuffer handle, PARAMETERS) {                                        \
        return forward(handle, ARGUMENTS, SLOT(n));                                                          \
    }
#define LIST(n) wrapper_##n,

EACH256(DEFINE)

static const command wrappers[TD_VK_NEWER_FUNCTIONS] = {EACH256(LIST)};

PFN_vkVoidFunction td_vk_wrap_newer(const char *name) {
    if (strncmp(name, "vkCmd", strlen("vkCmd")) != 0)
        return NULL;
    struct td_string *interned = td_intern(name);
    size_t slot = 0;
    td_lock(&td_vk_lock);
    while (slot < TD_VK_NEWER_FUNCTIONS && functions[slot].name && functions[slot].name != interned)
        slot++;
    bool wrapped = interned && slot < TD_VK_NEWER_FUNCTIONS;
    if (!wrapped) {
        td_store(td_vk_twins_unsafe, true);
    } else if (!functions[slot].name) {
        functions[slot].core =
            (struct td_function){.api = TD_API_VULKAN, .name = interned->text, .format = "commandBuffer=%x"};
        td_vk_classify(&functions[slot]);
    }
    td_unlock(&td_vk_lock);
    return wrapped ? (PFN_vkVoidFunction)wrappers[slot] : NULL;
}
