// A library that loads CUDA's tool as it is itself loaded, as several of NVIDIA's drivers do.
#include <dlfcn.h>
#include <stdlib.h>

__attribute__((constructor)) static void inject(void) {
    int (*initialize)(void) = dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    if (!initialize())
        abort();
}
