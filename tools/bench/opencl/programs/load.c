// Loads for the benchmarks: load calls|launches|varied COUNT [THREADS].
// It prints the nanoseconds that each took, and the process's peak memory in kB.
#include <time.h>

#include "setup.h"

enum { KERNELS = 20, BATCH = 1000 };

static long count;
static pthread_barrier_t together;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static cl_program build(const char *text) {
    cl_program built = MAKE(clCreateProgramWithSource(context, 1, &text, NULL, &status));
    CHECK(clBuildProgram(built, 1, &device, NULL, NULL, NULL));
    return built;
}

static void *set_arguments(void *kernel) {
    pthread_barrier_wait(&together);
    for (cl_int i = 0; i < count; i++)
        clSetKernelArg(kernel, 0, sizeof i, &i);
    return NULL;
}

// The time is that of one call as a thread sees it.
static double calls(int threads) {
    pthread_t ids[64];
    cl_program built = build("__kernel void scalar(int n) {}");
    pthread_barrier_init(&together, NULL, threads + 1);
    for (int i = 0; i < threads; i++)
        pthread_create(&ids[i], NULL, set_arguments, MAKE(clCreateKernel(built, "scalar", &status)));
    double start = now();
    pthread_barrier_wait(&together);
    for (int i = 0; i < threads; i++)
        pthread_join(ids[i], NULL);
    return now() - start;
}

static double launches(void) {
    cl_kernel empty = MAKE(clCreateKernel(build("__kernel void empty(void) {}"), "empty", &status));
    launch_on(queue, empty, NULL, NULL);
    CHECK(clFinish(queue));
    double start = now();
    for (long i = 1; i <= count; i++) {
        launch_on(queue, empty, NULL, NULL);
        if (i % BATCH == 0 || i == count)
            CHECK(clFinish(queue));
    }
    return now() - start;
}

// Each launch takes a random kernel, buffer, scalar and size. Now and then it uploads, and waits.
static double varied(void) {
    static char text[KERNELS * 128], host[4096];
    cl_kernel kernels[KERNELS];
    cl_mem buffers[8];
    for (int i = 0; i < KERNELS; i++)
        sprintf(text + strlen(text),
                "__kernel void k%d(__global int *v, int n) { v[get_global_id(0)] += n * %d; }\n", i, i);
    cl_program built = build(text);
    for (int i = 0; i < KERNELS; i++) {
        sprintf(text, "k%d", i);
        kernels[i] = MAKE(clCreateKernel(built, text, &status));
    }
    for (int i = 0; i < 8; i++)
        buffers[i] = MAKE(clCreateBuffer(context, 0, sizeof host, NULL, &status));
    double start = now();
    for (long i = 1; i <= count; i++) {
        cl_kernel kernel = kernels[rand() % KERNELS];
        cl_mem buffer = buffers[rand() % 8];
        cl_int scalar = rand();
        size_t group = 16, items = group * (1 + rand() % 64);
        if (i % 10 == 0)
            CHECK(
                clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, items * sizeof scalar, host, 0, NULL, NULL));
        CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        CHECK(clSetKernelArg(kernel, 1, sizeof scalar, &scalar));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
        if (i % 100 == 0 || i == count)
            CHECK(clFinish(queue));
    }
    return now() - start;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    count = atol(argv[2]);
    set_up();
    double ns = !strcmp(argv[1], "calls")      ? calls(argc > 3 ? atoi(argv[3]) : 1)
                : !strcmp(argv[1], "launches") ? launches()
                                               : varied();
    char name[256], line[256];
    long peak = 0;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    for (FILE *status = fopen("/proc/self/status", "r"); status && fgets(line, sizeof line, status);)
        sscanf(line, "VmHWM: %ld", &peak);
    printf("%f %ld %s\n", ns / count, peak, name);
    return 0;
}
