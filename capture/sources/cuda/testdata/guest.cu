// A program with a CUPTI profiler of its own, on the real-time clock. With "first" it starts that before
// CUDA. Otherwise it launches three kernels each before, between and after two sessions of five.
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#define CHECK(call)                                                                                          \
    if (int error = (call)) {                                                                                \
        fprintf(stderr, "line %d: error %d\n", __LINE__, error);                                             \
        exit(1);                                                                                             \
    }

extern "C" __global__ void outside(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}
extern "C" __global__ void inside() {}

static int records, strays, callbacks;
static uint64_t began;

static uint64_t now() {
    timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void request(uint8_t **buffer, size_t *size, size_t *most_records) {
    *size = 1 << 20;
    *buffer = (uint8_t *)memset(malloc(*size), 0xa5, *size);
    *most_records = 0;
}

static void deliver(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
    for (CUpti_Activity *record = nullptr; !cuptiActivityGetNextRecord(buffer, used, &record);) {
        auto *kernel = (CUpti_ActivityKernel9 *)record;
        bool right = record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL &&
                     !strcmp(kernel->name, "inside") && kernel->start > began && kernel->end < now();
        ++(right ? records : strays);
    }
    free(buffer);
}

static void on_call(void *, CUpti_CallbackDomain, CUpti_CallbackId id, const void *) {
    ++(id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel ? callbacks : strays);
}

static void profile() {
    CHECK(cuptiActivityRegisterCallbacks(request, deliver));
    CHECK(cuptiGetTimestamp(&began));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    for (int i = 0; i < 5; i++)
        inside<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    CHECK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
}

// Leaves its kernels running.
static void work() {
    for (int i = 0; i < 3; i++)
        outside<<<1, 1>>>(20000000);
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "first")) {
        profile();
    } else {
        CUpti_SubscriberHandle subscriber;
        work();
        CHECK(cuptiSubscribe(&subscriber, on_call, nullptr));
        CHECK(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                  CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel));
        profile();
        CHECK(cuptiEnableDomain(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
        work();
        profile();
        CHECK(cuptiUnsubscribe(subscriber));
    }
    CHECK(cuptiFinalize());
    work();
    CHECK(cudaDeviceSynchronize());
    printf("records %d strays %d callbacks %d\n", records, strays, callbacks);
}
