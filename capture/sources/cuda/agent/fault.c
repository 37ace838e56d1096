// Naming the kernel that faulted. A fault stops all work in flight, and CUDA does not say whose it was. But a
// stream runs its work in order, so only the first that has no end on each stream can be the cause.
#include <stdio.h>

#include "module.h"

#define MOST_SUSPECTS 32
#define MOST_NAMED 4

static struct suspect {
    uint32_t stream, correlation;
    struct td_cuda_member member;
    struct td_outcome outcome;
} suspects[MOST_SUSPECTS];
static size_t count;

static void complete(struct suspect *suspect, bool failed) {
    suspect->outcome.completion.failed = failed;
    suspect->outcome.flags = failed ? 0 : TD_CUT_SHORT;
    td_cuda_complete(&suspect->member, &suspect->outcome, (struct td_text){0});
}

void td_cuda_suspect(const struct td_cuda_member *member, const struct td_outcome *outcome, uint32_t stream,
                     uint32_t correlation) {
    struct suspect found = {stream, correlation, *member, *outcome};
    struct suspect *first = suspects;
    while (first < suspects + count && first->stream != stream)
        first++;
    if (first == suspects + MOST_SUSPECTS ||
        (first < suspects + count && first->correlation <= correlation)) {
        complete(&found, false);
        return;
    }
    if (first < suspects + count)
        complete(first, false);
    else
        count++;
    *first = found;
}

static void tell(size_t kernels) {
    char message[1200] =
        "A kernel faulted, and CUDA does not say which. These recorded kernels were next to end on "
        "their streams: ";
    for (size_t i = 0, named = 0; i < count && named < MOST_NAMED; i++) {
        const struct td_cuda_member *member = &suspects[i].member;
        size_t length = strlen(message);
        if (member->kind == TD_KERNEL && member->name)
            snprintf(message + length, sizeof message - length, "%s%.160s", named++ ? ", " : "",
                     member->name->text);
    }
    strcat(message, kernels > MOST_NAMED ? " and others" : "");
    strcat(message, ". To find it, record the whole run with --env CUDA_LAUNCH_BLOCKING=1.");
    td_notice(message);
}

void td_cuda_name_culprit(void) {
    size_t kernels = 0;
    for (size_t i = 0; i < count; i++)
        kernels += suspects[i].member.kind == TD_KERNEL;
    // Under a trigger, the cause may be a kernel that was never seen.
    struct td_recording *recording = td_recording();
    bool sure =
        kernels == 1 && recording && recording->whole && !(td_load(recording->process->phase) & TD_GAP);
    if (kernels && !sure)
        tell(kernels);
    for (size_t i = 0; i < count; i++)
        complete(&suspects[i], sure && suspects[i].member.kind == TD_KERNEL);
    count = 0;
}
