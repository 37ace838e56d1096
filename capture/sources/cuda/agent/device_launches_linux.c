// CUPTI has no records of kernels and graphs that a kernel launches. The code that does it shows in the
// symbols of its module.
#include <elf.h>

#include "module.h"

static const char *const launchers[] = {"__cudaCDP2LaunchDevice", "cudaLaunchDevice", "cudaGraphLaunch"};

static bool names_launcher(const char *names, size_t size) {
    for (size_t i = 0; i < TD_LENGTH(launchers); i++)
        if (memmem(names, size, launchers[i], strlen(launchers[i])))
            return true;
    return false;
}

void td_cuda_inspect_module(const struct nv_module *module) {
    static struct td_recording *told;
    Elf64_Ehdr header;
    if (!module || !module->code || module->size < sizeof header)
        return;
    memcpy(&header, module->code, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shoff > module->size ||
        header.e_shnum > (module->size - header.e_shoff) / sizeof(Elf64_Shdr))
        return;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, module->code + header.e_shoff + i * sizeof section, sizeof section);
        bool is_names = section.sh_type == SHT_STRTAB && i != header.e_shstrndx &&
                        section.sh_offset <= module->size &&
                        section.sh_size <= module->size - section.sh_offset;
        if (is_names && names_launcher(module->code + section.sh_offset, section.sh_size))
            td_notice_once(&told,
                           "The program has kernels that can launch kernels or graphs from the device. "
                           "CUPTI does not report what they launch, so that work is missing.");
    }
}
