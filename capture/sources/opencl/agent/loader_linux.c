// What the agent must know of OpenCL loaders and of the dynamic linker.
#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "opencl.h"

#define LAYERS "OPENCL_LAYERS"
#define DRIVERS "OCL_ICD_FILENAMES"

enum { NOT_THIS_LIBRARY, READS_VARIABLE, IGNORES_VARIABLE };

static bool is_constant(const ElfW(Phdr) * segment) {
    return segment->p_type == PT_LOAD && segment->p_flags & PF_R && !(segment->p_flags & PF_W);
}

static bool holds(const struct dl_phdr_info *library, uintptr_t address) {
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (is_constant(segment) && address - (library->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static int search_library(struct dl_phdr_info *library, size_t size, void *address) {
    (void)size;
    if (!holds(library, (uintptr_t)address))
        return NOT_THIS_LIBRARY;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        const void *start = (void *)(library->dlpi_addr + segment->p_vaddr);
        if (is_constant(segment) && memmem(start, segment->p_filesz, LAYERS, sizeof LAYERS))
            return READS_VARIABLE;
    }
    return IGNORES_VARIABLE;
}

bool td_cl_loader_has_layers(const void *address_in_loader) {
    Dl_info agent;
    const char *layers = getenv(LAYERS);
    return layers && dladdr((void *)search_library, &agent) && strstr(layers, agent.dli_fname) &&
           dl_iterate_phdr(search_library, (void *)address_in_loader) == READS_VARIABLE;
}

// Loaders cut their lists at the colons, in place, which leaves only the first entry for anyone who looks
// later, children included. The launcher keeps a copy under another name. This returns that copy if the list
// has been cut.
static const char *uncut(const char *list, const char *copy) {
    const char *now = getenv(list);
    const char *whole = getenv(copy);
    return now && whole && strncmp(now, whole, strlen(now)) == 0 && whole[strlen(now)] == ':' ? whole : NULL;
}

// The agent is the first layer, so children would lose the user's.
void td_cl_mend_layer_list(void) {
    const char *whole = uncut(LAYERS, TD_ENV_LAYERS);
    if (whole)
        setenv(LAYERS, whole, 1);
}

// The agent is the last driver, so children would lose it. They get it back, and no driver that they would
// not have.
static void mend_driver_list(const char *whole) {
    char *mended;
    if (asprintf(&mended, "%s%s", getenv(DRIVERS), strrchr(whole, ':')) < 0)
        return;
    setenv(DRIVERS, mended, 1);
    setenv(TD_ENV_DRIVERS, mended, 1);
    free(mended);
}

typedef void (*visitor)(void *(CL_API_CALL *find)(const char *));

// The library stays open, since the loader's own copy of its table now leads here.
static void visit_library(const char *name, visitor visit) {
    void *library = name[0] ? dlopen(name, RTLD_NOW | RTLD_LOCAL) : NULL;
    void *find = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    if (find)
        visit(find);
}

static void visit_vendor_file(const char *folder, const char *name, visitor visit) {
    char text[4096];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    bool read = fgets(text, sizeof text, file);
    fclose(file);
    text[strcspn(text, "\r\n")] = 0;
    if (read)
        visit_library(text, visit);
}

void td_cl_each_driver(visitor visit) {
    const char *whole = uncut(DRIVERS, TD_ENV_DRIVERS);
    const char *vendors = getenv("OCL_ICD_VENDORS");
    const char *list = whole ? whole : getenv(DRIVERS);
    char *names = list ? strdup(list) : NULL;
    if (whole)
        mend_driver_list(whole);
    for (char *rest = names, *name; (name = strsep(&rest, ":"));)
        visit_library(name, visit);
    free(names);

    vendors = vendors && vendors[0] ? vendors : "/etc/OpenCL/vendors";
    DIR *folder = opendir(vendors);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (fnmatch("*.icd", entry->d_name, 0) == 0)
            visit_vendor_file(vendors, entry->d_name, visit);
    if (folder)
        closedir(folder);
}
