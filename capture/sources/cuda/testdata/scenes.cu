// CUDA programs with known answers. The first argument chooses one.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sched.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define CHECK(call)                                                                                          \
    if (cudaError_t error = (call)) {                                                                        \
        fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorName(error));                                 \
        exit(1);                                                                                             \
    }

__global__ void empty() {}
__global__ void first() {}
__global__ void second() {}

template <typename T> __global__ void scale(T *values, T factor) {
    values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

extern "C" __global__ void tiled(float *values) {
    __shared__ float fixed[1024];
    extern __shared__ float sized[];
    fixed[threadIdx.x] = sized[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = fixed[threadIdx.x ^ 1] + sized[threadIdx.x ^ 2];
}

extern "C" __global__ void spin(long long ns, volatile int *ended) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < ns);
    if (ended)
        *ended = *ended + 1;
}

extern "C" __global__ void copy(const float4 *from, float4 *to) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

extern "C" __global__ void again(cudaGraphConditionalHandle condition, int *rounds) {
    cudaGraphSetConditional(condition, ++*rounds % 5);
}

// Raises its own flag, and ends once the other is raised too.
__device__ void meet(volatile int *own, volatile int *other, int round) {
    *own = round;
    while (*other < round)
        ;
}
extern "C" __global__ void left(int *flags, int round) {
    meet(flags, flags + 1, round);
}
extern "C" __global__ void right(int *flags, int round) {
    meet(flags + 1, flags, round);
}

// Finds the most blocks that are on the device at once.
extern "C" __global__ void crowd(int *present, int *most) {
    if (threadIdx.x == 0) {
        atomicMax(most, atomicAdd(present, 1) + 1);
        for (int i = 0; i < 200; i++)
            __nanosleep(10000);
        atomicSub(present, 1);
    }
    __syncthreads();
}

// first, a fill, second, a copy, first.
static cudaGraphExec_t make_graph(cudaStream_t stream) {
    char *memory;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaMalloc(&memory, 8192));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    first<<<1, 32, 0, stream>>>();
    CHECK(cudaMemsetAsync(memory, 0, 4096, stream));
    second<<<2, 32, 0, stream>>>();
    CHECK(cudaMemcpyAsync(memory + 4096, memory, 4096, cudaMemcpyDeviceToDevice, stream));
    first<<<3, 32, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

static cudaStream_t make_stream() {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    return stream;
}

static void tour() {
    const int count = 1 << 16, bytes = count * sizeof(float), dynamic_bytes = 40000;
    std::vector<float> host(count, 1);
    float *values, ms;
    int blocks;
    CHECK(cudaMalloc(&values, bytes));
    cudaStream_t stream = make_stream();
    nvtxNameCudaStreamA(stream, "worker");
    CHECK(cudaMemset(values, 0, bytes));
    CHECK(cudaMemcpy(values, host.data(), bytes, cudaMemcpyHostToDevice));
    nvtxRangePushA("scaling");
    for (int i = 0; i < 3; i++)
        scale<<<count / 256, 256>>>(values, 2.f);
    nvtxRangePop();
    CHECK(cudaMemcpy(host.data(), values, bytes, cudaMemcpyDefault));
    empty<<<1, 4096>>>();
    printf("value %g\nrejected %d\n", host[5], cudaGetLastError() != cudaSuccess);

    tiled<<<dim3(4, 2), 128, dynamic_bytes, stream>>>(values);
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 128, dynamic_bytes));
    printf("blocks %d\n", blocks);

    cudaGraphExec_t graph = make_graph(stream);
    nvtxRangeId_t range = nvtxRangeStartA("replays");
    for (int i = 0; i < 2; i++)
        CHECK(cudaGraphLaunch(graph, stream));
    nvtxRangeEnd(range);

    // The first spin keeps the stream busy while the events and the second are queued.
    cudaEvent_t before, after;
    CHECK(cudaEventCreate(&before));
    CHECK(cudaEventCreate(&after));
    spin<<<1, 1, 0, stream>>>(20000000, nullptr);
    CHECK(cudaEventRecord(before, stream));
    spin<<<1, 1, 0, stream>>>(10000000, nullptr);
    CHECK(cudaEventRecord(after, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaEventElapsedTime(&ms, before, after));
    fprintf(stderr, "event_ns %.0f\n", ms * 1e6);
    CHECK(cudaFree(values));
}

