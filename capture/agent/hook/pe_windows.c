// Reading and changing the import and export tables of loaded modules.
#include "internal_windows.h"

static void *at(HMODULE module, DWORD offset) {
    return (char *)module + offset;
}

// Empty for a module that is not 64-bit, as one of .NET may be.
static IMAGE_DATA_DIRECTORY directory(HMODULE module, DWORD which) {
    IMAGE_NT_HEADERS *headers = at(module, ((IMAGE_DOS_HEADER *)module)->e_lfanew);
    IMAGE_OPTIONAL_HEADER *optional = &headers->OptionalHeader;
    bool has = optional->Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC && which < optional->NumberOfRvaAndSizes;
    return has ? optional->DataDirectory[which] : (IMAGE_DATA_DIRECTORY){0};
}

// The C library's comparison follows the program's locale, in which the capital of i may not be I.
static bool same_name(const char *name, const char *lower) {
    for (; *lower; name++, lower++)
        if ((*name >= 'A' && *name <= 'Z' ? *name + 'a' - 'A' : *name) != *lower)
            return false;
    return !*name;
}

// A table may share its page with code that another thread is running.
bool td_overwrite(void *place, const void *value, size_t size) {
    MEMORY_BASIC_INFORMATION page;
    DWORD before;
    DWORD code = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    if (!VirtualQuery(place, &page, sizeof page) ||
        !VirtualProtect(place, size, page.Protect & code ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &before))
        return false;
    memcpy(place, value, size);
    VirtualProtect(place, size, before, &before);
    return true;
}

void td_redirect_imports(HMODULE module, const char *library, void *(*replace)(void *imported, void *context),
                         void *context) {
    DWORD imports = directory(module, IMAGE_DIRECTORY_ENTRY_IMPORT).VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *from = at(module, imports); imports && from->Name; from++) {
        if (library && !same_name(at(module, from->Name), library))
            continue;
        for (void **slot = at(module, from->FirstThunk); *slot; slot++) {
            void *replacement = replace(*slot, context);
            if (replacement != *slot)
                td_overwrite(slot, &replacement, sizeof replacement);
        }
    }
}

DWORD *td_find_export(HMODULE module, const char *name) {
    IMAGE_DATA_DIRECTORY table = directory(module, IMAGE_DIRECTORY_ENTRY_EXPORT);
    IMAGE_EXPORT_DIRECTORY *exports = at(module, table.VirtualAddress);
    for (DWORD i = 0; table.VirtualAddress && i < exports->NumberOfNames; i++) {
        if (strcmp(at(module, ((DWORD *)at(module, exports->AddressOfNames))[i]), name) != 0)
            continue;
        DWORD *place = at(module, exports->AddressOfFunctions);
        place += ((WORD *)at(module, exports->AddressOfNameOrdinals))[i];
        return *place - table.VirtualAddress < table.Size ? NULL : place;
    }
    return NULL;
}

void *td_allocate_after(HMODULE module, size_t size) {
    const uintptr_t granule = 64 << 10;
    const uintptr_t end = (uintptr_t)module + UINT32_MAX - size;
    MEMORY_BASIC_INFORMATION region;
    for (uintptr_t address = (uintptr_t)module;
         address < end && VirtualQuery((void *)address, &region, sizeof region);
         address = ((uintptr_t)region.BaseAddress + region.RegionSize + granule - 1) & -granule)
        if (region.State == MEM_FREE &&
            VirtualAlloc((void *)address, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))
            return (void *)address;
    return NULL;
}
