// For both systems: makes COUNT calls of clSetKernelArg, and prints the nanoseconds that each took.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>

static double now(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return count.QuadPart * 1e9 / rate.QuadPart;
}
#else
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}
#endif

int main(int argc, char **argv) {
    const char *source = "__kernel void scalar(int n) {}";
    cl_platform_id platform;
    cl_device_id device;
    if (argc != 2 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int count = atoi(argv[1]), status = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "scalar", NULL);
    double start = now();
    for (cl_int i = 0; i < count; i++)
        status |= clSetKernelArg(kernel, 0, sizeof i, &i);
    printf("%f\n", (now() - start) / count);
    return status != CL_SUCCESS;
}
