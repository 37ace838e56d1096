// Runs one kernel, and queues a second that cannot start until a line of input comes.
#include "../opencl/setup.h"

int main(void) {
    set_up();
    launch(1);
    CHECK(clFinish(queue));
    cl_event gate = MAKE(clCreateUserEvent(context, &status));
    launch_on(queue, add_ten, gate, NULL);
    puts("ready");
    getchar();
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}
