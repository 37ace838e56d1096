// Runs the kernel `store` of a source, built in the folder "kernels", and prints what it stored. The file
// "gone.h" there is removed once it is built. With a third argument, that is the header "given.h", handed
// over in memory. usage: includes SOURCE OPTIONS [HEADER]
#include "../opencl/setup.h"

static cl_program from_text(const char *text) {
    return MAKE(clCreateProgramWithSource(context, 1, &text, NULL, &status));
}

int main(int argc, char **argv) {
    set_up();
    CHECK(chdir("kernels"));
    program = from_text(argv[1]);
    if (argc > 3) {
        cl_program header = from_text(argv[3]);
        CHECK(clCompileProgram(program, 1, &device, argv[2], 1, &header, &(const char *){"given.h"}, NULL,
                               NULL));
        program = MAKE(clLinkProgram(context, 1, &device, NULL, 1, &program, NULL, NULL, &status));
    } else {
        CHECK(clBuildProgram(program, 1, &device, argv[2], NULL, NULL));
    }
    unlink("gone.h");
    launch_on(queue, make_kernel("store"), NULL, NULL);
    print_counter();
}
