// Knowing whether work has ended where CUPTI's records do not tell: an event follows it in its stream.
#include <stdlib.h>

#include "module.h"

// The latest on one stream. A thread's own stream has the same handle in every thread.
struct fence {
    struct fence *next;
    void *context, *stream, *event;
    uint32_t tid;
};

static td_mutex lock;
static struct fence *fences;

static void drop(struct fence **place) {
    struct fence *fence = *place;
    *place = fence->next;
    free(fence);
}

// In the usual mode, asking about an event would spoil a graph that another thread is recording.
static void drop_passed(void) {
    uint32_t mode = NV_CAPTURE_RELAXED;
    if (!fences)
        return;
    td_cuda.cuThreadExchangeStreamCaptureMode(&mode);
    for (struct fence **place = &fences; *place;) {
        if (td_cuda.cuEventQuery((*place)->event) == NV_NOT_READY) {
            place = &(*place)->next;
            continue;
        }
        td_cuda.cuEventDestroy_v2((*place)->event);
        drop(place);
    }
    td_cuda.cuThreadExchangeStreamCaptureMode(&mode);
}

static struct fence *add(struct fence wanted) {
    drop_passed();
    struct fence *fence = malloc(sizeof *fence);
    if (!fence || td_cuda.cuEventCreate(&wanted.event, NV_EVENT_UNTIMED)) {
        free(fence);
        return NULL;
    }
    *fence = wanted;
    fence->next = fences;
    fences = fence;
    return fence;
}

void td_cuda_fence(void *context, void *stream) {
    uint32_t tid = stream == (void *)NV_STREAM_PER_THREAD ? td_os_tid() : 0;
    td_lock(&lock);
    struct fence *fence = fences;
    while (fence && (fence->context != context || fence->stream != stream || fence->tid != tid))
        fence = fence->next;
    if (!fence)
        fence = add((struct fence){.context = context, .stream = stream, .tid = tid});
    if (fence)
        td_cuda.cuEventRecord(fence->event, stream);
    td_unlock(&lock);
}

bool td_cuda_fences_passed(void) {
    td_lock(&lock);
    drop_passed();
    bool passed = !fences;
    td_unlock(&lock);
    return passed;
}

void td_cuda_forget_fences(void *context) {
    if (!context)
        lock = (td_mutex){0};
    td_lock(&lock);
    for (struct fence **place = &fences; *place;)
        if (!context || (*place)->context == context)
            drop(place);
        else
            place = &(*place)->next;
    td_unlock(&lock);
}