// Dies behind a long queue of 5 ms kernels, and says how many had ended.
static void killed() {
    int *ended;
    CHECK(cudaMallocHost(&ended, sizeof *ended));
    *ended = 0;
    for (int i = 0; i < 400; i++)
        spin<<<1, 1>>>(5000000, ended);
    while (*(volatile int *)ended < 137)
        usleep(100);
    printf("ended %d\n", *ended);
    raise(SIGKILL);
}

static void switched() {
    cudaStream_t stream = make_stream();
    cudaGraphExec_t graph = make_graph(stream);
    for (int round = 0; round < 3; round++) {
        CHECK(cudaGraphLaunch(graph, stream));
        CHECK(cudaProfilerStart());
        CHECK(cudaGraphLaunch(graph, stream));
        CHECK(cudaGraphLaunch(graph, stream));
        CHECK(cudaProfilerStop());
        CHECK(cudaGraphLaunch(graph, stream));
        usleep(700000); // long enough for CUPTI's timing to be switched off
    }
}

// Launches a kernel and a graph for each line of its input.
static void served() {
    cudaStream_t stream = make_stream();
    cudaGraphExec_t graph = make_graph(stream);
    char line[80];
    puts("ready");
    while (fgets(line, sizeof line, stdin) && line[0] != 'q') {
        empty<<<1, 1, 0, stream>>>();
        CHECK(cudaGraphLaunch(graph, stream));
        CHECK(cudaStreamSynchronize(stream));
        puts("served");
    }
}

static void paced() {
    for (int i = 0; i < 200; i++) {
        empty<<<1, 1>>>();
        usleep(10000);
    }
}

static void threaded() {
    std::vector<std::thread> threads;
    for (int i = 0; i < 8; i++)
        threads.emplace_back([] {
            cudaStream_t stream = make_stream();
            for (int j = 0; j < 5000; j++)
                empty<<<1, 1, 0, stream>>>();
            CHECK(cudaStreamSynchronize(stream));
        });
    for (std::thread &thread : threads)
        thread.join();
}

static void reset() {
    for (int i = 0; i < 2; i++) {
        spin<<<1, 1>>>(1000000, nullptr);
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaDeviceReset());
    }
}

static void faulty() {
    empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    scale<<<1, 1>>>((float *)nullptr, 1.f);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

// One kernel waits behind the one that faults.
static void faulty_in_line() {
    cudaFuncAttributes unused; // asking loads a kernel, which would otherwise wait for those before it
    CHECK(cudaFuncGetAttributes(&unused, scale<float>));
    CHECK(cudaFuncGetAttributes(&unused, empty));
    spin<<<1, 1>>>(20000000, nullptr);
    scale<<<1, 1>>>((float *)nullptr, 1.f);
    empty<<<1, 1>>>();
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

// Another is running beside it.
static void faulty_in_company() {
    cudaFuncAttributes unused;
    CHECK(cudaFuncGetAttributes(&unused, scale<float>));
    cudaStream_t one = make_stream(), other = make_stream();
    spin<<<1, 1, 0, one>>>(500000000, nullptr);
    scale<<<1, 1, 0, other>>>((float *)nullptr, 1.f);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

// Launches three times a graph that is only a loop: five rounds of spin and again. It does not wait for the
// last.
static void looped() {
    cudaStream_t stream = make_stream();
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    int *rounds;
    CHECK(cudaMalloc(&rounds, sizeof *rounds));
    CHECK(cudaMemset(rounds, 0, sizeof *rounds));
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
    CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
    CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal));
    spin<<<1, 1, 0, stream>>>(4000000, nullptr);
    again<<<1, 1, 0, stream>>>(loop.conditional.handle, rounds);
    CHECK(cudaStreamEndCapture(stream, nullptr));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    for (const char *name : {"early", "middle", "late"}) {
        CHECK(cudaStreamSynchronize(stream));
        nvtxRangePushA(name);
        CHECK(cudaGraphLaunch(executable, stream));
        nvtxRangePop();
    }
}

// Three times, two kernels wait for each other and a third runs alone.
static void paired() {
    cudaStream_t one = make_stream(), other = make_stream();
    cudaFuncAttributes unused;
    int *flags;
    CHECK(cudaFuncGetAttributes(&unused, right));
    CHECK(cudaMalloc(&flags, 2 * sizeof *flags));
    CHECK(cudaMemset(flags, 0, 2 * sizeof *flags));
    for (int round = 1; round <= 3; round++) {
        left<<<1, 1, 0, one>>>(flags, round);
        right<<<1, 1, 0, other>>>(flags, round);
        CHECK(cudaDeviceSynchronize());
        empty<<<1, 1, 0, one>>>();
    }
    CHECK(cudaDeviceSynchronize());
    puts("met");
}

// Prints the share of the device's threads, in thousandths, that were there at once with clusters of 1, 2
// and 8.
static void clustered() {
    cudaDeviceProp device;
    int *counts, most;
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaMalloc(&counts, 2 * sizeof *counts));
    for (unsigned size : {1, 2, 8}) {
        cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
        cluster.val.clusterDim = {size, 1, 1};
        cudaLaunchConfig_t launch = {8192, 128, 0, nullptr, &cluster, 1};
        CHECK(cudaMemset(counts, 0, 2 * sizeof *counts));
        CHECK(cudaLaunchKernelEx(&launch, crowd, counts, counts + 1));
        CHECK(cudaMemcpy(&most, counts + 1, sizeof most, cudaMemcpyDefault));
        printf("%d\n", most * 128 * 1000 / (device.multiProcessorCount * device.maxThreadsPerMultiProcessor));
    }
}

