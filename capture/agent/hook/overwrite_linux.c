// Writing to tables that the dynamic loader has made read-only.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hook.h"

// Zero when the page is not found.
static int protection_of(uintptr_t page) {
    FILE *maps = fopen(TD_OWN_TASK "/maps", "re");
    if (!maps)
        return 0;
    int protection = 0;
    uintptr_t start, end;
    char flags[5];
    while (!protection && fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %4s%*[^\n]", &start, &end, flags) == 3)
        if (page >= start && page < end)
            protection = PROT_READ | (flags[1] == 'w' ? PROT_WRITE : 0) | (flags[2] == 'x' ? PROT_EXEC : 0);
    fclose(maps);
    return protection;
}

bool td_overwrite(void *place, const void *value, size_t size) {
    uintptr_t page_size = sysconf(_SC_PAGESIZE);
    for (size_t done = 0; done < size;) {
        uintptr_t at = (uintptr_t)place + done;
        uintptr_t page = at & -page_size;
        size_t part = td_min(size - done, page + page_size - at);
        int protection = protection_of(page);
        if (!protection || mprotect((void *)page, page_size, protection | PROT_WRITE) != 0)
            return false;
        memcpy((void *)at, (const char *)value + done, part);
        mprotect((void *)page, page_size, protection);
        done += part;
    }
    return true;
}
