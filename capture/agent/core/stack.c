// Call stacks. Each distinct one is kept once, as addresses within modules, for the recorder to name.
#include <stdlib.h>

#include "internal.h"

#define DEEPEST 256

struct frame {
    uint64_t address;
    struct td_string *module, *build_id;
};

struct td_stack {
    uint32_t id, count;
    struct td_recording *defined;
    struct frame frames[];
};

static struct td_stack *describe(void *const *returns, int count) {
    struct td_stack *stack = calloc(1, sizeof *stack + count * sizeof *stack->frames);
    struct td_place *place = malloc(sizeof *place); // the program's thread may have little stack
    for (int i = 0; stack && place && i < count; i++) {
        *place = (struct td_place){.address = (uintptr_t)returns[i] - 1};
        td_os_locate(place);
        stack->frames[stack->count++] =
            (struct frame){place->address - place->base, td_intern(place->path), td_intern(place->build_id)};
    }
    free(place);
    if (stack)
        stack->id = td_new_id();
    return stack;
}

struct td_stack *td_current_stack(void) {
    static struct td_map stacks;
    void *returns[DEEPEST];
    int count = td_os_backtrace(returns, DEEPEST);
    struct td_text addresses = {returns, count * sizeof *returns};
    uint64_t hash = td_hash(0, addresses);
    struct td_stack **known = td_map_add(&stacks, hash, sizeof *known);
    if (!known)
        return NULL;
    if (!td_load(*known)) {
        struct td_stack *stack = describe(returns, count);
        struct td_stack *none = NULL;
        if (!td_swap_if(*known, none, stack))
            free(stack);
    }
    return td_load(*known);
}

uint32_t td_stack_id(struct td_stack *stack) {
    if (!stack)
        return 0;
    struct td_recording *recording = td_recording();
    if (stack->defined == recording)
        return stack->id;
    if (stack->count == DEEPEST)
        td_notice("Some call stacks of allocations reach the limit of 256 frames, and lack the outer ones.");
    static struct td_stack_frame frames[DEEPEST]; // under the caller's lock
    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame *frame = &stack->frames[i];
        frames[i] = (struct td_stack_frame){frame->address, td_string_id(frame->module),
                                            td_string_id(frame->build_id)};
    }
    struct td_text texts[TD_DEFINITION_TEXTS] = {{frames, stack->count * sizeof *frames}};
    if (td_define(TD_STACK, stack->id, NULL, texts))
        stack->defined = recording;
    return stack->id;
}
