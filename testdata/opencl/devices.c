// Gives a marker to each of two devices, or with an argument to two parts of the first.
#include "setup.h"

int main(int argc, char **argv) {
    (void)argv;
    cl_device_id devices[256];
    choose_device();
    if (argc > 1)
        CHECK(clCreateSubDevices(device, (cl_device_partition_property[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0},
                                 256, devices, NULL));
    else
        CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    for (int i = 1; i >= 0; i--) {
        context = MAKE(clCreateContext(NULL, 1, &devices[i], NULL, NULL, &status));
        queue = MAKE(clCreateCommandQueueWithProperties(context, devices[i], NULL, &status));
        CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
        CHECK(clFinish(queue));
    }
    return 0;
}
