// Allocates in every way that CUDA has, in sizes that tell the ways apart, and leaks some. With "reset" it
// then resets the device, and with "kill" it is killed.
#include <cuda.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call)                                                                                          \
    if (int error = (call)) {                                                                                \
        fprintf(stderr, "line %d: error %d\n", __LINE__, error);                                             \
        exit(1);                                                                                             \
    }

const size_t KIB = 1024, MIB = 1024 * KIB;

static void linear() {
    float *device, *managed, *pinned, *pitched;
    size_t pitch;
    void *own = aligned_alloc(4 * KIB, 16 * KIB);
    CHECK(cudaMalloc(&device, 1000));
    CHECK(cudaMallocManaged(&managed, 2000));
    CHECK(cudaMallocHost(&pinned, 3000));
    CHECK(cudaHostRegister(own, 16 * KIB, cudaHostRegisterDefault));
    CHECK(cudaMallocPitch(&pitched, &pitch, 4 * KIB, 5));
    CHECK(cudaFree(device));
    CHECK(cudaFree(managed));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaHostUnregister(own));
    CHECK(cudaFree(pitched));
    free(own);
    CHECK(cudaMalloc(&device, (size_t)1 << 50) == cudaSuccess);
    cudaGetLastError();
}

// The allocation within the graph is never made.
static void pooled() {
    cudaStream_t stream;
    cudaGraph_t graph;
    void *memory;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMallocAsync(&memory, 4000, stream));
    CHECK(cudaFreeAsync(memory, stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&memory, 5000, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
}

static void arrays() {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float2>();
    cudaArray_t array;
    cudaMipmappedArray_t mipmaps;
    CHECK(cudaMallocArray(&array, &format, 100, 10));
    CHECK(cudaMallocMipmappedArray(&mipmaps, &format, make_cudaExtent(8, 4, 0), 4));
    CHECK(cudaFreeArray(array));
    CHECK(cudaFreeMipmappedArray(mipmaps));
}

// Two blocks are released while mapped, and live until one call unmaps both. The peak is between.
static void physical() {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUdeviceptr base;
    CHECK(cuMemAddressReserve(&base, 4 * MIB, 0, 0, 0));
    for (int i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle handle;
        CHECK(cuMemCreate(&handle, 2 * MIB, &properties, 0));
        CHECK(cuMemMap(base + i * 2 * MIB, 2 * MIB, 0, handle, 0));
        CHECK(cuMemRelease(handle));
    }
    CHECK(cuMemUnmap(base, 4 * MIB));
}

static void forget() {
    int *lost;
    for (int i = 0; i < 3; i++)
        CHECK(cudaMalloc(&lost, 7000));
}

int main(int argc, char **argv) {
    std::string ending = argc > 1 ? argv[1] : "";
    linear();
    pooled();
    arrays();
    physical();
    forget();
    if (ending == "reset")
        CHECK(cudaDeviceReset());
    if (ending == "kill")
        raise(SIGKILL);
}
