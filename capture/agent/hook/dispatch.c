// Tables of functions through which a loader calls its drivers.
#include <stdlib.h>

#include "hook.h"

int td_number_table(const void *known[TD_MOST_TABLES], const void *object, bool *is_new) {
    const void *table = *(const void *const *)object;
    for (int i = 0; i < TD_MOST_TABLES; i++) {
        const void *found = NULL;
        *is_new = td_swap_if(known[i], found, table);
        if (*is_new || found == table)
            return i;
    }
    return -1;
}

void td_wrap_table(const struct td_hook *hooks, int number, void *copy, size_t size) {
    for (const struct td_hook *hook = hooks; hook->name; hook++)
        if (hook->offset < size && *td_hook_slot(hook, copy))
            *td_hook_slot(hook, copy) = hook->wrappers[number];
}

bool td_hook_table(const struct td_hook *hooks, int number, void *table, size_t size, void *originals) {
    void *wrapped = malloc(size);
    if (!wrapped)
        return false;
    memcpy(originals, table, size);
    memcpy(wrapped, table, size);
    td_wrap_table(hooks, number, wrapped, size);
    bool written = td_overwrite(table, wrapped, size);
    free(wrapped);
    return written;
}
