// Prints threads, registers, shared bytes and the blocks that NVIDIA's calculator fits on an H100.
#include <stdbool.h>
#include <stdio.h>

#include <cuda_occupancy.h>

int main(void) {
    cudaOccDeviceProp device = {.computeMajor = 9,
                                .maxThreadsPerBlock = 1024,
                                .maxThreadsPerMultiprocessor = 2048,
                                .regsPerBlock = 65536,
                                .regsPerMultiprocessor = 65536,
                                .warpSize = 32,
                                .sharedMemPerBlock = 49152,
                                .sharedMemPerMultiprocessor = 233472,
                                .numSms = 132,
                                .sharedMemPerBlockOptin = 232448,
                                .reservedSharedMemPerBlock = 1024};
    cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    for (int threads = 1; threads <= 1024; threads += 31)
        for (int registers = 8; registers < 256; registers += 13)
            for (int bytes = 0; bytes < 48000; bytes += 3001) {
                cudaOccFuncAttributes kernel = {
                    .maxThreadsPerBlock = 1024, .numRegs = registers, .sharedSizeBytes = bytes};
                cudaOccResult fit;
                if (cudaOccMaxActiveBlocksPerMultiprocessor(&fit, &device, &kernel, &state, threads, 0))
                    return 1;
                if (fit.activeBlocksPerMultiprocessor)
                    printf("%d %d %d %d\n", threads, registers, bytes, fit.activeBlocksPerMultiprocessor);
            }
}
