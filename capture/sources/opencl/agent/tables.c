// The tables of functions that the wrappers call, whichever way the agent got in.
#include <stdio.h>

#include "opencl.h"

cl_icd_dispatch td_cl_dispatch[TD_CL_DRIVERS];
bool td_cl_in_driver;

int td_cl_number_table(const void *tables[TD_CL_DRIVERS], const void *object, bool *is_new) {
    const void *table = *(const void *const *)object;
    for (int i = 0; i < TD_CL_DRIVERS; i++) {
        const void *found = NULL;
        *is_new = td_swap_if(tables[i], found, table);
        if (*is_new || found == table)
            return i;
    }
    return -1;
}

static void tell_of_unwrapped(const char *name) {
    char message[256];
    if (strstr(name, "SetKernelArg"))
        td_cl_pointer_shared();
    if (strncmp(name, "clEnqueue", strlen("clEnqueue")) != 0)
        return;
    snprintf(message, sizeof message,
             "The program may use %.100s, an extension whose commands are not recorded.", name);
    td_notice(message);
}

void *td_cl_wrap_extension(cl_platform_id platform, const char *name, void *function) {
    static const void *tables[TD_CL_DRIVERS];
    for (const struct td_cl_entry *entry = td_cl_extensions_entries; function && platform && entry->name;
         entry++) {
        bool is_new;
        int driver = strcmp(entry->name, name) == 0 ? td_cl_number_table(tables, platform, &is_new) : -1;
        if (driver >= 0) {
            td_store(*td_cl_extension_slot(driver, entry->offset), function);
            return entry->wrappers[driver];
        }
    }
    if (function && name)
        tell_of_unwrapped(name);
    return function;
}
