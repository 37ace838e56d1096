// Leading calls of a loaded library to wrappers. A function's symbol is changed, for dlsym and for whatever
// is bound later, and so is every import that is bound already.
#include <dlfcn.h>
#include <link.h>

#include "hook.h"

struct hooks {
    const struct td_hook *list;
    void *originals;
};

static void redirect_imports(const struct hooks *hooks, uintptr_t base, const ElfW(Rela) * imports,
                             size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t type = ELF64_R_TYPE(imports[i].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64)
            continue;
        void *slot = (void *)(base + imports[i].r_offset);
        void *bound;
        memcpy(&bound, slot, sizeof bound);
        for (const struct td_hook *hook = hooks->list; bound && hook->name; hook++)
            if (bound == *td_hook_slot(hook, hooks->originals))
                td_overwrite(slot, &hook->wrappers[0], sizeof bound);
    }
}

// The loader has added the base to the addresses in the dynamic section.
static int redirect_library(struct dl_phdr_info *library, size_t size, void *hooks) {
    (void)size;
    uintptr_t values[DT_NUM] = {0};
    size_t relative = 0;
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_DYNAMIC || !(segment->p_flags & PF_W))
            continue;
        for (const ElfW(Dyn) *entry = (void *)(library->dlpi_addr + segment->p_vaddr); entry->d_tag; entry++)
            if (entry->d_tag == DT_RELACOUNT)
                relative = entry->d_un.d_val;
            else if (entry->d_tag < DT_NUM)
                values[entry->d_tag] = entry->d_un.d_val;
    }
    const ElfW(Rela) *calls = (void *)values[DT_JMPREL], *data = (void *)values[DT_RELA];
    if (calls)
        redirect_imports(hooks, library->dlpi_addr, calls, values[DT_PLTRELSZ] / sizeof *calls);
    if (data)
        redirect_imports(hooks, library->dlpi_addr, data + relative,
                         values[DT_RELASZ] / sizeof *data - relative);
    return 0;
}

// A function may have several names. A symbol that has been changed is not found again.
static void redirect_export(const struct td_hook *hook, void *original) {
    Dl_info place;
    ElfW(Sym) * symbol;
    while (original && dladdr1(original, &place, (void **)&symbol, RTLD_DL_SYMENT) &&
           place.dli_saddr == original) {
        ElfW(Addr) value = symbol->st_value + ((uintptr_t)hook->wrappers[0] - (uintptr_t)original);
        if (!td_overwrite(&symbol->st_value, &value, sizeof value))
            return;
    }
}

void td_hook_library(const struct td_hook *hooks, void *library, void *originals) {
    for (const struct td_hook *hook = hooks; hook->name; hook++) {
        void *original = dlsym(library, hook->name);
        *td_hook_slot(hook, originals) = original;
        redirect_export(hook, original);
    }
    dlerror(); // the program must not find the errors of the search
    dl_iterate_phdr(redirect_library, &(struct hooks){hooks, originals});
}

void td_keep_loaded(const void *address) {
    Dl_info library;
    if (dladdr(address, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
