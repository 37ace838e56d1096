// Finding the module that holds an address.
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "os.h"

static void read_build_id(const char *notes, size_t size, struct td_place *place) {
    for (const char *at = notes; at + sizeof(ElfW(Nhdr)) <= notes + size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        const char *name = (const char *)(note + 1);
        const char *value = name + ((note->n_namesz + 3) & ~3u);
        at = value + ((note->n_descsz + 3) & ~3u);
        if (at <= notes + size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            note->n_descsz <= TD_BUILD_ID_MAX)
            for (size_t i = 0; i < note->n_descsz; i++)
                sprintf(place->build_id + 2 * i, "%02x", (unsigned char)value[i]);
    }
}

static int search_module(struct dl_phdr_info *module, size_t size, void *wanted) {
    (void)size;
    struct td_place *place = wanted;
    const ElfW(Phdr) *first = module->dlpi_phdr, *end = first + module->dlpi_phnum;
    bool inside = false;
    for (const ElfW(Phdr) *part = first; part < end; part++)
        inside |=
            part->p_type == PT_LOAD && place->address - module->dlpi_addr - part->p_vaddr < part->p_memsz;
    if (!inside)
        return 0;
    for (const ElfW(Phdr) *part = first; part < end; part++)
        if (part->p_type == PT_NOTE)
            read_build_id((const char *)(module->dlpi_addr + part->p_vaddr), part->p_memsz, place);
    place->base = module->dlpi_addr;
    const char *name = module->dlpi_name[0] ? module->dlpi_name : TD_OWN_TASK "/exe";
    if (module->dlpi_name[0] == '/' || !realpath(name, place->path))
        snprintf(place->path, sizeof place->path, "%s", module->dlpi_name);
    return 1;
}

void td_os_locate(struct td_place *place) {
    dl_iterate_phdr(search_module, place);
}

int td_os_backtrace(void **returns, int most) {
    return backtrace(returns, most);
}
