// Passing submissions from the program's threads to the collector, and back once they are settled. Through
// free, they would contend with the program's own allocations, and have the heap shrink and grow at each
// round.
#include <stdlib.h>

#include "module.h"

#define SMALL_BYTES (sizeof(struct td_cuda_submission) + sizeof(struct td_cuda_member))

// One cache line, which the collector touches twice a round.
static struct {
    _Alignas(64) td_mutex lock;
    struct td_cuda_submission *arrivals, *spare;
    uint64_t unsettled;
} shared;

struct td_cuda_submission *td_cuda_expect(uint32_t correlation, const struct td_cuda_member *members,
                                          size_t count, struct td_ticket batch) {
    td_lock(&shared.lock);
    struct td_cuda_submission *submission = count <= 1 ? shared.spare : NULL;
    if (submission) {
        shared.spare = submission->next;
        td_prefetch(shared.spare, SMALL_BYTES + 48);
    } else {
        submission = malloc(SMALL_BYTES + (count ? count - 1 : 0) * sizeof *members);
    }
    if (submission) {
        *submission = (struct td_cuda_submission){
            .next = shared.arrivals, .correlation = correlation, .batch = batch, .count = count};
        for (size_t i = 0; i < count; i++)
            submission->members[i] = members[i];
        shared.arrivals = submission;
        shared.unsettled++;
    }
    td_unlock(&shared.lock);
    return submission;
}

struct td_cuda_submission *td_cuda_take_arrivals(void) {
    td_lock(&shared.lock);
    struct td_cuda_submission *arrivals = shared.arrivals;
    shared.arrivals = NULL;
    td_unlock(&shared.lock);
    return arrivals;
}

void td_cuda_settle(uint64_t count, struct td_cuda_submission *first, struct td_cuda_submission *last) {
    td_lock(&shared.lock);
    shared.unsettled -= count;
    if (first) {
        last->next = shared.spare;
        shared.spare = first;
    }
    td_unlock(&shared.lock);
}

bool td_cuda_expects_work(void) {
    td_lock(&shared.lock);
    bool any = shared.unsettled;
    td_unlock(&shared.lock);
    return any || td_cuda_expects_bodies();
}

void td_cuda_forget_work(void) {
    memset(&shared, 0, sizeof shared);
}