static void identified() {
    char address[32];
    CHECK(cudaDeviceGetPCIBusId(address, sizeof address, 0));
    puts(address);
    spin<<<1, 1>>>(500000000, nullptr);
    CHECK(cudaDeviceSynchronize());
}

// Copies 256 MiB twice, and counts one run of a kernel whose effect must not be repeated.
static void copied() {
    const size_t bytes = 256 << 20;
    float4 *from, *to;
    float value = 3;
    CHECK(cudaMalloc(&from, bytes));
    CHECK(cudaMalloc(&to, bytes));
    for (int i = 0; i < 2; i++)
        copy<<<bytes / sizeof *from / 256, 256>>>(from, to);
    CHECK(cudaMemcpy(to, &value, sizeof value, cudaMemcpyDefault));
    scale<<<1, 1>>>(&to->x, 2.f);
    CHECK(cudaMemcpy(&value, to, sizeof value, cudaMemcpyDefault));
    printf("value %g\n", value);
}

const int MANY = 200000;

static void many() {
    for (int i = 0; i < MANY; i++)
        empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
}

// Times the launches of many once for each line of the file named second, and answers in the third.
// The line numbers the processor to use.
static char **arguments;
static void timed() {
    FILE *requests = fopen(arguments[2], "r"), *answers = fopen(arguments[3], "w");
    for (char line[80]; fgets(line, sizeof line, requests); fflush(answers)) {
        cpu_set_t processors = {};
        CPU_SET(atoi(line), &processors);
        sched_setaffinity(0, sizeof processors, &processors);
        auto start = std::chrono::steady_clock::now();
        many();
        fprintf(answers, "%f\n",
                std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
                    MANY);
    }
}

static void instant() {
    spin<<<1, 1>>>(50000000, nullptr);
}

// Launches until a signal's handler calls exit, wherever the thread then stands.
static void alarmed() {
    empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    signal(SIGALRM, [](int) { exit(0); });
    ualarm(200000, 0);
    for (;;) {
        empty<<<1, 1>>>();
        usleep(20);
    }
}

static void graph_allocation() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    void *memory;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&memory, 1 << 20, stream));
    empty<<<1, 1, 0, stream>>>();
    CHECK(cudaFreeAsync(memory, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    CHECK(cudaGraphLaunch(ready, stream));
    CHECK(cudaStreamSynchronize(stream));
}

int main(int argc, char **argv) {
    arguments = argv;
    setvbuf(stdout, nullptr, _IOLBF, 0);
#define SCENE(name)                                                                                          \
    if (argc > 1 && std::string(argv[1]) == #name)                                                           \
    return name(), 0
    SCENE(tour);
    SCENE(killed);
    SCENE(switched);
    SCENE(served);
    SCENE(paced);
    SCENE(threaded);
    SCENE(reset);
    SCENE(faulty);
    SCENE(faulty_in_line);
    SCENE(faulty_in_company);
    SCENE(looped);
    SCENE(paired);
    SCENE(clustered);
    SCENE(identified);
    SCENE(copied);
    SCENE(many);
    SCENE(timed);
    SCENE(instant);
    SCENE(alarmed);
    SCENE(graph_allocation);
    return 2;
}
