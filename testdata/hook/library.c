// Hooks two functions of the maths library, and prints what each way of calling them then gives.
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

#include "hook/hook.h"

static struct maths {
    double (*j0)(double);
    double (*erf)(double);
    double (*absent)(double);
} originals;

static double wrap_j0(double x) {
    return originals.j0(x) + 100;
}

static double wrap_erf(double x) {
    return originals.erf(x) + 200;
}

static const struct td_hook hooks[] = {
    {"j0", offsetof(struct maths, j0), {wrap_j0}},
    {"erf", offsetof(struct maths, erf), {wrap_erf}},
    {"absent", offsetof(struct maths, absent), {wrap_erf}},
    {0},
};

int main(void) {
    void *library = dlopen("libm.so.6", RTLD_LAZY);
    printf("%g\n", j0(0));
    td_hook_library(hooks, library, &originals);
    double (*found)(double) = dlsym(library, "j0");
    printf("%g %g %g %d\n", j0(0), erf(0), found(0), dlerror() || originals.absent);
}
