// Kernels whose arithmetic and memory traffic are known, one for each part of a roofline.
#include <cstdio>

const int THREADS = 1 << 26, CHAINS = 1 << 25, STEPS = 1024;

// One fused multiply-add for 12 bytes.
extern "C" __global__ void saxpy(float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = fmaf(a, x[i], y[i]);
}

template <typename T> __device__ void chain(T a, T *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    T value = values[i];
#pragma unroll 64
    for (int step = 0; step < STEPS; step++)
        value = fma(value, a, a);
    values[i] = value;
}

extern "C" __global__ void chain32(float a, float *values) {
    chain(a, values);
}

extern "C" __global__ void chain64(double a, double *values) {
    chain(a, values);
}

int main() {
    float *x, *y;
    if (cudaMalloc(&x, THREADS * sizeof *x) || cudaMalloc(&y, THREADS * sizeof *y))
        return 1;
    cudaMemset(x, 0, THREADS * sizeof *x);
    cudaMemset(y, 0, THREADS * sizeof *y);
    saxpy<<<THREADS / 256, 256>>>(2, x, y);
    chain32<<<CHAINS / 256, 256>>>(0.5f, x);
    chain64<<<CHAINS / 256, 256>>>(0.5, (double *)y);
    return puts(cudaGetErrorName(cudaDeviceSynchronize())) < 0;
}
