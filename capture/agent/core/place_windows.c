// Finding the module that holds an address.
#include <stdio.h>
#include <stdlib.h>

#include "core.h"

static HMODULE module_at(const void *address) {
    void *base = NULL;
    return RtlPcToFileHeader((void *)address, &base);
}

// The agent's own frames are left out.
int td_os_backtrace(void **returns, int most) {
    int count = RtlCaptureStackBackTrace(0, most, returns, NULL);
    int own = 0;
    for (HMODULE agent = module_at(module_at); own < count && module_at(returns[own]) == agent;)
        own++;
    for (int i = own; i < count; i++)
        if (!returns[i]) // the thread's first frame returns nowhere
            count = i;
    memmove(returns, returns + own, (count - own) * sizeof *returns);
    return count - own;
}

// The time stamp and the size stand for a build, as they do on a symbol server.
void td_os_locate(struct td_place *place) {
    DWORD error = GetLastError();
    HMODULE module = module_at((void *)place->address);
    wchar_t *path = calloc(sizeof place->path, sizeof *path);
    if (module && path && GetModuleFileNameW(module, path, sizeof place->path)) {
        IMAGE_NT_HEADERS *headers = (void *)((char *)module + ((IMAGE_DOS_HEADER *)module)->e_lfanew);
        place->base = (uintptr_t)module;
        WideCharToMultiByte(CP_UTF8, 0, path, -1, place->path, sizeof place->path - 1, NULL, NULL);
        for (char *slash = place->path; (slash = strchr(slash, '\\'));) // so that both systems can split it
            *slash = '/';
        snprintf(place->build_id, sizeof place->build_id, "%08lx%lx", headers->FileHeader.TimeDateStamp,
                 headers->OptionalHeader.SizeOfImage);
    }
    free(path);
    SetLastError(error);
}
