// Finding CUPTI. The copy that the program has loaded comes first, since two in one process would fight over
// the driver; then the one that came with the program's CUDA runtime; then the machine's.
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "module.h"

#define CHOICE_VARIABLE "TRACEDECK_CUPTI"
#define OLDEST_MAJOR 12
#define NEWEST_MAJOR 13

struct td_cuda_api td_cuda;
void *td_cuda_cupti;
bool td_cuda_cupti_was_loaded;

static char problem[PATH_MAX + 400];

struct search {
    const char *prefix;
    char path[PATH_MAX];
};

static int match(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    struct search *search = data;
    const char *name = strrchr(library->dlpi_name, '/');
    return name && strncmp(name + 1, search->prefix, strlen(search->prefix)) == 0 &&
           snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
}

static void *open_under(const char *folder, int major) {
    static const char *const places[] = {
        "", "/lib64", "/lib", "/extras/CUPTI/lib64", "/../extras/CUPTI/lib64", "/../../cuda_cupti/lib"};
    void *library = NULL;
    for (size_t i = 0; folder && *folder && !library && i < TD_LENGTH(places); i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s%s/libcupti.so.%d", folder, places[i], major);
        library = dlopen(path, RTLD_NOW);
    }
    return library;
}

static void *open_installed(int major) {
    char name[32];
    snprintf(name, sizeof name, "libcupti.so.%d", major);
    void *library = dlopen(name, RTLD_NOW);
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    for (size_t i = 0; !library && i < TD_LENGTH(variables); i++)
        library = open_under(getenv(variables[i]), major);
    glob_t found;
    if (!library && glob("{/usr/local,/opt}/cuda*", GLOB_BRACE | GLOB_ONLYDIR, NULL, &found) == 0) {
        for (size_t i = found.gl_pathc; !library && i > 0; i--)
            library = open_under(found.gl_pathv[i - 1], major);
        globfree(&found);
    }
    return library;
}

// A CUPTI of a later major version than the driver's does not work with it.
static void *open_best(int driver_major) {
    struct search loaded = {.prefix = "libcupti.so"};
    struct search runtime = {.prefix = "libcudart.so"};
    if (dl_iterate_phdr(match, &loaded))
        return dlopen(loaded.path, RTLD_NOW);
    if (dl_iterate_phdr(match, &runtime))
        *strrchr(runtime.path, '/') = '\0';
    void *library = NULL;
    int newest = driver_major < NEWEST_MAJOR ? driver_major : NEWEST_MAJOR;
    for (int major = newest; !library && major >= OLDEST_MAJOR; major--)
        library = open_under(runtime.path, major);
    for (int major = newest; !library && major >= OLDEST_MAJOR; major--)
        library = open_installed(major);
    return library;
}

static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

#define FIND(name, ...) whole = find(library, #name, &td_cuda.name) && whole;

// Returns the driver's major version of CUDA, or 0.
static int load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    bool whole = true;
    int version = 0;
    if (!library)
        return 0;
    NV_NEWER_DRIVER_FUNCTIONS(FIND)
    whole = true;
    NV_DRIVER_FUNCTIONS(FIND)
    return whole && td_cuda.cuDriverGetVersion(&version) == 0 ? version / 1000 : 0;
}

static const char *load_cupti(int driver_major) {
    const char *chosen = getenv(CHOICE_VARIABLE);
    chosen = chosen && *chosen ? chosen : NULL;
    td_cuda_cupti_was_loaded = dl_iterate_phdr(match, &(struct search){.prefix = "libcupti.so"});
    void *library = chosen ? dlopen(chosen, RTLD_NOW) : open_best(driver_major);
    bool whole = library;
    if (library) {
        NV_CUPTI_FUNCTIONS(FIND)
    }
    if (whole) {
        td_cuda_cupti = library;
        NV_PROFILER_FUNCTIONS(FIND)
        td_cuda.has_profiler = whole;
        return NULL;
    }
    const char *cause = dlerror();
    if (chosen)
        snprintf(problem, sizeof problem,
                 "CUDA cannot be captured: " CHOICE_VARIABLE " does not name a usable CUPTI (%s).",
                 cause ? cause : chosen);
    else
        snprintf(
            problem, sizeof problem,
            "CUDA cannot be captured: CUPTI, NVIDIA's profiling library, was not found. Install the CUDA "
            "toolkit "
            "or its cuda-cupti package, of version %d or an earlier one from %d on, or set " CHOICE_VARIABLE
            " to the path of a libcupti.so.",
            driver_major, OLDEST_MAJOR);
    return problem;
}

const char *td_cuda_load(void) {
    if (td_cuda_cupti)
        return NULL;
    int major = load_driver();
    const char *failure =
        major < OLDEST_MAJOR
            ? "CUDA cannot be captured: that needs an NVIDIA driver for CUDA 12 or later, which is "
              "release 525 and up."
            : load_cupti(major);
    dlerror(); // the program must not find the errors of the search
    return failure;
}

static int tell_of_second(struct dl_phdr_info *library, size_t size, void *first) {
    struct search second = {.prefix = "libcupti.so"};
    if (library->dlpi_addr == ((struct link_map *)first)->l_addr || !match(library, size, &second))
        return 0;
    char message[PATH_MAX + 300];
    snprintf(message, sizeof message,
             "The program loaded a second CUPTI, and the driver serves only the first. If the program's own "
             "profiler got nothing, record again with --env " CHOICE_VARIABLE "=%s, so that both use one.",
             second.path);
    td_notice(message);
    return 1;
}

// Walking the libraries while the program runs could leave the loader locked in the child of a fork.
__attribute__((destructor)) static void look_for_second_cupti(void) {
    struct link_map *first;
    if (td_load(td_cuda_session) & 1 && dlinfo(td_cuda_cupti, RTLD_DI_LINKMAP, &first) == 0)
        dl_iterate_phdr(tell_of_second, first);
}

enum td_cuda_caller td_cuda_caller(void) {
    void *returns[16];
    Dl_info library;
    for (int i = 0, count = td_os_backtrace(returns, TD_LENGTH(returns)); i < count; i++)
        if (dladdr(returns[i], &library) && strstr(library.dli_fname, "/libnvidia-"))
            return strstr(library.dli_fname, "/libnvidia-opencl") ? TD_CUDA_BY_OPENCL : TD_CUDA_BY_GRAPHICS;
    return TD_CUDA_BY_PROGRAM;
}

// For the doctor: the path of the CUPTI that a program would get, or a sentence on why there is none.
TD_EXPORT const char *tracedeck_agent_find_cupti(void) {
    const char *failure = td_cuda_load();
    struct link_map *map;
    return failure || dlinfo(td_cuda_cupti, RTLD_DI_LINKMAP, &map) != 0 ? failure : map->l_name;
}

char *td_cuda_demangle(const char *name) {
    static char *(*known)(const char *, char *, size_t *, int *);
    __typeof__(known) demangle = td_load(known);
    if (strncmp(name, "_Z", 2) != 0)
        return NULL;
    if (!demangle) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        if (!library || !find(library, "__cxa_demangle", &demangle))
            return NULL;
        td_store(known, demangle);
    }
    int status;
    return demangle(name, NULL, NULL, &status);
}
